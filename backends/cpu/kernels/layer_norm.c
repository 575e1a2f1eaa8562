/* Layer and RMS norms. Each row is read from memory once, and worked on in the cache. */
#include "cpu/kernels/rowwise.h"
#include "cpu/kernels/task_size.h"

#include <math.h>
#include <string.h>

/* Bounds the memory for the tasks' shares of the parameters' gradients. */
enum { MAX_BACKWARD_TASKS = 256 };

/* The arrays here are `padded` floats long. */
typedef struct norm_job {
    const amp_layer_norm_launch *launch;
    int64_t padded;
    const float *weight, *bias;
    float *shares; /* for each task of backward: the weight's gradient, then the bias's */
} norm_job;

static float *statistic(amp_buffer array, int64_t row)
{
    return (float *)cpu_address(array) + row;
}

/* (x - mean) * factor, with zeros to fill the last vector. */
static void shift_and_scale(float *dst, const float *x, int64_t length, float mean, float factor)
{
    for (int64_t i = 0; i < length; i += VF_LANES)
        vf_store(dst + i, vf_mul(vf_sub(vf_load(x + i), vf_splat(mean)), vf_splat(factor)));
    for (int64_t i = length; i % VF_LANES != 0; i++)
        dst[i] = 0;
}

static void forward_rows(const void *context, const row_range *range)
{
    const norm_job *job = context;
    const amp_layer_norm_launch *launch = job->launch;
    const float *weight = job->weight, *bias = job->bias;
    int64_t length = range->length;
    float *y = range->temporary[1];
    for (int64_t row = range->first; row < range->end; row++) {
        const float *x = row_load(range->temporary[0], launch->x, row, length, 0);
        row_prefetch(launch->x, row + 2, length);
        float mean = launch->centered ? row_dot(x, NULL, length) / (float)length : 0;
        shift_and_scale(y, x, length, mean, 1);
        row_prefetch(launch->y, row + 2, length);
        float inverse_std = 1 / sqrtf(row_dot(y, y, length) / (float)length + (float)launch->eps);
        for (int64_t i = 0; i < length; i += VF_LANES)
            vf_store(y + i, vf_mul_add(vf_mul(vf_load(y + i), vf_splat(inverse_std)),
                                       vf_load(weight + i), vf_load(bias + i)));
        row_store(launch->y, row, length, y);
        *statistic(launch->mean, row) = mean;
        *statistic(launch->inverse_std, row) = inverse_std;
    }
}

static void backward_row(const norm_job *job, const row_range *range, int64_t row, float *share)
{
    const amp_layer_norm_launch *launch = job->launch;
    const float *weight = job->weight;
    int64_t length = range->length;
    float *normalised = range->temporary[0], *grad_x = range->temporary[2];
    float *weight_share = share, *bias_share = share + job->padded;
    float inverse_std = *statistic(launch->inverse_std, row);
    shift_and_scale(normalised, row_load(normalised, launch->x, row, length, 0), length,
                    *statistic(launch->mean, row), inverse_std);
    row_prefetch(launch->x, row + 2, length);
    const float *grad = row_load(range->temporary[1], launch->grad_y, row, length, 0);
    for (int64_t i = 0; i < length; i += VF_LANES) {
        vf given = vf_load(grad + i);
        vf_store(weight_share + i,
                 vf_mul_add(given, vf_load(normalised + i), vf_load(weight_share + i)));
        vf_store(bias_share + i, vf_add(given, vf_load(bias_share + i)));
        vf_store(grad_x + i, vf_mul(given, vf_load(weight + i)));
    }
    row_prefetch(launch->grad_y, row + 2, length);
    /* Take out what would move the row's spread, and its mean. */
    vf along = vf_splat(row_dot(grad_x, normalised, length) / (float)length);
    vf level = vf_splat(launch->centered ? row_dot(grad_x, NULL, length) / (float)length : 0);
    for (int64_t i = 0; i < length; i += VF_LANES) {
        vf rest = vf_sub(vf_load(grad_x + i), vf_mul_add(vf_load(normalised + i), along, level));
        vf_store(grad_x + i, vf_mul(rest, vf_splat(inverse_std)));
    }
    row_prefetch(launch->grad_x, row + 2, length);
    row_store(launch->grad_x, row, length, grad_x);
}

static void backward_rows(const void *context, const row_range *range)
{
    const norm_job *job = context;
    float *share = job->shares + range->task * 2 * job->padded;
    memset(share, 0, 2 * (size_t)job->padded * sizeof *share);
    for (int64_t row = range->first; row < range->end; row++)
        backward_row(job, range, row, share);
}

/* In the order of the tasks, so that the sums do not depend on the threads. */
static void store_shares(const norm_job *job, int64_t tasks)
{
    float *total = job->shares;
    int64_t both = 2 * job->padded;
    for (int64_t task = 1; task < tasks; task++)
        for (int64_t i = 0; i < both; i += VF_LANES)
            vf_store(total + i, vf_add(vf_load(total + i), vf_load(total + task * both + i)));
    row_store(job->launch->grad_weight, 0, job->launch->length, total);
    row_store(job->launch->grad_bias, 0, job->launch->length, total + job->padded);
}

static amp_status run(const amp_layer_norm_launch *launch, bool backward)
{
    if (launch->x.dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    int64_t length = launch->length, padded = round_up(length, VF_LANES);
    /* Backward sums over each task's rows, so its tasks must not depend on the threads. */
    int64_t rows_per_task =
        backward
            ? max_int(ceil_div(TASK_ELEMENTS, length), ceil_div(launch->rows, MAX_BACKWARD_TASKS))
            : ceil_div(task_elements(launch->rows * length, amp_get_num_threads()), length);
    int64_t shares = backward ? ceil_div(launch->rows, rows_per_task) : 0;
    pool_block *scratch = cpu_scratch_acquire(2 * (1 + shares) * padded * (int64_t)sizeof(float));
    if (!scratch)
        return AMP_ERR_MEMORY;
    float *room = scratch->handle;
    norm_job job = {launch, padded, row_load(room, launch->weight, 0, length, 0),
                    backward ? NULL : row_load(room + padded, launch->bias, 0, length, 0),
                    room + 2 * padded};
    amp_status status = rowwise_run(&(row_job){backward ? backward_rows : forward_rows, &job,
                                               launch->rows, length, rows_per_task});
    if (status == AMP_OK && backward)
        store_shares(&job, shares);
    cpu_scratch_release(scratch);
    return status;
}

amp_status cpu_layer_norm(amp_backend_device device, const amp_layer_norm_launch *launch)
{
    (void)device;
    return run(launch, false);
}

amp_status cpu_layer_norm_backward(amp_backend_device device, const amp_layer_norm_launch *launch)
{
    (void)device;
    return run(launch, true);
}
