/* Finds the devices. None gets a context, which takes hundreds of megabytes, until it is used. */
#include "cuda/device.h"

#include <stdio.h>
#include <stdlib.h>

/* Below this a launch of the shared kernel costs less than asking cuBLASLt for an algorithm. */
#define LEAST_LIBRARY_WORK 0x1p15

static amp_status describe(gpu_hardware *hardware, cuda_device *device, int ordinal)
{
    char name[128];
    int major = 0, minor = 0, units = 0;
    size_t memory = 0;
    CUDA_TRY(cuDeviceGet, &device->id, ordinal);
    CUDA_TRY(cuDeviceGetName, name, sizeof name, device->id);
    CUDA_TRY(cuDeviceTotalMem, &memory, device->id);
    CUDA_TRY(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
             device->id);
    CUDA_TRY(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
             device->id);
    CUDA_TRY(cuDeviceGetAttribute, &units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device->id);
    snprintf(device->name, sizeof device->name, "cuda:%d", ordinal);
    device->architecture = major * 10 + minor;
    device->output = cuda_output_for(device->architecture);

    *hardware = (gpu_hardware){.context = device,
                               .target = cuda_target,
                               .compute_units = units,
                               .least_library_work = LEAST_LIBRARY_WORK};
    snprintf(hardware->description, sizeof hardware->description,
             "%s, compute capability %d.%d, %.1f GiB", name, major, minor, (double)memory / 0x1p30);
    snprintf(hardware->identity, sizeof hardware->identity, "NVRTC %d; %s %d",
             device->output.nvrtc_version, device->output.is_cubin ? "cubin" : "PTX",
             device->output.architecture);
    return AMP_OK;
}

static amp_status count_devices(int *count)
{
    int version = 0;
    CUresult result = cuInit(0);
    if (result != CUDA_ERROR_NO_DEVICE) {
        TRY(cuda_check(result, "cuInit"));
        CUDA_TRY(cuDeviceGetCount, count);
    }
    if (*count <= 0)
        return FAIL(AMP_ERR_DEVICE, "the NVIDIA driver sees no GPU");
    CUDA_TRY(cuDriverGetVersion, &version);
    /* Within a major version, any driver runs the toolkit's cubins and libraries. */
    if (version / 1000 < CUDA_VERSION / 1000)
        return FAIL(AMP_ERR_DEVICE,
                    "the NVIDIA driver supports CUDA %d.%d, and ampkit was built with CUDA %d: "
                    "update the driver, or build with an older toolkit",
                    version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    return AMP_OK;
}

static const amp_backend *open_devices(const char *device_type)
{
    int count = 0;
    if (count_devices(&count) != AMP_OK)
        return NULL;
    cuda_device *devices = calloc((size_t)count, sizeof *devices);
    gpu_hardware *hardware = calloc((size_t)count, sizeof *hardware);
    amp_status status = devices && hardware ? AMP_OK : FAIL(AMP_ERR_MEMORY, "out of memory");
    for (int i = 0; status == AMP_OK && i < count; i++)
        status = describe(&hardware[i], &devices[i], i);
    const amp_backend *table =
        status == AMP_OK ? gpu_backend_new(device_type, &cuda_driver, hardware, count, "NVRTC")
                         : NULL;
    free(hardware);
    if (!table)
        free(devices);
    return table; // NOLINT(clang-analyzer-unix.Malloc): the table's devices hold the contexts
}

AMP_API const amp_backend_module amp_backend_entry = {.size = sizeof amp_backend_entry,
                                                      .version = AMP_BACKEND_VERSION,
                                                      .autocast_dtype = AMP_FLOAT16,
                                                      .device_type = "cuda",
                                                      .open = open_devices};
