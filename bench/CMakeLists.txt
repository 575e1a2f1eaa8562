add_executable(bench_peaks peaks.c)
target_compile_options(bench_peaks PRIVATE -ffp-contract=fast)
target_link_libraries(bench_peaks PRIVATE OpenMP::OpenMP_C)
