# The matmul driver and its kernels.
file(GLOB driver CONFIGURE_DEPENDS *.c)
ampkit_add_objects(ampkit_matmul ${driver})

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
ampkit_add_simd_objects(ampkit_matmul ${kernels})

if(TARGET ampkit_matmul_avx2)
  file(GLOB fast_kernels CONFIGURE_DEPENDS fast/*.c)
  target_sources(ampkit_matmul_avx2 PRIVATE ${fast_kernels})
  target_sources(ampkit_matmul_avx512 PRIVATE ${fast_kernels})
endif()

add_subdirectory(../onednn ../onednn)
