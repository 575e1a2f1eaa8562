/* Memory, transfers and kernels, on one in-order queue for each device. */
#include "opencl/opencl.h"

#include <stdlib.h>
#include <unistd.h>

/* Drivers may hold launches back until a flush, which is too slow to follow each. */
enum { LAUNCHES_PER_FLUSH = 16 };

typedef struct opencl_kernel {
    cl_kernel handle;
    bool has_run;
} opencl_kernel;

amp_status opencl_check(cl_int code, const char *call)
{
    if (code == CL_SUCCESS)
        return AMP_OK;
    /* A driver may find that a buffer does not fit only when it is first used. */
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        return FAIL(AMP_ERR_MEMORY, "out of %s memory in OpenCL's %s",
                    code == CL_OUT_OF_HOST_MEMORY ? "host" : "device", call);
    return FAIL(AMP_ERR_DEVICE, "OpenCL's %s failed with error %d%s", call, code,
                code == CL_OUT_OF_RESOURCES ? " (out of resources)" : "");
}

/* A driver's threads must not be at work while the process takes its libraries apart. */
static void finish_at_exit(int exit_status, void *context)
{
    (void)exit_status;
    const opencl_device *device = context;
    if (getpid() == device->process)
        clFinish(device->queue);
}

static amp_status start(void *context)
{
    opencl_device *device = context;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)device->platform, 0};
    cl_int code = CL_SUCCESS;
    if (!device->context)
        device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    TRY(opencl_check(code, "clCreateContext"));
    device->queue = clCreateCommandQueue(device->context, device->id, 0, &code);
    TRY(opencl_check(code, "clCreateCommandQueue"));
    device->process = getpid();
    on_exit(finish_at_exit, device);
    return AMP_OK;
}

/* Drivers promise more than they have, so the count here is what refuses in good time. */
static void *allocate(void *context, size_t bytes)
{
    opencl_device *device = context;
    if (bytes > device->memory - device->memory_in_use)
        return NULL;
    cl_mem buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    device->memory_in_use += buffer ? bytes : 0;
    return buffer;
}

static void deallocate(void *context, void *handle)
{
    opencl_device *device = context;
    size_t bytes = 0;
    clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    device->memory_in_use -= bytes;
    clReleaseMemObject(handle);
}

static void *allocate_staging(void *context, size_t bytes)
{
    (void)context;
    return malloc(bytes);
}

static amp_status upload(void *context, amp_buffer dst, const void *staged, size_t bytes)
{
    const opencl_device *device = context;
    CL_TRY(clEnqueueWriteBuffer, device->queue, dst.handle, CL_FALSE, (size_t)dst.offset, bytes,
           staged, 0, NULL, NULL);
    return AMP_OK;
}

static amp_status download(void *context, void *dst, amp_buffer src, size_t bytes)
{
    const opencl_device *device = context;
    CL_TRY(clEnqueueReadBuffer, device->queue, src.handle, CL_TRUE, (size_t)src.offset, bytes, dst,
           0, NULL, NULL);
    return AMP_OK;
}

static amp_status synchronize(void *context)
{
    return opencl_check(clFinish(((opencl_device *)context)->queue), "clFinish");
}

/* The kernel keeps the program alive. NULL, with the reason in `code`. */
static opencl_kernel *build(const opencl_device *device, cl_program program, const char *name,
                            cl_int *code)
{
    *code = clBuildProgram(program, 1, &device->id, device->build_options, NULL, NULL);
    cl_kernel handle = *code == CL_SUCCESS ? clCreateKernel(program, name, code) : NULL;
    opencl_kernel *kernel = handle ? calloc(1, sizeof *kernel) : NULL;
    if (kernel) {
        kernel->handle = handle;
    } else if (handle) {
        clReleaseKernel(handle);
        *code = CL_OUT_OF_HOST_MEMORY;
    }
    return kernel;
}

static amp_status explain_failure(const opencl_device *device, cl_program program, const char *name)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(1, size + 1);
    if (log)
        clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    error_record(AMP_ERR_DEVICE, "OpenCL cannot compile the %s kernel: %s", name, log ? log : "");
    free(log);
    return AMP_ERR_DEVICE;
}

static gpu_binary binary_of(cl_program program)
{
    gpu_binary binary = {0};
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    binary.bytes = size ? malloc(size) : NULL;
    if (binary.bytes && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.bytes,
                                         &binary.bytes, NULL) == CL_SUCCESS)
        binary.size = size;
    return binary;
}

static amp_status compile(void *context, const char *name, const char *text, void **kernel,
                          gpu_binary *binary)
{
    const opencl_device *device = context;
    cl_int code = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(device->context, 1, &text, NULL, &code);
    TRY(opencl_check(code, "clCreateProgramWithSource"));
    *kernel = build(device, program, name, &code);
    amp_status status = code == CL_BUILD_PROGRAM_FAILURE ? explain_failure(device, program, name)
                                                         : opencl_check(code, "clBuildProgram");
    if (status == AMP_OK)
        *binary = binary_of(program);
    clReleaseProgram(program);
    return status;
}

static void *load(void *context, const char *name, gpu_binary binary)
{
    const opencl_device *device = context;
    const unsigned char *bytes = binary.bytes;
    cl_int code = CL_SUCCESS;
    cl_program program = clCreateProgramWithBinary(device->context, 1, &device->id, &binary.size,
                                                   &bytes, NULL, &code);
    if (!program)
        return NULL;
    opencl_kernel *kernel = build(device, program, name, &code);
    clReleaseProgram(program);
    return kernel;
}

/* If the driver will not say, the launch finds out. */
static int64_t largest_group(void *context, void *kernel)
{
    size_t size = 0;
    cl_int code =
        clGetKernelWorkGroupInfo(((opencl_kernel *)kernel)->handle, ((opencl_device *)context)->id,
                                 CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size, NULL);
    return code == CL_SUCCESS && size > 0 ? (int64_t)size : GPU_MAX_GROUP;
}

static void unload(void *context, void *kernel)
{
    (void)context;
    clReleaseKernel(((opencl_kernel *)kernel)->handle);
    free(kernel);
}

static amp_status launch(void *context, const gpu_call *call)
{
    opencl_device *device = context;
    opencl_kernel *kernel = call->kernel;
    cl_uint next = 0;
    for (int32_t i = 0; i < call->buffer_count; i++)
        CL_TRY(clSetKernelArg, kernel->handle, next++, sizeof(cl_mem), &call->buffers[i]);
    for (int32_t i = 0; i < 2; i++)
        CL_TRY(clSetKernelArg, kernel->handle, next++, call->struct_sizes[i], call->structs[i]);
    size_t group = (size_t)call->group_size, items = (size_t)call->groups * group;
    CL_TRY(clEnqueueNDRangeKernel, device->queue, kernel->handle, 1, NULL, &items, &group, 0, NULL,
           NULL);
    /* Some drivers finish compiling on their own threads now, which an exit must not cut short. */
    if (!kernel->has_run) {
        kernel->has_run = true;
        return synchronize(device);
    }
    device->unflushed = (device->unflushed + 1) % LAUNCHES_PER_FLUSH;
    return device->unflushed ? AMP_OK : opencl_check(clFlush(device->queue), "clFlush");
}

gpu_driver opencl_driver(void)
{
    gpu_driver driver = {.start = start,
                         .allocate = allocate,
                         .deallocate = deallocate,
                         .allocate_staging = allocate_staging,
                         .upload = upload,
                         .download = download,
                         .synchronize = synchronize,
                         .compile = compile,
                         .load = load,
                         .launch = launch,
                         .largest_group = largest_group,
                         .unload = unload};
    opencl_add_library(&driver);
    return driver;
}
