find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Defines PkgConfig::<prefix>, or stops with the remedy.
macro(ampkit_require_package prefix module)
  pkg_check_modules(${prefix} QUIET IMPORTED_TARGET GLOBAL ${module})
  if(NOT ${prefix}_FOUND)
    message(FATAL_ERROR "The development files of ${module} are missing. "
                        "On Debian and Ubuntu, scripts/setup installs all that the build needs.")
  endif()
endmacro()

ampkit_require_package(JANSSON jansson)
ampkit_require_package(SLEEF sleef)
ampkit_require_package(UTF8PROC libutf8proc)
ampkit_require_package(XXHASH libxxhash)
ampkit_require_package(ZLIB zlib)
if(AMPKIT_TRAIN)
  ampkit_require_package(PCRE2 libpcre2-8)
endif()

# Sets `result` to whether `version` of an optional `part` will do, and says so if it will not.
function(ampkit_check_version result part version minimum)
  if(version VERSION_GREATER_EQUAL minimum)
    set(${result} TRUE PARENT_SCOPE)
    return()
  endif()
  set(${result} FALSE PARENT_SCOPE)
  if(version STREQUAL "")
    set(version "of unknown version")
  endif()
  message(WARNING "Skipping ${part} ${version}: ampkit needs ${minimum} or later")
endfunction()
