/* Goes a tile at a time, so that both sides are crossed in runs of whole cache lines. The source
 * runs along a tile's columns, and the destination along its rows. */
#include "cpu/kernels/transpose.h"

#include "cpu/kernels/convert.h"

#include <ampkit/tensor.h>

#include <string.h>

enum {
    TILE = 64,
    WORD_BYTES = 4,
    COLUMN_BYTES = TILE * WORD_BYTES,
    TASK_TILES = 8,
    LEAST_SIDE = 8
};

typedef struct axis {
    int64_t length, dst_stride, src_stride;
} axis;

typedef struct transpose_job {
    amp_buffer dst, src;
    int64_t dst_bytes, src_bytes, tile_rows, tile_count;
    axis axes[AMP_MAX_DIMS]; /* along a row, down a column, and then the rest */
    int32_t axis_count;
} transpose_job;

typedef struct tile {
    int64_t rows, columns, element_bytes;
    _Alignas(64) float words[TILE][TILE];     /* a column each */
    _Alignas(64) float strip[VF_LANES][TILE]; /* a few words of each column, turned into rows */
    _Alignas(64) uint64_t line[TILE];
} tile;

static void turn_strip(tile *self, int64_t first_word)
{
    for (int64_t column = 0; column < self->columns; column += VF_LANES) {
        vf square[VF_LANES];
        for (int64_t i = 0; i < VF_LANES; i++)
            square[i] = vf_load(&self->words[column + i][first_word]);
        vf_transpose(square);
        for (int64_t i = 0; i < VF_LANES; i++)
            vf_store(&self->strip[i][column], square[i]);
    }
}

/* A row as dense memory. The rows must be asked for in order. */
static const void *next_row(tile *self, int64_t row)
{
    int64_t bytes = self->element_bytes, word = row * bytes / WORD_BYTES;
    if (bytes != 2 && bytes != 4) {
        for (int64_t column = 0; column < self->columns; column++)
            if (bytes == 1)
                ((uint8_t *)self->line)[column] = ((const uint8_t *)self->words[column])[row];
            else
                self->line[column] = ((const uint64_t *)self->words[column])[row];
        return self->line;
    }
    if (row * bytes % sizeof(vf) == 0)
        turn_strip(self, word);
    if (bytes == 4)
        return self->strip[word % VF_LANES];
    const uint32_t *pairs = (const uint32_t *)self->strip[word % VF_LANES];
    uint32_t shift = (row % 2 == 0) == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) ? 0 : 16;
    for (int64_t column = 0; column < TILE; column++)
        ((uint16_t *)self->line)[column] = (uint16_t)(pairs[column] >> shift);
    return self->line;
}

static int64_t tile_side(const transpose_job *job, int32_t axis_number)
{
    if (axis_number > 1)
        return 1;
    return axis_number == 0 ? TILE : job->tile_rows;
}

static void copy_tile(const transpose_job *job, tile *self, int64_t number)
{
    char *dst = (char *)job->dst.handle + job->dst.offset;
    const char *src = (const char *)job->src.handle + job->src.offset;
    int64_t sizes[AMP_MAX_DIMS] = {0};
    for (int32_t a = 0; a < job->axis_count; a++) {
        const axis *along = &job->axes[a];
        int64_t side = tile_side(job, a), tiles = ceil_div(along->length, side);
        int64_t first = number % tiles * side;
        number /= tiles;
        sizes[a] = min_int(side, along->length - first);
        dst += first * along->dst_stride * job->dst_bytes;
        src += first * along->src_stride * job->src_bytes;
    }
    self->columns = sizes[0];
    self->rows = sizes[1];
    for (int64_t column = 0; column < self->columns; column++)
        memcpy(self->words[column], src + column * job->axes[0].src_stride * job->src_bytes,
               (size_t)(self->rows * job->src_bytes));
    for (int64_t row = 0; row < self->rows; row++)
        convert_dense(dst + row * job->axes[1].dst_stride * job->dst_bytes, job->dst.dtype,
                      next_row(self, row), job->src.dtype, self->columns);
}

static void tiles_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const transpose_job *job = context;
    tile self = {.element_bytes = job->src_bytes};
    for (int64_t i = task * TASK_TILES; i < min_int(job->tile_count, (task + 1) * TASK_TILES); i++)
        copy_tile(job, &self, i);
}

/* Lists the dimensions from the innermost, merging those that are contiguous in both operands. */
static void find_axes(transpose_job *job, const amp_copy_launch *launch)
{
    axis *last = NULL;
    for (int32_t d = launch->ndim - 1; d >= 0; d--) {
        axis next = {launch->shape[d], launch->dst.strides[d], launch->src.strides[d]};
        if (last && next.dst_stride == last->dst_stride * last->length &&
            next.src_stride == last->src_stride * last->length) {
            last->length *= next.length;
        } else if (next.length > 1) {
            last = &job->axes[job->axis_count++];
            *last = next;
        }
    }
}

bool copy_transposed(const amp_copy_launch *launch)
{
    transpose_job job = {.dst = launch->dst.buffer, .src = launch->src.buffer};
    find_axes(&job, launch);
    int32_t down = 1;
    while (down < job.axis_count && job.axes[down].src_stride != 1)
        down++;
    if (down >= job.axis_count || job.axes[0].dst_stride != 1 || job.axes[0].src_stride <= 1 ||
        min_int(job.axes[0].length, job.axes[down].length) < LEAST_SIDE)
        return false;
    axis column = job.axes[down];
    job.axes[down] = job.axes[1];
    job.axes[1] = column;

    job.dst_bytes = dtype_bytes(job.dst.dtype);
    job.src_bytes = dtype_bytes(job.src.dtype);
    job.tile_rows = COLUMN_BYTES / job.src_bytes;
    job.tile_count = 1;
    for (int32_t a = 0; a < job.axis_count; a++)
        job.tile_count *= ceil_div(job.axes[a].length, tile_side(&job, a));
    parallel_for(ceil_div(job.tile_count, TASK_TILES), amp_get_num_threads(), tiles_task, &job);
    return true;
}
