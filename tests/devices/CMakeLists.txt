add_subdirectory(${PROJECT_SOURCE_DIR}/examples/backend toy)

# One module for each way in which a back end can be wrong.
set(faulty_folder ${CMAKE_CURRENT_BINARY_DIR}/faulty)
ampkit_add_test(backend_loading SOURCES $<TARGET_OBJECTS:core_support>)
target_compile_definitions(test_backend_loading PRIVATE
                           LIBRARY="$<TARGET_FILE:ampkit>" TOY="$<TARGET_FILE:toy>"
                           FAULTY="${faulty_folder}/")
add_dependencies(test_backend_loading toy)
foreach(fault newer incomplete closed silent unnamed second_toy careless)
  add_library(faulty_${fault} MODULE faulty_backend.c)
  target_compile_definitions(faulty_${fault} PRIVATE FAULT=fault_${fault})
  target_link_libraries(faulty_${fault} PRIVATE ampkit)
  set_target_properties(faulty_${fault} PROPERTIES PREFIX "" OUTPUT_NAME ${fault}
                        LIBRARY_OUTPUT_DIRECTORY ${faulty_folder})
  add_dependencies(test_backend_loading faulty_${fault})
endforeach()

add_library(chosen_device OBJECT chosen_device.c)
target_link_libraries(chosen_device PUBLIC test_support)
target_compile_definitions(chosen_device PUBLIC TOY="$<TARGET_FILE:toy>")
add_dependencies(chosen_device toy)

# Where PoCL is installed, a back end that finds no device is broken.
file(GLOB pocl /etc/OpenCL/vendors/pocl*.icd)
set(certain_devices toy)
if(TARGET ampkit_opencl AND pocl)
  list(APPEND certain_devices opencl)
endif()

# Runs a command once for each device type, whose name it gets last. It is skipped where the
# machine has no such device.
function(add_test_on_devices name)
  foreach(device toy opencl cuda xpu)
    add_test(NAME ${name}.${device} COMMAND ${ARGN} ${device})
    set_tests_properties(${name}.${device} PROPERTIES LABELS ${device})
    if(NOT device IN_LIST certain_devices)
      set_tests_properties(${name}.${device} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
  endforeach()
endfunction()

add_test_on_devices(conformance conformance --quick --backend $<TARGET_FILE:toy> --device)
add_test(NAME conformance.all COMMAND conformance --backend $<TARGET_FILE:toy>)
set_tests_properties(conformance.all PROPERTIES LABELS long TIMEOUT 3600)

add_test(NAME conformance.finds_a_fault COMMAND conformance --quick --only matmul --device faulty
                                                --backend $<TARGET_FILE:faulty_careless>)
set_tests_properties(conformance.finds_a_fault PROPERTIES
                     PASS_REGULAR_EXPRESSION "FAILED faulty:0 matmul.*a rounded matmul")

add_test(NAME out_of_tree COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test_out_of_tree.sh ${PROJECT_BINARY_DIR})
set(environment CMAKE=${CMAKE_COMMAND} CC=${CMAKE_C_COMPILER} CMAKE_GENERATOR=${CMAKE_GENERATOR}
                HAS_PROGRAM=$<BOOL:${AMPKIT_PROGRAM}>)
set_tests_properties(out_of_tree PROPERTIES ENVIRONMENT "${environment}")

add_executable(test_on_device test_on_device.c)
target_link_libraries(test_on_device PRIVATE chosen_device core_support ampkit)
add_test_on_devices(on_device test_on_device)

if(AMPKIT_PROGRAM)
  add_executable(test_program_on_device test_program_on_device.c)
  target_link_libraries(test_program_on_device PRIVATE chosen_device cli_support ampkit)
  add_dependencies(test_program_on_device ampkit_program)
  add_test_on_devices(program_on_device test_program_on_device)
endif()
