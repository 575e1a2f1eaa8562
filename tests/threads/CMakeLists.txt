ampkit_add_test(soak SOURCES jobs.c $<TARGET_OBJECTS:core_support>)
if(AMPKIT_SANITIZE MATCHES address) # whose allocator's locks stay held across fork()
  target_compile_definitions(test_soak PRIVATE FORKS_AMID_THREADS=false)
endif()

add_test(NAME soak.long COMMAND test_soak 100)
set_tests_properties(soak.long PROPERTIES LABELS long)
