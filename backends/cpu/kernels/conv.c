/* Convolution on the matmul driver. A task gathers the patches that a few hundred output pixels
 * read into the rows of a matrix, and multiplies that while it is still in the cache. Inside a task
 * the driver runs on one thread. */
#include "base/error.h"
#include "cpu/kernels/depthwise.h"
#include "cpu/kernels/window.h"
#include "cpu/matmul/matmul.h"
#include "cpu/onednn/onednn.h"

#include <string.h>

enum {
    /* The pixels of one product. More of them repay packing a large filter; fewer stay in cache. */
    LEAST_PIXELS = 192,
    MOST_PIXELS = 512,
    PIXEL_MULTIPLE = 12, /* whole tiles, on every instruction set */
    /* The filter's gradient is summed in parts, each with a copy. This bounds them all. */
    MOST_PARTIAL_FLOATS = 1 << 24
};

typedef struct conv_worker {
    _Alignas(64) amp_matmul_stats counts;
    amp_status status;
} conv_worker;

typedef struct conv_job {
    const amp_conv2d_launch *launch;
    int64_t pixels, pixels_at_once;
    int64_t patch_length, element_bytes;
    int64_t parts; /* of the pixels; a task is one part of one group */
    float *partial_grads;
    conv_worker *workers;
    char *patches; /* for each worker */
} conv_job;

/* ---- Gathering patches ---- */

/* Runs are short, often too short for a call of memcpy(). The last piece overlaps the others. */
__attribute__((always_inline)) static inline void copy_in_pieces(char *dst, const char *src,
                                                                 int64_t bytes, int64_t piece)
{
    for (int64_t done = 0; done < bytes - piece; done += piece)
        memcpy(dst + done, src + done, (size_t)piece);
    memcpy(dst + bytes - piece, src + bytes - piece, (size_t)piece);
}

static inline void copy_run(char *dst, const char *src, int64_t bytes)
{
    if (bytes >= 32)
        copy_in_pieces(dst, src, bytes, 32);
    else if (bytes >= 8)
        copy_in_pieces(dst, src, bytes, 8);
    else if (bytes >= 4)
        copy_in_pieces(dst, src, bytes, 4);
    else
        copy_in_pieces(dst, src, bytes, 2);
}

/* In bytes: a group's channels of one pixel, and from one tap to the next in x. */
typedef struct tap_steps {
    int64_t channels, pixel, down, across;
} tap_steps;

static inline void gather_patch(char *patch, const char *image, const amp_window *window,
                                const tap_steps *steps, tap_range rows, tap_range cols)
{
    int64_t per_row = window->axes[1].taps, inside = cols.end - cols.first;
    if (inside * (rows.end - rows.first) < tap_count(window))
        memset(patch, 0, (size_t)(tap_count(window) * steps->channels));
    int64_t corner = (rows.start * window->axes[1].inputs + cols.start) * steps->pixel;
    int64_t run = steps->across == steps->channels ? inside : 1;
    for (int64_t row = rows.first; row < rows.end; row++)
        for (int64_t col = cols.first; col < cols.end; col += run)
            copy_run(patch + (row * per_row + col) * steps->channels,
                     image + (corner + row * steps->down + col * steps->across),
                     run * steps->channels);
}

static void gather_patches(const conv_job *job, char *patches, int64_t group, int64_t first,
                           int64_t count)
{
    const amp_window window = job->launch->window;
    const amp_window_axis *rows = &window.axes[0], *cols = &window.axes[1];
    tap_steps steps = {.channels = job->launch->in_channels * job->element_bytes};
    steps.pixel = steps.channels * job->launch->groups;
    steps.across = steps.pixel * cols->dilation;
    steps.down = steps.pixel * cols->inputs * rows->dilation;
    const char *x = cpu_address(job->launch->x) + group * steps.channels;
    int64_t patch_bytes = job->patch_length * job->element_bytes;
    for (int64_t line = first / cols->outputs, col = first % cols->outputs; count > 0;
         line++, col = 0) {
        const char *image = x + line / rows->outputs * input_pixels(&window) * steps.pixel;
        tap_range down = taps_inside(rows, line % rows->outputs);
        for (; col < cols->outputs && count > 0; col++, count--, patches += patch_bytes)
            gather_patch(patches, image, &window, &steps, down, taps_inside(cols, col));
    }
}

/* ---- Tasks ---- */

/* A group's columns of a matrix that has all groups' out channels in a row, from `row` on. */
static amp_matmul_operand group_columns(const amp_conv2d_launch *launch, amp_buffer matrix,
                                        int64_t group, int64_t row)
{
    int64_t stride = launch->groups * launch->out_channels;
    matrix.offset += (row * stride + group * launch->out_channels) * dtype_bytes(matrix.dtype);
    return (amp_matmul_operand){matrix, stride, 1, 0};
}

/* One product's share of a task. */
typedef struct patch_block {
    int64_t group, part, first, count;
    bool starts_part;
    amp_buffer patches;
} patch_block;

static amp_matmul_launch forward_product(const conv_job *job, const patch_block *block)
{
    const amp_conv2d_launch *launch = job->launch;
    amp_matmul_launch product = {.m = block->count,
                                 .k = job->patch_length,
                                 .out =
                                     group_columns(launch, launch->y, block->group, block->first),
                                 .a = {block->patches, job->patch_length, 1, 0},
                                 .b = group_columns(launch, launch->filter, block->group, 0),
                                 .addend = group_columns(launch, launch->bias, block->group, 0),
                                 .beta = launch->bias.handle ? 1 : 0};
    product.addend.row_stride = 0;
    return product;
}

static amp_matmul_launch filter_grad_product(const conv_job *job, const patch_block *block)
{
    const amp_conv2d_launch *launch = job->launch;
    amp_matmul_operand sums =
        group_columns(launch, (amp_buffer){job->partial_grads, 0, AMP_FLOAT32}, block->group,
                      block->part * job->patch_length);
    return (amp_matmul_launch){.m = job->patch_length,
                               .k = block->count,
                               .out = sums,
                               .a = {block->patches, 1, job->patch_length, 0},
                               .b = group_columns(launch, launch->y, block->group, block->first),
                               .addend = sums,
                               .beta = block->starts_part ? 0 : 1};
}

static int64_t patches_bytes(const conv_job *job)
{
    return round_up(job->pixels_at_once * job->patch_length * job->element_bytes, 64);
}

/* Whether x's pixels are their own patches, as in most 1x1 convolutions. */
static bool needs_no_gathering(const amp_conv2d_launch *launch)
{
    const amp_window *window = &launch->window;
    for (const amp_window_axis *axis = window->axes; axis < window->axes + 2; axis++)
        if (axis->taps != 1 || axis->stride != 1 || axis->padding != 0 ||
            axis->inputs != axis->outputs)
            return false;
    return launch->groups == 1;
}

static amp_buffer patches_of(const conv_job *job, const patch_block *block, int32_t worker)
{
    amp_buffer x = job->launch->x;
    if (needs_no_gathering(job->launch)) {
        x.offset += block->first * job->patch_length * job->element_bytes;
        return x;
    }
    amp_buffer patches = {job->patches, worker * patches_bytes(job), x.dtype};
    gather_patches(job, cpu_address(patches), block->group, block->first, block->count);
    return patches;
}

static void run_task(void *context, int64_t task, int32_t index)
{
    const conv_job *job = context;
    conv_worker *worker = &job->workers[index];
    patch_block block = {.group = task % job->launch->groups, .part = task / job->launch->groups};
    int64_t blocks = ceil_div(job->pixels, job->pixels_at_once);
    int64_t start = block.part * blocks / job->parts, end = (block.part + 1) * blocks / job->parts;
    for (int64_t i = start; i < end && worker->status == AMP_OK; i++) {
        block.starts_part = i == start;
        block.first = i * job->pixels_at_once;
        block.count = min_int(job->pixels_at_once, job->pixels - block.first);
        block.patches = patches_of(job, &block, index);
        amp_matmul_launch product =
            job->partial_grads ? filter_grad_product(job, &block) : forward_product(job, &block);
        product.size = sizeof product;
        product.batch = 1;
        product.n = job->launch->out_channels;
        product.alpha = 1;
        product.precision = product.out.buffer.dtype;
        product.mode = job->launch->mode;
        product.role = job->launch->role;
        product.stats = &worker->counts;
        worker->status = cpu_matmul((amp_backend_device){0}, &product);
    }
}

static amp_status collect(const conv_worker *worker, amp_matmul_stats *stats)
{
    stats->fast += worker->counts.fast;
    stats->refused += worker->counts.refused;
    stats->exact += worker->counts.exact;
    stats->library += worker->counts.library;
    /* The driver fails only for want of memory, and its message may be another thread's. */
    return worker->status == AMP_OK ? AMP_OK : FAIL(worker->status, "conv2d: out of memory");
}

static amp_status run_job(conv_job *job)
{
    int64_t tasks = job->parts * job->launch->groups;
    int32_t threads = tasks > 1 ? amp_get_num_threads() : 1;
    int64_t worker_bytes = threads * (int64_t)sizeof(conv_worker);
    pool_block *scratch = cpu_scratch_acquire(worker_bytes + threads * patches_bytes(job));
    if (!scratch)
        return error_last();
    job->workers = memset(scratch->handle, 0, (size_t)worker_bytes);
    job->patches = (char *)scratch->handle + worker_bytes;
    parallel_for(tasks, threads, run_task, job);
    amp_status status = AMP_OK;
    for (int32_t i = 0; i < threads && status == AMP_OK; i++)
        status = collect(&job->workers[i], job->launch->stats);
    cpu_scratch_release(scratch);
    return status;
}

static conv_job job_for(const amp_conv2d_launch *launch, int64_t pixels_at_once)
{
    conv_job job = {.launch = launch,
                    .pixels = launch->batch * output_pixels(&launch->window),
                    .patch_length = tap_count(&launch->window) * launch->in_channels,
                    .element_bytes = dtype_bytes(launch->x.dtype)};
    job.pixels_at_once = min_int(pixels_at_once, job.pixels);
    job.parts = ceil_div(job.pixels, job.pixels_at_once);
    return job;
}

static bool is_depthwise(const amp_conv2d_launch *launch)
{
    return launch->in_channels == 1 && launch->out_channels == 1;
}

amp_status cpu_conv2d(amp_backend_device device, const amp_conv2d_launch *launch)
{
    (void)device;
    if (launch->x.dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    if (onednn_conv2d(launch, false))
        return AMP_OK;
    if (is_depthwise(launch))
        return depthwise_forward(launch);
    int64_t pixels = max_int(LEAST_PIXELS, min_int(3 * launch->out_channels, MOST_PIXELS));
    conv_job job = job_for(launch, round_up(pixels, PIXEL_MULTIPLE));
    return run_job(&job);
}

/* Sets the parts, and gives the floats in each one's gradient. */
static int64_t cut_filter_grad(conv_job *job)
{
    const amp_conv2d_launch *launch = job->launch;
    int64_t floats = job->patch_length * launch->groups * launch->out_channels;
    int64_t useful = min_int(job->parts, amp_get_num_threads());
    job->parts = is_depthwise(launch) ? launch->batch
                                      : max_int(1, min_int(useful, MOST_PARTIAL_FLOATS / floats));
    return floats;
}

amp_status cpu_conv2d_filter_grad(amp_backend_device device, const amp_conv2d_launch *launch)
{
    if (launch->x.dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    if (onednn_conv2d(launch, true))
        return AMP_OK;
    conv_job job = job_for(launch, MOST_PIXELS);
    int64_t floats = cut_filter_grad(&job);
    pool_block *partials = cpu_scratch_acquire(job.parts * floats * (int64_t)sizeof(float));
    if (!partials)
        return error_last();
    job.partial_grads = partials->handle;
    amp_conv2d_launch by_image = *launch;
    by_image.filter = (amp_buffer){partials->handle, 0, AMP_FLOAT32};
    amp_status status = is_depthwise(launch) ? depthwise_filter_grads(&by_image) : run_job(&job);
    amp_reduce_launch sum = {sizeof sum,     AMP_REDUCE_SUM, 1, job.parts, floats, 1,
                             launch->filter, by_image.filter};
    if (status == AMP_OK)
        status = cpu_reduce(device, &sum);
    cpu_scratch_release(partials);
    return status;
}
