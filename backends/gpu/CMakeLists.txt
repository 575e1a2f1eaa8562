# The kernels and the host layer that the OpenCL and CUDA modules share.

# Compiles each file into `target`, as the text <prefix><the file's stem>.
function(ampkit_embed_text target prefix)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Embed.cmake)
  foreach(file ${ARGN})
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file STEM stem)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${prefix}${stem}.c)
    add_custom_command(OUTPUT ${output} DEPENDS ${file} ${script} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DNAME=${prefix}${stem}
                               -DOUTPUT=${output} -P ${script})
    target_sources(${target} PRIVATE ${output})
  endforeach()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS host/*.c)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*)
add_library(ampkit_gpu STATIC EXCLUDE_FROM_ALL ${sources})
ampkit_embed_text(ampkit_gpu gpu_text_ ${kernels})
target_include_directories(ampkit_gpu PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/backends)
target_link_libraries(ampkit_gpu PUBLIC ampkit Threads::Threads m)

add_subdirectory(../opencl opencl)
add_subdirectory(../cuda cuda)
