/* The inputs are upcast once into planes, with their padding, and a plane's rows are read as one
 * long row. A tap is then a fixed offset from any output, so consecutive outputs fill a vector's
 * lanes; those that fall between two rows are dropped. With a stride, a channel has a plane for
 * each *phase*: the inputs that lie whole strides apart. */
#include "cpu/kernels/conv_direct.h"

#include "base/error.h"
#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/store.h"

#include <string.h>

enum {
    /* The sums that the registers hold. */
    KERNEL_CHANNELS = VF_LANES == 16 ? 8 : 4,
    KERNEL_VECTORS = 3,
    STRIP_CHANNELS = 16, /* of y, in a task */
    LEAST_LENGTH = 64,   /* of a patch; below it, storing the sums takes most of the time */
    MOST_PLANE_FLOATS = 192 << 10, /* in all, for the L2 cache */
    LEAST_SHARED_WORK = 1 << 20
};

typedef struct direct_job {
    direct_problem problem;
    amp_window_axis rows, cols; /* for the box */
    int64_t length;             /* of a patch */
    int64_t pitch;              /* between a plane's rows */
    int64_t lanes;              /* from an image's first output to its last, in whole vectors */
    int64_t plane_floats, image_floats, channel_floats;
    float *planes;    /* [channels, images, row phases, column phases, plane] */
    int32_t *offsets; /* in the planes, for each element of a patch */
    float *strips;    /* for each thread */
} direct_job;

/* ---- Planes ---- */

/* How many more inputs than outputs a phase has. */
static int64_t halo(const amp_window_axis *axis)
{
    return (axis->taps - 1) * axis->dilation / axis->stride;
}

/* A row's padding on the right can be the next row's on the left. */
static int64_t shared_padding(const amp_window_axis *cols)
{
    int64_t right = cols->outputs + halo(cols) - cols->padding - cols->inputs;
    return cols->stride > 1 ? 0 : max_int(0, min_int(min_int(cols->padding, right), halo(cols)));
}

static output_range phase_inputs(amp_window_axis axis, int64_t phase)
{
    axis.outputs += halo(&axis);
    axis.dilation = 1;
    return outputs_inside(&axis, phase);
}

static void load_phase(const direct_job *job, int64_t image, int64_t phase)
{
    const patch_source *x = job->problem.x;
    output_range rows = phase_inputs(job->rows, phase / job->cols.stride);
    output_range cols = phase_inputs(job->cols, phase % job->cols.stride);
    for (int64_t i = 0; i < rows.count && cols.count > 0; i++) {
        int64_t first = (job->problem.box->first[DIM_BATCH] + image) * x->strides[DIM_BATCH] +
                        (rows.input + i * job->rows.stride) * x->strides[DIM_ROWS] +
                        cols.input * x->strides[DIM_COLS];
        amp_matrix row = {.data = cpu_address(advanced(x->images, first)),
                          .dtype = x->images.dtype,
                          .rows = x->channels,
                          .cols = cols.count,
                          .row_stride = x->strides[DIM_CHANNELS],
                          .col_stride = job->cols.stride * x->strides[DIM_COLS]};
        float *plane = job->planes + image * job->image_floats + phase * job->plane_floats;
        load_rows(plane + (rows.first + i) * job->pitch + cols.first, job->channel_floats, &row);
    }
}

static void set_offsets(const direct_job *job)
{
    const patch_source *x = job->problem.x;
    int64_t taps = tap_count(&x->window);
    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t down = tap / job->cols.taps * job->rows.dilation;
        int64_t across = tap % job->cols.taps * job->cols.dilation;
        int64_t phase = down % job->rows.stride * job->cols.stride + across % job->cols.stride;
        int64_t offset = phase * job->plane_floats + down / job->rows.stride * job->pitch +
                         across / job->cols.stride;
        for (int64_t channel = 0; channel < x->channels; channel++)
            job->offsets[x->taps_last ? channel * taps + tap : tap * x->channels + channel] =
                (int32_t)(channel * job->channel_floats + offset);
    }
}

/* ---- A task: a strip of y's channels ---- */

typedef struct strip {
    int64_t first, channels;
    float *weights; /* [STRIP_CHANNELS, spread(length)] */
    float *sums;    /* [STRIP_CHANNELS, lanes], and then room for their transpose */
    float bias[STRIP_CHANNELS];
} strip;

/* An odd number of cache lines, so that such runs spread over the cache's sets. */
static int64_t spread(int64_t floats)
{
    return (ceil_div(floats, CACHE_LINE / sizeof(float)) | 1) *
           (int64_t)(CACHE_LINE / sizeof(float));
}

static int64_t strip_floats(const direct_job *job)
{
    return STRIP_CHANNELS * (spread(job->length) + 2 * job->lanes);
}

/* `vectors` is a constant. */
static ALWAYS_INLINE void sum_tile(int64_t vectors, const direct_job *job, const strip *own,
                                   const float *planes, int64_t channel, int64_t lane)
{
    const int64_t length = job->length, pitch = spread(length);
    const int32_t *offsets = job->offsets;
    const float *weights = own->weights + channel * pitch;
    vf sums[KERNEL_CHANNELS][KERNEL_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < KERNEL_CHANNELS; i++) {
        UNROLLED
        for (int64_t j = 0; j < vectors; j++)
            sums[i][j] = vf_splat(own->bias[channel + i]);
    }
    planes += lane;
    int64_t k = 0;
#pragma GCC unroll 1
    do {
        vf inputs[KERNEL_VECTORS];
        UNROLLED
        for (int64_t j = 0; j < vectors; j++)
            inputs[j] = vf_load(planes + offsets[k] + j * VF_LANES);
        UNROLLED
        for (int64_t i = 0; i < KERNEL_CHANNELS; i++) {
            vf weight = vf_splat(weights[i * pitch + k]);
            UNROLLED
            for (int64_t j = 0; j < vectors; j++)
                sums[i][j] = vf_mul_add(weight, inputs[j], sums[i][j]);
        }
    } while (++k < length);
    float *first = own->sums + channel * job->lanes + lane;
    const int64_t lanes = job->lanes;
    UNROLLED
    for (int64_t i = 0; i < KERNEL_CHANNELS; i++) {
        UNROLLED
        for (int64_t j = 0; j < vectors; j++)
            vf_store(first + i * lanes + j * VF_LANES, sums[i][j]);
    }
}

static void sum_image(const direct_job *job, const strip *own, const float *planes)
{
    for (int64_t lane = 0, vectors; lane < job->lanes; lane += vectors * VF_LANES) {
        /* One vector alone would wait on its sums, so the last four go in pairs. */
        int64_t left = (job->lanes - lane) / VF_LANES;
        vectors = left == 4 ? 2 : min_int(left, KERNEL_VECTORS);
        for (int64_t channel = 0; channel < own->channels; channel += KERNEL_CHANNELS) {
            if (vectors == KERNEL_VECTORS)
                sum_tile(KERNEL_VECTORS, job, own, planes, channel, lane);
            else if (vectors == 2)
                sum_tile(2, job, own, planes, channel, lane);
            else
                sum_tile(1, job, own, planes, channel, lane);
        }
    }
}

static void store_image(const direct_job *job, const strip *own, int64_t image)
{
    const patch_source *y = job->problem.y;
    const int64_t *first = job->problem.box->first, *strides = y->strides;
    int64_t corner = (first[DIM_BATCH] + image) * strides[DIM_BATCH] +
                     first[DIM_ROWS] * strides[DIM_ROWS] + first[DIM_COLS] * strides[DIM_COLS] +
                     own->first * strides[DIM_CHANNELS];
    amp_matrix rows = {cpu_address(advanced(y->images, corner)),
                       y->images.dtype,
                       own->channels,
                       job->cols.outputs,
                       strides[DIM_CHANNELS],
                       strides[DIM_COLS],
                       strides[DIM_ROWS]};
    float *sums = own->sums;
    int64_t stride = job->lanes, row_floats = job->pitch;
    if (has_channels_last(y)) {
        amp_matrix by_pixel =
            matrix_transposed(matrix_by_rows(sums, AMP_FLOAT32, STRIP_CHANNELS, job->lanes));
        sums += STRIP_CHANNELS * job->lanes;
        load_rows(sums, STRIP_CHANNELS, &by_pixel);
        rows = matrix_transposed(rows);
        stride = STRIP_CHANNELS;
        row_floats *= STRIP_CHANNELS;
    }
    for (int64_t i = 0; i < job->rows.outputs; i++) {
        amp_matrix row = matrix_of_batch(rows, i);
        store_rows(&row, row.dtype, sums + i * row_floats, stride);
    }
}

static void load_parameters(const direct_job *job, strip *own)
{
    const direct_problem *problem = &job->problem;
    amp_buffer filter = advanced(problem->filter.buffer, own->first * problem->filter.col_stride);
    amp_matrix weights = {cpu_address(filter),
                          filter.dtype,
                          own->channels,
                          job->length,
                          problem->filter.col_stride,
                          problem->filter.row_stride,
                          0};
    int64_t pitch = spread(job->length);
    load_rounded_rows(own->weights, pitch, &weights, problem->x->images.dtype);
    memset(own->weights + own->channels * pitch, 0,
           (size_t)((STRIP_CHANNELS - own->channels) * pitch) * sizeof(float));
    amp_matrix bias = matrix_by_rows(cpu_address(advanced(problem->bias, own->first)),
                                     problem->bias.dtype, 1, own->channels);
    if (bias.data)
        load_rows(own->bias, 0, &bias);
}

static void run_strip(void *context, int64_t task, int32_t worker)
{
    const direct_job *job = context;
    strip own = {.first = task * STRIP_CHANNELS,
                 .weights = job->strips + worker * strip_floats(job)};
    own.channels = min_int(STRIP_CHANNELS, job->problem.y->channels - own.first);
    own.sums = own.weights + STRIP_CHANNELS * spread(job->length);
    load_parameters(job, &own);
    for (int64_t image = 0; image < job->problem.box->count[DIM_BATCH]; image++) {
        sum_image(job, &own, job->planes + image * job->image_floats);
        store_image(job, &own, image);
    }
}

/* ---- A box ---- */

/* Sets the job's sizes. False if inputs are seldom reused, or many lanes would be dropped. */
static bool plan(direct_job *job)
{
    const amp_window_axis *rows = &job->rows, *cols = &job->cols;
    int64_t phases = rows->stride * cols->stride, outputs = rows->outputs * cols->outputs;
    if (phases > rows->taps * cols->taps / 2 || job->length < LEAST_LENGTH ||
        job->problem.y->channels < KERNEL_CHANNELS || max_int(halo(rows), halo(cols)) > outputs)
        return false;
    job->pitch = cols->outputs + halo(cols) - shared_padding(cols);
    job->lanes = round_up((rows->outputs - 1) * job->pitch + cols->outputs, VF_LANES);
    job->plane_floats = job->lanes + halo(rows) * job->pitch + halo(cols);
    job->image_floats = phases * job->plane_floats;
    job->channel_floats = spread(job->problem.box->count[DIM_BATCH] * job->image_floats);
    return 3 * job->lanes <= 4 * outputs &&
           job->channel_floats <= MOST_PLANE_FLOATS / job->problem.x->channels;
}

static void take_scratch(direct_job *job, arena *scratch, int32_t threads)
{
    job->planes = ARENA_TAKE(scratch, float, job->problem.x->channels * job->channel_floats);
    job->offsets = ARENA_TAKE(scratch, int32_t, job->length);
    job->strips = ARENA_TAKE(scratch, float, strip_floats(job) * threads);
}

amp_status conv_direct(const direct_problem *problem)
{
    const patch_source *x = problem->x;
    direct_job job = {.problem = *problem,
                      .rows = box_axis(&x->window, problem->box, DIM_ROWS),
                      .cols = box_axis(&x->window, problem->box, DIM_COLS),
                      .length = patch_length(x)};
    if (!plan(&job))
        return AMP_ERR_UNSUPPORTED;
    int64_t work = box_pixels(problem->box) * job.length * problem->y->channels;
    int32_t threads = work < LEAST_SHARED_WORK ? 1 : amp_get_num_threads();
    arena counter = {0};
    take_scratch(&job, &counter, threads);
    pool_block *scratch = cpu_scratch_acquire(counter.used);
    if (!scratch)
        return error_last();
    take_scratch(&job, &(arena){.base = scratch->handle}, threads);
    memset(job.planes, 0, (size_t)(x->channels * job.channel_floats) * sizeof(float));
    for (int64_t image = 0; image < problem->box->count[DIM_BATCH]; image++)
        for (int64_t phase = 0; phase < job.rows.stride * job.cols.stride; phase++)
            load_phase(&job, image, phase);
    set_offsets(&job);
    parallel_for(ceil_div(problem->y->channels, STRIP_CHANNELS), threads, run_strip, &job);
    cpu_scratch_release(scratch);
    return AMP_OK;
}
