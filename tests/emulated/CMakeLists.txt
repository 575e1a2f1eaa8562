# Kernels that this x86 processor may not have, or would not choose. scripts/test --emulated builds
# the target `emulated_tests` and runs them, and then the tests labelled `kernels` for Arm.
add_executable(test_what_runs test_what_runs.c)
target_link_libraries(test_what_runs PRIVATE test_support ampkit ${CMAKE_DL_LIBS})

if(TARGET ampkit_matmul_neon)
  add_test(NAME what_runs COMMAND test_what_runs neon-i8mm $<TARGET_SONAME_FILE:ampkit>)
  set_tests_properties(what_runs PROPERTIES LABELS kernels)
  add_dependencies(kernel_tests test_what_runs)
endif()

if(NOT TARGET ampkit_matmul_avx512 OR AMPKIT_SANITIZE)
  return()
endif()

# A copy of the library whose AVX-512 kernels go through SIMDe, and which thinks that it has them.
add_library(simde_kernels OBJECT EXCLUDE_FROM_ALL)
get_property(targets GLOBAL PROPERTY AMPKIT_AVX512_TARGETS)
foreach(target ${targets})
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    target_sources(simde_kernels PRIVATE ${source})
  endforeach()
endforeach()
target_link_libraries(simde_kernels PRIVATE ampkit_private)
target_compile_definitions(simde_kernels PRIVATE SIMD_AVX512)
target_compile_options(simde_kernels PRIVATE -O1 -mavx2 -mfma -mf16c -Wno-psabi)
target_precompile_headers(simde_kernels PRIVATE avx512_on_simde.h)

get_property(objects GLOBAL PROPERTY AMPKIT_OBJECTS)
list(FILTER objects EXCLUDE REGEX avx512)
add_library(ampkit_simde SHARED EXCLUDE_FROM_ALL every_feature.c $<TARGET_OBJECTS:simde_kernels>
            "$<FILTER:${objects},EXCLUDE,/features[.]c>")
target_link_libraries(ampkit_simde PRIVATE ampkit_private)
set_target_properties(ampkit_simde PROPERTIES OUTPUT_NAME ampkit SOVERSION ${AMPKIT_SOVERSION}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(emulated_tests DEPENDS ampkit_simde)

# Runs TESTS through LAUNCHER, and checks that it gives them the kernels of ISA from LIBRARY.
function(add_emulated_tests variant)
  cmake_parse_arguments(arg "" "ISA;LIBRARY" "LAUNCHER;TESTS" ${ARGN})
  set(arguments ${arg_ISA} $<TARGET_SONAME_FILE:${arg_LIBRARY}>)
  foreach(name what_runs ${arg_TESTS})
    add_test(NAME ${name}.${variant} COMMAND ${arg_LAUNCHER} $<TARGET_FILE:test_${name}> ${arguments})
    set_tests_properties(${name}.${variant} PROPERTIES LABELS emulated)
    add_dependencies(emulated_tests test_${name})
    set(arguments)
  endforeach()
endfunction()

set(on_simde env LD_PRELOAD=$<TARGET_SONAME_FILE:ampkit_simde>)
add_emulated_tests(simde LAUNCHER ${on_simde} AMPKIT_ISA=avx512 ISA avx512 LIBRARY ampkit_simde
                   TESTS matmul_int8 matmul_layouts matmul_precision matmul_families
                         float8_matmul attention
                         raw_attention raw_layers
                         cast functions reductions norms losses raw_loss raw_conv optimizers adamw)
add_emulated_tests(simde_vnni LAUNCHER ${on_simde} AMPKIT_ISA=avx512-vnni
                   ISA avx512-vnni LIBRARY ampkit_simde TESTS matmul_precision matmul_int8)
add_emulated_tests(simde_bf16 LAUNCHER ${on_simde} AMPKIT_ISA=avx512-bf16
                   ISA avx512-bf16 LIBRARY ampkit_simde TESTS matmul_precision matmul_packing)

# Nehalem has no AVX, so any such instruction outside the kernels that are chosen for it traps.
add_emulated_tests(no_avx LAUNCHER qemu-x86_64 -cpu Nehalem ISA scalar LIBRARY ampkit
                   TESTS cast functions matmul_ops attention norms losses conv scaler optimizers)
