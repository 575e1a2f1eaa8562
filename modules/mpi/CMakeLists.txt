# MPI, as a module that the library loads on first use.
option(AMPKIT_MPI "Build the MPI module, if MPI 3 or later is found" ON)

if(AMPKIT_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
  ampkit_check_version(has_mpi MPI "${MPI_C_VERSION}" 3.0)
endif()
if(NOT has_mpi)
  message(STATUS "Building without MPI")
  return()
endif()

ampkit_add_module(mpi module.c)
target_include_directories(ampkit_mpi PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ampkit_mpi PRIVATE MPI::MPI_C)
