/* The OpenCL driver of the shared GPU back end. */
#ifndef AMPKIT_OPENCL_OPENCL_H
#define AMPKIT_OPENCL_OPENCL_H

#include "gpu/driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <sys/types.h>

typedef struct opencl_device {
    cl_platform_id platform;
    cl_device_id id;
    const char *build_options;
    bool is_cpu;
    uint64_t memory, memory_in_use; /* in bytes */
    int32_t unflushed;              /* launches */
    cl_context context;             /* these three once it has started */
    cl_command_queue queue;
    pid_t process;
} opencl_device;

/* Its library is CLBlast, if the build found that. */
gpu_driver opencl_driver(void);
void opencl_add_library(gpu_driver *driver);

/* AMP_OK for CL_SUCCESS. Otherwise records that `call` failed, and why. */
amp_status opencl_check(cl_int code, const char *call);

#define CL_TRY(function, ...) TRY(opencl_check(function(__VA_ARGS__), #function))

#endif
