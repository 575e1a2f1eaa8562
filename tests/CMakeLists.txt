ampkit_require_package(CMOCKA cmocka)

# The library with its internals in reach.
get_property(objects GLOBAL PROPERTY AMPKIT_OBJECTS)
add_library(ampkit_internal STATIC ${objects})
target_link_libraries(ampkit_internal PUBLIC ampkit_private)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA Threads::Threads m)

add_custom_target(kernel_tests)
set(lower_isas scalar)
if(TARGET ampkit_matmul_avx2)
  list(APPEND lower_isas avx2)
endif()

# ampkit_add_test(<name> [INTERNAL] [EACH_ISA] [SOURCES <more>...]) builds test_<name>.c.
# INTERNAL links the internals; EACH_ISA also runs it held to each lower instruction set.
function(ampkit_add_test name)
  cmake_parse_arguments(arg "INTERNAL;EACH_ISA" "" "SOURCES" ${ARGN})
  add_executable(test_${name} test_${name}.c ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE test_support
                        $<IF:$<BOOL:${arg_INTERNAL}>,ampkit_internal,ampkit>)
  add_test(NAME ${name} COMMAND test_${name})
  if(arg_EACH_ISA)
    set_tests_properties(${name} PROPERTIES LABELS kernels)
    add_dependencies(kernel_tests test_${name})
    foreach(isa ${lower_isas})
      add_test(NAME ${name}.${isa} COMMAND test_${name})
      set_tests_properties(${name}.${isa} PROPERTIES ENVIRONMENT AMPKIT_ISA=${isa})
    endforeach()
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
