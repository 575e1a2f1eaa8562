ampkit_add_test(training_state SOURCES $<TARGET_OBJECTS:core_support>)
target_compile_definitions(test_training_state PRIVATE HERE="${CMAKE_CURRENT_SOURCE_DIR}")

ampkit_add_test(safetensors SOURCES $<TARGET_OBJECTS:core_support>)

ampkit_add_test(replacement INTERNAL SOURCES $<TARGET_OBJECTS:core_support>)
target_link_options(test_replacement PRIVATE
                    LINKER:--wrap=write,--wrap=fsync,--wrap=linkat,--wrap=renameat,--wrap=access)
