set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# Kernels say where they fuse a multiply and an add; the compiler must not change roundings.
# They also read one scratch block as several element types.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-strict-aliasing)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2)

if(AMPKIT_WERROR)
  add_compile_options(-Werror)
endif()

if(AMPKIT_SANITIZE)
  add_compile_options(-fsanitize=${AMPKIT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_compile_definitions(AMPKIT_SANITIZED)
  add_link_options(-fsanitize=${AMPKIT_SANITIZE})
endif()

# ccache sees paths from the source folder, so that its objects serve any copy of the sources.
find_program(CCACHE_PROGRAM ccache)
if(AMPKIT_CCACHE AND CCACHE_PROGRAM AND NOT CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE_PROGRAM})
endif()
