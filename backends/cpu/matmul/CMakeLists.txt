# The matmul driver, the kernels that all engines share, and the engines.
file(GLOB driver CONFIGURE_DEPENDS *.c)
ampkit_add_objects(ampkit_matmul ${driver})

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
ampkit_add_simd_objects(ampkit_matmul ${kernels})

# Compiles the engine in engines/<name> for those of the instruction sets that this build has.
function(ampkit_add_engine name)
  file(GLOB sources CONFIGURE_DEPENDS engines/${name}/*.c)
  foreach(isa ${ARGN})
    if(TARGET ampkit_matmul_${isa})
      target_sources(ampkit_matmul_${isa} PRIVATE ${sources})
    endif()
  endforeach()
endfunction()

ampkit_add_engine(int8 neon avx2 avx512)
ampkit_add_engine(int8/x86 avx2 avx512)
ampkit_add_engine(int8/arm neon)
set_source_files_properties(engines/int8/arm/kernels.c PROPERTIES
                            COMPILE_OPTIONS -march=armv8.2-a+dotprod+i8mm)
ampkit_add_engine(bf16 avx512)
ampkit_add_engine(int16 avx2 avx512)
ampkit_add_engine(float64 scalar neon avx2 avx512)
ampkit_add_engine(tiny scalar neon avx2 avx512)
ampkit_add_engine(thin scalar neon avx2 avx512)
ampkit_add_engine(skinny scalar neon avx2 avx512)
ampkit_add_engine(fp32 scalar neon avx2 avx512)

add_subdirectory(../onednn ../onednn)
