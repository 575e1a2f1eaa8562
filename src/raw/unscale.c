#include "base/error.h"
#include "base/memory.h"
#include "device/device.h"
#include "formats/dtype.h"
#include "raw/host_array.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define CALL "raw_unscale"

static amp_status check_gradient(amp_array gradient, int64_t index)
{
    char name[40];
    snprintf(name, sizeof name, "gradient %" PRId64, index);
    TRY(host_array_check(CALL, name, gradient));
    if (!amp_dtype_is_floating(gradient.dtype) || gradient.dtype == AMP_FLOAT16 ||
        dtype_is_storage_only(gradient.dtype))
        return FAIL(AMP_ERR_DTYPE,
                    CALL ": %s is %s; keep gradients in float32, bfloat16 or float64", name,
                    amp_dtype_name(gradient.dtype));
    return AMP_OK;
}

/* Fills `launch` with the arrays that are not empty, in address order. */
static amp_status gather(amp_unscale_launch *launch, amp_buffer *buffers, int64_t *counts,
                         amp_array *sorted, int64_t count)
{
    if (!host_arrays_sort_disjoint(sorted, count))
        return FAIL(AMP_ERR_ARGUMENT, CALL ": two gradients overlap, and would be unscaled twice");
    for (int64_t i = 0; i < count; i++) {
        if (sorted[i].count == 0)
            continue;
        buffers[launch->array_count] = (amp_buffer){sorted[i].data, 0, sorted[i].dtype};
        counts[launch->array_count++] = sorted[i].count;
    }
    launch->arrays = buffers;
    launch->counts = counts;
    return AMP_OK;
}

static amp_status launch_on_host(amp_unscale_launch *launch, const amp_array *gradients,
                                 int64_t count)
{
    device *host = device_host();
    amp_array *sorted = memory_new((size_t)count, sizeof *sorted);
    amp_buffer *buffers = memory_new((size_t)count, sizeof *buffers);
    int64_t *counts = memory_new((size_t)count, sizeof *counts);
    amp_status status = AMP_ERR_MEMORY;
    if (host && sorted && buffers && counts) {
        memcpy(sorted, gradients, (size_t)count * sizeof *sorted);
        status = gather(launch, buffers, counts, sorted, count);
        if (status == AMP_OK)
            status = DEVICE_CALL(host, unscale, launch);
    }
    free(sorted);
    free(buffers);
    free(counts);
    return status;
}

static amp_status unscale(const amp_array *gradients, int64_t count, float scale, bool *overflow)
{
    TRY(require_pointer(overflow, CALL, "the overflow flag"));
    *overflow = true;
    if (!isnormal(scale) || scale < 0)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": the scale, %g, is not positive, finite and normal",
                    (double)scale);
    if (count < 0)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": the count of gradients is %" PRId64, count);
    float found = 0;
    if (count > 0) {
        TRY(require_pointer(gradients, CALL, "the list of gradients"));
        for (int64_t i = 0; i < count; i++)
            TRY(check_gradient(gradients[i], i));
        amp_unscale_launch launch = {.size = sizeof launch,
                                     .scale = {&scale, 0, AMP_FLOAT32},
                                     .overflow = {&found, 0, AMP_FLOAT32}};
        TRY(launch_on_host(&launch, gradients, count));
    }
    *overflow = found != 0;
    return AMP_OK;
}

amp_status amp_raw_unscale(const amp_array *gradients, int64_t count, float scale, bool *overflow)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, unscale(gradients, count, scale, overflow));
}
