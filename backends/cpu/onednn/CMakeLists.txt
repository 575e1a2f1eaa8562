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

ampkit_add_module(onednn module.c convolution.c)
target_include_directories(ampkit_onednn SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
# Linking ampkit's OpenMP runtime puts it ahead of any other that oneDNN was built with.
target_link_options(ampkit_onednn PRIVATE LINKER:--no-as-needed)
target_link_libraries(ampkit_onednn PRIVATE ampkit_private ${DNNL_LIBRARY})
