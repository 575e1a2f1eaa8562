/* The table that both GPU back ends attach. Its context is their devices. */
#include "gpu/host/indices.h"
#include "gpu/host/primitives.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct gpu_backend {
    amp_backend table;
    gpu_device devices[];
} gpu_backend;

static gpu_device *device_of(amp_backend_device ref)
{
    return &((gpu_backend *)ref.context)->devices[ref.index];
}

/* A device that cannot start records why, which a bare NULL would pass off as a lack of memory. */
static void *allocate(amp_backend_device ref, size_t bytes)
{
    gpu_device *device = device_of(ref);
    if (gpu_enter(device) != AMP_OK)
        return NULL;
    void *handle = gpu_allocate(device, bytes);
    gpu_leave(device, AMP_OK);
    return handle;
}

static void deallocate(amp_backend_device ref, void *handle)
{
    gpu_device *device = device_of(ref);
    if (gpu_enter(device) != AMP_OK)
        return;
    DRIVER_CALL(device, deallocate, handle);
    gpu_leave(device, AMP_OK);
}

static void empty_cache(amp_backend_device ref)
{
    gpu_device *device = device_of(ref);
    if (gpu_enter(device) != AMP_OK)
        return;
    gpu_scratch_free(device);
    gpu_leave(device, AMP_OK);
}

static amp_status upload(amp_backend_device ref, amp_buffer dst, const void *src, size_t bytes)
{
    gpu_device *device = device_of(ref);
    TRY(gpu_enter(device));
    return gpu_leave(device, gpu_upload(device, dst, src, bytes));
}

static amp_status download(amp_backend_device ref, void *dst, amp_buffer src, size_t bytes)
{
    gpu_device *device = device_of(ref);
    TRY(gpu_enter(device));
    amp_status status = bytes ? DRIVER_CALL(device, download, dst, src, bytes) : AMP_OK;
    return gpu_leave(device, status == AMP_OK ? gpu_report_bad_index(device) : status);
}

static amp_status synchronize(amp_backend_device ref)
{
    gpu_device *device = device_of(ref);
    TRY(gpu_enter(device));
    amp_status status = device->driver->synchronize(device->hardware.context);
    return gpu_leave(device, status == AMP_OK ? gpu_report_bad_index(device) : status);
}

static const char *describe(amp_backend_device ref)
{
    return device_of(ref)->hardware.description;
}

#define DEFINE_ENTRY(name, launch_type)                                                            \
    static amp_status run_##name(amp_backend_device ref, const launch_type *launch)                \
    {                                                                                              \
        gpu_device *device = device_of(ref);                                                       \
        TRY(gpu_enter(device));                                                                    \
        return gpu_leave(device, gpu_##name(device, launch));                                      \
    }
EACH_PRIMITIVE(DEFINE_ENTRY)

#define ENTRY(name, launch_type) .name = run_##name,

const amp_backend *gpu_backend_new(const char *device_type, const gpu_driver *driver,
                                   const gpu_hardware *devices, int32_t count, const char *isa)
{
    gpu_backend *made = calloc(1, sizeof *made + (size_t)count * sizeof(gpu_device));
    if (!made)
        return FAIL_NULL(AMP_ERR_MEMORY, "out of memory for the %s back end", device_type);
    bool has_float64 = true;
    for (int32_t i = 0; i < count; i++) {
        gpu_device_init(&made->devices[i], driver, &devices[i]);
        snprintf(made->devices[i].name, sizeof made->devices[i].name, "%s:%d", device_type, i);
        has_float64 = has_float64 && devices[i].target.has_float64;
    }
    made->table =
        (amp_backend){.size = sizeof made->table,
                      .version = AMP_BACKEND_VERSION,
                      .device_count = count,
                      .flags = AMP_BACKEND_FLOAT8 | AMP_BACKEND_SIN | AMP_BACKEND_NARROW_INTEGERS |
                               (has_float64 ? AMP_BACKEND_FLOAT64 : 0),
                      .description = made->devices[0].hardware.description,
                      .isa = isa,
                      .context = made,
                      .allocate = allocate,
                      .deallocate = deallocate,
                      .upload = upload,
                      .download = download,
                      .synchronize = synchronize,
                      .empty_cache = empty_cache,
                      .describe = describe,
                      .general_attention = run_attention,
                      .general_attention_backward = run_attention_backward,
                      EACH_PRIMITIVE(ENTRY)};
    return &made->table;
}
