ampkit_add_test(stochastic_rounding EACH_ISA SOURCES $<TARGET_OBJECTS:core_support>)
ampkit_add_test(monitor SOURCES $<TARGET_OBJECTS:core_support>)
target_link_libraries(test_monitor PRIVATE PkgConfig::JANSSON)

if(AMPKIT_PROGRAM)
  ampkit_add_test(cli_diagnosis)
  target_link_libraries(test_cli_diagnosis PRIVATE cli_support)
  add_dependencies(test_cli_diagnosis ampkit_program)
endif()
