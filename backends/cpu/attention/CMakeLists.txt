ampkit_add_objects(ampkit_attention attention.c)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
ampkit_add_simd_objects(ampkit_attention ${kernels})
