/* Sums run in float32 over short runs, and those are added in float64, so the error does not grow
 * with the length. */
#include "cpu/kernels/convert.h"
#include "cpu/kernels/prefetch.h"
#include "cpu/kernels/walk.h"

#include <math.h>
#include <string.h>

enum { TILE_COLUMNS = 256, STRETCH_ROWS = 64, ROWS_AHEAD = 8, EXACT_FLOAT_COUNT = 1 << 24 };

/* What is known of one output so far. */
typedef struct partial {
    double real;
    int64_t integer;
    int64_t position; /* of the largest value; -1 before the first */
} partial;

typedef struct reduce_job {
    const amp_reduce_launch *launch;
    bool is_sum;
    amp_dtype compute;
    int64_t outputs_per_task;
    int64_t pieces;    /* that each output's run is cut into */
    partial *partials; /* one per piece, if there are several */
} reduce_job;

static const partial nothing_yet = {.position = -1};

static void merge(const reduce_job *job, partial *total, partial next)
{
    if (job->is_sum) {
        total->real += next.real;
        total->integer = (int64_t)((uint64_t)total->integer + (uint64_t)next.integer);
    } else if (total->position < 0 || next.integer > total->integer || next.real > total->real ||
               (isnan(next.real) && !isnan(total->real))) {
        *total = next;
    }
}

static inline vf accumulate(vf sum, vf values, bool squares)
{
    return squares ? vf_mul_add(values, values, sum) : vf_add(sum, values);
}

static double sum_floats(const float *values, int64_t count, bool squares)
{
    vf sums[4] = {vf_splat(0), vf_splat(0), vf_splat(0), vf_splat(0)};
    int64_t i = 0;
    for (; i + 4 * VF_LANES <= count; i += 4 * VF_LANES)
        for (int64_t j = 0; j < 4; j++)
            sums[j] = accumulate(sums[j], vf_load(values + i + j * VF_LANES), squares);
    for (; i < count; i += VF_LANES)
        sums[0] = accumulate(sums[0], vf_load(values + i), squares);
    return vf_sum_lanes(vf_add(vf_add(sums[0], sums[1]), vf_add(sums[2], sums[3])));
}

/* NaN if any is. `values` has room to be filled up to whole vectors. */
static float largest_float(float *values, int64_t count)
{
    for (int64_t i = count; i % VF_LANES != 0; i++)
        values[i] = -INFINITY;
    vf largest = vf_splat(-INFINITY), poison = vf_splat(0);
    for (int64_t i = 0; i < count; i += VF_LANES) {
        vf next = vf_load(values + i);
        largest = vf_max(next, largest);
        poison = vf_select(vf_is_nan(next), next, poison);
    }
    return isnan(vf_sum_lanes(poison)) ? NAN : vf_max_lanes(largest);
}

/* Only a block that holds a new largest value is searched for its position. */
static void fold_largest(const reduce_job *job, partial *total, float *values, int64_t start,
                         int64_t count)
{
    float largest = largest_float(values, count);
    merge(job, total, (partial){.real = largest, .position = start});
    if (total->position == start && job->launch->reducer == AMP_REDUCE_ARGMAX)
        for (int64_t i = 0; i < count && values[i] != largest && !isnan(values[i]); i++)
            total->position++;
}

static void fold_block(const reduce_job *job, partial *total, const walk *run, int64_t start,
                       int64_t count)
{
    union {
        float floats[BLOCK_ELEMENTS];
        double reals[BLOCK_ELEMENTS];
        int64_t integers[BLOCK_ELEMENTS];
    } block;
    bool squares = job->launch->reducer == AMP_REDUCE_SUM_SQUARES;
    if (job->is_sum && job->compute == AMP_FLOAT32 && walk_is_dense(run)) {
        const char *src = run->data + start * run->element_bytes;
        total->real +=
            sum_floats(load_floats(block.floats, src, run->dtype, count, 0), count, squares);
        return;
    }
    if (!job->is_sum && job->compute == AMP_FLOAT32) {
        walk_read(run, start, count, block.floats, AMP_FLOAT32);
        fold_largest(job, total, block.floats, start, count);
        return;
    }
    bool integers = job->compute == AMP_INT64;
    walk_read(run, start, count, &block, integers ? AMP_INT64 : AMP_FLOAT64);
    for (int64_t i = 0; i < count; i++) {
        partial next = {integers ? 0 : block.reals[i], integers ? block.integers[i] : 0, start + i};
        if (squares) {
            next.real *= next.real;
            next.integer = (int64_t)((uint64_t)next.integer * (uint64_t)next.integer);
        }
        merge(job, total, next);
    }
}

/* Reduces positions `start` to `end` of one output's run. */
static partial fold_run(const reduce_job *job, int64_t output, int64_t start, int64_t end)
{
    const amp_reduce_launch *launch = job->launch;
    partial total = nothing_yet;
    if (start == end)
        return total;
    amp_strided source = {launch->src, &launch->inner};
    int64_t first =
        output / launch->inner * launch->length * launch->inner + output % launch->inner;
    source.buffer.offset += first * dtype_bytes(launch->src.dtype);
    walk run;
    walk_init(&run, source, &launch->length, 1);
    for (; start < end; start += BLOCK_ELEMENTS)
        fold_block(job, &total, &run, start, min_int(BLOCK_ELEMENTS, end - start));
    return total;
}

static void store_result(const reduce_job *job, int64_t output, partial total)
{
    const amp_reduce_launch *launch = job->launch;
    amp_dtype dtype = launch->dst.dtype;
    void *dst = cpu_address(launch->dst) + output * dtype_bytes(dtype);
    double real = job->is_sum ? total.real / launch->divisor : total.real;
    if (launch->reducer == AMP_REDUCE_ARGMAX)
        convert_dense(dst, dtype, &total.position, AMP_INT64, 1);
    else if (job->compute == AMP_INT64)
        convert_dense(dst, dtype, &total.integer, AMP_INT64, 1);
    else
        convert_dense(dst, dtype, &real, AMP_FLOAT64, 1);
}

static void whole_runs_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const reduce_job *job = context;
    int64_t first = task * job->outputs_per_task;
    int64_t end = min_int(job->launch->outer * job->launch->inner, first + job->outputs_per_task);
    for (int64_t output = first; output < end; output++)
        store_result(job, output, fold_run(job, output, 0, job->launch->length));
}

static void piece_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const reduce_job *job = context;
    int64_t start = task % job->pieces * TASK_ELEMENTS;
    job->partials[task] = fold_run(job, task / job->pieces, start,
                                   min_int(job->launch->length, start + TASK_ELEMENTS));
}

static amp_status reduce_in_pieces(reduce_job *job, int64_t outputs)
{
    pool_block *scratch = cpu_scratch_acquire(outputs * job->pieces * (int64_t)sizeof(partial));
    if (!scratch)
        return AMP_ERR_MEMORY;
    job->partials = scratch->handle;
    parallel_for(outputs * job->pieces, amp_get_num_threads(), piece_task, job);
    for (int64_t output = 0; output < outputs; output++) {
        partial total = nothing_yet;
        for (int64_t piece = 0; piece < job->pieces; piece++)
            merge(job, &total, job->partials[output * job->pieces + piece]);
        store_result(job, output, total);
    }
    cpu_scratch_release(scratch);
    return AMP_OK;
}

static void add_rows(const amp_reduce_launch *launch, double *totals, const char *src, int64_t rows,
                     int64_t columns)
{
    bool squares = launch->reducer == AMP_REDUCE_SUM_SQUARES;
    int64_t row_bytes = launch->inner * dtype_bytes(launch->src.dtype);
    float sums[TILE_COLUMNS] = {0}, block[TILE_COLUMNS];
    for (int64_t row = 0; row < rows; row++) {
        prefetch(src + (row + ROWS_AHEAD) * row_bytes, columns * float_bytes(launch->src.dtype));
        const float *values =
            load_floats(block, src + row * row_bytes, launch->src.dtype, columns, 0);
        for (int64_t i = 0; i < columns; i += VF_LANES)
            vf_store(sums + i, accumulate(vf_load(sums + i), vf_load(values + i), squares));
    }
    for (int64_t i = 0; i < columns; i++)
        totals[i] += sums[i];
}

static void sum_columns(const amp_reduce_launch *launch, void *dst, const char *src,
                        int64_t columns)
{
    int64_t row_bytes = launch->inner * dtype_bytes(launch->src.dtype);
    double totals[TILE_COLUMNS] = {0};
    for (int64_t row = 0; row < launch->length; row += STRETCH_ROWS)
        add_rows(launch, totals, src + row * row_bytes, min_int(STRETCH_ROWS, launch->length - row),
                 columns);
    for (int64_t i = 0; i < columns; i++)
        totals[i] /= launch->divisor;
    convert_dense(dst, launch->dst.dtype, totals, AMP_FLOAT64, columns);
}

/* Rows are numbered in float32, so there may be EXACT_FLOAT_COUNT at most. */
static void search_columns(const amp_reduce_launch *launch, void *dst, const char *src,
                           int64_t columns)
{
    int64_t row_bytes = launch->inner * dtype_bytes(launch->src.dtype);
    float largest[TILE_COLUMNS], rows[TILE_COLUMNS] = {0}, block[TILE_COLUMNS];
    for (int64_t i = 0; i < TILE_COLUMNS; i++)
        largest[i] = -INFINITY;
    for (int64_t row = 0; row < launch->length; row++) {
        const float *values =
            load_floats(block, src + row * row_bytes, launch->src.dtype, columns, 0);
        for (int64_t i = 0; i < columns; i += VF_LANES) {
            vf before = vf_load(largest + i), next = vf_load(values + i), kept = vf_load(rows + i);
            vf found = vf_select(vf_less_equal(next, before), kept, vf_splat((float)row));
            vf_store(rows + i, vf_select(vf_is_nan(before), kept, found));
            vf_store(largest + i, vf_maximum(before, next));
        }
    }
    convert_dense(dst, launch->dst.dtype, launch->reducer == AMP_REDUCE_ARGMAX ? rows : largest,
                  AMP_FLOAT32, columns);
}

/* Reduces a tile of neighbouring columns at once, as a bias's gradient needs. */
static void column_tile_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const reduce_job *job = context;
    const amp_reduce_launch *launch = job->launch;
    int64_t tiles = ceil_div(launch->inner, TILE_COLUMNS);
    int64_t outer = task / tiles, first = task % tiles * TILE_COLUMNS;
    int64_t src_offset = outer * launch->length * launch->inner + first;
    (job->is_sum ? sum_columns : search_columns)(
        launch,
        cpu_address(launch->dst) + (outer * launch->inner + first) * dtype_bytes(launch->dst.dtype),
        cpu_address(launch->src) + src_offset * dtype_bytes(launch->src.dtype),
        min_int(TILE_COLUMNS, launch->inner - first));
}

amp_status cpu_reduce(amp_backend_device device, const amp_reduce_launch *launch)
{
    (void)device;
    reduce_job job = {
        .launch = launch,
        .is_sum = launch->reducer == AMP_REDUCE_SUM || launch->reducer == AMP_REDUCE_SUM_SQUARES,
        .compute = dtype_compute(launch->src.dtype),
        .outputs_per_task = max_int(1, TASK_ELEMENTS / max_int(launch->length, 8)),
        .pieces = ceil_div(launch->length, TASK_ELEMENTS),
    };
    if (job.compute == AMP_FLOAT32 && launch->dst.dtype == AMP_FLOAT64)
        job.compute = AMP_FLOAT64;
    int64_t outputs = launch->outer * launch->inner;
    int32_t workers = outputs * launch->length > TASK_ELEMENTS ? amp_get_num_threads() : 1;
    if (job.compute == AMP_FLOAT32 && launch->inner > 1 &&
        (job.is_sum || launch->length <= EXACT_FLOAT_COUNT))
        parallel_for(launch->outer * ceil_div(launch->inner, TILE_COLUMNS), workers,
                     column_tile_task, &job);
    else if (job.pieces > 1)
        return reduce_in_pieces(&job, outputs);
    else
        parallel_for(ceil_div(outputs, job.outputs_per_task), workers, whole_runs_task, &job);
    return AMP_OK;
}
