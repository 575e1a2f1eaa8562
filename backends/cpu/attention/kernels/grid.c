#include "cpu/attention/kernels/grid.h"

#include "cpu/matmul/kernels/load.h"
#include "cpu/memory.h"
#include "formats/half.h"

#include <string.h>

grid take_grid(arena *scratch, int64_t rows, int64_t cols)
{
    /* An odd number of cache lines, so that a column is spread over the cache's sets. */
    _Static_assert(GRID_STEP * sizeof(float) == CACHE_LINE, "a step is a cache line");
    int64_t stride = (ceil_div(cols, GRID_STEP) | 1) * GRID_STEP;
    return (grid){ARENA_TAKE(scratch, float, round_up(rows, GRID_STEP) * stride), stride};
}

void clear_rows(grid dst, int64_t rows)
{
    memset(dst.data, 0, (size_t)(rows * dst.stride) * sizeof(float));
}

void upcast_rows(grid dst, amp_matrix src)
{
    for (int64_t row = 0; row < src.rows && src.cols % VF_LANES != 0; row++)
        vf_store(grid_at(dst, row, src.cols / VF_LANES * VF_LANES), vf_splat(0));
    if (src.rows > 0 && src.cols > 0)
        load_rows(dst.data, dst.stride, &src);
}

void transpose(grid dst, grid src, int64_t rows, int64_t cols)
{
    for (int64_t row = 0; row < rows; row += VF_LANES) {
        for (int64_t col = 0; col < cols; col += VF_LANES) {
            vf square[VF_LANES];
            UNROLLED
            for (int64_t i = 0; i < VF_LANES; i++)
                square[i] = row + i < rows ? vf_load(grid_at(src, row + i, col)) : vf_splat(0);
            vf_transpose(square);
            UNROLLED
            for (int64_t i = 0; i < VF_LANES; i++)
                vf_store(grid_at(dst, col + i, row), square[i]);
        }
    }
}

static inline void store_vector(void *dst, amp_dtype dtype, vf values)
{
    if (dtype == AMP_BFLOAT16)
        vf_store_bf16(dst, values);
    else if (dtype == AMP_FLOAT16)
        vf_store_f16(dst, values);
    else
        vf_store(dst, values);
}

static inline void store_element(void *dst, amp_dtype dtype, float value)
{
    if (dtype == AMP_FLOAT32)
        *(float *)dst = value;
    else
        *(uint16_t *)dst = dtype == AMP_BFLOAT16 ? bf16_from_float(value) : f16_from_float(value);
}

void store_row(const amp_matrix *dst, int64_t row, const float *src, float factor)
{
    const amp_matrix to = *dst; /* a copy, which no store can change */
    int64_t vector_cols = to.col_stride == 1 ? to.cols - to.cols % VF_LANES : 0;
    for (int64_t col = 0; col < vector_cols; col += VF_LANES)
        store_vector(matrix_at(&to, row, col), to.dtype,
                     vf_mul(vf_load(src + col), vf_splat(factor)));
    for (int64_t col = vector_cols; col < to.cols; col++)
        store_element(matrix_at(&to, row, col), to.dtype, src[col] * factor);
}

/* The stack's last dimension is `group` times shorter in this operand. */
static amp_matrix rows_of(const amp_attention_launch *launch, amp_strided operand, int64_t index,
                          int64_t group, span rows, int64_t cols)
{
    int32_t ndim = launch->stack_ndim;
    int64_t start = rows.first * operand.strides[ndim];
    for (int32_t d = ndim - 1; d >= 0; d--) {
        int64_t length = d == ndim - 1 ? launch->stack[d] / group : launch->stack[d];
        start += index % length * operand.strides[d];
        index /= length;
    }
    amp_dtype dtype = operand.buffer.dtype;
    char *data = cols ? cpu_address(operand.buffer) + start * float_bytes(dtype) : NULL;
    return (amp_matrix){data,
                        dtype,
                        rows.count,
                        cols,
                        .row_stride = operand.strides[ndim],
                        .col_stride = operand.strides[ndim + 1]};
}

amp_matrix head_rows(const attention_plan *plan, amp_strided operand, int64_t head, span rows,
                     int64_t cols)
{
    return rows_of(&plan->launch, operand, head, 1, rows, cols);
}

amp_matrix kv_head_rows(const attention_task *task, amp_strided operand, span rows, int64_t cols)
{
    const amp_attention_launch *launch = &task->plan->launch;
    return rows_of(launch, operand, task->kv_head, launch->group, rows, cols);
}
