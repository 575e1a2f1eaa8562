if(NOT AMPKIT_PROGRAM)
  return()
endif()

add_library(cli_support STATIC program.c idx_files.c)
target_compile_definitions(cli_support PRIVATE PROGRAM="$<TARGET_FILE:ampkit_program>")
target_link_libraries(cli_support PUBLIC test_support PkgConfig::JANSSON PkgConfig::ZLIB)

foreach(name checkpointing gpt calls train compare progress data resume cnn accuracy)
  ampkit_add_test(cli_${name})
  target_link_libraries(test_cli_${name} PRIVATE cli_support)
  add_dependencies(test_cli_${name} ampkit_program)
endforeach()
set_tests_properties(cli_accuracy PROPERTIES LABELS long)
