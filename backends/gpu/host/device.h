/* One device of a GPU back end. They are never freed. */
#ifndef AMPKIT_GPU_HOST_DEVICE_H
#define AMPKIT_GPU_HOST_DEVICE_H

#include "gpu/driver.h"

#include <pthread.h>

/* Work runs in order, so every primitive can use the same few temporaries. */
enum { SCRATCH_SLOTS = 6 };

typedef struct gpu_scratch {
    void *handle;
    int64_t bytes;
} gpu_scratch;

typedef struct gpu_device {
    const gpu_driver *driver;
    gpu_hardware hardware;
    char name[48];

    pthread_mutex_t lock; /* recursive; guards all below, and the driver */
    int32_t depth;        /* of gpu_enter() calls */
    bool started, has_checked_indices;
    void *variants; /* a tsearch() tree of the kernels in use */
    gpu_scratch scratch[SCRATCH_SLOTS];
    char *staging; /* a ring that uploads pass through */
    size_t staged;
    void *bad_index; /* see indices.h */
} gpu_device;

#define DRIVER_CALL(device, function, ...)                                                         \
    (device)->driver->function((device)->hardware.context, __VA_ARGS__)

void gpu_device_init(gpu_device *device, const gpu_driver *driver, const gpu_hardware *hardware);

/* Locks the device, and starts it on first use. All else here needs that done. */
amp_status gpu_enter(gpu_device *device);

/* Unlocks it, and returns `status`. */
amp_status gpu_leave(gpu_device *device, amp_status status);

/* In bytes. */
int64_t gpu_largest_allocation(const gpu_device *device);

/* NULL, with no error if it only lacks room. */
void *gpu_allocate(gpu_device *device, size_t bytes);
amp_status gpu_upload(gpu_device *device, amp_buffer dst, const void *src, size_t bytes);

/* Room for `count` elements, until the slot is next asked for or the primitive ends. */
amp_status gpu_scratch_get(gpu_device *device, int32_t slot, amp_dtype dtype, int64_t count,
                           amp_buffer *room);

/* Does nothing in the middle of a primitive. */
void gpu_scratch_free(gpu_device *device);

#endif
