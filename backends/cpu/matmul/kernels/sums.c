#include "cpu/matmul/kernels/sums.h"

#include "cpu/matmul/kernels/load.h"

#include <string.h>

patch_sums sums_take(arena *scratch, int64_t rows, int64_t cols)
{
    /* An odd number of cache lines, so that a tile's rows do not compete for one set. */
    patch_sums sums = {.stride = round_up(cols, 32) + 16};
    sums.addend_row = ARENA_TAKE(scratch, float, sums.stride);
    sums.col_factors = ARENA_TAKE(scratch, float, sums.stride);
    sums.data = ARENA_TAKE(scratch, float, round_up(rows, TILE_ROWS) * sums.stride);
    return sums;
}

static float reciprocal_at(const amp_matrix *scale, int64_t row, int64_t col)
{
    return 1 / *(const float *)matrix_at(scale, row, col);
}

void sums_begin(patch_sums *sums, const matmul_product *product)
{
    sums->product = product;
    const amp_matrix *scale = &product->col_scale;
    for (int64_t j = 0; scale->data && j < round_up(scale->cols, VF_LANES); j++)
        sums->col_factors[j] = j < scale->cols ? reciprocal_at(scale, 0, j) : 0;
}

void sums_start(patch_sums *sums)
{
    int64_t rows = round_up(sums->product->out.rows, TILE_ROWS);
    if (!sums->started)
        memset(sums->data, 0, rows * sums->stride * sizeof(float));
    sums->started = true;
}

/* ---- Finishing. It works in place on a row of sums, in whole vectors. ---- */

static void scale_row(float *row, int64_t count, float alpha)
{
    for (int64_t j = 0; j < count; j += VF_LANES)
        vf_store(row + j, vf_mul(vf_splat(alpha), vf_load(row + j)));
}

/* The factors meet first: a huge and a tiny one, taken in turn, could overflow on the way. */
static void unscale_row(float *row, int64_t count, float row_factor, const float *col_factors)
{
    for (int64_t j = 0; j < count; j += VF_LANES)
        vf_store(row + j,
                 vf_mul(vf_mul(vf_splat(row_factor), vf_load(col_factors + j)), vf_load(row + j)));
}

static void widen_addend(float *widened, amp_matrix row)
{
    vf_store(widened + (row.cols - 1) / VF_LANES * VF_LANES, vf_splat(0));
    load_rows(widened, 0, &row);
}

static void add_to_row(float *row, int64_t count, const float *addend, float beta)
{
    for (int64_t j = 0; j < count; j += VF_LANES)
        vf_store(row + j, vf_mul_add(vf_splat(beta), vf_load(addend + j), vf_load(row + j)));
}

static ALWAYS_INLINE void narrow_vector(void *dst, vf values, amp_dtype dtype, amp_dtype precision)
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

static ALWAYS_INLINE void store_row_as(amp_dtype dtype, amp_dtype precision, char *dst,
                                       int64_t col_stride, const float *row, int64_t count)
{
    int64_t bytes = float_bytes(dtype), j = 0;
    for (; col_stride == 1 && j + VF_LANES <= count; j += VF_LANES)
        narrow_vector(dst + j * bytes, vf_load(row + j), dtype, precision);
    for (; j < count; j += VF_LANES) {
        _Alignas(float) char narrowed[sizeof(vf)];
        narrow_vector(narrowed, vf_load(row + j), dtype, precision);
        for (int64_t lane = 0; lane < min_int(VF_LANES, count - j); lane++)
            memcpy(dst + (j + lane) * col_stride * bytes, narrowed + lane * bytes, bytes);
    }
}

static ALWAYS_INLINE void store_rows_as(amp_dtype dtype, amp_dtype precision, amp_matrix out,
                                        const float *rows, int64_t stride)
{
    for (int64_t i = 0; i < out.rows; i++)
        store_row_as(dtype, precision, (char *)out.data + i * out.row_stride * float_bytes(dtype),
                     out.col_stride, rows + i * stride, out.cols);
}

static ALWAYS_INLINE void store_rows(amp_matrix out, amp_dtype precision, const float *rows,
                                     int64_t stride)
{
    if (out.dtype == AMP_BFLOAT16)
        store_rows_as(AMP_BFLOAT16, AMP_BFLOAT16, out, rows, stride);
    else if (out.dtype == AMP_FLOAT16)
        store_rows_as(AMP_FLOAT16, AMP_FLOAT16, out, rows, stride);
    else
        store_rows_as(AMP_FLOAT32, precision, out, rows, stride);
}

static void finish_rows(const patch_sums *sums, const sums_tile *corner, int64_t rows, int64_t cols)
{
    const matmul_product *p = sums->product;
    for (int64_t i = 0; i < rows; i++) {
        float *row = corner->data + i * sums->stride;
        if (p->alpha != 1)
            scale_row(row, cols, (float)p->alpha);
        if (p->row_scale.data)
            unscale_row(row, cols, reciprocal_at(&p->row_scale, corner->row + i, 0),
                        sums->col_factors + corner->col);
        if (!p->addend.data)
            continue;
        if (i == 0 || p->addend.row_stride != 0) /* a bias is the same in every row */
            widen_addend(sums->addend_row, matrix_cols(matrix_rows(p->addend, corner->row + i, 1),
                                                       corner->col, cols));
        add_to_row(row, cols, sums->addend_row, (float)p->beta);
    }
}

/* Finishes up to `rows` by `cols` of the result, from the sums at `corner`. */
static void store_strip(const patch_sums *sums, const sums_tile *corner, int64_t rows, int64_t cols)
{
    const matmul_product *p = sums->product;
    amp_matrix out = matrix_cols(matrix_rows(p->out, corner->row, rows), corner->col, cols);
    if (p->alpha != 1 || p->row_scale.data || p->addend.data)
        finish_rows(sums, corner, out.rows, out.cols);
    store_rows(out, p->precision, corner->data, sums->stride);
}

void sums_store_all(const patch_sums *sums)
{
    const amp_matrix *out = &sums->product->out;
    if (out->cols > 0) /* attention of depth 0 has gradients with no address */
        store_strip(sums, &(sums_tile){.data = sums->data}, out->rows, out->cols);
}

void sums_round(float *values, int64_t count, amp_dtype precision)
{
    amp_matrix out = {
        .data = values, .dtype = AMP_FLOAT32, .rows = 1, .cols = count, .col_stride = 1};
    int64_t whole = count - count % VF_LANES;
    float tail[VF_LANES] = {0};
    memcpy(tail, values + whole, (count - whole) * sizeof *values);
    store_rows_as(AMP_FLOAT32, precision, matrix_cols(out, 0, whole), values, 0);
    store_rows_as(AMP_FLOAT32, precision, matrix_cols(out, whole, VF_LANES), tail, 0);
}

/* ---- Sweeps ---- */

/* Asks for the sums that a kernel will add to, so that they arrive while it multiplies. */
static void prefetch_tile(const sums_tile *tile)
{
    for (int64_t i = 0; i < TILE_ROWS; i++)
        for (int64_t j = 0; j < TILE_COLS; j += CACHE_LINE / sizeof(float))
            __builtin_prefetch(tile->data + i * tile->stride + j, 1);
}

void sums_sweep(const patch_sums *sums, int64_t first_col, int64_t cols, microkernel kernel,
                const void *operands)
{
    /* With one block in all, every strip can use the same few rows. */
    bool transient = sums->last_block && !sums->started;
    for (int64_t row = 0; row < sums->product->out.rows; row += TILE_ROWS) {
        sums_tile corner = {.row = row,
                            .col = first_col,
                            .data = sums->data + (transient ? 0 : row * sums->stride + first_col),
                            .stride = sums->stride,
                            .started = sums->started};
        for (sums_tile tile = corner; tile.col < first_col + cols;
             tile.col += TILE_COLS, tile.data += TILE_COLS) {
            prefetch_tile(&tile);
            kernel(operands, &tile);
        }
        if (sums->last_block)
            store_strip(sums, &corner, TILE_ROWS, cols);
    }
}
