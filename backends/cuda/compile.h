/* Kernel text to machine code, by NVRTC, which needs no GPU. */
#ifndef AMPKIT_CUDA_COMPILE_H
#define AMPKIT_CUDA_COMPILE_H

#include "gpu/driver.h"

extern const gpu_target cuda_target;

/* An architecture is a compute capability times ten: 89 for 8.9. */
typedef struct cuda_output {
    int32_t architecture; /* 0 if NVRTC knows none that is old enough */
    bool is_cubin;        /* or else PTX, which the driver finishes */
    int32_t nvrtc_version;
} cuda_output;

/* A cubin if NVRTC knows the device, and PTX for the newest older one if it does not. */
cuda_output cuda_output_for(int32_t architecture);

amp_status cuda_compile(const char *name, const char *text, cuda_output output, gpu_binary *binary);

#endif
