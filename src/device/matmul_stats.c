/* Counts which kernels the process's matmuls ran on. */
#include "base/error.h"
#include "base/options.h"
#include "base/thread.h"
#include "device/builtin.h"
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

static amp_status get_engine_stats(int32_t index, amp_matmul_engine_stats *stats, size_t size)
{
    amp_matmul_engine_stats ours = {0};
    if (!cpu_matmul_engine_stats(index, &ours))
        return FAIL(AMP_ERR_INDEX, "matmul_get_engine_stats: %d is outside 0 to %d", index,
                    amp_matmul_engine_count() - 1);
    return sized_write("matmul_get_engine_stats", stats, size, &ours, sizeof ours);
}

int32_t amp_matmul_engine_count(void)
{
    int32_t count = 0;
    for (amp_matmul_engine_stats unused; cpu_matmul_engine_stats(count, &unused);)
        count++;
    return count;
}

amp_status amp_matmul_get_engine_stats(int32_t index, amp_matmul_engine_stats *stats, size_t size)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, get_engine_stats(index, stats, size));
}
