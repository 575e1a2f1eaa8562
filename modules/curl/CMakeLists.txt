# Downloads, as a module that libampkit-train loads on first use.
option(AMPKIT_CURL "Build the module for downloads, if libcurl and libcrypto are found" ON)

if(AMPKIT_CURL AND AMPKIT_TRAIN)
  pkg_check_modules(CURL QUIET IMPORTED_TARGET libcurl>=7.58 libcrypto>=1.1)
endif()
if(NOT AMPKIT_CURL OR NOT TARGET PkgConfig::CURL)
  message(STATUS "Building without downloads")
  return()
endif()

ampkit_add_module(curl module.c)
target_include_directories(ampkit_curl PRIVATE
                           ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/train)
target_link_libraries(ampkit_curl PRIVATE PkgConfig::CURL Threads::Threads)
add_dependencies(ampkit_train ampkit_curl)
