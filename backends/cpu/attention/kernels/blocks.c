#include "cpu/attention/kernels/blocks.h"

#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/sums.h"
#include "cpu/matmul/kernels/tile.h"
#include "cpu/memory.h"

#include <math.h>
#include <string.h>

/* ---- Memory ---- */

static int64_t padded(int64_t size)
{
    return max_int(round_up(size, TILE_ROWS), round_up(size, TILE_COLS));
}

static grid take_grid(arena *scratch, int64_t rows, int64_t cols)
{
    /* An odd number of cache lines, so that a column is spread over the cache's sets. */
    const int64_t line = CACHE_LINE / sizeof(float);
    int64_t stride = (ceil_div(padded(cols), line) | 1) * line;
    return (grid){ARENA_TAKE(scratch, float, padded(rows) * stride), stride};
}

static workspace workspace_take(arena *scratch, const amp_attention_launch *launch)
{
    workspace self = {.launch = launch};
    self.k = take_grid(scratch, launch->keys, launch->depth);
    self.v = take_grid(scratch, launch->keys, launch->value_depth);
    self.q_lanes = take_grid(scratch, launch->depth, BLOCK_QUERIES);
    self.out_lanes = take_grid(scratch, launch->value_depth, BLOCK_QUERIES);
    self.scores = take_grid(scratch, BLOCK_KEYS, BLOCK_QUERIES);
    self.mask = take_grid(scratch, BLOCK_KEYS, BLOCK_QUERIES);
    self.staging = take_grid(scratch, BLOCK_QUERIES, max_int(launch->depth, launch->value_depth));
    if (!launch->grad_out.buffer.handle)
        return self;
    self.q = take_grid(scratch, BLOCK_QUERIES, launch->depth);
    self.grad_out = take_grid(scratch, BLOCK_QUERIES, launch->value_depth);
    self.grad_scores = take_grid(scratch, BLOCK_KEYS, BLOCK_QUERIES);
    self.grad_q_lanes = take_grid(scratch, launch->depth, BLOCK_QUERIES);
    self.grad_k = take_grid(scratch, launch->keys, launch->depth);
    self.grad_v = take_grid(scratch, launch->keys, launch->value_depth);
    return self;
}

static int64_t scratch_bytes(const amp_attention_launch *launch)
{
    arena counter = {0};
    workspace_take(&counter, launch);
    return counter.used;
}

/* ---- Reading and writing ---- */

amp_matrix head_matrix(const workspace *self, amp_strided operand, span rows, int64_t cols)
{
    const amp_attention_launch *launch = self->launch;
    int32_t ndim = launch->stack_ndim;
    int64_t start = rows.first * operand.strides[ndim], rest = self->head;
    for (int32_t d = ndim - 1; d >= 0; d--) {
        start += rest % launch->stack[d] * operand.strides[d];
        rest /= launch->stack[d];
    }
    amp_dtype dtype = operand.buffer.dtype;
    return (amp_matrix){.data =
                            cols ? cpu_address(operand.buffer) + start * float_bytes(dtype) : NULL,
                        .dtype = dtype,
                        .rows = rows.count,
                        .cols = cols,
                        .row_stride = operand.strides[ndim],
                        .col_stride = operand.strides[ndim + 1]};
}

void widen(grid dst, amp_matrix src)
{
    int64_t cols = padded(src.cols);
    for (int64_t row = 0; row < src.rows; row++)
        for (int64_t col = src.cols / VF_LANES * VF_LANES; col < cols; col += VF_LANES)
            vf_store(grid_from(dst, row, col).data, vf_splat(0));
    memset(grid_from(dst, src.rows, 0).data, 0,
           (size_t)((padded(src.rows) - src.rows) * dst.stride) * sizeof(float));
    load_rows(dst.data, dst.stride, &src);
}

void clear_rows(grid dst, int64_t rows)
{
    memset(dst.data, 0, (size_t)(padded(rows) * dst.stride) * sizeof(float));
}

void store_rows(amp_matrix dst, grid src, double factor)
{
    matmul_product product = {.out = dst, .alpha = factor, .precision = dst.dtype};
    sums_store_all(&(patch_sums){.product = &product, .data = src.data, .stride = src.stride});
}

void store_lanes(const workspace *self, amp_matrix dst, grid src, double factor)
{
    widen(self->staging, (amp_matrix){.data = src.data,
                                      .dtype = AMP_FLOAT32,
                                      .rows = dst.rows,
                                      .cols = dst.cols,
                                      .row_stride = 1,
                                      .col_stride = src.stride});
    store_rows(dst, self->staging, factor);
}

/* ---- Walking the blocks ---- */

workspace workspace_begin(const attention_task *task)
{
    const amp_attention_launch *launch = task->launch;
    workspace self = workspace_take(&(arena){.base = task->scratch}, launch);
    self.head = task->head;
    self.key_count = launch->causal ? min_int(launch->keys, task->end_query) : launch->keys;
    span keys = {0, self.key_count};
    widen(self.k, head_matrix(&self, launch->k, keys, launch->depth));
    widen(self.v, head_matrix(&self, launch->v, keys, launch->value_depth));
    return self;
}

bool begin_queries(workspace *self, int64_t first, int64_t end)
{
    const amp_attention_launch *launch = self->launch;
    if (first >= end)
        return false;
    self->queries = (span){first, min_int(BLOCK_QUERIES, end - first)};
    widen(self->q_lanes,
          matrix_transposed(head_matrix(self, launch->q, self->queries, launch->depth)));
    vf scale = vf_splat((float)launch->scale);
    for (int64_t row = 0; row < launch->depth; row++) {
        float *lanes = grid_from(self->q_lanes, row, 0).data;
        for (int64_t lane = 0, count = self->queries.count; lane < count; lane += VF_LANES)
            vf_store(lanes + lane, vf_mul(vf_load(lanes + lane), scale));
    }
    return true;
}

bool begin_keys(workspace *self, int64_t first)
{
    const amp_attention_launch *launch = self->launch;
    if (first >= self->key_count ||
        (launch->causal && first >= self->queries.first + self->queries.count))
        return false;
    self->keys = (span){first, min_int(BLOCK_KEYS, self->key_count - first)};
    if (launch->mask.buffer.handle) {
        amp_matrix rows = head_matrix(self, launch->mask, self->queries, launch->keys);
        widen(self->mask, matrix_transposed(matrix_cols(rows, first, self->keys.count)));
    }
    return true;
}

/* ---- Products ---- */

/* The flags are constants, so that each use gets loops of its own. */
static ALWAYS_INLINE void multiply(grid c, grid a, grid b, extent size, bool a_is_transposed,
                                   bool accumulate)
{
    tile_operands tile = {.a_row_stride = a_is_transposed ? 1 : a.stride,
                          .a_depth_stride = a_is_transposed ? a.stride : 1,
                          .b_stride = b.stride,
                          .depth = size.depth};
    for (int64_t row = 0; row < size.rows; row += TILE_ROWS) {
        for (int64_t col = 0; col < size.cols; col += TILE_COLS) {
            tile.a = a.data + row * tile.a_row_stride;
            tile.b = b.data + col;
            tile_multiply(tile, &(sums_tile){.data = grid_from(c, row, col).data,
                                             .stride = c.stride,
                                             .started = accumulate});
        }
    }
}

void set_product(grid c, grid a, grid b, extent size)
{
    multiply(c, a, b, size, false, false);
}

void add_product(grid c, grid a, grid b, extent size)
{
    multiply(c, a, b, size, false, true);
}

void add_transposed_product(grid c, grid a_transposed, grid b, extent size)
{
    multiply(c, a_transposed, b, size, true, true);
}

/* ---- Scores ---- */

static void add_mask(grid scores, grid mask, int64_t keys)
{
    for (int64_t key = 0; key < keys; key++) {
        float *row = grid_from(scores, key, 0).data;
        const float *added = grid_from(mask, key, 0).data;
        for (int64_t lane = 0; lane < TILE_COLS; lane += VF_LANES)
            vf_store(row + lane, vf_add(vf_load(row + lane), vf_load(added + lane)));
    }
}

/* `diagonal` is the last key that the panel's first query sees. */
static void hide_later_keys(grid scores, int64_t keys, int64_t diagonal)
{
    for (int64_t key = max_int(0, diagonal + 1); key < keys; key++) {
        float *row = grid_from(scores, key, 0).data;
        for (int64_t lane = 0; lane < min_int(TILE_COLS, key - diagonal); lane++)
            row[lane] = -INFINITY;
    }
}

int64_t score_panel(const workspace *self, int64_t lane)
{
    const amp_attention_launch *launch = self->launch;
    int64_t keys = self->keys.count, diagonal = self->queries.first + lane - self->keys.first;
    if (launch->causal)
        keys = min_int(keys, round_up(max_int(0, diagonal + TILE_COLS), TILE_ROWS));
    grid scores = grid_from(self->scores, 0, lane);
    set_product(scores, grid_from(self->k, self->keys.first, 0), grid_from(self->q_lanes, 0, lane),
                (extent){keys, TILE_COLS, launch->depth});
    if (launch->mask.buffer.handle)
        add_mask(scores, grid_from(self->mask, 0, lane), keys);
    if (launch->causal)
        hide_later_keys(scores, keys, diagonal);
    return keys;
}

const attention_kernels SIMD_NAME(attention_kernels) = {scratch_bytes, attention_forward,
                                                        attention_backward};
