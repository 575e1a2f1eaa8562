option(AMPKIT_CUDA "Build the CUDA back end, if a toolkit of version 12 or later is found" ON)
if(AMPKIT_CUDA)
  find_package(CUDAToolkit QUIET)
endif()
if(CUDAToolkit_FOUND)
  ampkit_check_version(has_cuda CUDA "${CUDAToolkit_VERSION}" 12)
endif()
if(NOT has_cuda OR NOT TARGET CUDA::cuda_driver OR NOT TARGET CUDA::nvrtc
   OR NOT TARGET CUDA::cublasLt)
  message(STATUS "Building without CUDA")
  return()
endif()

# What needs no GPU, for the tests to share.
add_library(ampkit_cuda_compiler STATIC compile.c)
ampkit_embed_text(ampkit_cuda_compiler cuda_ prelude.cu)
target_include_directories(ampkit_cuda_compiler SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
# Not CUDA::nvrtc, which brings the driver with it.
target_link_libraries(ampkit_cuda_compiler PUBLIC ampkit_gpu ${CUDA_nvrtc_LIBRARY} ${CMAKE_DL_LIBS})

ampkit_add_module(cuda devices.c driver.c gemm.c)
# The driver comes first: where there is none, loading fails before the large libraries are read.
target_link_libraries(ampkit_cuda PRIVATE CUDA::cuda_driver ampkit_cuda_compiler CUDA::cublasLt)

# In a wheel the module is in site-packages/ampkit/lib/ampkit, and pip puts NVIDIA's libraries in
# site-packages/nvidia: in a folder each for CUDA 12, and in one for all from 13. They come before
# the toolkit's, since PyTorch needs those very ones and a process gets only one of each.
foreach(folder cu${CUDAToolkit_VERSION_MAJOR} cublas cuda_nvrtc)
  set_property(TARGET ampkit_cuda APPEND PROPERTY INSTALL_RPATH $ORIGIN/../../../nvidia/${folder}/lib)
endforeach()
