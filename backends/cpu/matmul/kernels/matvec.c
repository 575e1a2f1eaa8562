#include "cpu/matmul/kernels/matvec.h"

#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/widen.h"

enum {
    STREAMS = 8, /* runs of memory that are read side by side */
    MAX_SIDE = 4096
};

_Static_assert(MAX_SIDE <= FEW_LINES * LINE_STRIDE && MAX_SIDE <= MANY_LINES * LINE_STRIDE,
               "the vector and the results fit the scratch memory of dots");

/* The lines of the operand that is no vector. */
static amp_matrix lines_of(const matmul_product *p)
{
    return p->out.rows == 1 ? matrix_transposed(p->b) : p->a;
}

bool matvec_suits(const matmul_product *product)
{
    amp_matrix lines = lines_of(product);
    return (product->out.rows == 1 || product->out.cols == 1) &&
           (lines.col_stride == 1 || (lines.row_stride == 1 && lines.rows >= TILE_COLS));
}

static ALWAYS_INLINE float element_at(const char *src, amp_dtype dtype)
{
    float value;
    widen_element(&value, src, dtype);
    return value;
}

/* results[i] = the product of the vector and run i, for `count` dense runs `step` bytes apart. */
static ALWAYS_INLINE void dot_runs(amp_dtype dtype, int64_t count, float *results, const char *runs,
                                   int64_t step, const float *vector, int64_t length)
{
    int64_t bytes = float_bytes(dtype), whole = length - length % VF_LANES;
    vf sums[STREAMS];
    UNROLLED
    for (int64_t i = 0; i < count; i++)
        sums[i] = vf_splat(0);
    for (int64_t k = 0; k < whole; k += VF_LANES) {
        UNROLLED
        for (int64_t i = 0; i < count; i++)
            sums[i] = vf_mul_add(vf_load(vector + k),
                                 widen_vector(runs + i * step + k * bytes, dtype), sums[i]);
    }
    UNROLLED
    for (int64_t i = 0; i < count; i++)
        results[i] = vf_sum_lanes(sums[i]);
    for (int64_t k = whole; k < length; k++)
        for (int64_t i = 0; i < count; i++)
            results[i] += vector[k] * element_at(runs + i * step + k * bytes, dtype);
}

/* results += the sum of factors[i] times run i. */
static ALWAYS_INLINE void add_runs(amp_dtype dtype, int64_t count, float *results, const char *runs,
                                   int64_t step, const float *factors, int64_t length)
{
    int64_t bytes = float_bytes(dtype), whole = length - length % VF_LANES;
    vf splats[STREAMS];
    UNROLLED
    for (int64_t i = 0; i < count; i++)
        splats[i] = vf_splat(factors[i]);
    for (int64_t j = 0; j < whole; j += VF_LANES) {
        vf sum = vf_splat(0);
        UNROLLED
        for (int64_t i = 0; i < count; i++)
            sum = vf_mul_add(splats[i], widen_vector(runs + i * step + j * bytes, dtype), sum);
        vf_store(results + j, vf_add(vf_load(results + j), sum));
    }
    for (int64_t j = whole; j < length; j++)
        for (int64_t i = 0; i < count; i++)
            results[j] += factors[i] * element_at(runs + i * step + j * bytes, dtype);
}

static ALWAYS_INLINE void multiply_as(amp_dtype dtype, float *results, amp_matrix lines,
                                      const float *vector)
{
    bool by_lines = lines.col_stride == 1;
    amp_matrix stored = by_lines ? lines : matrix_transposed(lines);
    int64_t step = stored.row_stride * float_bytes(dtype), length = stored.cols, i = 0;
    const char *runs = stored.data;
    if (by_lines) {
        for (; i + STREAMS <= stored.rows; i += STREAMS)
            dot_runs(dtype, STREAMS, results + i, runs + i * step, step, vector, length);
        for (; i < stored.rows; i++)
            dot_runs(dtype, 1, results + i, runs + i * step, step, vector, length);
        return;
    }
    memset(results, 0, length * sizeof *results);
    for (; i + STREAMS <= stored.rows; i += STREAMS)
        add_runs(dtype, STREAMS, results, runs + i * step, step, vector + i, length);
    for (; i < stored.rows; i++)
        add_runs(dtype, 1, results, runs + i * step, step, vector + i, length);
}

#define MULTIPLY_CASE(dtype)                                                                       \
    case dtype: multiply_as(dtype, results, lines, vector); break;

static void multiply(float *results, amp_matrix lines, const float *vector)
{
    switch (lines.dtype) {
        MULTIPLY_CASE(AMP_BFLOAT16)
        MULTIPLY_CASE(AMP_FLOAT16)
        EACH_FLOAT8_DTYPE(MULTIPLY_CASE)
    default: multiply_as(AMP_FLOAT32, results, lines, vector);
    }
}

void matvec_multiply(patch_sums *sums, const dots_scratch *scratch)
{
    const matmul_product *p = sums->product;
    amp_matrix lines = lines_of(p), vector = p->out.rows == 1 ? p->a : matrix_transposed(p->b);
    int64_t sums_stride = p->out.rows == 1 ? 1 : sums->stride;
    sums_start(sums);
    for (int64_t k = 0; k < lines.cols; k += MAX_SIDE) {
        amp_matrix part = matrix_cols(vector, k, MAX_SIDE);
        load_rows(scratch->few, 0, &part);
        for (int64_t first = 0; first < lines.rows; first += MAX_SIDE) {
            amp_matrix block = matrix_cols(matrix_rows(lines, first, MAX_SIDE), k, MAX_SIDE);
            multiply(scratch->many, block, scratch->few);
            for (int64_t i = 0; i < block.rows; i++)
                sums->data[(first + i) * sums_stride] += scratch->many[i];
        }
    }
    sums_store_all(sums);
}
