# Kernels that this x86 processor may not have, or would not choose. scripts/test --emulated builds
# the target `emulated_tests` and runs them.
if(NOT TARGET ampkit_matmul_avx512 OR AMPKIT_SANITIZE)
  return()
endif()

# A copy of the library whose AVX-512 kernels go through SIMDe, and which thinks that it has them.
get_target_property(kernels ampkit_matmul_avx512 SOURCES)
add_library(simde_kernels OBJECT EXCLUDE_FROM_ALL ${kernels})
target_link_libraries(simde_kernels PRIVATE ampkit_private)
target_compile_definitions(simde_kernels PRIVATE SIMD_AVX512)
target_compile_options(simde_kernels PRIVATE -O1 -mavx2 -mfma -mf16c -Wno-psabi)
target_precompile_headers(simde_kernels PRIVATE avx512_on_simde.h)

get_property(objects GLOBAL PROPERTY AMPKIT_OBJECTS)
list(FILTER objects EXCLUDE REGEX avx512)
add_library(ampkit_simde SHARED EXCLUDE_FROM_ALL every_feature.c $<TARGET_OBJECTS:simde_kernels>
            "$<FILTER:${objects},EXCLUDE,/features[.]c>")
target_link_libraries(ampkit_simde PRIVATE ampkit_private)
set_target_properties(ampkit_simde PROPERTIES OUTPUT_NAME ampkit SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(emulated_tests DEPENDS ampkit_simde)

function(add_emulated_test name variant)
  add_test(NAME ${name}.${variant} COMMAND ${ARGN} $<TARGET_FILE:test_${name}>)
  set_tests_properties(${name}.${variant} PROPERTIES LABELS emulated)
  add_dependencies(emulated_tests test_${name})
endfunction()

set(on_simde env LD_PRELOAD=$<TARGET_FILE:ampkit_simde>)
foreach(name matmul_layouts matmul_precision matmul_families attention)
  add_emulated_test(${name} simde ${on_simde} AMPKIT_ISA=avx512)
endforeach()
add_emulated_test(matmul_precision simde_vnni ${on_simde} AMPKIT_ISA=avx512-vnni)

# Nehalem has no AVX, so any such instruction outside the kernels that are chosen for it traps.
foreach(name cast functions products attention norms losses conv scaler optimizers)
  add_emulated_test(${name} no_avx qemu-x86_64 -cpu Nehalem)
endforeach()
