ampkit_add_objects(ampkit_attention attention.c)

# The kernels are made of matmul's, and are compiled along with each set of those.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
foreach(isa scalar neon avx2 avx512)
  if(TARGET ampkit_matmul_${isa})
    target_sources(ampkit_matmul_${isa} PRIVATE ${kernels})
  endif()
endforeach()
