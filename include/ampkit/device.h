/* Devices and their memory.
 *
 * A device is named by its type and an optional index: "cpu", "cuda:1". The
 * types cpu, cuda, xpu, mps and opencl are always known, and backend.h adds
 * more. A type has devices once a back end is attached to it. Those of cuda, xpu
 * and opencl come with the library, and load when they are first needed.
 */
#ifndef AMPKIT_DEVICE_H
#define AMPKIT_DEVICE_H

#include <ampkit/dtype.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The strings last as long as the process. */
typedef struct amp_device_type_info {
    size_t size;
    const char *name;
    const char *description;  /* the hardware, or why there is none */
    const char *isa;          /* the instruction set that its kernels use, or "" */
    amp_dtype autocast_dtype; /* autocast's default low-precision dtype */
    int32_t device_count;
} amp_device_type_info;

/* The name of known device type number `index`, a static string; NULL past the last. */
AMP_API const char *amp_device_type_name(int32_t index);

/* Describes a device type. AMP_ERR_DEVICE if it is unknown. */
AMP_API amp_status amp_device_type_get_info(const char *device_type, amp_device_type_info *info,
                                            size_t size);

/* The hardware of one device, a static string. NULL, with AMP_ERR_DEVICE, if there is none. */
AMP_API const char *amp_device_description(const char *device);

/* Loads the back end in the shared object at `path`, which runs its code, and returns the name
 * of its device type, a static string. Loading it again changes nothing. NULL on failure:
 * AMP_ERR_IO if the file is no such back end, AMP_ERR_UNSUPPORTED if it needs a newer ampkit,
 * AMP_ERR_ARGUMENT if it lacks a required function, AMP_ERR_DEVICE if it cannot start, and
 * AMP_ERR_STATE if its type has another back end. */
AMP_API const char *amp_backend_load(const char *path);

typedef struct amp_memory_stats {
    size_t size;
    int64_t bytes_in_use; /* by tensors */
    int64_t peak_bytes_in_use;
    int64_t bytes_cached; /* freed, and kept for reuse */
} amp_memory_stats;

/* Reads a device's memory statistics. This and the three calls below fail with AMP_ERR_DEVICE if
 * there is no such device. */
AMP_API amp_status amp_memory_get_stats(const char *device, amp_memory_stats *stats, size_t size);

/* Resets the peak to the memory now in use. */
AMP_API amp_status amp_memory_reset_peak(const char *device);

/* Gives the cached memory back to the system. */
AMP_API amp_status amp_memory_empty_cache(const char *device);

/* Waits until the device has finished all work given to it. */
AMP_API amp_status amp_synchronize(const char *device);

#ifdef __cplusplus
}
#endif

#endif
