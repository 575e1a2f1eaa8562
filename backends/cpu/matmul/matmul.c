/* The driver: picks a method, and hands patches of the result to threads. */
#include "cpu/matmul/matmul.h"

#include "base/error.h"
#include "base/parallel.h"
#include "cpu/matmul/partition.h"
#include "cpu/memory.h"
#include "cpu/onednn/onednn.h"
#include "cpu/primitives.h"
#include "formats/dtype.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MIN_DOTS_DEPTH = 64, /* below it, adding up a vector's lanes outweighs filling them */
    /* Below these, quantizing costs more than the int16 kernel saves. Reuse is a patch's
     * multiply-adds for each element packed: half the side of a square one. */
    MIN_FAST_REUSE = 56,
    MIN_FAST_DEPTH = 64
};

typedef struct matmul_job {
    matmul_product product;
    int64_t batch;
    const matmul_kernel_set *kernels;
    matmul_method method;
    matmul_partition partition;
    char *scratch;
    int64_t scratch_bytes; /* for each thread */
    bool scratch_by_task;  /* there are fewer tasks than threads */
    _Atomic uint64_t refused;
} matmul_job;

static amp_matrix matrix_of(amp_matmul_operand operand, int64_t rows, int64_t cols)
{
    return (amp_matrix){.data = rows && cols ? cpu_address(operand.buffer) : NULL,
                        .dtype = operand.buffer.dtype,
                        .rows = rows,
                        .cols = cols,
                        .row_stride = operand.row_stride,
                        .col_stride = operand.col_stride,
                        .batch_stride = operand.batch_stride};
}

static matmul_product product_of(const amp_matmul_launch *launch)
{
    matmul_product product = {.out = matrix_of(launch->out, launch->m, launch->n),
                              .a = matrix_of(launch->a, launch->m, launch->k),
                              .b = matrix_of(launch->b, launch->k, launch->n),
                              .addend = matrix_of(launch->addend, launch->m, launch->n),
                              .alpha = launch->alpha,
                              .beta = launch->beta,
                              .precision = launch->precision};
    if (launch->beta == 0)
        product.addend.data = NULL;
    return product;
}

static bool batch_continues_rows(const amp_matrix *matrix)
{
    return !matrix->data || matrix->rows == 1 ||
           matrix->batch_stride == matrix->rows * matrix->row_stride;
}

static void stack(amp_matrix *matrix, int64_t batch)
{
    if (matrix->rows == 1)
        matrix->row_stride = matrix->batch_stride;
    matrix->rows *= batch;
}

/* A batch that shares `b` is one taller product, if its matrices are evenly stacked. */
static void fold_batch(matmul_job *job)
{
    matmul_product *p = &job->product;
    if (job->batch == 1 || p->b.batch_stride != 0 || !batch_continues_rows(&p->a) ||
        !batch_continues_rows(&p->out) || !batch_continues_rows(&p->addend))
        return;
    stack(&p->a, job->batch);
    stack(&p->out, job->batch);
    stack(&p->addend, job->batch);
    job->batch = 1;
}

/* The kernels store along rows, so a result laid out by columns is computed transposed. */
static void orient(matmul_product *p)
{
    if (p->out.rows == 1 || p->out.cols == 1 ||
        llabs(p->out.col_stride) <= llabs(p->out.row_stride))
        return;
    amp_matrix a = p->a;
    p->a = matrix_transposed(p->b);
    p->b = matrix_transposed(a);
    p->out = matrix_transposed(p->out);
    p->addend = matrix_transposed(p->addend);
}

static matmul_method choose_method(const matmul_job *job, amp_matmul_mode mode)
{
    const matmul_product *p = &job->product;
    int64_t rows = job->partition.rows, cols = job->partition.cols, depth = p->a.cols;
    if (p->out.dtype == AMP_FLOAT64)
        return METHOD_FLOAT64;
    bool may_be_fast = mode == AMP_MATMUL_FAST && job->kernels->has_fast &&
                       dtype_is_low(p->a.dtype) && dtype_is_low(p->b.dtype);
    if (may_be_fast && rows * cols >= MIN_FAST_REUSE * (rows + cols) && depth >= MIN_FAST_DEPTH)
        return METHOD_FAST;
    bool thin =
        2 * p->out.rows <= job->kernels->tile_rows || 2 * p->out.cols <= job->kernels->tile_cols;
    return thin && depth >= MIN_DOTS_DEPTH ? METHOD_DOTS : METHOD_EXACT;
}

static matmul_product patch_of(const matmul_job *job, int64_t index)
{
    const matmul_partition *cut = &job->partition;
    int64_t matrix = index / (cut->down * cut->across);
    int64_t row = index / cut->across % cut->down * cut->rows;
    int64_t col = index % cut->across * cut->cols;

    matmul_product p = job->product;
    p.a = matrix_rows(matrix_of_batch(p.a, matrix), row, cut->rows);
    p.b = matrix_cols(matrix_of_batch(p.b, matrix), col, cut->cols);
    p.out = matrix_rows(matrix_of_batch(p.out, matrix), row, cut->rows);
    p.out = matrix_cols(p.out, col, cut->cols);
    p.addend = matrix_rows(matrix_of_batch(p.addend, matrix), row, cut->rows);
    p.addend = matrix_cols(p.addend, col, cut->cols);
    return p;
}

static void run_task(void *context, int64_t task, int32_t worker)
{
    matmul_job *job = context;
    char *scratch = job->scratch + (job->scratch_by_task ? task : worker) * job->scratch_bytes;
    int64_t first = task * job->partition.patches_per_task;
    int64_t end = min_int(first + job->partition.patches_per_task, job->partition.patches);
    for (int64_t index = first; index < end; index++) {
        matmul_product patch = patch_of(job, index);
        int64_t refused = job->kernels->multiply(job->method, &patch, scratch);
        if (refused)
            atomic_fetch_add_explicit(&job->refused, refused, memory_order_relaxed);
    }
}

static amp_status run_job(matmul_job *job, amp_matmul_mode mode)
{
    int32_t threads = amp_get_num_threads();
    job->partition = matmul_partition_for(&job->product, job->batch, job->kernels, threads);
    job->method = choose_method(job, mode);
    int64_t tasks = ceil_div(job->partition.patches, job->partition.patches_per_task);
    job->scratch_by_task = tasks < threads;
    job->scratch_bytes =
        job->kernels->scratch_bytes(job->method, job->partition.rows, job->partition.cols);

    pool_block *scratch = cpu_scratch_acquire(min_int(tasks, threads) * job->scratch_bytes);
    if (!scratch)
        return error_last();
    job->scratch = scratch->handle;
    parallel_for(tasks, threads, run_task, job);
    cpu_scratch_release(scratch);
    return AMP_OK;
}

static int64_t result_count(const matmul_job *job)
{
    return job->batch * job->product.out.rows * job->product.out.cols;
}

static void round_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const matmul_job *job = context;
    int64_t first = task * TASK_ELEMENTS;
    job->kernels->round((float *)job->product.out.data + first,
                        min_int(TASK_ELEMENTS, result_count(job) - first), job->product.precision);
}

static bool run_by_library(matmul_job *job, amp_matmul_mode mode)
{
    if (!onednn_matmul(&job->product, job->batch, mode))
        return false;
    if (job->product.precision != job->product.out.dtype) /* it takes only dense results */
        parallel_for(ceil_div(result_count(job), TASK_ELEMENTS), amp_get_num_threads(), round_task,
                     job);
    return true;
}

amp_status cpu_matmul(amp_backend_device device, const amp_matmul_launch *launch)
{
    (void)device;
    matmul_job job = {
        .product = product_of(launch), .batch = launch->batch, .kernels = matmul_current_kernels()};
    fold_batch(&job);
    orient(&job.product);

    uint64_t work = (uint64_t)result_count(&job) * launch->k;
    if (run_by_library(&job, launch->mode)) {
        launch->stats->library += work;
        return AMP_OK;
    }
    TRY(run_job(&job, launch->mode));
    if (job.method == METHOD_FAST) {
        launch->stats->fast += work - job.refused;
        launch->stats->refused += job.refused;
    } else {
        launch->stats->exact += work;
    }
    return AMP_OK;
}
