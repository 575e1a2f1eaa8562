/* The driver: picks a method, and hands patches of the result to threads. */
#include "cpu/matmul/matmul.h"

#include "base/error.h"
#include "base/parallel.h"
#include "cpu/matmul/epilogue.h"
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
    const amp_pointwise_launch *epilogue; /* if each patch is to run its own part */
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
                              .row_scale = matrix_of(launch->a_scale, launch->m, launch->n),
                              .col_scale = matrix_of(launch->b_scale, launch->m, launch->n),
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
static bool fold_batch(matmul_job *job)
{
    matmul_product *p = &job->product;
    if (job->batch == 1 || p->b.batch_stride != 0 || !batch_continues_rows(&p->a) ||
        !batch_continues_rows(&p->out) || !batch_continues_rows(&p->addend) || p->row_scale.data)
        return false;
    stack(&p->a, job->batch);
    stack(&p->out, job->batch);
    stack(&p->addend, job->batch);
    job->batch = 1;
    return true;
}

/* The kernels store along rows, so a result laid out by columns is computed transposed. */
static bool orient(matmul_product *p)
{
    if (p->out.rows == 1 || p->out.cols == 1 ||
        llabs(p->out.col_stride) <= llabs(p->out.row_stride))
        return false;
    amp_matrix a = p->a, row_scale = p->row_scale;
    p->a = matrix_transposed(p->b);
    p->b = matrix_transposed(a);
    p->out = matrix_transposed(p->out);
    p->addend = matrix_transposed(p->addend);
    p->row_scale = matrix_transposed(p->col_scale);
    p->col_scale = matrix_transposed(row_scale);
    return true;
}

static matmul_method choose_method(const matmul_job *job, amp_matmul_mode mode)
{
    const matmul_product *p = &job->product;
    int64_t rows = job->partition.rows, cols = job->partition.cols, depth = p->a.cols;
    if (p->out.dtype == AMP_FLOAT64)
        return METHOD_FLOAT64;
    bool may_be_fast = mode == AMP_MATMUL_FAST && job->kernels->has_fast &&
                       float_bytes(p->a.dtype) <= 2 && float_bytes(p->b.dtype) <= 2;
    if (may_be_fast && rows * cols >= MIN_FAST_REUSE * (rows + cols) && depth >= MIN_FAST_DEPTH)
        return METHOD_FAST;
    bool thin =
        2 * p->out.rows <= job->kernels->tile_rows || 2 * p->out.cols <= job->kernels->tile_cols;
    return thin && depth >= MIN_DOTS_DEPTH ? METHOD_DOTS : METHOD_EXACT;
}

/* Where a patch lies in the result. */
static epilogue_part part_of(const matmul_job *job, int64_t index)
{
    const matmul_partition *cut = &job->partition;
    const amp_matrix *out = &job->product.out;
    int64_t row = index / cut->across % cut->down * cut->rows;
    int64_t col = index % cut->across * cut->cols;
    return (epilogue_part){
        {index / (cut->down * cut->across), row, col},
        {1, min_int(cut->rows, out->rows - row), min_int(cut->cols, out->cols - col)}};
}

static amp_matrix rows_in(amp_matrix matrix, const epilogue_part *part)
{
    return matrix_rows(matrix_of_batch(matrix, part->first[0]), part->first[1], part->shape[1]);
}

static amp_matrix box_in(amp_matrix matrix, const epilogue_part *part)
{
    return matrix_cols(rows_in(matrix, part), part->first[2], part->shape[2]);
}

static matmul_product patch_of(const matmul_job *job, const epilogue_part *part)
{
    matmul_product p = job->product;
    p.a = rows_in(p.a, part);
    p.b = matrix_cols(matrix_of_batch(p.b, part->first[0]), part->first[2], part->shape[2]);
    p.out = box_in(p.out, part);
    p.addend = box_in(p.addend, part);
    p.row_scale = box_in(p.row_scale, part);
    p.col_scale = box_in(p.col_scale, part);
    return p;
}

static void run_task(void *context, int64_t task, int32_t worker)
{
    matmul_job *job = context;
    char *scratch = job->scratch + (job->scratch_by_task ? task : worker) * job->scratch_bytes;
    int64_t first = task * job->partition.patches_per_task;
    int64_t end = min_int(first + job->partition.patches_per_task, job->partition.patches);
    for (int64_t index = first; index < end; index++) {
        epilogue_part part = part_of(job, index);
        matmul_product patch = patch_of(job, &part);
        int64_t refused = job->kernels->multiply(job->method, &patch, scratch);
        if (refused)
            atomic_fetch_add_explicit(&job->refused, refused, memory_order_relaxed);
        if (job->epilogue)
            epilogue_run(job->epilogue, &part);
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

static void count_work(amp_matmul_stats *stats, const matmul_job *job, bool by_library)
{
    uint64_t work = (uint64_t)result_count(job) * job->product.a.cols;
    if (by_library) {
        stats->library += work;
    } else if (job->method == METHOD_FAST) {
        stats->fast += work - job->refused;
        stats->refused += job->refused;
    } else {
        stats->exact += work;
    }
}

amp_status cpu_matmul(amp_backend_device device, const amp_matmul_launch *launch)
{
    matmul_job job = {
        .product = product_of(launch), .batch = launch->batch, .kernels = matmul_current_kernels()};
    bool folded = fold_batch(&job), turned = orient(&job.product);
    bool by_library = run_by_library(&job, launch->mode);
    if (!by_library) {
        /* While a patch is in the cache, if patches are still boxes of the launch's shape. */
        job.epilogue = folded || turned ? NULL : launch->epilogue;
        TRY(run_job(&job, launch->mode));
    }
    count_work(launch->stats, &job, by_library);
    if (launch->epilogue && !job.epilogue)
        return ISA_PICK(cpu_kernels)->pointwise(device, launch->epilogue);
    return AMP_OK;
}
