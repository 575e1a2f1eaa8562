if(NOT AMPKIT_TRAIN)
  return()
endif()

# Each test_*.c here is a test of libampkit-train's public interface.
file(GLOB sources CONFIGURE_DEPENDS test_*.c)
if(NOT TARGET ampkit_curl)
  list(FILTER sources EXCLUDE REGEX "/test_hub\\.c$")
endif()
foreach(source ${sources})
  cmake_path(GET source STEM stem)
  string(REGEX REPLACE "^test_" "" name ${stem})
  ampkit_add_test(${name})
  target_link_libraries(test_${name} PRIVATE ampkit_train PkgConfig::JANSSON PkgConfig::ZLIB)
  target_compile_definitions(test_${name} PRIVATE TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
endforeach()
target_sources(test_models PRIVATE $<TARGET_OBJECTS:core_support>)
# This one reaches inside.
target_link_libraries(test_decoding PRIVATE ampkit_train_objects ampkit_train_private)
