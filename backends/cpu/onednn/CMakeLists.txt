# oneDNN, as a module that the library loads on first use.
option(AMPKIT_ONEDNN "Build the oneDNN module, if oneDNN 2.4 or later is found" ON)
ampkit_add_objects(ampkit_onednn_loader onednn.c)

# Not find_package(dnnl): Debian's asks for OpenCL's development files.
find_path(DNNL_INCLUDE_DIR dnnl.h)
find_library(DNNL_LIBRARY dnnl)
if(AMPKIT_ONEDNN AND DNNL_INCLUDE_DIR AND DNNL_LIBRARY)
  set(dnnl_version "")
  foreach(header ${DNNL_INCLUDE_DIR}/dnnl_version.h ${DNNL_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h)
    if(EXISTS ${header})
      file(STRINGS ${header} lines REGEX "#define DNNL_VERSION_M")
      if(lines MATCHES "MAJOR +([0-9]+).*MINOR +([0-9]+)")
        set(dnnl_version ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})
      endif()
    endif()
  endforeach()
  ampkit_check_version(has_onednn oneDNN "${dnnl_version}" 2.4) # for dnnl_fpmath_mode_strict
endif()
if(NOT has_onednn)
  message(STATUS "Building without oneDNN")
  return()
endif()

ampkit_add_module(onednn module.c convolution.c)
target_include_directories(ampkit_onednn SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
# Linking ampkit's OpenMP runtime puts it ahead of any other that oneDNN was built with.
target_link_options(ampkit_onednn PRIVATE LINKER:--no-as-needed)
target_link_libraries(ampkit_onednn PRIVATE ampkit_private ${DNNL_LIBRARY})
