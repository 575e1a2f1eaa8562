# The suite reads the ops' descriptors, so it holds the whole library. It stands in for it too: it
# lies beside it to find its modules, and exports its functions to them. tests/devices runs it.
add_executable(conformance main.c suite.c ops.c elementwise.c primitives.c float8.c
                           ../ops/samples.c ${objects})
target_include_directories(conformance PRIVATE ..)
target_link_libraries(conformance PRIVATE ampkit_private)
set_target_properties(conformance PROPERTIES OUTPUT_NAME ampkit-conformance ENABLE_EXPORTS ON
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
