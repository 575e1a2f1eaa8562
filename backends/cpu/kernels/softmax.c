/* Softmax along the last dimension. Along any other, the composed form vectorises as well. */
#include "cpu/kernels/rowwise.h"

#include <math.h>

/* Ignores NaN, which the sum then carries into the whole row. */
static vf largest_of(const float *x, int64_t length)
{
    vf largest = vf_splat(-INFINITY);
    for (int64_t i = 0; i < length; i += VF_LANES)
        largest = vf_max(vf_load(x + i), largest);
    return vf_splat(vf_max_lanes(largest));
}

static void forward_rows(const void *context, const row_range *range)
{
    const amp_softmax_launch *launch = context;
    int64_t length = range->length;
    float *y = range->temporary[1];
    for (int64_t row = range->first; row < range->end; row++) {
        const float *x = row_load(range->temporary[0], launch->x, row, length, -INFINITY);
        vf largest = largest_of(x, length);
        for (int64_t i = 0; i < length; i += VF_LANES)
            vf_store(y + i, vf_exp(vf_sub(vf_load(x + i), largest)));
        float sum = row_dot(y, NULL, length);
        vf term = vf_splat(launch->logarithm ? logf(sum) : 1 / sum);
        for (int64_t i = 0; i < length; i += VF_LANES)
            vf_store(y + i, launch->logarithm ? vf_sub(vf_sub(vf_load(x + i), largest), term)
                                              : vf_mul(vf_load(y + i), term));
        row_store(launch->y, row, length, y);
    }
}

static void backward_rows(const void *context, const row_range *range)
{
    const amp_softmax_launch *launch = context;
    int64_t length = range->length;
    float *grad_x = range->temporary[2];
    for (int64_t row = range->first; row < range->end; row++) {
        const float *y = row_load(range->temporary[0], launch->y, row, length, 0);
        const float *grad = row_load(range->temporary[1], launch->grad_y, row, length, 0);
        vf sum = vf_splat(row_dot(grad, launch->logarithm ? NULL : y, length));
        for (int64_t i = 0; i < length; i += VF_LANES) {
            vf result = vf_load(y + i), given = vf_load(grad + i);
            vf_store(grad_x + i, launch->logarithm ? vf_sub(given, vf_mul(vf_exp(result), sum))
                                                   : vf_mul(result, vf_sub(given, sum)));
        }
        row_store(launch->grad_x, row, length, grad_x);
    }
}

static amp_status run(const amp_softmax_launch *launch,
                      void (*rows)(const void *context, const row_range *range))
{
    if (launch->inner != 1 || launch->y.dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    /* An exponential costs several times what streaming an element does. */
    int64_t rows_per_task = ceil_div(TASK_ELEMENTS / 4, launch->length);
    return rowwise_run(&(row_job){rows, launch, launch->outer, launch->length, rows_per_task});
}

amp_status cpu_softmax(amp_backend_device device, const amp_softmax_launch *launch)
{
    (void)device;
    return run(launch, forward_rows);
}

amp_status cpu_softmax_backward(amp_backend_device device, const amp_softmax_launch *launch)
{
    (void)device;
    return run(launch, backward_rows);
}
