/* Memory, transfers and kernels, on one stream for each device. The context is the device's primary
 * one, which other libraries in the process share. It is current only during a call, so any thread
 * may call, and finds its own context as it left it. */
#include "cuda/device.h"

#include <ampkit/device.h>

amp_status cuda_check(CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS)
        return AMP_OK;
    const char *reason = NULL;
    cuGetErrorString(result, &reason);
    return FAIL(result == CUDA_ERROR_OUT_OF_MEMORY ? AMP_ERR_MEMORY : AMP_ERR_DEVICE,
                "CUDA's %s failed: %s (error %d)", call, reason ? reason : "unknown", (int)result);
}

bool cuda_make_room(const cuda_device *device)
{
    return amp_memory_empty_cache(device->name) == AMP_OK;
}

static amp_status enter(void *context)
{
    return cuda_check(cuCtxPushCurrent(((cuda_device *)context)->context), "cuCtxPushCurrent");
}

static void leave(void *context)
{
    (void)context;
    CUcontext ours = NULL;
    cuCtxPopCurrent(&ours);
}

static amp_status start(void *context)
{
    cuda_device *device = context;
    if (device->output.architecture == 0)
        return FAIL(AMP_ERR_DEVICE,
                    "a GPU of compute capability %d.%d is too old for CUDA %d: build ampkit with "
                    "an older toolkit",
                    device->architecture / 10, device->architecture % 10, CUDA_VERSION / 1000);
    if (!device->context)
        CUDA_TRY(cuDevicePrimaryCtxRetain, &device->context, device->id);
    TRY(enter(device));
    CUresult result = cuStreamCreate(&device->stream, CU_STREAM_NON_BLOCKING);
    leave(device);
    return cuda_check(result, "cuStreamCreate");
}

static amp_status synchronize(void *context)
{
    return cuda_check(cuStreamSynchronize(((cuda_device *)context)->stream), "cuStreamSynchronize");
}

/* Aligned to 256 bytes at least. After a fault in a kernel, every call fails with that fault. */
static void *allocate(void *context, size_t bytes)
{
    (void)context;
    CUdeviceptr address = 0;
    CUresult result = cuMemAlloc(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY || cuda_check(result, "cuMemAlloc") != AMP_OK)
        return NULL;
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

/* Freeing is not promised to wait for the stream. It is rare, since blocks are cached. */
static void deallocate(void *context, void *handle)
{
    cuStreamSynchronize(((cuda_device *)context)->stream);
    cuMemFree((uintptr_t)handle);
}

/* Page-locked, or a copy from it could wait for the stream. */
static void *allocate_staging(void *context, size_t bytes)
{
    (void)context;
    void *memory = NULL;
    return cuMemHostAlloc(&memory, bytes, 0) == CUDA_SUCCESS ? memory : NULL;
}

static amp_status upload(void *context, amp_buffer dst, const void *staged, size_t bytes)
{
    const cuda_device *device = context;
    CUDA_TRY(cuMemcpyHtoDAsync, (uintptr_t)cuda_address(dst), staged, bytes, device->stream);
    return AMP_OK;
}

static amp_status download(void *context, void *dst, amp_buffer src, size_t bytes)
{
    const cuda_device *device = context;
    CUDA_TRY(cuMemcpyDtoHAsync, dst, (uintptr_t)cuda_address(src), bytes, device->stream);
    return synchronize(context);
}

static CUresult load_once(const char *name, gpu_binary binary, void **kernel)
{
    CUmodule module = NULL;
    CUfunction function = NULL;
    CUresult result = cuModuleLoadData(&module, binary.bytes);
    if (result != CUDA_SUCCESS)
        return result;
    result = cuModuleGetFunction(&function, module, name);
    if (result == CUDA_SUCCESS)
        *kernel = function;
    else
        cuModuleUnload(module);
    return result;
}

static CUresult load_function(const cuda_device *device, const char *name, gpu_binary binary,
                              void **kernel)
{
    CUresult result = load_once(name, binary, kernel);
    if (result == CUDA_ERROR_OUT_OF_MEMORY && cuda_make_room(device))
        result = load_once(name, binary, kernel);
    return result;
}

static amp_status compile(void *context, const char *name, const char *text, void **kernel,
                          gpu_binary *binary)
{
    TRY(cuda_compile(name, text, ((cuda_device *)context)->output, binary));
    return cuda_check(load_function(context, name, *binary, kernel), "cuModuleLoadData");
}

static void *load(void *context, const char *name, gpu_binary binary)
{
    void *kernel = NULL;
    load_function(context, name, binary, &kernel);
    return kernel;
}

static CUresult launch_once(const cuda_device *device, const gpu_call *call)
{
    const void *parameters[GPU_MAX_OPERANDS + 2];
    for (int32_t i = 0; i < call->buffer_count; i++)
        parameters[i] = &call->buffers[i];
    parameters[call->buffer_count] = call->structs[0];
    parameters[call->buffer_count + 1] = call->structs[1];
    return cuLaunchKernel(call->kernel, (unsigned)call->groups, 1, 1, (unsigned)call->group_size, 1,
                          1, 0, device->stream, (void **)parameters, NULL);
}

/* The driver allocates the threads' local memory at a launch that needs more than before. */
static amp_status launch(void *context, const gpu_call *call)
{
    CUresult result = launch_once(context, call);
    if (result == CUDA_ERROR_OUT_OF_MEMORY && cuda_make_room(context))
        result = launch_once(context, call);
    return cuda_check(result, "cuLaunchKernel");
}

const gpu_driver cuda_driver = {.start = start,
                                .enter = enter,
                                .leave = leave,
                                .allocate = allocate,
                                .deallocate = deallocate,
                                .allocate_staging = allocate_staging,
                                .upload = upload,
                                .download = download,
                                .synchronize = synchronize,
                                .compile = compile,
                                .load = load,
                                .launch = launch,
                                .rules = cuda_gemm_rules,
                                .workspace_bytes = cuda_workspace_bytes,
                                .multiply = cuda_multiply};
