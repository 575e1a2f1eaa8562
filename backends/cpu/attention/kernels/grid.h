/* Matrices of fp32 in scratch memory, and the conversions between them and a launch's operands. */
#ifndef AMPKIT_CPU_ATTENTION_GRID_H
#define AMPKIT_CPU_ATTENTION_GRID_H

#include "cpu/attention/attention.h"
#include "cpu/matmul/kernels/blocking.h"
#include "cpu/matmul/matrix.h"
#include "cpu/simd/simd.h"

#define take_grid SIMD_NAME(attention_take_grid)
#define clear_rows SIMD_NAME(attention_clear_rows)
#define upcast_rows SIMD_NAME(attention_upcast_rows)
#define transpose SIMD_NAME(attention_transpose)
#define store_row SIMD_NAME(attention_store_row)
#define head_rows SIMD_NAME(attention_head_rows)
#define kv_head_rows SIMD_NAME(attention_kv_head_rows)

/* Both sides have room up to a multiple of GRID_STEP. */
typedef struct grid {
    float *data;
    int64_t stride;
} grid;

enum { GRID_STEP = 16 };
_Static_assert(GRID_STEP % VF_LANES == 0, "whole vectors");

typedef struct span {
    int64_t first, count;
} span;

static inline float *grid_at(grid whole, int64_t row, int64_t col)
{
    return whole.data + row * whole.stride + col;
}

static inline grid grid_from(grid whole, int64_t row, int64_t col)
{
    return (grid){grid_at(whole, row, col), whole.stride};
}

grid take_grid(arena *scratch, int64_t rows, int64_t cols);
void clear_rows(grid dst, int64_t rows);

/* Copies `src` in, and pads each row with zeros to whole vectors. */
void upcast_rows(grid dst, amp_matrix src);

/* dst = the transpose of src [rows, cols], with its rows padded with zeros to whole vectors. */
void transpose(grid dst, grid src, int64_t rows, int64_t cols);

/* A row of dst = factor * src. */
void store_row(const amp_matrix *dst, int64_t row, const float *src, float factor);

/* Some rows of one head of an operand that is laid out as q is, or as k is. */
amp_matrix head_rows(const attention_plan *plan, amp_strided operand, int64_t head, span rows,
                     int64_t cols);
amp_matrix kv_head_rows(const attention_task *task, amp_strided operand, span rows, int64_t cols);

/* Where a query's row_max or inverse_sum lies. */
static inline float *statistic_at(const attention_plan *plan, amp_buffer array, int64_t head,
                                  int64_t query)
{
    return (float *)((char *)array.handle + array.offset) + head * plan->launch.queries + query;
}

/* How many keys the queries before `end` see between them, masks aside. */
static inline int64_t keys_seen(const amp_attention_launch *launch, int64_t end)
{
    return launch->causal ? max_int(0, min_int(launch->keys, end + launch->diagonal))
                          : launch->keys;
}

#endif
