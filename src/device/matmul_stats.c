/* Counts which kernels the process's matmuls ran on. */
#include "base/error.h"
#include "base/options.h"
#include "base/thread.h"
#include "device/device.h"

static amp_matmul_stats totals;

void device_count_matmul(const amp_matmul_stats *counts)
{
    global_lock();
    totals.fast += counts->fast;
    totals.refused += counts->refused;
    totals.exact += counts->exact;
    totals.library += counts->library;
    global_unlock();
}

amp_status device_matmul(device *self, amp_matmul_launch *launch)
{
    amp_matmul_stats counts = {.size = sizeof counts};
    launch->stats = &counts;
    amp_status status = DEVICE_CALL(self, matmul, launch);
    launch->stats = NULL;
    device_count_matmul(&counts);
    return status;
}

amp_status amp_matmul_get_stats(amp_matmul_stats *stats, size_t size)
{
    amp_status before = error_stuck();
    global_lock();
    amp_matmul_stats ours = totals;
    global_unlock();
    return error_without_sticking(before,
                                  sized_write("matmul_get_stats", stats, size, &ours, sizeof ours));
}
