# The matmul driver and its kernels.
file(GLOB driver CONFIGURE_DEPENDS *.c)
ampkit_add_objects(ampkit_matmul ${driver})

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
ampkit_add_simd_objects(ampkit_matmul ${kernels})

if(TARGET ampkit_matmul_avx2)
  file(GLOB fast_kernels CONFIGURE_DEPENDS fast/*.c)
  target_sources(ampkit_matmul_avx2 PRIVATE ${fast_kernels})

  ampkit_add_objects(ampkit_matmul_avx512 ${kernels} ${fast_kernels})
  target_compile_definitions(ampkit_matmul_avx512 PRIVATE SIMD_AVX512)
  target_compile_options(ampkit_matmul_avx512 PRIVATE
                         -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c)
endif()

add_subdirectory(../onednn ../onednn)
