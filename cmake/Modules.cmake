# Builds and installs lib/ampkit/<name>.so, as the target ampkit_<name>, for src/base/loader.h.
function(ampkit_add_module name)
  add_library(ampkit_${name} MODULE ${ARGN})
  set_target_properties(ampkit_${name} PROPERTIES
                        PREFIX "" OUTPUT_NAME ${name}
                        INSTALL_RPATH $ORIGIN/.. INSTALL_RPATH_USE_LINK_PATH ON
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ampkit)
  install(TARGETS ampkit_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/ampkit)
endfunction()
