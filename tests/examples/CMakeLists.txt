# add_example_test(<name> <fraction> <command>...): the loss must fall below that fraction.
function(add_example_test name fraction)
  add_test(NAME example.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/loss_falls.sh ${fraction} ${ARGN})
endfunction()

add_example_test(recipe 0.5 $<TARGET_FILE:example_recipe>)
add_example_test(recipe_fp32 0.5 $<TARGET_FILE:example_recipe> --fp32)
add_example_test(own_buffers 0.1 $<TARGET_FILE:example_own_buffers>)
add_example_test(custom_op 0.2 $<TARGET_FILE:example_custom_op>)
