#include "cpu/kernels/convert.h"

#include <math.h>
#include <stdatomic.h>

/* Arrays that share one parallel-for, so that many small ones cost no more than a large one. */
enum { GROUP_ARRAYS = 256 };

typedef struct unscale_job {
    const amp_buffer *arrays;
    const int64_t *counts;
    int64_t array_count;
    int64_t first_task[GROUP_ARRAYS + 1];
    float inverse;
    atomic_bool overflow;
} unscale_job;

static bool unscale_doubles(double *values, int64_t count, double inverse)
{
    bool finite = true;
    for (int64_t i = 0; i < count; i++) {
        if (inverse != 1)
            values[i] *= inverse;
        finite = finite && isfinite(values[i]);
    }
    return finite;
}

/* Whether the block is finite afterwards. Inf or NaN going in cannot come out finite. */
static bool unscale_block(void *data, amp_dtype dtype, int64_t count, float inverse)
{
    if (dtype == AMP_FLOAT64)
        return unscale_doubles(data, count, inverse);
    float block[BLOCK_ELEMENTS];
    float *values = (float *)load_floats(block, data, dtype, count, 0);
    vf poison = vf_splat(0); /* x - x is 0, or NaN if x is not finite */
    for (int64_t i = 0; i < count; i += VF_LANES) {
        vf product = vf_load(values + i);
        if (inverse != 1) {
            product = vf_mul(product, vf_splat(inverse));
            product = dtype == AMP_BFLOAT16 ? vf_round_bf16(product) : product;
            vf_store(values + i, product);
        }
        poison = vf_add(poison, vf_sub(product, product));
    }
    if (values == block && inverse != 1)
        convert_dense(data, dtype, block, AMP_FLOAT32, count);
    return vf_sum_lanes(poison) == 0;
}

static void unscale_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    unscale_job *job = context;
    int64_t which = 0;
    while (job->first_task[which + 1] <= task)
        which++;
    amp_buffer array = job->arrays[which];
    int64_t start = (task - job->first_task[which]) * TASK_ELEMENTS;
    int64_t end = min_int(job->counts[which], start + TASK_ELEMENTS);
    for (; start < end; start += BLOCK_ELEMENTS)
        if (!unscale_block(cpu_address(array) + start * dtype_bytes(array.dtype), array.dtype,
                           min_int(BLOCK_ELEMENTS, end - start), job->inverse))
            atomic_store_explicit(&job->overflow, true, memory_order_relaxed);
}

static void unscale_group(unscale_job *job)
{
    int64_t elements = 0;
    for (int64_t i = 0; i < job->array_count; i++) {
        job->first_task[i + 1] = job->first_task[i] + ceil_div(job->counts[i], TASK_ELEMENTS);
        elements += job->counts[i];
    }
    parallel_for(job->first_task[job->array_count],
                 elements > TASK_ELEMENTS ? amp_get_num_threads() : 1, unscale_task, job);
}

amp_status cpu_unscale(amp_backend_device device, const amp_unscale_launch *launch)
{
    (void)device;
    const float *scale = (const float *)cpu_address(launch->scale);
    unscale_job job = {.inverse = scale ? 1 / *scale : 1};
    for (int64_t first = 0; first < launch->array_count; first += GROUP_ARRAYS) {
        job.arrays = launch->arrays + first;
        job.counts = launch->counts + first;
        job.array_count = min_int(GROUP_ARRAYS, launch->array_count - first);
        unscale_group(&job);
    }
    if (atomic_load(&job.overflow))
        *(float *)((char *)launch->overflow.handle + launch->overflow.offset) = 1;
    return AMP_OK;
}
