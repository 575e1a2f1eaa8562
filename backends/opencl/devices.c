/* Finds the devices. "opencl" has all that can compile OpenCL C 1.2, GPUs first, and "xpu" has the
 * GPUs of Intel's among them. */
#include "opencl/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, INTEL = 0x8086 };

/* CLBlast takes seconds to compile, and several launches for one matmul. */
#define LEAST_LIBRARY_WORK 0x1p24

extern const char opencl_prelude[];

typedef struct search {
    bool only_intel_gpus;
    int32_t count;
    gpu_hardware found[MAX_DEVICES];
} search;

typedef struct info_text {
    char text[224];
} info_text;

/* Empty if the query fails. */
static info_text text_of(cl_device_id id, cl_device_info what)
{
    info_text answer = {""};
    if (clGetDeviceInfo(id, what, sizeof answer.text, answer.text, NULL) != CL_SUCCESS)
        answer.text[0] = '\0';
    return answer;
}

/* For answers of 4 or 8 bytes. 0 if the query fails. */
static uint64_t number_of(cl_device_id id, cl_device_info what)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } answer = {.wide = 0};
    size_t size = 0;
    if (clGetDeviceInfo(id, what, sizeof answer, &answer, &size) != CL_SUCCESS)
        return 0;
    return size == sizeof answer.narrow ? answer.narrow : answer.wide;
}

static bool is_usable(cl_device_id id)
{
    /* The embedded profile may lack 64-bit integers. */
    return strverscmp(text_of(id, CL_DEVICE_OPENCL_C_VERSION).text, "OpenCL C 1.2") >= 0 &&
           strcmp(text_of(id, CL_DEVICE_PROFILE).text, "FULL_PROFILE") == 0 &&
           number_of(id, CL_DEVICE_AVAILABLE) && number_of(id, CL_DEVICE_COMPILER_AVAILABLE) &&
           number_of(id, CL_DEVICE_ENDIAN_LITTLE);
}

static int32_t group_size(cl_device_id id)
{
    size_t along[16] = {GPU_MAX_GROUP};
    clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof along, along, NULL);
    uint64_t limit = number_of(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    uint32_t group = GPU_MAX_GROUP;
    while (group > 1 && (group > limit || group > along[0]))
        group /= 2;
    return (int32_t)group;
}

/* False if memory ran out. */
static bool describe(gpu_hardware *hardware, cl_platform_id platform, cl_device_id id)
{
    opencl_device *device = malloc(sizeof *device);
    if (!device)
        return false;
    bool divides_exactly =
        number_of(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    *device = (opencl_device){
        .platform = platform,
        .id = id,
        .build_options = divides_exactly ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                         : "-cl-std=CL1.2 -w",
        .is_cpu = number_of(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU,
        .memory = number_of(id, CL_DEVICE_GLOBAL_MEM_SIZE)};
    *hardware = (gpu_hardware){
        .context = device,
        .target = {opencl_prelude, group_size(id), number_of(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0},
        .largest_allocation = number_of(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .compute_units = (int32_t)number_of(id, CL_DEVICE_MAX_COMPUTE_UNITS),
        .is_cpu = device->is_cpu,
        .least_library_work = LEAST_LIBRARY_WORK};
    info_text name = text_of(id, CL_DEVICE_NAME);
    snprintf(hardware->description, sizeof hardware->description, "%s, %.1f GiB", name.text,
             (double)device->memory / 0x1p30);
    snprintf(hardware->identity, sizeof hardware->identity, "%s; %s; %s; %.64s", name.text,
             text_of(id, CL_DEVICE_VERSION).text, text_of(id, CL_DRIVER_VERSION).text,
             device->build_options);
    return true;
}

static void search_platform(search *self, cl_platform_id platform, bool gpus)
{
    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && i < MAX_DEVICES && self->count < MAX_DEVICES; i++) {
        bool is_gpu = number_of(ids[i], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
        bool is_wanted =
            !self->only_intel_gpus || (is_gpu && number_of(ids[i], CL_DEVICE_VENDOR_ID) == INTEL);
        if (is_gpu == gpus && is_wanted && is_usable(ids[i]))
            self->count += describe(&self->found[self->count], platform, ids[i]);
    }
}

static const amp_backend *open_devices(const char *device_type)
{
    static gpu_driver driver;
    static search devices;
    if (!driver.start)
        driver = opencl_driver();
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS || count == 0)
        return FAIL_NULL(AMP_ERR_DEVICE, "no OpenCL driver is installed");

    devices.only_intel_gpus = strcmp(device_type, "xpu") == 0;
    devices.count = 0;
    for (int gpus = 1; gpus >= 0; gpus--)
        for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
            search_platform(&devices, platforms[i], gpus);
    if (devices.count == 0)
        return FAIL_NULL(AMP_ERR_DEVICE, "no OpenCL driver offers %s that compiles OpenCL C 1.2",
                         devices.only_intel_gpus ? "an Intel GPU" : "a device");
    return gpu_backend_new(device_type, &driver, devices.found, devices.count, "OpenCL C 1.2");
}

AMP_API const amp_backend_module amp_backend_entry = {.size = sizeof amp_backend_entry,
                                                      .version = AMP_BACKEND_VERSION,
                                                      .autocast_dtype = AMP_FLOAT16,
                                                      .device_type = "opencl",
                                                      .open = open_devices};
