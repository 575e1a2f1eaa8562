set(environment CMAKE=${CMAKE_COMMAND} CC=${CMAKE_C_COMPILER} PKG_CONFIG=${PKG_CONFIG_EXECUTABLE}
                CMAKE_GENERATOR=${CMAKE_GENERATOR} HAS_PROGRAM=$<BOOL:${AMPKIT_PROGRAM}>)
if(AMPKIT_SANITIZE)
  # The sanitizers' runtime must be that of the library.
  list(APPEND environment CFLAGS=-fsanitize=${AMPKIT_SANITIZE} CXX=clang++)
endif()

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test_install.sh ${PROJECT_BINARY_DIR})
set_tests_properties(install PROPERTIES ENVIRONMENT "${environment}")

if(NOT AMPKIT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME old_dependencies
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test_old_dependencies.sh ${PROJECT_SOURCE_DIR})
  set_tests_properties(old_dependencies PROPERTIES ENVIRONMENT "${environment}")
endif()
