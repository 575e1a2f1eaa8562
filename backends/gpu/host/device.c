#include "gpu/host/device.h"

#include "base/integer.h"

#include <ampkit/device.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { STAGING_BYTES = 32 << 20, STAGING_ALIGNMENT = 256 };

/* The library's own is not exported. */
void error_record(amp_status code, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    amp_error_set(code, message);
}

void gpu_device_init(gpu_device *device, const gpu_driver *driver, const gpu_hardware *hardware)
{
    *device = (gpu_device){
        .driver = driver, .hardware = *hardware, .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
}

amp_status gpu_enter(gpu_device *device)
{
    void *context = device->hardware.context;
    pthread_mutex_lock(&device->lock);
    amp_status status = device->started ? AMP_OK : device->driver->start(context);
    device->started = status == AMP_OK;
    if (status == AMP_OK && device->driver->enter)
        status = device->driver->enter(context);
    if (status == AMP_OK)
        device->depth++;
    else
        pthread_mutex_unlock(&device->lock);
    return status;
}

amp_status gpu_leave(gpu_device *device, amp_status status)
{
    if (device->driver->leave)
        device->driver->leave(device->hardware.context);
    device->depth--;
    pthread_mutex_unlock(&device->lock);
    return status;
}

int64_t gpu_largest_allocation(const gpu_device *device)
{
    uint64_t limit = device->hardware.largest_allocation;
    return limit > 0 && limit < INT64_MAX ? (int64_t)limit : INT64_MAX;
}

/* Freeing memory would not help, so this has a message of its own. */
static amp_status check_block_size(const gpu_device *device, uint64_t bytes)
{
    if (bytes <= (uint64_t)gpu_largest_allocation(device))
        return AMP_OK;
    return FAIL(AMP_ERR_MEMORY,
                "out of memory on %s: a block of %" PRIu64 " bytes is more than the %" PRId64
                " that its driver allows in one allocation; use smaller tensors",
                device->name, bytes, gpu_largest_allocation(device));
}

void *gpu_allocate(gpu_device *device, size_t bytes)
{
    if (check_block_size(device, bytes) != AMP_OK)
        return NULL;
    void *handle = DRIVER_CALL(device, allocate, bytes);
    if (handle)
        return handle;
    gpu_scratch_free(device);
    return DRIVER_CALL(device, allocate, bytes);
}

/* The host waits for the device only once in each turn of the ring. */
amp_status gpu_upload(gpu_device *device, amp_buffer dst, const void *src, size_t bytes)
{
    if (!device->staging)
        device->staging = DRIVER_CALL(device, allocate_staging, STAGING_BYTES);
    if (!device->staging)
        return FAIL(AMP_ERR_MEMORY, "out of host memory for uploads to %s", device->name);
    for (size_t done = 0, part; done < bytes; done += part, dst.offset += (int64_t)part) {
        if (device->staged == STAGING_BYTES) {
            TRY(device->driver->synchronize(device->hardware.context));
            device->staged = 0;
        }
        char *staged = device->staging + device->staged;
        part = (size_t)min_int((int64_t)(bytes - done), STAGING_BYTES - (int64_t)device->staged);
        memcpy(staged, (const char *)src + done, part);
        device->staged += (size_t)round_up((int64_t)part, STAGING_ALIGNMENT);
        TRY(DRIVER_CALL(device, upload, dst, staged, part));
    }
    return AMP_OK;
}

static void free_slot(gpu_device *device, gpu_scratch *scratch)
{
    if (scratch->handle)
        DRIVER_CALL(device, deallocate, scratch->handle);
    *scratch = (gpu_scratch){0};
}

amp_status gpu_scratch_get(gpu_device *device, int32_t slot, amp_dtype dtype, int64_t count,
                           amp_buffer *room)
{
    gpu_scratch *scratch = &device->scratch[slot];
    int64_t bytes = max_int(count * (int64_t)amp_dtype_size(dtype), 1);
    if (bytes > scratch->bytes) {
        TRY(check_block_size(device, (uint64_t)bytes));
        free_slot(device, scratch);
        /* Some to spare, so that sizes which creep up do not allocate each time. */
        bytes = min_int(round_up(bytes + bytes / 8, 4096), gpu_largest_allocation(device));
        scratch->handle = DRIVER_CALL(device, allocate, (size_t)bytes);
        if (!scratch->handle && amp_memory_empty_cache(device->name) == AMP_OK)
            scratch->handle = DRIVER_CALL(device, allocate, (size_t)bytes);
        if (!scratch->handle)
            return FAIL(AMP_ERR_MEMORY,
                        "out of memory on %s: cannot allocate %" PRId64 " bytes for a temporary",
                        device->name, bytes);
        scratch->bytes = bytes;
    }
    *room = (amp_buffer){scratch->handle, 0, dtype};
    return AMP_OK;
}

void gpu_scratch_free(gpu_device *device)
{
    for (int32_t slot = 0; device->depth == 1 && slot < SCRATCH_SLOTS; slot++)
        free_slot(device, &device->scratch[slot]);
}
