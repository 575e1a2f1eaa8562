ampkit_add_test(stochastic_rounding EACH_ISA SOURCES $<TARGET_OBJECTS:core_support>)
ampkit_add_test(monitor SOURCES $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_monitor PRIVATE PkgConfig::JANSSON)
