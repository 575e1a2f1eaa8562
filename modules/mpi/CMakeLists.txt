# MPI, as a module that the library loads on first use.
option(AMPKIT_MPI "Build the MPI module, if MPI is found" ON)

if(AMPKIT_MPI)
  find_package(MPI 3.0 QUIET COMPONENTS C)
endif()
if(NOT AMPKIT_MPI OR NOT MPI_C_FOUND)
  message(STATUS "Building without MPI")
  return()
endif()

ampkit_add_module(mpi module.c)
target_include_directories(ampkit_mpi PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ampkit_mpi PRIVATE MPI::MPI_C)
