/* Running a kernel, in its general form at first and specialised once it is hot. */
#ifndef AMPKIT_GPU_HOST_LAUNCH_H
#define AMPKIT_GPU_HOST_LAUNCH_H

#include "gpu/host/device.h"
#include "gpu/host/source.h"

typedef struct gpu_launch {
    gpu_kernel_id kernel;
    amp_dtype compute;
    int32_t mode;
    const program_code *code; /* of a pointwise program */
    amp_buffer operands[GPU_MAX_OPERANDS];
    const void *args;
    size_t args_size;
    int64_t groups, items; /* one of the two; items are rounded up to whole groups */
    double work;           /* about how many simple steps it takes */
} gpu_launch;

#define WITH_ARGS(variable) .args = &(variable), .args_size = sizeof(variable)

amp_status gpu_run(gpu_device *device, const gpu_launch *launch);

/* The items in a group of the launch's kernel and compute type, which may take compiling it. */
amp_status gpu_group_size(gpu_device *device, const gpu_launch *launch, int32_t *size);

int64_t gpu_count_tiles(int64_t matrices, int64_t rows, int64_t cols);

/* float32, float64 or int64. */
amp_dtype gpu_compute_type(amp_dtype dtype);

/* A constant of the type `compute`, as kernels take it. */
u64 gpu_bits_of(amp_dtype compute, double value);

/* The same memory, in a type that int64 arithmetic moves unchanged. */
amp_buffer gpu_as_bits(amp_buffer buffer);

#endif
