# Downloads, as a module that libampkit-train loads on first use.
option(AMPKIT_CURL "Build the module for downloads, if libcurl and libcrypto are found" ON)

if(AMPKIT_CURL AND AMPKIT_TRAIN)
  pkg_check_modules(CURL QUIET IMPORTED_TARGET libcurl libcrypto)
endif()
if(TARGET PkgConfig::CURL)
  ampkit_check_version(has_curl libcurl "${CURL_libcurl_VERSION}" 7.58)
  ampkit_check_version(has_crypto libcrypto "${CURL_libcrypto_VERSION}" 1.1)
endif()
if(NOT has_curl OR NOT has_crypto)
  unset(CURL_FOUND CACHE) # so that an upgrade is noticed
  message(STATUS "Building without downloads")
  return()
endif()

ampkit_add_module(curl module.c)
target_include_directories(ampkit_curl PRIVATE
                           ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/train)
target_link_libraries(ampkit_curl PRIVATE PkgConfig::CURL Threads::Threads)
add_dependencies(ampkit_train ampkit_curl)
