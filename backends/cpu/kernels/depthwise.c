/* Each channel has a lane. A step takes one box of one image and a block of channels, and upcasts
 * them into planes of [pixels, BLOCK_CHANNELS] floats, whatever their layout is. */
#include "cpu/kernels/depthwise.h"

#include "base/error.h"
#include "cpu/kernels/boxes.h"
#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/store.h"

#include <string.h>

enum {
    BLOCK_VECTORS = 4, /* enough sums to hide the latency of adding */
    BLOCK_CHANNELS = BLOCK_VECTORS * VF_LANES,
    /* A plane stays in the L2 cache, and the rows under a window in the L1. */
    PLANE_PIXELS = 1024,
    ROW_PIXELS = 112,
    /* The filter's gradient is summed in parts, as many as make this many tasks. */
    GRAD_TASKS = 128
};

typedef struct depthwise_job {
    const amp_conv2d_launch *launch;
    bool is_filter_grad;
    box_grid grid;
    int64_t blocks, parts; /* a task is one block, in one part of the boxes */
    /* For each block, [taps, BLOCK_CHANNELS]; then the bias or, for a gradient, the other parts. */
    float *filters;
    int64_t x_floats, y_floats, worker_floats;
    float *planes;
} depthwise_job;

typedef struct depthwise_step {
    amp_window window; /* from the plane of x to that of y */
    pixel_box inputs, outputs;
    int64_t first_channel, channels;
    float *x, *y, *filter, *bias, *staging;
} depthwise_step;

/* ---- Between images and planes ---- */

/* A box's rows as matrices [pixels, channels]: one, if each row continues the last. */
typedef struct box_rows {
    amp_matrix first;
    int64_t count;
} box_rows;

static box_rows rows_of(const depthwise_step *step, amp_buffer images, const int64_t *strides,
                        const pixel_box *box)
{
    for (int32_t d = DIM_BATCH; d <= DIM_COLS; d++)
        images = advanced(images, box->first[d] * strides[d]);
    images = advanced(images, step->first_channel * strides[DIM_CHANNELS]);
    box_rows rows = {{cpu_address(images), images.dtype, box->count[DIM_COLS], step->channels,
                      strides[DIM_COLS], strides[DIM_CHANNELS], strides[DIM_ROWS]},
                     box->count[DIM_ROWS]};
    if (strides[DIM_ROWS] == rows.first.rows * strides[DIM_COLS]) {
        rows.first.rows *= rows.count;
        rows.count = 1;
    }
    return rows;
}

static void load_plane(float *plane, box_rows rows, amp_dtype rounding)
{
    int64_t floats = rows.first.rows * BLOCK_CHANNELS;
    if (rows.first.cols % VF_LANES != 0) /* so that the spare lanes hold no slow subnormals */
        memset(plane, 0, (size_t)(rows.count * floats) * sizeof *plane);
    for (int64_t i = 0; i < rows.count; i++) {
        amp_matrix row = matrix_of_batch(rows.first, i);
        load_rounded_rows(plane + i * floats, BLOCK_CHANNELS, &row, rounding);
    }
}

static void store_rows_from(box_rows rows, const float *first, int64_t stride, int64_t row_floats)
{
    for (int64_t i = 0; i < rows.count; i++) {
        amp_matrix row = matrix_of_batch(rows.first, i);
        store_rows(&row, row.dtype, first + i * row_floats, stride);
    }
}

/* `staging` has room for a vector's channels of the plane, and a vector more. */
static void store_plane(box_rows rows, float *plane, float *staging)
{
    int64_t length = rows.first.rows, pixels = rows.count * length;
    if (rows.first.col_stride == 1) {
        store_rows_from(rows, plane, BLOCK_CHANNELS, length * BLOCK_CHANNELS);
        return;
    }
    int64_t padded = round_up(pixels, VF_LANES);
    for (int64_t channel = 0; channel < rows.first.cols; channel += VF_LANES) {
        amp_matrix by_channel = {
            plane + channel, AMP_FLOAT32, VF_LANES, padded, 1, BLOCK_CHANNELS, 0};
        load_rows(staging, padded, &by_channel);
        box_rows some = {matrix_transposed(matrix_cols(rows.first, channel, VF_LANES)), rows.count};
        store_rows_from(some, staging, padded, length);
    }
}

static box_rows filter_rows(const amp_conv2d_launch *launch, int64_t block)
{
    const int64_t *strides = launch->filter_strides, first = block * BLOCK_CHANNELS;
    amp_buffer corner = advanced(launch->filter, first * strides[FILTER_GROUPS]);
    return (box_rows){{cpu_address(corner), corner.dtype, launch->window.axes[1].taps,
                       min_int(BLOCK_CHANNELS, launch->groups - first), strides[TAP_COLS],
                       strides[FILTER_GROUPS], strides[TAP_ROWS]},
                      launch->window.axes[0].taps};
}

/* ---- The sums. `vectors` is a constant. ---- */

static ALWAYS_INLINE void add_products(int64_t vectors, vf *sums, const float *a, int64_t a_step,
                                       const float *b, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        UNROLLED
        for (int64_t j = 0; j < vectors; j++)
            sums[j] = vf_mul_add(vf_load(a + i * a_step * BLOCK_CHANNELS + j * VF_LANES),
                                 vf_load(b + i * BLOCK_CHANNELS + j * VF_LANES), sums[j]);
    }
}

static ALWAYS_INLINE void load_sums(int64_t vectors, vf *sums, const float *from)
{
    UNROLLED
    for (int64_t j = 0; j < vectors; j++)
        sums[j] = vf_load(from + j * VF_LANES);
}

static ALWAYS_INLINE void store_sums_to(int64_t vectors, float *to, const vf *sums)
{
    UNROLLED
    for (int64_t j = 0; j < vectors; j++)
        vf_store(to + j * VF_LANES, sums[j]);
}

static ALWAYS_INLINE void sum_outputs(int64_t vectors, depthwise_step step)
{
    const amp_window_axis rows = step.window.axes[0], cols = step.window.axes[1];
    for (int64_t row = 0; row < rows.outputs; row++) {
        tap_range down = taps_inside(&rows, row);
        for (int64_t col = 0; col < cols.outputs; col++, step.y += BLOCK_CHANNELS) {
            tap_range across = taps_inside(&cols, col);
            int64_t count = across.end - across.first;
            int64_t left = across.start + across.first * cols.dilation;
            vf sums[BLOCK_VECTORS];
            load_sums(vectors, sums, step.bias);
            for (int64_t tap = down.first; tap < down.end && count > 0; tap++) {
                int64_t input = (down.start + tap * rows.dilation) * cols.inputs + left;
                add_products(vectors, sums, step.x + input * BLOCK_CHANNELS, cols.dilation,
                             step.filter + (tap * cols.taps + across.first) * BLOCK_CHANNELS,
                             count);
            }
            store_sums_to(vectors, step.y, sums);
        }
    }
}

static ALWAYS_INLINE void sum_filter_grad(int64_t vectors, depthwise_step step)
{
    const amp_window_axis rows = step.window.axes[0], cols = step.window.axes[1];
    for (int64_t row = 0; row < rows.outputs; row++) {
        tap_range down = taps_inside(&rows, row);
        for (int64_t tap_col = 0; tap_col < cols.taps; tap_col++) {
            output_range across = outputs_inside(&cols, tap_col);
            for (int64_t tap = down.first; tap < down.end && across.count > 0; tap++) {
                int64_t input = (down.start + tap * rows.dilation) * cols.inputs + across.input;
                float *total = step.filter + (tap * cols.taps + tap_col) * BLOCK_CHANNELS;
                vf sums[BLOCK_VECTORS] = {0}, before[BLOCK_VECTORS];
                add_products(vectors, sums, step.x + input * BLOCK_CHANNELS, cols.stride,
                             step.y + (row * cols.outputs + across.first) * BLOCK_CHANNELS,
                             across.count);
                load_sums(vectors, before, total);
                UNROLLED
                for (int64_t j = 0; j < vectors; j++)
                    sums[j] = vf_add(sums[j], before[j]);
                store_sums_to(vectors, total, sums);
            }
        }
    }
}

static ALWAYS_INLINE void sum_as(int64_t vectors, bool is_filter_grad, const depthwise_step *step)
{
    if (is_filter_grad)
        sum_filter_grad(vectors, *step);
    else
        sum_outputs(vectors, *step);
}

static void sum_step(bool is_filter_grad, const depthwise_step *step)
{
    switch (ceil_div(step->channels, VF_LANES)) {
    case 1: sum_as(1, is_filter_grad, step); break;
    case 2: sum_as(2, is_filter_grad, step); break;
    case 3: sum_as(3, is_filter_grad, step); break;
    default: sum_as(BLOCK_VECTORS, is_filter_grad, step); break;
    }
}

/* ---- Tasks ---- */

static int64_t inputs_spanned(const amp_window_axis *axis, int64_t outputs)
{
    return (outputs - 1) * axis->stride + (axis->taps - 1) * axis->dilation + 1;
}

/* Sets the inputs that the step's outputs read, and the window between them. */
static void find_inputs(depthwise_step *step, const amp_window *window)
{
    step->inputs = step->outputs;
    for (int32_t d = DIM_ROWS; d <= DIM_COLS; d++) {
        amp_window_axis axis = box_axis(window, &step->outputs, d);
        int64_t first = min_int(max_int(-axis.padding, 0), axis.inputs);
        int64_t end = min_int(inputs_spanned(&axis, axis.outputs) - axis.padding, axis.inputs);
        step->inputs.first[d] = first;
        step->inputs.count[d] = axis.inputs = max_int(end - first, 0);
        axis.padding += first;
        step->window.axes[d - DIM_ROWS] = axis;
    }
}

static void run_step(const depthwise_job *job, depthwise_step *step)
{
    const amp_conv2d_launch *launch = job->launch;
    find_inputs(step, &launch->window);
    if (box_pixels(&step->inputs) > 0)
        load_plane(step->x, rows_of(step, launch->x, launch->x_strides, &step->inputs),
                   AMP_DTYPE_DEFAULT);
    box_rows y = rows_of(step, launch->y, launch->y_strides, &step->outputs);
    if (job->is_filter_grad)
        load_plane(step->y, y, AMP_DTYPE_DEFAULT);
    sum_step(job->is_filter_grad, step);
    if (!job->is_filter_grad)
        store_plane(y, step->y, step->staging);
}

static float *filter_of(const depthwise_job *job, int64_t index)
{
    return job->filters + index * tap_count(&job->launch->window) * BLOCK_CHANNELS;
}

static void run_task(void *context, int64_t task, int32_t worker)
{
    const depthwise_job *job = context;
    int64_t block = task % job->blocks, part = task / job->blocks, boxes = grid_boxes(&job->grid);
    depthwise_step step = {.first_channel = block * BLOCK_CHANNELS,
                           .x = job->planes + worker * job->worker_floats,
                           .filter = filter_of(job, job->is_filter_grad ? task : block)};
    step.channels = min_int(BLOCK_CHANNELS, job->launch->groups - step.first_channel);
    step.y = step.x + job->x_floats;
    step.staging = step.y + job->y_floats;
    if (!job->is_filter_grad)
        step.bias = filter_of(job, job->blocks) + step.first_channel;
    for (int64_t i = part * boxes / job->parts; i < (part + 1) * boxes / job->parts; i++) {
        step.outputs = grid_box(&job->grid, i);
        run_step(job, &step);
    }
}

static amp_status run_job(depthwise_job *job)
{
    const amp_conv2d_launch *launch = job->launch;
    int64_t outputs = launch->batch * launch->groups * output_pixels(&launch->window);
    int64_t tasks = job->parts * job->blocks, work = outputs * tap_count(&launch->window);
    int32_t threads = tasks > 1 && work > TASK_ELEMENTS ? amp_get_num_threads() : 1;
    pool_block *planes = cpu_scratch_acquire(threads * job->worker_floats * (int64_t)sizeof(float));
    if (!planes)
        return error_last();
    job->planes = planes->handle;
    parallel_for(tasks, threads, run_task, job);
    cpu_scratch_release(planes);
    launch->stats->exact += (uint64_t)work;
    return AMP_OK;
}

static depthwise_job job_for(const amp_conv2d_launch *launch)
{
    const amp_window_axis *rows = &launch->window.axes[0], *cols = &launch->window.axes[1];
    depthwise_job job = {.launch = launch,
                         .grid = grid_of_outputs(launch),
                         .blocks = ceil_div(launch->groups, BLOCK_CHANNELS)};
    const int64_t *sides = job.grid.sides;
    grid_cut(&job.grid, DIM_BATCH, 1);
    grid_cut(&job.grid, DIM_COLS, (rows->outputs > 1 ? ROW_PIXELS : PLANE_PIXELS) / cols->stride);
    grid_cut(&job.grid, DIM_ROWS, PLANE_PIXELS / (sides[DIM_COLS] * cols->stride) / rows->stride);
    job.parts = grid_boxes(&job.grid);
    int64_t outputs = round_up(sides[DIM_ROWS] * sides[DIM_COLS], VF_LANES);
    job.x_floats = min_int(rows->inputs, inputs_spanned(rows, sides[DIM_ROWS])) *
                   min_int(cols->inputs, inputs_spanned(cols, sides[DIM_COLS])) * BLOCK_CHANNELS;
    job.y_floats = outputs * BLOCK_CHANNELS;
    job.worker_floats = job.x_floats + job.y_floats + (outputs + 1) * VF_LANES;
    return job;
}

/* ---- The primitives ---- */

/* Zeros for so many blocks' filters, and after them for a bias. */
static pool_block *acquire_filters(depthwise_job *job, int64_t count)
{
    int64_t floats = (count * tap_count(&job->launch->window) + job->blocks) * BLOCK_CHANNELS;
    pool_block *filters = cpu_scratch_acquire(floats * (int64_t)sizeof(float));
    if (filters)
        job->filters = memset(filters->handle, 0, (size_t)floats * sizeof(float));
    return filters;
}

amp_status depthwise_forward(const amp_conv2d_launch *launch)
{
    depthwise_job job = job_for(launch);
    pool_block *filters = acquire_filters(&job, job.blocks);
    if (!filters)
        return error_last();
    for (int64_t block = 0; block < job.blocks; block++)
        load_plane(filter_of(&job, block), filter_rows(launch, block), launch->x.dtype);
    amp_matrix bias =
        matrix_by_rows(cpu_address(launch->bias), launch->bias.dtype, 1, launch->groups);
    if (bias.data)
        load_rows(filter_of(&job, job.blocks), 0, &bias);
    amp_status status = run_job(&job);
    cpu_scratch_release(filters);
    return status;
}

static void store_filter_grad(const depthwise_job *job)
{
    int64_t floats = filter_of(job, job->blocks) - job->filters;
    for (int64_t part = 1; part < job->parts; part++)
        for (int64_t i = 0; i < floats; i++)
            job->filters[i] += job->filters[part * floats + i];
    for (int64_t block = 0; block < job->blocks; block++) {
        box_rows rows = filter_rows(job->launch, block);
        store_rows_from(rows, filter_of(job, block), BLOCK_CHANNELS,
                        rows.first.rows * BLOCK_CHANNELS);
    }
}

amp_status depthwise_filter_grad(const amp_conv2d_launch *launch)
{
    depthwise_job job = job_for(launch);
    job.is_filter_grad = true;
    job.parts = min_int(job.parts, ceil_div(GRAD_TASKS, job.blocks));
    pool_block *filters = acquire_filters(&job, job.parts * job.blocks);
    if (!filters)
        return error_last();
    amp_status status = run_job(&job);
    if (status == AMP_OK)
        store_filter_grad(&job);
    cpu_scratch_release(filters);
    return status;
}
