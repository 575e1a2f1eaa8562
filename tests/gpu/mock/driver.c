/* Two devices, of compute capability 9.0 and 7.5. Uploads happen as late as the rules allow. */
#include "mock.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REQUIRE(rule) REQUIRE_OR(CUDA_ERROR_INVALID_VALUE, rule)
#define HOST(address) ((char *)(uintptr_t)(address)) // NOLINT(performance-no-int-to-ptr)

enum { DEVICES = 2, MEMORY_BYTES = 256 << 20, MAX_UPLOADS = 64, MAX_NESTING = 8 };

typedef struct block {
    char *start;
    size_t bytes;
    struct block *next;
} block;

struct CUstream_st {
    struct {
        char *dst;
        const void *src;
        size_t bytes;
    } uploads[MAX_UPLOADS];
    int waiting;
};

struct CUctx_st {
    int architecture;
    block *blocks, page_locked;
    size_t bytes_in_use;
    struct CUstream_st stream;
};

/* A module holds one function. */
struct CUfunc_st {
    CUcontext context;
    void *object;
    int (*run)(unsigned blocks, unsigned threads, void **parameters,
               bool (*owns)(const void *, size_t));
};

static struct CUctx_st contexts[DEVICES] = {{.architecture = 90}, {.architecture = 75}};
static bool initialised;
static _Thread_local CUcontext stack[MAX_NESTING];
static _Thread_local int depth;

bool mock_has_fault(const char *name)
{
    const char *fault = getenv("MOCK_CUDA_FAULT");
    return fault && strcmp(fault, name) == 0;
}

CUcontext mock_context(void)
{
    return depth ? stack[depth - 1] : NULL;
}

int mock_architecture(void)
{
    return depth ? stack[depth - 1]->architecture : 0;
}

bool mock_has_room(void)
{
    return MEMORY_BYTES - stack[depth - 1]->bytes_in_use >= 4096;
}

static bool lies_in(const block *self, const void *address, size_t bytes)
{
    uintptr_t offset = (uintptr_t)address - (uintptr_t)self->start;
    return offset <= self->bytes && bytes <= self->bytes - offset;
}

bool mock_owns(const void *address, size_t bytes)
{
    for (block *next = depth ? stack[depth - 1]->blocks : NULL; next; next = next->next)
        if (lies_in(next, address, bytes))
            return true;
    return false;
}

bool mock_catch_up(CUstream stream)
{
    if (!depth || stream != &stack[depth - 1]->stream)
        return false;
    for (int i = 0; i < stream->waiting; i++)
        memcpy(stream->uploads[i].dst, stream->uploads[i].src, stream->uploads[i].bytes);
    stream->waiting = 0;
    return true;
}

CUresult cuInit(unsigned Flags)
{
    REQUIRE(Flags == 0);
    initialised = !mock_has_fault("no_device");
    return initialised ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = mock_has_fault("old_driver") ? 11080 : CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_DEVICE_UNAVAILABLE ? "the device is busy" : "a rule was broken";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    REQUIRE(initialised);
    *count = DEVICES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    REQUIRE(initialised && ordinal >= 0 && ordinal < DEVICES);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, (size_t)len, "Mock GPU %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    REQUIRE(dev < DEVICES);
    *bytes = MEMORY_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    int architecture = contexts[dev].architecture;
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *pi = architecture / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *pi = architecture % 10; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *pi = 4; break;
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    if (mock_has_fault("busy"))
        return CUDA_ERROR_DEVICE_UNAVAILABLE;
    *pctx = &contexts[dev];
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    REQUIRE(ctx && depth < MAX_NESTING);
    stack[depth++] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    REQUIRE(depth > 0);
    *pctx = stack[--depth];
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    REQUIRE(mock_context() && Flags <= CU_STREAM_NON_BLOCKING);
    *phStream = &mock_context()->stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    REQUIRE(mock_catch_up(hStream));
    return CUDA_SUCCESS;
}

/* Fresh memory holds NaN in every floating-point type. */
CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    CUcontext context = mock_context();
    REQUIRE(context && bytesize > 0);
    if (mock_has_fault("lost"))
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    if (bytesize > MEMORY_BYTES - context->bytes_in_use)
        return CUDA_ERROR_OUT_OF_MEMORY;
    block *made = malloc(sizeof *made);
    void *start = NULL;
    if (!made || posix_memalign(&start, 256, bytesize) != 0) {
        free(made);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *made = (block){memset(start, 0xFF, bytesize), bytesize, context->blocks};
    context->blocks = made;
    context->bytes_in_use += bytesize;
    *dptr = (uintptr_t)start;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    CUcontext context = mock_context();
    REQUIRE(context && context->stream.waiting == 0);
    block **link = &context->blocks;
    while (*link && (*link)->start != HOST(dptr))
        link = &(*link)->next;
    block *found = *link;
    REQUIRE(found);
    *link = found->next;
    context->bytes_in_use -= found->bytes;
    free(found->start);
    free(found);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    REQUIRE(mock_context() && Flags == 0);
    *pp = malloc(bytesize);
    mock_context()->page_locked = (block){*pp, bytesize, NULL};
    return *pp ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    REQUIRE(mock_owns(HOST(dstDevice), ByteCount) && hStream == &mock_context()->stream);
    REQUIRE(lies_in(&mock_context()->page_locked, srcHost, ByteCount));
    if (hStream->waiting == MAX_UPLOADS)
        mock_catch_up(hStream);
    hStream->uploads[hStream->waiting].dst = HOST(dstDevice);
    hStream->uploads[hStream->waiting].src = srcHost;
    hStream->uploads[hStream->waiting++].bytes = ByteCount;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    REQUIRE(mock_owns(HOST(srcDevice), ByteCount) && mock_catch_up(hStream));
    memcpy(dstHost, HOST(srcDevice), ByteCount);
    return CUDA_SUCCESS;
}

/* The file stays open, so that each object has a path of its own. */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    const mock_image *given = image;
    REQUIRE(mock_context() && given->architecture == mock_architecture());
    if (!mock_has_room())
        return CUDA_ERROR_OUT_OF_MEMORY;
    char path[32];
    int file = memfd_create("kernel", MFD_CLOEXEC);
    REQUIRE(file >= 0 && write(file, given->object, given->size) == (ssize_t)given->size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    void *object = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(object);
    CUfunction made = calloc(1, sizeof *made);
    REQUIRE(made);
    *made = (struct CUfunc_st){mock_context(), object, NULL};
    *module = (CUmodule)made;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    CUfunction function = (CUfunction)hmod;
    REQUIRE(dlsym(function->object, name));
    *(void **)&function->run = dlsym(function->object, "run_grid");
    *hfunc = function;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    free(hmod);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    REQUIRE(f->context == mock_context() && mock_catch_up(hStream));
    REQUIRE(gridDimX > 0 && gridDimX <= INT32_MAX && blockDimX > 0 && blockDimX <= 1024);
    REQUIRE(gridDimY * gridDimZ * blockDimY * blockDimZ == 1 && sharedMemBytes == 0 && !extra);
    REQUIRE(f->run(gridDimX, blockDimX, kernelParams, mock_owns));
    return CUDA_SUCCESS;
}
