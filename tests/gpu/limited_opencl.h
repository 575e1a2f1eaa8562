/* Stands between ampkit and a real OpenCL driver, and makes each device a small one: it has no
 * float64, allocates little at a time, and runs most kernels only in small groups. It refuses what
 * such a device would. Link it or preload it. */
#ifndef AMPKIT_TESTS_GPU_LIMITED_OPENCL_H
#define AMPKIT_TESTS_GPU_LIMITED_OPENCL_H

#include <stddef.h>
#include <stdint.h>

/* Like most real limits, it is not a size that the memory pool rounds to. */
enum { LIMITED_ALLOCATION = (4 << 20) + 4096 };

typedef struct limited_opencl_state {
    int64_t launches;
    size_t reported_group; /* unless 0, the largest group that is reported of any kernel */
} limited_opencl_state;

__attribute__((visibility("default"))) extern limited_opencl_state limited_opencl;

#endif
