/* Batches of tiny matrices, for which packing each would cost more than multiplying it. Where they
 * lie one after another, many are converted to fp32, and back, in a single pass. */
#include "base/parallel.h"
#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/store.h"
#include "cpu/matmul/plan.h"

enum {
    MIN_BATCH = 4,
    MAX_SIDE = 24,
    MAX_K = 64,
    CHUNK_FLOATS = 2048, /* three of them stay in the L1 cache */
    CHUNKS_PER_TASK = 8,
    ROWS_AT_ONCE = 8,
    FEW_ELEMENTS = 64,
    MATRIX_COST = 2048 /* in multiply-adds */
};

/* Some matrices in fp32. Whole vectors, and ROWS_AT_ONCE rows, may be read past the last. */
typedef struct chunk {
    _Alignas(CACHE_LINE) float values[CHUNK_FLOATS + ROWS_AT_ONCE * MAX_K];
    int64_t row_stride, col_stride, batch_stride;
} chunk;

typedef struct tiny_job {
    const matmul_problem *problem;
    int64_t chunk_matrices;
} tiny_job;

/* A dense batch as a single row. */
static amp_matrix flattened(amp_matrix matrix, int64_t count)
{
    return matrix_by_rows(matrix.data, matrix.dtype, 1, count * matrix.rows * matrix.cols);
}

static bool is_dense_by_rows(const amp_matrix *matrix, int64_t count)
{
    return matrix->col_stride == 1 && matrix_is_dense(matrix, count);
}

/* `keeps_order`: as the matrices are stored, which needs them dense; else by rows. */
static void load_chunk(chunk *dst, amp_matrix src, int64_t count, bool keeps_order,
                       amp_dtype rounding)
{
    dst->row_stride = keeps_order ? src.row_stride : src.cols;
    dst->col_stride = keeps_order ? src.col_stride : 1;
    dst->batch_stride = src.rows * src.cols;
    for (int64_t i = 0; i < (keeps_order ? 1 : count); i++) {
        amp_matrix part = keeps_order ? flattened(src, count) : matrix_of_batch(src, i);
        load_rounded_rows(dst->values + i * dst->batch_stride, src.cols, &part, rounding);
    }
    memset(dst->values + count * dst->batch_stride, 0, sizeof(float[ROWS_AT_ONCE][MAX_K]));
}

/* By rows, as the kernel reads `b`. The smallest are transposed faster by elements than by vectors.
 */
static void load_b(chunk *dst, chunk *spare, const matmul_problem *p, int64_t count)
{
    int64_t rows = p->b.rows, cols = p->b.cols;
    bool is_dense = matrix_is_dense(&p->b, count);
    load_chunk(dst, p->b, count, is_dense && (p->b.col_stride == 1 || rows * cols <= FEW_ELEMENTS),
               p->autocast_dtype);
    if (dst->col_stride == 1)
        return;
    memcpy(spare->values, dst->values, count * rows * cols * sizeof(float));
    for (int64_t j = 0; j < cols; j++)
        for (int64_t k = 0; k < rows; k++)
            for (int64_t first = 0; first < count * rows * cols; first += rows * cols)
                dst->values[first + k * cols + j] = spare->values[first + j * rows + k];
    dst->row_stride = cols;
}

/* One vector of columns, for ROWS_AT_ONCE rows. */
static ALWAYS_INLINE void multiply_rows(vf sums[ROWS_AT_ONCE], const chunk *a, const float *rows,
                                        const float *b, int64_t b_stride, int64_t k_size)
{
    UNROLLED
    for (int64_t i = 0; i < ROWS_AT_ONCE; i++)
        sums[i] = vf_splat(0);
    for (int64_t k = 0; k < k_size; k++, rows += a->col_stride, b += b_stride) {
        UNROLLED
        for (int64_t i = 0; i < ROWS_AT_ONCE; i++)
            sums[i] = vf_mul_add(vf_splat(rows[i * a->row_stride]), vf_load(b), sums[i]);
    }
}

/* Stores go in the order of memory, so that each overwrites what the one before wrote past its
 * row. */
static void multiply_matrix(const matmul_problem *p, chunk *out, const chunk *a, const chunk *b,
                            int64_t index)
{
    const float *left = a->values + index * a->batch_stride;
    const float *right = b->values + index * b->batch_stride;
    int64_t vectors = ceil_div(p->out.cols, VF_LANES);
    for (int64_t row = 0; row < p->out.rows; row += ROWS_AT_ONCE) {
        vf sums[(MAX_SIDE + VF_LANES - 1) / VF_LANES][ROWS_AT_ONCE];
        for (int64_t j = 0; j < vectors; j++)
            multiply_rows(sums[j], a, left + row * a->row_stride, right + j * VF_LANES,
                          b->row_stride, p->a.cols);
        float *dst = out->values + index * out->batch_stride + row * out->row_stride;
        for (int64_t i = 0; i < ROWS_AT_ONCE; i++, dst += out->row_stride)
            for (int64_t j = 0; j < vectors; j++)
                vf_store(dst + j * VF_LANES, sums[j][i]);
    }
}

static void store_each(matmul_problem p, chunk *out, int64_t count)
{
    for (int64_t i = 0; i < count; i++, problem_advance(&p, i < count))
        for (int64_t row = 0; row < p.out.rows; row += PANEL_LINES)
            store_sums(&p, &(matmul_sums){.data = out->values + i * out->batch_stride +
                                                  row * out->row_stride,
                                          .stride = out->row_stride,
                                          .row = row,
                                          .rows = min_int(PANEL_LINES, p.out.rows - row),
                                          .cols = p.out.cols});
}

static void run_chunk(const matmul_problem *p, int64_t count)
{
    chunk a, b, out;
    load_chunk(&a, p->a, count, matrix_is_dense(&p->a, count), p->autocast_dtype);
    load_b(&b, &out, p, count);
    bool is_plain =
        p->alpha == 1 && !p->addend.data && !p->row_scale.data && is_dense_by_rows(&p->out, count);
    out.row_stride = is_plain ? p->out.cols : round_up(p->out.cols, PANEL_LINES);
    out.batch_stride = p->out.rows * out.row_stride;
    for (int64_t i = 0; i < count; i++)
        multiply_matrix(p, &out, &a, &b, i);
    if (!is_plain) {
        store_each(*p, &out, count);
        return;
    }
    amp_matrix all = flattened(p->out, count);
    store_rows(&all, p->precision, out.values, 0);
}

static void run_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const tiny_job *job = context;
    int64_t step = job->chunk_matrices, first = task * CHUNKS_PER_TASK * step;
    int64_t end = min_int(first + CHUNKS_PER_TASK * step, job->problem->batch);
    for (; first < end; first += step) {
        matmul_problem p = *job->problem;
        problem_advance(&p, first);
        run_chunk(&p, min_int(step, end - first));
    }
}

static amp_status run(const matmul_problem *p)
{
    int64_t rows = p->out.rows, cols = p->out.cols;
    int64_t largest = max_int(max_int(rows, cols) * p->a.cols, rows * round_up(cols, PANEL_LINES));
    tiny_job job = {p, CHUNK_FLOATS / largest};
    double work = (double)p->batch * (problem_work(p) + MATRIX_COST);
    parallel_for(ceil_div(p->batch, CHUNKS_PER_TASK * job.chunk_matrices),
                 plan_threads(work, amp_get_num_threads()), run_task, &job);
    return AMP_OK;
}

static bool accepts(const matmul_problem *p)
{
    return p->batch >= MIN_BATCH && max_int(p->out.rows, p->out.cols) <= MAX_SIDE &&
           p->a.cols > 0 && p->a.cols <= MAX_K;
}

const matmul_engine SIMD_NAME(tiny_engine) = {
    .name = "tiny", .kind = ENGINE_EXACT, .accepts = accepts, .run = run};
