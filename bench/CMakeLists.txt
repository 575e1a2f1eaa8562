add_executable(bench_peaks peaks.c)
target_compile_options(bench_peaks PRIVATE -ffp-contract=fast)
target_link_libraries(bench_peaks PRIVATE OpenMP::OpenMP_C)

add_library(region_trace MODULE region_trace.c)
target_link_libraries(region_trace PRIVATE m ${CMAKE_DL_LIBS})
