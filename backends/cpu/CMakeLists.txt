# Compiles sources once per instruction set, against that set's vector vocabulary.
function(ampkit_add_simd_objects name)
  ampkit_add_objects(${name}_scalar ${ARGN})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    ampkit_add_objects(${name}_avx2 ${ARGN})
    target_compile_definitions(${name}_avx2 PRIVATE SIMD_AVX2)
    target_compile_options(${name}_avx2 PRIVATE -mavx2 -mfma -mf16c)
    ampkit_add_objects(${name}_avx512 ${ARGN})
    target_compile_definitions(${name}_avx512 PRIVATE SIMD_AVX512)
    target_compile_options(${name}_avx512 PRIVATE
                           -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c)
    set_property(GLOBAL APPEND PROPERTY AMPKIT_AVX512_TARGETS ${name}_avx512) # for tests/emulated
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    ampkit_add_objects(${name}_neon ${ARGN})
    target_compile_definitions(${name}_neon PRIVATE SIMD_NEON)
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.c)
ampkit_add_objects(ampkit_cpu ${sources})

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
ampkit_add_simd_objects(ampkit_cpu_kernels ${kernels})

add_subdirectory(matmul)
add_subdirectory(attention)
