ampkit_add_test(soak SOURCES jobs.c $<TARGET_OBJECTS:core_support>)
add_test(NAME soak.long COMMAND test_soak 100)
set_tests_properties(soak.long PROPERTIES LABELS long)

# ASan's allocator keeps its own locks across fork().
if(AMPKIT_SANITIZE MATCHES address)
  target_compile_definitions(test_soak PRIVATE FORKS_AMID_THREADS=false)
elseif(TARGET ampkit_onednn)
  ampkit_add_test(fork_in_library)
  add_dependencies(test_fork_in_library ampkit_onednn)
endif()

# Archer tells ThreadSanitizer what libomp orders. Debian's libomp does not find it by itself.
if(AMPKIT_SANITIZE MATCHES thread)
  cmake_path(GET OpenMP_omp_LIBRARY PARENT_PATH openmp_folder)
  find_library(ARCHER_LIBRARY archer HINTS ${openmp_folder} REQUIRED)
  set_tests_properties(soak soak.long PROPERTIES ENVIRONMENT OMP_TOOL_LIBRARIES=${ARCHER_LIBRARY})
endif()
