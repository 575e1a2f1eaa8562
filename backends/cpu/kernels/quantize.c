/* The dynamic cast to float8. Magnitudes are compared by their bits, where NaN is the largest. */
#include "base/error.h"
#include "cpu/kernels/encode.h"
#include "cpu/kernels/prefetch.h"

#include <string.h>

typedef struct quantize_job {
    const amp_quantize_launch *launch;
    int64_t rows, cols, rows_per_task; /* the last row may be short */
    int64_t count;
    bool per_row, per_col;
    float *scales;
    /* For each thread, the magnitudes that it has met: a row of them, or one. */
    uint32_t *largest;
    int64_t largest_stride;
} quantize_job;

/* ---- Magnitudes, as bits of x's own type. The compiler vectorises these loops. ---- */

#define LARGER(a, b) ((a) > (b) ? (a) : (b))

/* Several vectors of running maxima, since one would wait for its own last result. */
enum { STRIDE_BYTES = 4 * VF_LANES * sizeof(float), AHEAD_BYTES = 8192 };

/* Defines name(), for elements of a signed type. `fetches` is for a source that is not cached. */
#define DEFINE_LARGEST_OF(name, type, magnitude_mask)                                              \
    static uint32_t name(const type src[], int64_t count, bool fetches)                            \
    {                                                                                              \
        enum { LANES = STRIDE_BYTES / sizeof(type) };                                              \
        type lanes[LANES] = {0}, largest = 0;                                                      \
        int64_t first = 0;                                                                         \
        for (; first + LANES <= count; first += LANES) {                                           \
            if (fetches)                                                                           \
                prefetch((const char *)(src + first) + AHEAD_BYTES, STRIDE_BYTES);                 \
            for (int64_t i = 0; i < LANES; i++)                                                    \
                lanes[i] = (type)LARGER(lanes[i], (type)(src[first + i] & (magnitude_mask)));      \
        }                                                                                          \
        for (int64_t i = 0; i < LANES; i++)                                                        \
            largest = (type)LARGER(largest, lanes[i]);                                             \
        for (; first < count; first++)                                                             \
            largest = (type)LARGER(largest, (type)(src[first] & (magnitude_mask)));                \
        return (uint32_t)largest;                                                                  \
    }

DEFINE_LARGEST_OF(largest_of_32, int32_t, INT32_MAX)
DEFINE_LARGEST_OF(largest_of_16, int16_t, INT16_MAX)

static inline void raise_each(uint32_t *restrict largest, const void *restrict src, amp_dtype dtype,
                              int64_t count)
{
    if (dtype == AMP_FLOAT32)
        for (int64_t i = 0; i < count; i++)
            largest[i] = LARGER(largest[i], ((const uint32_t *)src)[i] & INT32_MAX);
    else
        for (int64_t i = 0; i < count; i++)
            largest[i] = LARGER(largest[i], ((const uint16_t *)src)[i] & (uint32_t)INT16_MAX);
}

static void raise_by_row(uint32_t *largest, const char *row, amp_dtype dtype, int64_t count)
{
    enum { STEP = 128 };
    int64_t bytes = float_bytes(dtype), first = 0;
    for (; first + STEP <= count; first += STEP) {
        prefetch(row + first * bytes + AHEAD_BYTES, STEP * bytes);
        raise_each(largest + first, row + first * bytes, dtype, STEP);
    }
    raise_each(largest + first, row + first * bytes, dtype, count - first);
}

static float scale_for(const amp_quantize_launch *launch, uint32_t largest)
{
    float amax = float_from_bits(largest);
    if (launch->x.dtype == AMP_BFLOAT16)
        amax = bf16_to_float((uint16_t)largest);
    else if (launch->x.dtype == AMP_FLOAT16)
        amax = f16_to_float((uint16_t)largest);
    return float8_scale_for(amax, float8_format_of(launch->y.dtype), launch->power_of_two);
}

/* ---- Rows ---- */

static const char *row_of_x(const quantize_job *job, int64_t row)
{
    return cpu_address(job->launch->x) + row * job->cols * float_bytes(job->launch->x.dtype);
}

static int64_t row_length(const quantize_job *job, int64_t row)
{
    return min_int(job->cols, job->count - row * job->cols);
}

static uint32_t largest_in_row(const quantize_job *job, int64_t row)
{
    const void *x = row_of_x(job, row);
    return job->launch->x.dtype == AMP_FLOAT32
               ? largest_of_32(x, row_length(job, row), !job->per_row)
               : largest_of_16(x, row_length(job, row), !job->per_row);
}

static void encode_row(const quantize_job *job, int64_t row, const float *scales)
{
    const amp_quantize_launch *launch = job->launch;
    encoding how = {float8_format_with(launch->y.dtype, true), launch->x.dtype, scales,
                    job->per_col, job->per_row ? job->cols * float_bytes(launch->x.dtype) : 0};
    encode_float8((uint8_t *)cpu_address(launch->y) + row * job->cols, row_of_x(job, row),
                  row_length(job, row), &how);
}

#define FOR_ROWS_OF(task, job, row)                                                                \
    for (int64_t row = (task) * (job)->rows_per_task;                                              \
         (row) < min_int((job)->rows, ((task) + 1) * (job)->rows_per_task); (row)++)

/* A row with a scale of its own is read the second time from the cache, as the next is fetched. */
static void own_scales_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const quantize_job *job = context;
    FOR_ROWS_OF(task, job, row)
    {
        job->scales[row] = scale_for(job->launch, largest_in_row(job, row));
        encode_row(job, row, &job->scales[row]);
    }
}

static void measure_task(void *context, int64_t task, int32_t worker)
{
    const quantize_job *job = context;
    uint32_t *largest = job->largest + worker * job->largest_stride;
    FOR_ROWS_OF(task, job, row)
    {
        if (job->per_col)
            raise_by_row(largest, row_of_x(job, row), job->launch->x.dtype, job->cols);
        else
            *largest = (uint32_t)max_int(*largest, largest_in_row(job, row));
    }
}

/* It goes backwards, since what was measured last is still in the cache. */
static void encode_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const quantize_job *job = context;
    FOR_ROWS_OF(ceil_div(job->rows, job->rows_per_task) - 1 - task, job, row)
    {
        encode_row(job, row, job->scales);
    }
}

static amp_status find_shared_scales(quantize_job *job, int64_t tasks, int32_t threads)
{
    int64_t scale_count = job->per_col ? job->cols : 1;
    job->largest_stride = round_up(scale_count, 16); /* no two threads share a cache line */
    int64_t bytes = threads * job->largest_stride * (int64_t)sizeof *job->largest;
    pool_block *scratch = cpu_scratch_acquire(bytes);
    if (!scratch)
        return error_last();
    job->largest = memset(scratch->handle, 0, bytes);
    parallel_for(tasks, threads, measure_task, job);
    for (int32_t worker = 1; worker < threads; worker++)
        raise_each(job->largest, job->largest + worker * job->largest_stride, AMP_FLOAT32,
                   scale_count);
    for (int64_t i = 0; i < scale_count; i++)
        job->scales[i] = scale_for(job->launch, job->largest[i]);
    cpu_scratch_release(scratch);
    return AMP_OK;
}

amp_status cpu_quantize(amp_backend_device device, const amp_quantize_launch *launch)
{
    (void)device;
    bool all_rows = launch->block_rows == launch->rows,
         all_cols = launch->block_cols == launch->cols;
    bool per_row = !all_rows && all_cols && launch->block_rows == 1;
    bool per_col = all_rows && !all_cols && launch->block_cols == 1;
    if (!per_row && !per_col && !(all_rows && all_cols))
        return AMP_ERR_UNSUPPORTED;
    /* With a per-tensor scale the rows do not matter, so they are resized to suit the tasks. */
    quantize_job job = {.launch = launch,
                        .cols = per_row || per_col ? launch->cols : TASK_ELEMENTS,
                        .count = launch->rows * launch->cols,
                        .per_row = per_row,
                        .per_col = per_col,
                        .scales = (float *)cpu_address(launch->scales)};
    job.rows = ceil_div(job.count, job.cols);
    job.rows_per_task = ceil_div(TASK_ELEMENTS, job.cols);
    int64_t tasks = ceil_div(job.rows, job.rows_per_task);
    int32_t threads = amp_get_num_threads();
    if (!per_row)
        TRY(find_shared_scales(&job, tasks, threads));
    parallel_for(tasks, threads, per_row ? own_scales_task : encode_task, &job);
    return AMP_OK;
}
