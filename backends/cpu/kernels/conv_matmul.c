/* The output pixels are split into boxes. For each box and group, the patches are gathered and then
 * multiplied while they are still in the cache:
 *
 *     y [pixels, out]         = patches [pixels, K] * filter [K, out]
 *     filter's grad [K, out] += patches^T * y's grad
 *
 * A box of y that is to be computed in fp32 is first offered to conv_direct(). Either each thread
 * takes boxes of its own, or all of them work on one box after another. */
#include "cpu/kernels/conv_matmul.h"

#include "base/error.h"
#include "cpu/isa.h"
#include "cpu/kernels/conv_direct.h"
#include "cpu/matmul/matmul.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Each box packs the filter again, so it needs many pixels. With a small filter a box should
     * stay in the L2 cache, and with a large one in the L3. */
    LEAST_PIXELS = 512,
    MOST_PIXELS = 2048,
    SMALL_FILTER = 192 << 10,
    SMALL_BOX_BYTES = 512 << 10,
    LARGE_BOX_BYTES = 4 << 20,
    /* The filter's gradient is summed in parts, each with a copy. This bounds them all. */
    MOST_PARTIAL_FLOATS = 1 << 24,
    /* Images often come from a ReLU, and the int16 engine's forward check then sends many of their
     * sparse patches to the fp32 fallback, after paying to quantize them. Only a larger matmul
     * makes up for that. */
    LEAST_CHECKED_REUSE = 128,
    LEAST_CHECKED_K = 256
};

typedef struct filter_view {
    amp_buffer buffer;
    int64_t strides[FILTER_DIMS];
} filter_view;

typedef struct conv_worker {
    _Alignas(64) amp_matmul_stats counts;
    amp_status status;
} conv_worker;

typedef struct conv_job conv_job;

/* One matmul's share of the work. */
typedef struct conv_step {
    patch_source x, y; /* the group's channels */
    pixel_box box;
    int64_t group, part;
    bool starts_part;
    char *x_room, *y_room;
    conv_worker *worker;
} conv_step;

struct conv_job {
    const amp_conv2d_launch *launch;
    void (*run_step)(const conv_job *job, const conv_step *step);
    patch_source x, y; /* of the first group; y's window reads each pixel by itself */
    int64_t filter_shape[FILTER_DIMS];
    amp_matmul_operand filter; /* [K, out], with a matrix of the batch for each group */
    box_grid grid;
    int64_t boxes;
    int64_t parts; /* of the boxes; a task is one part of one group */
    int32_t threads;
    int64_t x_room_bytes, y_room_bytes;
    conv_worker *workers;
    char *rooms;
};

/* ---- The filter as a matrix ---- */

static filter_view given_filter(const amp_conv2d_launch *launch)
{
    filter_view view = {.buffer = launch->filter};
    memcpy(view.strides, launch->filter_strides, sizeof view.strides);
    return view;
}

/* The dimensions along a patch, from the innermost. */
static const int32_t *patch_dims(bool taps_last)
{
    static const int32_t orders[2][3] = {{FILTER_IN, TAP_COLS, TAP_ROWS},
                                         {TAP_COLS, TAP_ROWS, FILTER_IN}};
    return orders[taps_last];
}

/* Sets the job's matrix. False unless it is dense by rows or columns for patches in that order. */
static bool use_filter(conv_job *job, const filter_view *view, bool taps_last)
{
    int64_t length = 1, stride = 1;
    for (int32_t i = 0; i < 3; i++) {
        int32_t d = patch_dims(taps_last)[i];
        if (job->filter_shape[d] == 1)
            continue;
        if (length == 1)
            stride = view->strides[d];
        else if (view->strides[d] != length * stride)
            return false;
        length *= job->filter_shape[d];
    }
    job->x.taps_last = taps_last;
    job->filter = (amp_matmul_operand){view->buffer, stride, view->strides[FILTER_OUT],
                                       view->strides[FILTER_GROUPS]};
    return stride == 1 || view->strides[FILTER_OUT] == 1;
}

static bool use_given_filter(conv_job *job)
{
    filter_view given = given_filter(job->launch);
    return (!has_channels_last(&job->x) && use_filter(job, &given, true)) ||
           use_filter(job, &given, false);
}

static int64_t filter_elements(const conv_job *job)
{
    return patch_length(&job->x) * job->launch->groups * job->launch->out_channels;
}

/* Whether the given filter's in channels are nearer to each other than its out channels are. */
static bool has_patches_together(const amp_conv2d_launch *launch)
{
    return launch->out_channels == 1 ||
           llabs(launch->filter_strides[FILTER_IN]) < llabs(launch->filter_strides[FILTER_OUT]);
}

/* Lays out a dense filter in `buffer`, as much like the given one as a matrix can be, and uses it.
 */
static filter_view use_dense_filter(conv_job *job, amp_buffer buffer)
{
    bool taps_last = use_given_filter(job) && job->x.taps_last;
    int64_t length = patch_length(&job->x), out = job->launch->out_channels;
    bool by_patches = has_patches_together(job->launch);
    filter_view view = {buffer,
                        {[FILTER_GROUPS] = length * out, [FILTER_OUT] = by_patches ? length : 1}};
    for (int64_t i = 0, stride = by_patches ? 1 : out; i < 3; i++) {
        int32_t d = patch_dims(taps_last)[i];
        view.strides[d] = stride;
        stride *= job->filter_shape[d];
    }
    use_filter(job, &view, taps_last);
    return view;
}

/* Goes through the given filter a channel at a time. A channel's taps are transposed, which the
 * copy does fastest when they run forwards in the source. */
static amp_status copy_filter(const conv_job *job, filter_view dst, filter_view src)
{
    bool by_patches = has_patches_together(job->launch);
    int32_t order[] = {FILTER_GROUPS, by_patches ? FILTER_OUT : FILTER_IN, TAP_ROWS, TAP_COLS,
                       by_patches ? FILTER_IN : FILTER_OUT};
    if (job->x.taps_last && by_patches)
        memcpy(&order[2], (int32_t[]){FILTER_IN, TAP_ROWS, TAP_COLS}, 3 * sizeof *order);
    int64_t shape[FILTER_DIMS], to[FILTER_DIMS], from[FILTER_DIMS];
    for (int32_t i = 0; i < FILTER_DIMS; i++) {
        int32_t d = order[i];
        int64_t sign = src.strides[d] < 0 ? -1 : 1, start = sign < 0 ? job->filter_shape[d] - 1 : 0;
        shape[i] = job->filter_shape[d];
        to[i] = sign * dst.strides[d];
        from[i] = sign * src.strides[d];
        dst.buffer = advanced(dst.buffer, start * dst.strides[d]);
        src.buffer = advanced(src.buffer, start * src.strides[d]);
    }
    amp_copy_launch copy = {sizeof copy, shape, FILTER_DIMS, {dst.buffer, to}, {src.buffer, from}};
    return cpu_copy((amp_backend_device){0}, &copy);
}

/* ---- Steps ---- */

static amp_matmul_operand patches_of(const patch_source *source, const pixel_box *box, void *room)
{
    amp_matmul_operand matrix;
    return patches_in_place(source, box, &matrix) ? matrix : patches_gather(source, box, room);
}

static amp_matmul_operand filter_of(const conv_job *job, int64_t index)
{
    amp_matmul_operand matrix = job->filter;
    matrix.buffer = advanced(matrix.buffer, index * matrix.batch_stride);
    return matrix;
}

static amp_matmul_mode mode_for(const amp_conv2d_launch *launch, const conv_step *step)
{
    if (launch->x.dtype == AMP_FLOAT32)
        return AMP_MATMUL_EXACT;
    bool has_bf16_engine = launch->x.dtype == AMP_BFLOAT16 && isa_has_bf16();
    if (launch->role != AMP_MATMUL_FORWARD || has_bf16_engine)
        return launch->mode;
    int64_t pixels = box_pixels(&step->box), out = launch->out_channels;
    bool is_large = patch_length(&step->x) >= LEAST_CHECKED_K &&
                    pixels * out >= LEAST_CHECKED_REUSE * (pixels + out);
    return is_large ? launch->mode : AMP_MATMUL_EXACT;
}

static void multiply(const conv_job *job, const conv_step *step, amp_matmul_launch *matmul)
{
    const amp_conv2d_launch *launch = job->launch;
    matmul->size = sizeof *matmul;
    matmul->batch = 1;
    matmul->n = launch->out_channels;
    matmul->alpha = 1;
    matmul->precision = matmul->out.buffer.dtype;
    matmul->autocast_dtype = launch->x.dtype == AMP_FLOAT32 ? AMP_DTYPE_DEFAULT : launch->x.dtype;
    matmul->mode = mode_for(launch, step);
    matmul->role = launch->role;
    matmul->stats = &step->worker->counts;
    step->worker->status = cpu_matmul((amp_backend_device){0}, matmul);
}

/* For a box that is not a strided matrix within y: a dense buffer in y's order. */
static amp_matmul_operand staging_for(const conv_step *step)
{
    amp_buffer room = {step->y_room, 0, step->y.images.dtype};
    if (has_channels_last(&step->y))
        return (amp_matmul_operand){room, step->y.channels, 1, 0};
    return (amp_matmul_operand){room, 1, box_pixels(&step->box), 0};
}

static amp_status copy_to_y(const conv_step *step, amp_matmul_operand staged)
{
    static const int32_t orders[2][4] = {{DIM_CHANNELS, DIM_BATCH, DIM_ROWS, DIM_COLS},
                                         {DIM_BATCH, DIM_ROWS, DIM_COLS, DIM_CHANNELS}};
    const int64_t *count = step->box.count, pixel = staged.row_stride;
    const int64_t sizes[] = {count[0], count[1], count[2], step->y.channels};
    const int64_t strides[] = {count[1] * count[2] * pixel, count[2] * pixel, pixel,
                               staged.col_stride};
    amp_buffer corner = step->y.images;
    int64_t shape[4], to[4], from[4];
    for (int32_t i = 0; i < 4; i++) {
        int32_t d = orders[has_channels_last(&step->y)][i];
        shape[i] = sizes[d];
        to[i] = step->y.strides[d];
        from[i] = strides[d];
        corner = advanced(corner, d == DIM_CHANNELS ? 0 : step->box.first[d] * to[i]);
    }
    amp_copy_launch copy = {sizeof copy, shape, 4, {corner, to}, {staged.buffer, from}};
    return cpu_copy((amp_backend_device){0}, &copy);
}

static bool runs_directly(const conv_job *job, const conv_step *step, amp_buffer bias)
{
    if (mode_for(job->launch, step) != AMP_MATMUL_EXACT)
        return false;
    amp_status status = conv_direct(
        &(direct_problem){&step->x, &step->y, &step->box, filter_of(job, step->group), bias});
    if (status == AMP_ERR_UNSUPPORTED)
        return false;
    step->worker->status = status;
    step->worker->counts.exact +=
        box_pixels(&step->box) * patch_length(&step->x) * step->y.channels;
    return true;
}

static void forward_step(const conv_job *job, const conv_step *step)
{
    amp_buffer bias = advanced(job->launch->bias, step->group * step->y.channels);
    if (runs_directly(job, step, bias))
        return;
    amp_matmul_launch matmul = {.m = box_pixels(&step->box),
                                .k = patch_length(&step->x),
                                .a = patches_of(&step->x, &step->box, step->x_room),
                                .b = filter_of(job, step->group)};
    if (bias.handle) {
        matmul.addend = (amp_matmul_operand){bias, 0, 1, 0};
        matmul.beta = 1;
    }
    bool is_in_place = patches_in_place(&step->y, &step->box, &matmul.out);
    if (!is_in_place)
        matmul.out = staging_for(step);
    multiply(job, step, &matmul);
    if (!is_in_place && step->worker->status == AMP_OK)
        step->worker->status = copy_to_y(step, matmul.out);
}

static void filter_grad_step(const conv_job *job, const conv_step *step)
{
    amp_matmul_operand patches = patches_of(&step->x, &step->box, step->x_room);
    amp_matmul_operand sums = filter_of(job, step->part * job->launch->groups + step->group);
    multiply(job, step,
             &(amp_matmul_launch){.m = patch_length(&step->x),
                                  .k = box_pixels(&step->box),
                                  .out = sums,
                                  .a = {patches.buffer, patches.col_stride, patches.row_stride, 0},
                                  .b = patches_of(&step->y, &step->box, step->y_room),
                                  .addend = sums,
                                  .beta = step->starts_part ? 0 : 1});
}

/* ---- Tasks ---- */

static patch_source group_of(patch_source source, int64_t group)
{
    source.images = advanced(source.images, group * source.channels * source.strides[DIM_CHANNELS]);
    return source;
}

static void run_task(void *context, int64_t task, int32_t worker)
{
    const conv_job *job = context;
    conv_step step = {.group = task % job->launch->groups,
                      .part = task / job->launch->groups,
                      .x_room = job->rooms + worker * (job->x_room_bytes + job->y_room_bytes),
                      .worker = &job->workers[worker]};
    step.y_room = step.x_room + job->x_room_bytes;
    step.x = group_of(job->x, step.group);
    step.y = group_of(job->y, step.group);
    int64_t start = step.part * job->boxes / job->parts;
    int64_t end = (step.part + 1) * job->boxes / job->parts;
    for (int64_t i = start; i < end && step.worker->status == AMP_OK; i++) {
        step.starts_part = i == start;
        step.box = grid_box(&job->grid, i);
        job->run_step(job, &step);
    }
}

static amp_status collect(const conv_worker *worker, amp_matmul_stats *stats)
{
    stats->fast += worker->counts.fast;
    stats->refused += worker->counts.refused;
    stats->exact += worker->counts.exact;
    stats->library += worker->counts.library;
    /* The driver fails only when memory runs out, and its message may be another thread's. */
    return worker->status == AMP_OK ? AMP_OK : FAIL(worker->status, "conv2d: out of memory");
}

static amp_status run_job(conv_job *job)
{
    pixel_box largest = grid_box(&job->grid, 0);
    int64_t pixels = box_pixels(&largest);
    job->x_room_bytes = patches_bytes(&job->x, pixels);
    job->y_room_bytes = patches_bytes(&job->y, pixels);
    int64_t worker_bytes = job->threads * (int64_t)sizeof(conv_worker);
    pool_block *scratch =
        cpu_scratch_acquire(worker_bytes + job->threads * (job->x_room_bytes + job->y_room_bytes));
    if (!scratch)
        return error_last();
    job->workers = memset(scratch->handle, 0, (size_t)worker_bytes);
    job->rooms = (char *)scratch->handle + worker_bytes;
    parallel_for(job->parts * job->launch->groups, job->threads, run_task, job);
    amp_status status = AMP_OK;
    for (int32_t i = 0; i < job->threads && status == AMP_OK; i++)
        status = collect(&job->workers[i], job->launch->stats);
    cpu_scratch_release(scratch);
    return status;
}

/* ---- Planning ---- */

/* Boxes are whole images, or else whole rows, or else parts of a row, all of about one size. They
 * follow from the shapes alone, so y's bits do not depend on the threads. */
static void cut_into_boxes(conv_job *job, int64_t pixels)
{
    for (int32_t d = DIM_COLS; d >= DIM_BATCH; d--) {
        grid_cut(&job->grid, d, pixels);
        pixels = job->grid.sides[d] < job->grid.extents[d] ? 1 : pixels / job->grid.extents[d];
    }
    job->boxes = grid_boxes(&job->grid);
}

static void plan(conv_job *job)
{
    int64_t length = patch_length(&job->x), out = job->y.channels;
    bool is_small = length * out <= SMALL_FILTER;
    int64_t fitting = (is_small ? SMALL_BOX_BYTES : LARGE_BOX_BYTES) /
                      ((length + out) * dtype_bytes(job->x.images.dtype));
    cut_into_boxes(job, max_int(LEAST_PIXELS, min_int(fitting, MOST_PIXELS)));
    job->parts = job->boxes;
    /* With one thread here, each step has them all. */
    int64_t tasks = job->boxes * job->launch->groups, threads = amp_get_num_threads();
    bool has_enough = is_small ? 2 * tasks > threads : tasks >= 4 * threads;
    job->threads = has_enough ? (int32_t)threads : 1;
}

static conv_job job_for(const amp_conv2d_launch *launch)
{
    const amp_window_axis *rows = &launch->window.axes[0], *cols = &launch->window.axes[1];
    amp_window each_pixel = {
        {{rows->outputs, rows->outputs, 1, 1, 1, 0}, {cols->outputs, cols->outputs, 1, 1, 1, 0}}};
    conv_job job = {.launch = launch,
                    .x = {launch->x, launch->x_strides, launch->in_channels, launch->window, false},
                    .y = {launch->y, launch->y_strides, launch->out_channels, each_pixel, false},
                    .filter_shape = {rows->taps, cols->taps, launch->in_channels, launch->groups,
                                     launch->out_channels},
                    .grid = grid_of_outputs(launch)};
    plan(&job);
    return job;
}

amp_status conv_matmul_forward(const amp_conv2d_launch *launch)
{
    conv_job job = job_for(launch);
    job.run_step = forward_step;
    if (use_given_filter(&job))
        return run_job(&job);
    pool_block *copy = cpu_scratch_acquire(filter_elements(&job) * dtype_bytes(launch->x.dtype));
    if (!copy)
        return error_last();
    filter_view dense = use_dense_filter(&job, (amp_buffer){copy->handle, 0, launch->x.dtype});
    amp_status status = copy_filter(&job, dense, given_filter(launch));
    if (status == AMP_OK)
        status = run_job(&job);
    cpu_scratch_release(copy);
    return status;
}

/* `floats` has room for each part's gradient, and with several parts for their sum too. */
static amp_status sum_in_parts(conv_job *job, amp_buffer floats)
{
    filter_view total = use_dense_filter(job, floats);
    TRY(run_job(job));
    if (job->parts > 1) {
        int64_t count = filter_elements(job);
        total.buffer = advanced(floats, job->parts * count);
        amp_reduce_launch sum = {sizeof sum, AMP_REDUCE_SUM, 1,     job->parts, count,
                                 1,          total.buffer,   floats};
        TRY(cpu_reduce((amp_backend_device){0}, &sum));
    }
    return copy_filter(job, given_filter(job->launch), total);
}

amp_status conv_matmul_filter_grad(const amp_conv2d_launch *launch)
{
    conv_job job = job_for(launch);
    job.run_step = filter_grad_step;
    int64_t floats = filter_elements(&job);
    job.parts = min_int(job.boxes, job.threads);
    if (job.parts * floats > MOST_PARTIAL_FLOATS)
        job.parts = job.threads = 1;
    if (job.parts == 1 && launch->filter.dtype == AMP_FLOAT32 && use_given_filter(&job))
        return run_job(&job);
    int64_t copies = job.parts + (job.parts > 1);
    pool_block *partials = cpu_scratch_acquire(copies * floats * (int64_t)sizeof(float));
    if (!partials)
        return error_last();
    amp_status status = sum_in_parts(&job, (amp_buffer){partials->handle, 0, AMP_FLOAT32});
    cpu_scratch_release(partials);
    return status;
}
