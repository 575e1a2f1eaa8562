add_library(ranks_support OBJECT ranks.c)
target_link_libraries(ranks_support PUBLIC test_support)
set(support $<TARGET_OBJECTS:core_support> $<TARGET_OBJECTS:ranks_support>)

ampkit_add_test(alone SOURCES ${support})
ampkit_add_test(own_transport SOURCES $<TARGET_OBJECTS:core_support>)
# With the library linked in, no module lies beside it.
ampkit_add_test(without_mpi INTERNAL)

if(NOT TARGET ampkit_mpi)
  return()
endif()
find_package(MPI 3.0 REQUIRED COMPONENTS C)

# add_ranks_test(<name> <ranks> <command>...)
function(add_ranks_test name ranks)
  add_test(NAME ${name}.${ranks}_ranks
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launch.sh -n ${ranks} ${ARGN})
  set_tests_properties(${name}.${ranks}_ranks PROPERTIES
                       ENVIRONMENT "MPIEXEC=${MPIEXEC_EXECUTABLE};OMP_NUM_THREADS=1")
endfunction()

foreach(name collectives exchange replica_training sharding adoption)
  add_executable(test_${name} test_${name}.c ${support})
  target_link_libraries(test_${name} PRIVATE test_support ampkit)
  add_dependencies(test_${name} ampkit_mpi)
  add_ranks_test(${name} 3 $<TARGET_FILE:test_${name}>)
endforeach()
target_link_libraries(test_adoption PRIVATE MPI::MPI_C)

add_ranks_test(adoption.serialized 3 $<TARGET_FILE:test_adoption> serialized)
add_ranks_test(replica_training 2 $<TARGET_FILE:test_replica_training>)
# More ranks than one pointwise program can sum.
add_ranks_test(replica_training 10 $<TARGET_FILE:test_replica_training> "*whole_batch*.cpu")
add_ranks_test(example.data_parallel 3 $<TARGET_FILE:example_data_parallel>)
set_tests_properties(example.data_parallel.3_ranks PROPERTIES
                     PASS_REGULAR_EXPRESSION "step 60  loss 0\\.0[0-9]+  on 3 ranks")
