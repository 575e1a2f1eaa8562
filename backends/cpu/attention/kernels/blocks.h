/* What attention's two passes share.
 *
 * Scores are computed a block at a time and transposed, with a row for each key and a lane for
 * each query. A query's maximum and sum then need no work across lanes, and a causal mask is
 * followed as closely as one *panel* of TILE_COLS queries. */
#ifndef AMPKIT_CPU_ATTENTION_BLOCKS_H
#define AMPKIT_CPU_ATTENTION_BLOCKS_H

#include "cpu/attention/attention.h"
#include "cpu/matmul/kernels/blocking.h"

#define workspace_begin SIMD_NAME(attention_workspace_begin)
#define begin_queries SIMD_NAME(attention_begin_queries)
#define begin_keys SIMD_NAME(attention_begin_keys)
#define head_matrix SIMD_NAME(attention_head_matrix)
#define widen SIMD_NAME(attention_widen)
#define clear_rows SIMD_NAME(attention_clear_rows)
#define store_rows SIMD_NAME(attention_store_rows)
#define store_lanes SIMD_NAME(attention_store_lanes)
#define set_product SIMD_NAME(attention_set_product)
#define add_product SIMD_NAME(attention_add_product)
#define add_transposed_product SIMD_NAME(attention_add_transposed_product)
#define score_panel SIMD_NAME(attention_score_panel)
#define attention_forward SIMD_NAME(attention_forward)
#define attention_backward SIMD_NAME(attention_backward)

enum { BLOCK_QUERIES = 64, BLOCK_KEYS = 96 };
_Static_assert(BLOCK_QUERIES % TILE_COLS == 0 && BLOCK_KEYS % TILE_ROWS == 0, "whole tiles");

/* Floats in rows, padded to whole tiles either way round. */
typedef struct grid {
    float *data;
    int64_t stride;
} grid;

static inline grid grid_from(grid whole, int64_t row, int64_t col)
{
    return (grid){whole.data + row * whole.stride + col, whole.stride};
}

typedef struct span {
    int64_t first, count;
} span;

typedef struct workspace {
    const amp_attention_launch *launch;
    int64_t head;
    span queries, keys; /* the current block */
    int64_t key_count;  /* those that any of the task's queries can see */
    grid k, v;          /* [keys, depth] */
    grid q_lanes;       /* [depth, block of queries], times the scale */
    grid out_lanes;     /* the result in forward; in backward, its gradient */
    grid scores, mask;  /* [block of keys, block of queries] */
    grid staging;       /* [block of queries, either depth] */
    /* Backward only. */
    grid q, grad_out; /* [block of queries, depth] */
    grid grad_scores, grad_q_lanes, grad_k, grad_v;
} workspace;

/* Lays out the task's scratch memory, and widens its keys and values. */
workspace workspace_begin(const attention_task *task);

/* Moves to the block of queries from `first`. False if that is not before `end`. */
bool begin_queries(workspace *self, int64_t first, int64_t end);

/* Moves to the block of keys from `first`. False if the current queries see none of it. */
bool begin_keys(workspace *self, int64_t first);

/* Some rows of the head's matrix in an operand. */
amp_matrix head_matrix(const workspace *self, amp_strided operand, span rows, int64_t cols);

/* Fills the grid, with zeros as its padding. */
void widen(grid dst, amp_matrix src);
void clear_rows(grid dst, int64_t rows);

/* dst = factor * src, or its transpose. Both spoil what they read. */
void store_rows(amp_matrix dst, grid src, double factor);
void store_lanes(const workspace *self, amp_matrix dst, grid src, double factor);

/* The size of c [rows, cols] = a [rows, depth] * b [depth, cols]. Whole tiles of c are written. */
typedef struct extent {
    int64_t rows, cols, depth;
} extent;

void set_product(grid c, grid a, grid b, extent size);
void add_product(grid c, grid a, grid b, extent size);
void add_transposed_product(grid c, grid a_transposed, grid b, extent size);

/* Sets the masked scores of the panel that starts at `lane`, and returns for how many keys. The
 * block's other keys, whole tiles of them, are hidden from the whole panel. */
int64_t score_panel(const workspace *self, int64_t lane);

/* Where a statistic of the block's queries lies. */
static inline float *block_statistic(const workspace *self, amp_buffer array)
{
    return (float *)((char *)array.handle + array.offset) + self->head * self->launch->queries +
           self->queries.first;
}

void attention_forward(const attention_task *task);
void attention_backward(const attention_task *task);

#endif
