foreach(name cache limits)
  ampkit_add_test(gpu_${name})
  target_link_libraries(test_gpu_${name} PRIVATE ampkit_gpu)
endforeach()

foreach(name kernels products device absent)
  add_executable(test_gpu_${name} test_gpu_${name}.c twins.c)
  target_link_libraries(test_gpu_${name} PRIVATE test_support ampkit)
endforeach()

# add_gpu_test(<name> COMMAND <word>... [LABELS <label>] [ENVIRONMENT <setting>...]), which is
# skipped where there is no such device.
function(add_gpu_test name)
  cmake_parse_arguments(arg "" LABELS "COMMAND;ENVIRONMENT" ${ARGN})
  add_test(NAME gpu.${name} COMMAND ${arg_COMMAND})
  set_tests_properties(gpu.${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${arg_LABELS}"
                       ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()

if(TARGET ampkit_opencl)
  add_gpu_test(opencl.kernels COMMAND test_gpu_kernels opencl)
  add_gpu_test(opencl.device COMMAND test_gpu_device opencl ENVIRONMENT POCL_MEMORY_LIMIT=1)
  add_gpu_test(opencl.small_products COMMAND test_gpu_products opencl "small_*")
  add_gpu_test(opencl.no_driver COMMAND test_gpu_absent opencl "no OpenCL driver is installed"
               ENVIRONMENT OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR} OCL_ICD_FILENAMES=)
  if(AMPKIT_CLBLAST AND CLBLAST_LIBRARY)
    add_gpu_test(opencl.clblast COMMAND test_gpu_products opencl "*never_reads*")
    add_gpu_test(opencl.clblast_layouts COMMAND test_gpu_products opencl "large_*" LABELS long)
  endif()
  add_gpu_test(opencl.specialized COMMAND conformance --device opencl --quick LABELS long
               ENVIRONMENT AMPKIT_GPU_SPECIALIZE=always)
  add_gpu_test(opencl.small_groups COMMAND conformance --device opencl:0 --dtype float16 LABELS long
               ENVIRONMENT POCL_MAX_WORK_GROUP_SIZE=16)
endif()

if(NOT TARGET ampkit_cuda)
  return()
endif()

add_executable(test_cuda_cubins test_cuda_cubins.c)
target_link_libraries(test_cuda_cubins PRIVATE test_support ampkit_cuda_compiler)
add_gpu_test(cuda.sm_80 COMMAND test_cuda_cubins 80 every_general_form_compiles)
add_gpu_test(cuda.sm_90 COMMAND test_cuda_cubins 90)

foreach(name kernels products device)
  add_gpu_test(cuda.${name} COMMAND test_gpu_${name} cuda LABELS cuda)
endforeach()

# The mock builds kernels for the host with GCC's _Float16.
find_program(MOCK_CUDA_COMPILER g++)
execute_process(COMMAND ${MOCK_CUDA_COMPILER} -fsyntax-only ${CMAKE_CURRENT_SOURCE_DIR}/mock/host.hpp
                RESULT_VARIABLE cannot_mock OUTPUT_QUIET ERROR_QUIET)
if(cannot_mock)
  message(STATUS "Testing without the mock CUDA driver, which needs g++ 12 or later")
  return()
endif()

find_package(CUDAToolkit QUIET)
set(mock_folder ${CMAKE_CURRENT_BINARY_DIR}/mock)
add_library(mock_cuda SHARED mock/driver.c mock/nvrtc.c mock/cublaslt.c)
target_include_directories(mock_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(mock_cuda PRIVATE MOCK_COMPILER="${MOCK_CUDA_COMPILER}"
                           MOCK_HEADER="${CMAKE_CURRENT_SOURCE_DIR}/mock/host.hpp")
target_link_libraries(mock_cuda PRIVATE CUDA::cublasLt m ${CMAKE_DL_LIBS})
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${mock_folder})

# What the mock compiles must stay out of the user's cache.
set(mocked LD_LIBRARY_PATH=${mock_folder} AMPKIT_KERNEL_CACHE=${mock_folder}/kernels)
add_gpu_test(mock.products COMMAND test_gpu_products cuda:0 ENVIRONMENT ${mocked})
add_gpu_test(mock.products_on_sm_75 COMMAND test_gpu_products cuda:1 "large_*" ENVIRONMENT ${mocked})
add_gpu_test(mock.no_algorithm COMMAND test_gpu_products cuda:0 large_float64_products
             ENVIRONMENT ${mocked} MOCK_CUDA_FAULT=no_algorithm EXPECT_NO_LIBRARY=1)
add_gpu_test(mock.plain_algorithms COMMAND test_gpu_products cuda:0 "large_*products*"
             ENVIRONMENT ${mocked} MOCK_CUDA_FAULT=plain_algorithms)
add_gpu_test(mock.device COMMAND test_gpu_device cuda:0 ENVIRONMENT ${mocked})
add_gpu_test(mock.quick COMMAND conformance --device cuda:0 --quick ENVIRONMENT ${mocked})
add_gpu_test(mock.training COMMAND test_on_device cuda ENVIRONMENT ${mocked})
add_gpu_test(mock.kernels COMMAND test_gpu_kernels cuda:0 LABELS long ENVIRONMENT ${mocked})
add_gpu_test(mock.conformance COMMAND conformance --device cuda:0 LABELS long ENVIRONMENT ${mocked})

function(add_fault_test fault words)
  add_gpu_test(mock.${fault} COMMAND test_gpu_absent cuda ${words}
               ENVIRONMENT ${mocked} MOCK_CUDA_FAULT=${fault})
endfunction()
add_fault_test(no_device "the NVIDIA driver sees no GPU")
add_fault_test(old_driver "the NVIDIA driver supports CUDA 11.8")
add_fault_test(lost "cuMemAlloc failed")
add_fault_test(busy "cuDevicePrimaryCtxRetain failed: the device is busy")
