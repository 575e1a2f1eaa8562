/* The public view of a device's memory and queue. */
#include "base/error.h"
#include "base/options.h"
#include "base/thread.h"
#include "device/device.h"

#include <ampkit/device.h>

amp_status amp_memory_get_stats(const char *device_name, amp_memory_stats *stats, size_t size)
{
    device *self = device_find("memory_get_stats", device_name);
    if (!self)
        return error_last();
    global_lock();
    amp_memory_stats ours = {.bytes_in_use = self->memory.bytes_in_use,
                             .peak_bytes_in_use = self->memory.peak_bytes_in_use,
                             .bytes_cached = self->memory.bytes_cached};
    global_unlock();
    return sized_write("memory_get_stats", stats, size, &ours, sizeof ours);
}

amp_status amp_memory_reset_peak(const char *device_name)
{
    device *self = device_find("memory_reset_peak", device_name);
    if (!self)
        return error_last();
    global_lock();
    self->memory.peak_bytes_in_use = self->memory.bytes_in_use;
    global_unlock();
    return AMP_OK;
}

amp_status amp_memory_empty_cache(const char *device_name)
{
    device *self = device_find("memory_empty_cache", device_name);
    if (!self)
        return error_last();
    pool_empty_cache(&self->memory);
    if (self->backend->empty_cache && !self->type->left_in_parent)
        self->backend->empty_cache(self->ref);
    return AMP_OK;
}

amp_status amp_synchronize(const char *device_name)
{
    device *self = device_find("synchronize", device_name);
    if (!self)
        return error_last();
    if (self->type->left_in_parent)
        return device_fail_forked(self);
    return device_outcome(self, "synchronize", self->backend->synchronize(self->ref));
}
