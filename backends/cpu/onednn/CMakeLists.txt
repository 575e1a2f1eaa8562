# oneDNN, as a module that the library loads on first use.
option(AMPKIT_ONEDNN "Build the oneDNN module, if oneDNN is found" ON)
ampkit_add_objects(ampkit_onednn_loader onednn.c)

# Not find_package(dnnl): Debian's asks for OpenCL's development files.
find_path(DNNL_INCLUDE_DIR dnnl.h)
find_library(DNNL_LIBRARY dnnl)
if(NOT AMPKIT_ONEDNN OR NOT DNNL_INCLUDE_DIR OR NOT DNNL_LIBRARY)
  message(STATUS "Building without oneDNN")
  return()
endif()

add_library(ampkit_onednn MODULE module.c convolution.c)
target_include_directories(ampkit_onednn SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
# Linking ampkit's OpenMP runtime puts it ahead of any other that oneDNN was built with.
target_link_options(ampkit_onednn PRIVATE LINKER:--no-as-needed)
target_link_libraries(ampkit_onednn PRIVATE ampkit_private ${DNNL_LIBRARY})
set_target_properties(ampkit_onednn PROPERTIES
                      PREFIX "" OUTPUT_NAME onednn INSTALL_RPATH_USE_LINK_PATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ampkit)
install(TARGETS ampkit_onednn LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/ampkit)
