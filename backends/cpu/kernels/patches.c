/* Patches keep the images' order, so nothing is transposed here: with the channels last they are
 * the matrix's rows, and with the channels first its columns. The matmul's packers read either. */
#include "cpu/kernels/patches.h"

#include "cpu/matmul/kernels/blocking.h"

#include <string.h>

enum { TASK_CHANNELS = 16, TASK_PIXELS = 64, LEAST_SHARED_BYTES = 1 << 17 };

typedef struct gather_job {
    const patch_source *source;
    const pixel_box *box;
    char *patches;
    int64_t bytes; /* of an element */
    int64_t pitch; /* in bytes, from one row of `patches` in memory to the next */
} gather_job;

/* ---- Runs, which are often too short for a call of memcpy() ---- */

/* The last piece overlaps the others. */
static ALWAYS_INLINE void copy_in_pieces(char *dst, const char *src, int64_t bytes, int64_t piece)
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
    else if (bytes > 0)
        memcpy(dst, src, 2);
}

static inline void zero_run(char *dst, int64_t bytes)
{
    static const char zeros[CACHE_LINE];
    if (bytes > CACHE_LINE)
        memset(dst, 0, (size_t)bytes);
    else
        copy_run(dst, zeros, bytes);
}

/* ---- Channels last: a patch at a time ---- */

/* In bytes: a pixel's channels, and the steps in the image from pixel to pixel and tap to tap. */
typedef struct tap_steps {
    int64_t channels, row, col, down, across;
} tap_steps;

static inline void gather_patch(char *patch, const char *image, const amp_window *window,
                                const tap_steps *steps, tap_range rows, tap_range cols)
{
    int64_t per_row = window->axes[1].taps, inside = cols.end - cols.first;
    if (inside * (rows.end - rows.first) < tap_count(window))
        memset(patch, 0, (size_t)(tap_count(window) * steps->channels));
    int64_t corner = rows.start * steps->row + cols.start * steps->col;
    int64_t run = steps->across == steps->channels ? inside : 1;
    for (int64_t row = rows.first; row < rows.end; row++)
        for (int64_t col = cols.first; col < cols.end; col += run)
            copy_run(patch + (row * per_row + col) * steps->channels,
                     image + (corner + row * steps->down + col * steps->across),
                     run * steps->channels);
}

static void gather_pixels(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const gather_job job = *(const gather_job *)context; /* copies, which no store can alias */
    const pixel_box box = *job.box;
    const amp_window window = job.source->window;
    const int64_t *strides = job.source->strides;
    tap_steps steps = {.channels = job.source->channels * job.bytes,
                       .row = strides[DIM_ROWS] * job.bytes,
                       .col = strides[DIM_COLS] * job.bytes};
    steps.down = window.axes[0].taps > 1 ? steps.row * window.axes[0].dilation : 0;
    steps.across = window.axes[1].taps > 1 ? steps.col * window.axes[1].dilation : 0;
    int64_t pixel = task * TASK_PIXELS, end = min_int(pixel + TASK_PIXELS, box_pixels(&box));
    int64_t rows = box.count[DIM_ROWS], cols = box.count[DIM_COLS];
    for (int64_t line = pixel / cols, col = pixel % cols; pixel < end; line++, col = 0) {
        const char *image = cpu_address(job.source->images) +
                            (box.first[DIM_BATCH] + line / rows) * strides[DIM_BATCH] * job.bytes;
        tap_range down = taps_inside(&window.axes[0], box.first[DIM_ROWS] + line % rows);
        for (; col < cols && pixel < end; col++, pixel++)
            gather_patch(job.patches + pixel * job.pitch, image, &window, &steps, down,
                         taps_inside(&window.axes[1], box.first[DIM_COLS] + col));
    }
}

/* ---- Channels first: what one tap reads of one channel, for all the pixels, at a time ---- */

/* How one image's part of the box is filled for one tap, in elements: `head` zeros, `rows` runs of
 * `length` inputs that start `width` apart with zeros between them, and `tail` zeros. */
typedef struct tap_plane {
    int64_t head, rows, length, width, tail;
    int64_t offset, row_step, col_step; /* in the image */
} tap_plane;

static tap_plane plane_of(const gather_job *job, int64_t tap)
{
    const amp_window_axis axes[] = {box_axis(&job->source->window, job->box, DIM_ROWS),
                                    box_axis(&job->source->window, job->box, DIM_COLS)};
    const int64_t *strides = job->source->strides;
    output_range rows = outputs_inside(&axes[0], tap / axes[1].taps);
    output_range cols = outputs_inside(&axes[1], tap % axes[1].taps);
    int64_t width = job->box->count[DIM_COLS], area = job->box->count[DIM_ROWS] * width;
    if (rows.count == 0 || cols.count == 0)
        return (tap_plane){.head = area};
    int64_t head = rows.first * width + cols.first;
    return (tap_plane){.head = head,
                       .rows = rows.count,
                       .length = cols.count,
                       .width = width,
                       .tail = area - head - (rows.count - 1) * width - cols.count,
                       .offset = rows.input * strides[DIM_ROWS] + cols.input * strides[DIM_COLS],
                       .row_step = rows.count > 1 ? axes[0].stride * strides[DIM_ROWS] : width,
                       .col_step = cols.count > 1 ? axes[1].stride * strides[DIM_COLS] : 1};
}

/* The compiler makes vectors of this where `bytes` and `step` are constants. */
static ALWAYS_INLINE void copy_every(char *restrict dst, const char *restrict src, int64_t count,
                                     int64_t step, int64_t bytes)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(dst + i * bytes, src + i * step * bytes, (size_t)bytes);
}

static ALWAYS_INLINE void copy_rows(char *dst, const char *src, tap_plane plane, int64_t bytes)
{
    /* Where the rows lie alike on both sides they are one run, whose gaps are cleared later. */
    if (plane.col_step == 1 && plane.row_step == plane.width) {
        copy_run(dst, src, ((plane.rows - 1) * plane.width + plane.length) * bytes);
        return;
    }
    for (int64_t row = 0; row < plane.rows; row++) {
        char *to = dst + row * plane.width * bytes;
        const char *from = src + row * plane.row_step * bytes;
        if (plane.col_step == 1)
            copy_run(to, from, plane.length * bytes);
        else if (plane.col_step == 2)
            copy_every(to, from, plane.length, 2, bytes);
        else
            copy_every(to, from, plane.length, plane.col_step, bytes);
    }
}

static ALWAYS_INLINE void fill_plane(char *dst, const char *channel, tap_plane plane, int64_t bytes)
{
    zero_run(dst, plane.head * bytes);
    if (plane.rows == 0)
        return;
    dst += plane.head * bytes;
    copy_rows(dst, channel + plane.offset * bytes, plane, bytes);
    dst += plane.length * bytes;
    for (int64_t col = 0; col < plane.width - plane.length; col++)
        for (int64_t row = 0; row < plane.rows - 1; row++)
            memset(dst + (row * plane.width + col) * bytes, 0, (size_t)bytes);
    zero_run(dst + (plane.rows - 1) * plane.width * bytes, plane.tail * bytes);
}

static ALWAYS_INLINE void gather_tap(const gather_job *job, int64_t first, int64_t end, int64_t tap,
                                     int64_t bytes)
{
    const patch_source source = *job->source;
    const pixel_box box = *job->box;
    const tap_plane plane = plane_of(job, tap);
    int64_t area_bytes = box.count[DIM_ROWS] * box.count[DIM_COLS] * bytes;
    int64_t image_step = source.strides[DIM_BATCH] * bytes;
    for (int64_t channel = first; channel < end; channel++) {
        int64_t k = source.taps_last ? channel * tap_count(&source.window) + tap
                                     : tap * source.channels + channel;
        char *dst = job->patches + k * job->pitch;
        const char *src =
            cpu_address(source.images) + channel * source.strides[DIM_CHANNELS] * bytes;
        for (int64_t i = 0; i < box.count[DIM_BATCH]; i++)
            fill_plane(dst + i * area_bytes, src + (box.first[DIM_BATCH] + i) * image_step, plane,
                       bytes);
    }
}

static void gather_channels(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const gather_job *job = context;
    int64_t first = task * TASK_CHANNELS,
            end = min_int(first + TASK_CHANNELS, job->source->channels);
    for (int64_t tap = 0; tap < tap_count(&job->source->window); tap++) {
        if (job->bytes == 2)
            gather_tap(job, first, end, tap, 2);
        else
            gather_tap(job, first, end, tap, 4);
    }
}

/* ---- Either ---- */

/* An odd number of cache lines, so that a column's elements spread over the cache's sets. */
static int64_t pitch_for(const patch_source *source, int64_t pixels)
{
    int64_t bytes = dtype_bytes(source->images.dtype);
    if (has_channels_last(source))
        return patch_length(source) * bytes;
    return (ceil_div(pixels * bytes, CACHE_LINE) | 1) * CACHE_LINE;
}

int64_t patches_bytes(const patch_source *source, int64_t pixels)
{
    int64_t rows = has_channels_last(source) ? pixels : patch_length(source);
    return round_up(rows * pitch_for(source, pixels), CACHE_LINE);
}

amp_matmul_operand patches_gather(const patch_source *source, const pixel_box *box, void *room)
{
    int64_t pixels = box_pixels(box);
    gather_job job = {source, box, room, dtype_bytes(source->images.dtype),
                      pitch_for(source, pixels)};
    amp_buffer patches = {room, 0, source->images.dtype};
    int32_t threads =
        patches_bytes(source, pixels) < LEAST_SHARED_BYTES ? 1 : amp_get_num_threads();
    if (has_channels_last(source)) {
        parallel_for(ceil_div(pixels, TASK_PIXELS), threads, gather_pixels, &job);
        return (amp_matmul_operand){patches, job.pitch / job.bytes, 1, 0};
    }
    parallel_for(ceil_div(source->channels, TASK_CHANNELS), threads, gather_channels, &job);
    return (amp_matmul_operand){patches, 1, job.pitch / job.bytes, 0};
}

/* Whether each output reads one input, and none reads padding. */
static bool is_pointwise(const amp_window_axis *axis)
{
    return axis->taps == 1 && axis->padding == 0 &&
           (axis->outputs - 1) * axis->stride < axis->inputs;
}

bool patches_in_place(const patch_source *source, const pixel_box *box, amp_matmul_operand *matrix)
{
    const amp_window_axis *axes = source->window.axes;
    if (!is_pointwise(&axes[0]) || !is_pointwise(&axes[1]))
        return false;
    const int64_t steps[] = {1, axes[0].stride, axes[1].stride};
    int64_t offset = 0, pixels = 1, pixel_stride = 1;
    for (int32_t d = DIM_COLS; d >= DIM_BATCH; d--) {
        offset += box->first[d] * steps[d] * source->strides[d];
        if (box->count[d] == 1)
            continue;
        if (pixels == 1)
            pixel_stride = steps[d] * source->strides[d];
        else if (steps[d] * source->strides[d] != pixels * pixel_stride)
            return false;
        pixels *= box->count[d];
    }
    *matrix = (amp_matmul_operand){source->images, pixel_stride, source->strides[DIM_CHANNELS], 0};
    matrix->buffer.offset += offset * dtype_bytes(source->images.dtype);
    return pixel_stride == 1 || has_channels_last(source);
}
