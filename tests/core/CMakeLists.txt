add_library(core_support OBJECT fixture.c trainer.c)
target_link_libraries(core_support PUBLIC test_support)

function(add_core_test name)
  ampkit_add_test(${name} ${ARGN} SOURCES $<TARGET_OBJECTS:core_support>)
endfunction()

foreach(name errors scopes registry pool threads autocast_regions autocast_casts autocast_cache
             backward scaler_recovery optimizer_state clipping modules user_functions checkpointing
             overrides grad_values)
  add_core_test(${name})
endforeach()
foreach(name raw_unscale scale_updates scaler optimizers adamw)
  add_core_test(${name} EACH_ISA)
endforeach()
add_core_test(autocast_policy INTERNAL)
ampkit_add_test(scratch INTERNAL)
ampkit_add_test(host INTERNAL)
add_core_test(many_threads)

# The pool reads its limit at start-up, and these tests expect the default one.
set_tests_properties(pool scratch PROPERTIES ENVIRONMENT AMPKIT_CACHE_MB=)

# With no cache, every tensor is an allocation that can be made to fail.
add_core_test(allocation_failure INTERNAL)
target_link_options(test_allocation_failure PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=free)
target_sources(test_allocation_failure PRIVATE faulty_heap.c)
set_tests_properties(allocation_failure PROPERTIES ENVIRONMENT AMPKIT_CACHE_MB=0)
