# What every source of libampkit-train is compiled with. It sees only ampkit's public headers.
add_library(ampkit_train_private INTERFACE)
target_include_directories(ampkit_train_private INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ampkit_train_private INTERFACE
                      Threads::Threads PkgConfig::JANSSON PkgConfig::PCRE2 PkgConfig::UTF8PROC
                      PkgConfig::XXHASH PkgConfig::ZLIB m)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(ampkit_train_objects OBJECT ${sources})
target_link_libraries(ampkit_train_objects PRIVATE ampkit_train_private)
target_compile_options(ampkit_train_objects PRIVATE -Wswitch-enum)

add_library(ampkit_train SHARED $<TARGET_OBJECTS:ampkit_train_objects>)
add_library(ampkit::train ALIAS ampkit_train)
target_link_libraries(ampkit_train PUBLIC ampkit PRIVATE $<BUILD_INTERFACE:ampkit_train_private>)
# Handles keep pointers into the library, so it is never unloaded.
target_link_options(ampkit_train PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(ampkit_train PROPERTIES OUTPUT_NAME ampkit-train EXPORT_NAME train
                      SOVERSION ${AMPKIT_SOVERSION} INSTALL_RPATH $ORIGIN)
