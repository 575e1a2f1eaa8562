/* Works on a row's logits a block at a time, so no float32 copy of them is ever made.
 * Their gradient may overwrite them. */
#include "base/error.h"
#include "cpu/kernels/convert.h"
#include "device/labels.h"

#include <math.h>
#include <string.h>

/* An exponential costs several times what streaming an element does. */
enum { TASK_LOGITS = TASK_ELEMENTS / 4 };

typedef struct loss_job {
    const amp_cross_entropy_launch *launch;
    void (*row_function)(const amp_cross_entropy_launch *launch, int64_t row);
    int64_t rows_per_task;
} loss_job;

static void *element_at(amp_buffer buffer, int64_t index)
{
    return (char *)buffer.handle + buffer.offset + index * dtype_bytes(buffer.dtype);
}

static float *row_value(amp_buffer buffer, int64_t row)
{
    return element_at(buffer, row);
}

static int64_t label_of(const amp_cross_entropy_launch *launch, int64_t row)
{
    return *(const int64_t *)element_at(launch->labels, row);
}

/* The block of a row that starts at class `first`. */
static const float *load_logits(const amp_cross_entropy_launch *launch, float *block, int64_t row,
                                int64_t first, int64_t *count, float padding)
{
    *count = min_int(BLOCK_ELEMENTS, launch->classes - first);
    return load_floats(block, element_at(launch->logits, row * launch->classes + first),
                       launch->logits.dtype, *count, padding);
}

/* Ignores NaN, which the sum then carries into the loss. */
static float row_maximum(const amp_cross_entropy_launch *launch, int64_t row)
{
    float block[BLOCK_ELEMENTS];
    vf largest = vf_splat(-INFINITY);
    for (int64_t first = 0, count; first < launch->classes; first += count) {
        const float *logits = load_logits(launch, block, row, first, &count, -INFINITY);
        for (int64_t i = 0; i < count; i += VF_LANES)
            largest = vf_max(vf_load(logits + i), largest);
    }
    return vf_max_lanes(largest);
}

/* The mean of logit - largest. */
static double mean_below(const amp_cross_entropy_launch *launch, int64_t row, float largest)
{
    float block[BLOCK_ELEMENTS];
    double total = 0;
    for (int64_t first = 0, count; first < launch->classes; first += count) {
        const float *logits = load_logits(launch, block, row, first, &count, largest);
        vf sum = vf_splat(0);
        for (int64_t i = 0; i < count; i += VF_LANES)
            sum = vf_add(sum, vf_sub(vf_load(logits + i), vf_splat(largest)));
        total += vf_sum_lanes(sum);
    }
    return total / (double)launch->classes;
}

static void forward_row(const amp_cross_entropy_launch *launch, int64_t row)
{
    if (label_of(launch, row) == launch->ignore_index) {
        *row_value(launch->row_max, row) = *row_value(launch->log_sum, row) = 0;
        *row_value(launch->losses, row) = 0;
        return;
    }
    float block[BLOCK_ELEMENTS];
    float largest = row_maximum(launch, row);
    double total = 0;
    for (int64_t first = 0, count; first < launch->classes; first += count) {
        const float *logits = load_logits(launch, block, row, first, &count, -INFINITY);
        vf sum = vf_splat(0);
        for (int64_t i = 0; i < count; i += VF_LANES)
            sum = vf_add(sum, vf_exp(vf_sub(vf_load(logits + i), vf_splat(largest))));
        total += vf_sum_lanes(sum);
    }
    float chosen, log_sum = (float)log(total);
    convert_dense(&chosen, AMP_FLOAT32,
                  element_at(launch->logits, row * launch->classes + label_of(launch, row)),
                  launch->logits.dtype, 1);
    double expected = chosen - largest;
    if (launch->smoothing > 0)
        expected = (1 - launch->smoothing) * expected +
                   launch->smoothing * mean_below(launch, row, largest);
    *row_value(launch->row_max, row) = largest;
    *row_value(launch->log_sum, row) = log_sum;
    *row_value(launch->losses, row) = (float)(log_sum - expected);
}

static void backward_row(const amp_cross_entropy_launch *launch, int64_t row)
{
    float block[BLOCK_ELEMENTS], grads[BLOCK_ELEMENTS];
    vf largest = vf_splat(*row_value(launch->row_max, row));
    vf log_sum = vf_splat(*row_value(launch->log_sum, row));
    float grad_loss = *row_value(launch->grad_losses, row);
    int64_t label = label_of(launch, row);
    if (label == launch->ignore_index) {
        memset(element_at(launch->grad_logits, row * launch->classes), 0,
               (size_t)(launch->classes * dtype_bytes(launch->grad_logits.dtype)));
        return;
    }
    vf spread = vf_splat((float)(launch->smoothing / (double)launch->classes));
    for (int64_t first = 0, count; first < launch->classes; first += count) {
        const float *logits = load_logits(launch, block, row, first, &count, -INFINITY);
        for (int64_t i = 0; i < count; i += VF_LANES) {
            vf probability = vf_exp(vf_sub(vf_sub(vf_load(logits + i), largest), log_sum));
            vf_store(grads + i, vf_mul(vf_sub(probability, spread), vf_splat(grad_loss)));
        }
        if (label >= first && label < first + count)
            grads[label - first] -= grad_loss * (float)(1 - launch->smoothing);
        convert_dense(element_at(launch->grad_logits, row * launch->classes + first),
                      launch->grad_logits.dtype, grads, AMP_FLOAT32, count);
    }
}

static void rows_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const loss_job *job = context;
    int64_t end = min_int(job->launch->rows, (task + 1) * job->rows_per_task);
    for (int64_t row = task * job->rows_per_task; row < end; row++)
        job->row_function(job->launch, row);
}

static amp_status for_each_row(const amp_cross_entropy_launch *launch,
                               void (*row_function)(const amp_cross_entropy_launch *, int64_t))
{
    TRY(labels_check("cross_entropy", element_at(launch->labels, 0), launch->rows, launch->classes,
                     launch->ignore_index));
    if (launch->logits.dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    loss_job job = {launch, row_function, max_int(1, TASK_LOGITS / max_int(launch->classes, 32))};
    parallel_for(ceil_div(launch->rows, job.rows_per_task), amp_get_num_threads(), rows_task, &job);
    return AMP_OK;
}

amp_status cpu_cross_entropy(amp_backend_device device, const amp_cross_entropy_launch *launch)
{
    (void)device;
    return for_each_row(launch, forward_row);
}

amp_status cpu_cross_entropy_backward(amp_backend_device device,
                                      const amp_cross_entropy_launch *launch)
{
    (void)device;
    return for_each_row(launch, backward_row);
}
