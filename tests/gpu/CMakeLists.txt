foreach(name cache limits)
  ampkit_add_test(gpu_${name})
  target_link_libraries(test_gpu_${name} PRIVATE ampkit_gpu)
endforeach()

foreach(name kernels products device absent)
  add_executable(test_gpu_${name} test_gpu_${name}.c twins.c)
  target_link_libraries(test_gpu_${name} PRIVATE test_support ampkit)
endforeach()

set(checks kernels products device)
if(AMPKIT_TRAIN)
  add_executable(test_gpu_llama test_gpu_llama.c twins.c)
  target_link_libraries(test_gpu_llama PRIVATE test_support ampkit ampkit_train)
  list(APPEND checks llama)
endif()

# add_gpu_test(<name> COMMAND <word>... [LABELS <label>] [ENVIRONMENT <setting>...]), which is
# skipped where there is no such device. It fails if it breaks a rule of the mock's, even one that
# the back end then falls back from.
function(add_gpu_test name)
  cmake_parse_arguments(arg "" LABELS "COMMAND;ENVIRONMENT" ${ARGN})
  add_test(NAME gpu.${name} COMMAND ${arg_COMMAND})
  set_tests_properties(gpu.${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${arg_LABELS}"
                       ENVIRONMENT "${arg_ENVIRONMENT}" FAIL_REGULAR_EXPRESSION "mock CUDA: ")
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
  if(AMPKIT_TRAIN)
    add_gpu_test(opencl.llama COMMAND test_gpu_llama opencl)
  endif()

  add_library(limited_opencl SHARED limited_opencl.c)
  target_include_directories(limited_opencl SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
  target_link_libraries(limited_opencl PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(limited_opencl PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_executable(test_opencl_limited test_opencl_limited.c twins.c)
  target_link_libraries(test_opencl_limited PRIVATE test_support ampkit limited_opencl)
  add_gpu_test(opencl.limited COMMAND test_opencl_limited opencl)
  if(NOT AMPKIT_SANITIZE) # whose runtime has to be loaded first
    add_gpu_test(opencl.limited_conformance COMMAND conformance --device opencl:0 --quick LABELS long
                 ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:limited_opencl>)
  endif()
endif()

if(NOT TARGET ampkit_cuda)
  return()
endif()

add_executable(test_cuda_cubins test_cuda_cubins.c)
target_link_libraries(test_cuda_cubins PRIVATE test_support ampkit_cuda_compiler)
add_gpu_test(cuda.sm_80 COMMAND test_cuda_cubins 80 every_general_form_compiles)
add_gpu_test(cuda.sm_90 COMMAND test_cuda_cubins 90)

find_package(CUDAToolkit QUIET)
add_executable(test_cuda_algorithms test_cuda_algorithms.c ${PROJECT_SOURCE_DIR}/backends/cuda/gemm.c)
target_link_libraries(test_cuda_algorithms PRIVATE test_support ampkit_gpu CUDA::cublasLt)
add_gpu_test(cuda.algorithms COMMAND test_cuda_algorithms)
add_gpu_test(cuda.pip_layout
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test_pip_layout.sh ${CMAKE_COMMAND}
                     ${PROJECT_BINARY_DIR}/backends/gpu/cuda ${CUDAToolkit_VERSION_MAJOR}
                     ${CUDA_nvrtc_LIBRARY} ${CUDA_cublasLt_LIBRARY})

foreach(name ${checks})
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

if(AMPKIT_PROGRAM AND NOT AMPKIT_SANITIZE)
  set(test_pack ${CMAKE_CURRENT_SOURCE_DIR}/test_pack.sh ${PROJECT_BINARY_DIR} ${mock_folder})
  add_gpu_test(mock.pack_goes_on COMMAND ${test_pack} failing)
  add_gpu_test(mock.pack COMMAND ${test_pack} passing LABELS long)
endif()

function(add_fault_test fault words)
  add_gpu_test(mock.${fault} COMMAND test_gpu_absent cuda ${words}
               ENVIRONMENT ${mocked} MOCK_CUDA_FAULT=${fault})
endfunction()
add_fault_test(no_device "the NVIDIA driver sees no GPU")
add_fault_test(old_driver "the NVIDIA driver supports CUDA 11.8")
add_fault_test(lost "cuMemAlloc failed")
add_fault_test(busy "cuDevicePrimaryCtxRetain failed: the device is busy")
