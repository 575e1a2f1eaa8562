cmake_minimum_required(VERSION 3.21)

file(STRINGS include/ampkit/core.h version_lines REGEX "#define AMP_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)
project(ampkit VERSION ${version} LANGUAGES C
        DESCRIPTION "Automatic mixed precision for training")

set(AMPKIT_SOVERSION 1) # rises when an exported name goes

option(AMPKIT_CCACHE "Compile through ccache, if it is found" ON)
option(AMPKIT_TRAIN "Build libampkit-train, which the program and the Python package need" ON)
option(AMPKIT_PROGRAM "Build the ampkit program" ON)
option(AMPKIT_PYTHON "Build the Python package, which needs cffi" OFF)
option(AMPKIT_TESTS "Build the tests, examples and benchmarks" OFF)
option(AMPKIT_WERROR "Treat warnings as errors" OFF)
set(AMPKIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# One layout on every distribution, which the programs' run paths rely on.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries go, under the prefix")
include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)

# The build tree has the installed layout: bin/, lib/, and lib/ampkit/ for loadable modules.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# What every source of the library is compiled with.
add_library(ampkit_private INTERFACE)
target_include_directories(ampkit_private INTERFACE include src backends)
target_link_libraries(ampkit_private INTERFACE
                      OpenMP::OpenMP_C Threads::Threads PkgConfig::JANSSON PkgConfig::SLEEF
                      PkgConfig::UTF8PROC PkgConfig::XXHASH PkgConfig::ZLIB m ${CMAKE_DL_LIBS})

# Makes sources part of the library, as the object library `name`.
function(ampkit_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE ampkit_private)
  set_property(GLOBAL APPEND PROPERTY AMPKIT_OBJECTS $<TARGET_OBJECTS:${name}>)
endfunction()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
ampkit_add_objects(ampkit_core ${core_sources})
target_compile_options(ampkit_core PRIVATE -Wswitch-enum) # no `default:` stands in for a new kind
add_subdirectory(backends/cpu)
get_property(objects GLOBAL PROPERTY AMPKIT_OBJECTS)

add_library(ampkit SHARED ${objects})
add_library(ampkit::ampkit ALIAS ampkit)
target_include_directories(ampkit INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ampkit PRIVATE $<BUILD_INTERFACE:ampkit_private>)
# Threads and fork handlers keep pointers into the library, so it is never unloaded.
target_link_options(ampkit PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(ampkit PROPERTIES SOVERSION ${AMPKIT_SOVERSION})

if(AMPKIT_TRAIN)
  add_subdirectory(train)
elseif(AMPKIT_PROGRAM OR AMPKIT_PYTHON)
  message(FATAL_ERROR "The program and the Python package need AMPKIT_TRAIN. "
                      "For libampkit alone, add -DAMPKIT_PROGRAM=OFF.")
endif()

include(cmake/Install.cmake)
add_subdirectory(backends/gpu)
add_subdirectory(modules/curl)
add_subdirectory(modules/mpi)

if(AMPKIT_PROGRAM)
  add_subdirectory(cli)
endif()

if(AMPKIT_PYTHON)
  add_subdirectory(python)
endif()

if(AMPKIT_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
