/* int8 codes times their blocks' scales. */
#include "cpu/kernels/convert.h"
#include "cpu/simd/bits.h"

__attribute__((always_inline)) static inline void decode_row(const dequantize_launch *launch,
                                                             int64_t row, amp_dtype dtype)
{
    const int64_t cols = launch->cols, block_cols = launch->block_cols;
    const int8_t *codes = launch->codes + row * cols;
    const float *scale = launch->scales + row * ceil_div(cols, block_cols);
    char *y = cpu_address(launch->y) + row * cols * float_bytes(dtype);
    for (int64_t col = 0; col < cols; scale++) {
        const int64_t end = min_int(cols, col + block_cols);
        const vf factor = vf_splat(*scale);
        for (; col + VF_LANES <= end; col += VF_LANES)
            store_vector(y, dtype, col,
                         vf_mul(vf_from_integers(vu_load_bytes(codes + col)), factor));
        if (col == end)
            continue;
        float rest[VF_LANES];
        for (int64_t i = 0; i < end - col; i++)
            rest[i] = (float)codes[col + i] * *scale;
        convert_dense(y + col * float_bytes(dtype), dtype, rest, AMP_FLOAT32, end - col);
        col = end;
    }
}

static int64_t rows_per_task(const dequantize_launch *launch)
{
    return ceil_div(TASK_ELEMENTS, launch->cols);
}

static void decode_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const dequantize_launch *launch = context;
    int64_t step = rows_per_task(launch), end = min_int(launch->rows, (task + 1) * step);
    for (int64_t row = task * step; row < end; row++) {
        if (launch->y.dtype == AMP_BFLOAT16)
            decode_row(launch, row, AMP_BFLOAT16);
        else if (launch->y.dtype == AMP_FLOAT16)
            decode_row(launch, row, AMP_FLOAT16);
        else
            decode_row(launch, row, AMP_FLOAT32);
    }
}

void dequantize_kernel(const dequantize_launch *launch)
{
    dequantize_launch job = *launch;
    parallel_for(ceil_div(job.rows, rows_per_task(&job)), amp_get_num_threads(), decode_task, &job);
}
