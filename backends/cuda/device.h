/* The CUDA driver of the shared GPU back end. */
#ifndef AMPKIT_CUDA_DEVICE_H
#define AMPKIT_CUDA_DEVICE_H

#include "cuda/compile.h"

#include <cublasLt.h>
#include <cuda.h>

typedef struct cuda_device {
    char name[16];
    CUdevice id;
    int32_t architecture;
    cuda_output output;
    CUcontext context; /* these two once it has started */
    CUstream stream;
    cublasLtHandle_t library; /* from the first large matmul */
    void *algorithms;         /* a tsearch() tree of the heuristic's answers */
    int32_t algorithm_count;
} cuda_device;

extern const gpu_driver cuda_driver;

/* A handle is a device address. */
static inline void *cuda_address(amp_buffer buffer)
{
    return (char *)buffer.handle + buffer.offset;
}

gpu_gemm_rules cuda_gemm_rules(void *context, amp_dtype a, amp_dtype b, amp_dtype out);
size_t cuda_workspace_bytes(void *context, const gpu_gemm *gemm);
amp_status cuda_multiply(void *context, const gpu_gemm *gemm);

/* Frees the cached blocks, for when the driver or cuBLASLt finds no room for its own needs. */
bool cuda_make_room(const cuda_device *device);

/* AMP_OK for CUDA_SUCCESS. Otherwise records that `call` failed, and why. */
amp_status cuda_check(CUresult result, const char *call);

#define CUDA_TRY(function, ...) TRY(cuda_check(function(__VA_ARGS__), #function))

#endif
