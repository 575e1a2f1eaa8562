file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(ampkit_program ${sources})
target_include_directories(ampkit_program PRIVATE .)
target_link_libraries(ampkit_program PRIVATE ampkit_train PkgConfig::JANSSON PkgConfig::UTF8PROC m)

foreach(module ampkit_onednn ampkit_mpi) # loaded at run time, so nothing else brings them along
  if(TARGET ${module})
    add_dependencies(ampkit_program ${module})
  endif()
endforeach()

# The program finds the library from its own place, so that an installation can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(ampkit_program PROPERTIES
                      OUTPUT_NAME ampkit INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS ampkit_program)
