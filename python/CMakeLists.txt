find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

# The build tree gets an importable package too: PYTHONPATH=<build>/python.
set(staged ${PROJECT_BINARY_DIR}/python/ampkit)
file(MAKE_DIRECTORY ${staged})
file(GLOB entries CONFIGURE_DEPENDS ampkit/*)
list(FILTER entries EXCLUDE REGEX __pycache__)
foreach(entry ${entries} ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${staged}/${name} SYMBOLIC)
endforeach()

# Modules use Python's stable ABI, so one wheel serves every version from 3.10.
function(ampkit_add_python_module name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE ampkit Python::Module)
  target_compile_definitions(${name} PRIVATE Py_LIMITED_API=0x030A0000)
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX .abi3.so
                        LIBRARY_OUTPUT_DIRECTORY ${staged} INSTALL_RPATH "$ORIGIN/lib")
  if(SKBUILD)
    install(TARGETS ${name} DESTINATION .)
  endif()
endfunction()

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/ampkit/*.h)
add_custom_command(OUTPUT _native.c
                   COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/native/generate.py
                           ${PROJECT_SOURCE_DIR}/include _native.c
                   DEPENDS native/generate.py ${headers})
ampkit_add_python_module(_native ${CMAKE_CURRENT_BINARY_DIR}/_native.c)
target_link_libraries(_native PRIVATE ampkit_train)
target_compile_options(_native PRIVATE -w -O1) # cffi writes it

ampkit_add_python_module(_capsule native/capsule.c)
target_include_directories(_capsule PRIVATE ${PROJECT_SOURCE_DIR}/src)
# It calls nothing in the C library, but auditwheel wants to see which one it is for.
target_link_options(_capsule PRIVATE LINKER:--no-as-needed)

ampkit_add_python_module(_torch_matmul native/torch_matmul.c native/torch_arrays.c)
