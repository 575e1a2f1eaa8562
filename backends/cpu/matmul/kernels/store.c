#include "cpu/matmul/kernels/store.h"

#include "cpu/matmul/kernels/load.h"

#include <stdlib.h>
#include <string.h>

static ALWAYS_INLINE amp_matrix part_of(amp_matrix matrix, const matmul_sums *sums)
{
    return matrix_cols(matrix_rows(matrix, sums->row, sums->rows), sums->col, sums->cols);
}

/* ---- Finishing, in place and in whole vectors ---- */

static void scale_row(float *row, int64_t count, float factor)
{
    for (int64_t j = 0; j < count; j += VF_LANES)
        vf_store(row + j, vf_mul(vf_splat(factor), vf_load(row + j)));
}

/* The two scales are multiplied first: applying a huge and a tiny one in turn could overflow. */
static void divide_by_scales(const matmul_problem *p, const matmul_sums *sums)
{
    float col_factors[TILE_COLS] = {0};
    for (int64_t j = 0; j < sums->cols; j++)
        col_factors[j] = 1 / *(const float *)matrix_at(&p->col_scale, 0, sums->col + j);
    for (int64_t i = 0; i < sums->rows; i++) {
        float *row = sums->data + i * sums->stride;
        vf row_factor = vf_splat(1 / *(const float *)matrix_at(&p->row_scale, sums->row + i, 0));
        for (int64_t j = 0; j < sums->cols; j += VF_LANES)
            vf_store(row + j,
                     vf_mul(vf_mul(row_factor, vf_load(col_factors + j)), vf_load(row + j)));
    }
}

static void add_addend(const matmul_problem *p, const matmul_sums *sums)
{
    _Alignas(CACHE_LINE) float addend[PANEL_LINES * TILE_COLS];
    amp_matrix part = part_of(p->addend, sums);
    int64_t stride = part.row_stride == 0 ? 0 : TILE_COLS; /* a bias is the same in every row */
    part.rows = stride ? part.rows : 1;
    if (part.cols % VF_LANES != 0)
        memset(addend, 0, part.rows * TILE_COLS * sizeof *addend);
    load_rows(addend, stride, &part);
    vf beta = vf_splat((float)p->beta);
    for (int64_t i = 0, rows = sums->rows, cols = sums->cols; i < rows; i++) {
        float *row = sums->data + i * sums->stride;
        for (int64_t j = 0; j < cols; j += VF_LANES)
            vf_store(row + j, vf_mul_add(beta, vf_load(addend + i * stride + j), vf_load(row + j)));
    }
}

/* ---- Storing ---- */

static ALWAYS_INLINE void downcast_vector(void *dst, vf values, amp_dtype dtype,
                                          amp_dtype precision)
{
    if (dtype == AMP_BFLOAT16)
        vf_store_bf16(dst, values);
    else if (dtype == AMP_FLOAT16)
        vf_store_f16(dst, values);
    else if (precision == AMP_BFLOAT16)
        vf_store(dst, vf_round_bf16(values));
    else
        vf_store(dst, precision == AMP_FLOAT16 ? vf_round_f16(values) : values);
}

/* The types are constants, so that each pair gets loops of its own. */
static ALWAYS_INLINE void store_as(amp_dtype dtype, amp_dtype precision, amp_matrix out,
                                   const float *sums, int64_t stride)
{
    int64_t bytes = float_bytes(dtype), dense_cols = out.col_stride == 1 ? out.cols : 0;
    for (int64_t i = 0; i < out.rows; i++) {
        char *dst = (char *)out.data + i * out.row_stride * bytes;
        const float *row = sums + i * stride;
        int64_t j = 0;
        for (; j + VF_LANES <= dense_cols; j += VF_LANES)
            downcast_vector(dst + j * bytes, vf_load(row + j), dtype, precision);
        if (j < dense_cols) {
            vf downcast = vf_splat(0);
            downcast_vector(&downcast, vf_load(row + j), dtype, precision);
            vf_store_bytes(dst + j * bytes, downcast, (dense_cols - j) * bytes);
            continue;
        }
        for (; j < out.cols; j += VF_LANES) {
            _Alignas(vf) char downcast[sizeof(vf)];
            downcast_vector(downcast, vf_load(row + j), dtype, precision);
            for (int64_t lane = 0; lane < min_int(VF_LANES, out.cols - j); lane++)
                memcpy(dst + (j + lane) * out.col_stride * bytes, downcast + lane * bytes, bytes);
        }
    }
}

void store_rows(const amp_matrix *out, amp_dtype precision, const float *sums, int64_t stride)
{
    if (out->dtype == AMP_BFLOAT16)
        store_as(AMP_BFLOAT16, AMP_BFLOAT16, *out, sums, stride);
    else if (out->dtype == AMP_FLOAT16)
        store_as(AMP_FLOAT16, AMP_FLOAT16, *out, sums, stride);
    else if (precision == AMP_BFLOAT16)
        store_as(AMP_FLOAT32, AMP_BFLOAT16, *out, sums, stride);
    else if (precision == AMP_FLOAT16)
        store_as(AMP_FLOAT32, AMP_FLOAT16, *out, sums, stride);
    else
        store_as(AMP_FLOAT32, AMP_FLOAT32, *out, sums, stride);
}

static void store_cols(const amp_matrix *out, amp_dtype precision, const matmul_sums *sums)
{
    _Alignas(CACHE_LINE) float cols[TILE_COLS * PANEL_LINES];
    amp_matrix rows = {sums->data, AMP_FLOAT32, sums->rows, sums->cols, sums->stride, 1, 0};
    amp_matrix transposed = matrix_transposed(*out);
    load_panels(cols, 0, &rows, AMP_DTYPE_DEFAULT);
    store_rows(&transposed, precision, cols, PANEL_LINES);
}

void store_sums(const matmul_problem *p, const matmul_sums *sums)
{
    for (int64_t i = 0; p->alpha != 1 && i < sums->rows; i++)
        scale_row(sums->data + i * sums->stride, sums->cols, (float)p->alpha);
    if (p->row_scale.data)
        divide_by_scales(p, sums);
    if (p->addend.data)
        add_addend(p, sums);
    amp_matrix out = part_of(p->out, sums);
    if (out.row_stride == 1 && out.col_stride != 1 && out.rows >= VF_LANES)
        store_cols(&out, p->precision, sums);
    else
        store_rows(&out, p->precision, sums->data, sums->stride);
}
