add_library(matmul_support OBJECT matrices.c contract.c)
target_link_libraries(matmul_support PUBLIC test_support)

function(add_matmul_test name)
  ampkit_add_test(matmul_${name} ${ARGN} SOURCES $<TARGET_OBJECTS:matmul_support>)
endfunction()

add_matmul_test(layouts EACH_ISA)
add_matmul_test(families EACH_ISA)
add_matmul_test(training EACH_ISA)
add_matmul_test(launch EACH_ISA INTERNAL)
