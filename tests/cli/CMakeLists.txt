if(NOT AMPKIT_PROGRAM)
  return()
endif()

add_library(cli_support STATIC program.c idx_files.c)
target_compile_definitions(cli_support PRIVATE PROGRAM="$<TARGET_FILE:ampkit_program>")
target_link_libraries(cli_support PUBLIC test_support PkgConfig::JANSSON PkgConfig::ZLIB)

foreach(name checkpointing gpt calls train compare progress data resume cnn)
  ampkit_add_test(cli_${name})
  target_link_libraries(test_cli_${name} PRIVATE cli_support)
  add_dependencies(test_cli_${name} ampkit_program)
endforeach()
target_compile_definitions(test_cli_resume PRIVATE
                           VERSION_1_RUN="${PROJECT_SOURCE_DIR}/tests/io/version-1-run.safetensors")

add_executable(test_cli_accuracy test_cli_accuracy.c)
target_link_libraries(test_cli_accuracy PRIVATE cli_support test_support ampkit)
add_dependencies(test_cli_accuracy ampkit_program)
foreach(model mlp cnn)
  add_test(NAME cli_accuracy.${model} COMMAND test_cli_accuracy ${model})
  set_tests_properties(cli_accuracy.${model} PROPERTIES LABELS long)
endforeach()
