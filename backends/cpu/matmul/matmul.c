/* The driver: turns a launch into a problem, and gives it to the first engine that takes it. */
#include "cpu/matmul/matmul.h"

#include "base/error.h"
#include "cpu/matmul/loops.h"
#include "cpu/memory.h"
#include "cpu/primitives.h"
#include "device/builtin.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_ENGINES = 16, FEW_ROWS = 64 };

/* Indexed by an engine's position in the table, which never changes in a process. */
static struct {
    _Atomic uint64_t multiply_adds, fell_back;
} counts[MAX_ENGINES];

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

static matmul_problem problem_of(const amp_matmul_launch *launch)
{
    matmul_problem problem = {.out = matrix_of(launch->out, launch->m, launch->n),
                              .a = matrix_of(launch->a, launch->m, launch->k),
                              .b = matrix_of(launch->b, launch->k, launch->n),
                              .addend = matrix_of(launch->addend, launch->m, launch->n),
                              .row_scale = matrix_of(launch->a_scale, launch->m, launch->n),
                              .col_scale = matrix_of(launch->b_scale, launch->m, launch->n),
                              .batch = launch->batch,
                              .alpha = launch->alpha,
                              .beta = launch->beta,
                              .precision = launch->precision,
                              .mode =
                                  launch->mode == AMP_MATMUL_INT8 ? AMP_MATMUL_FAST : launch->mode,
                              .allows_int8 = launch->mode == AMP_MATMUL_INT8,
                              .epilogue = launch->epilogue};
    if (launch->beta == 0)
        problem.addend.data = NULL;
    /* A back end that builds on this one may have been compiled with a shorter struct. */
    if (launch->size >= offsetof(amp_matmul_launch, packed_b) + sizeof(void *)) {
        problem.role = launch->packed_b ? AMP_MATMUL_FORWARD : launch->role;
        problem.autocast_dtype = launch->autocast_dtype;
        problem.packed_b = launch->packed_b;
    }
    return problem;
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

/* A batch that shares `b` is one taller matmul, if its matrices are evenly stacked. */
static void fold_batch(matmul_problem *p)
{
    if (p->batch == 1 || p->b.batch_stride != 0 || !batch_continues_rows(&p->a) ||
        !batch_continues_rows(&p->out) || !batch_continues_rows(&p->addend) || p->row_scale.data)
        return;
    stack(&p->a, p->batch);
    stack(&p->out, p->batch);
    stack(&p->addend, p->batch);
    p->batch = 1;
    p->epilogue = NULL; /* it has the launch's shape */
}

/* A large `b` that meets few rows is better streamed through a thread's cache, as `a` is. Else the
 * result should be row-major, as tiles are. */
static bool is_faster_transposed(const matmul_problem *p)
{
    int64_t rows = p->out.rows, cols = p->out.cols;
    if (min_int(rows, cols) <= FEW_ROWS && max_int(rows, cols) >= 4 * FEW_ROWS)
        return rows < cols;
    return llabs(p->out.col_stride) > llabs(p->out.row_stride) && rows > 1 && cols > 1;
}

static void prepare_for_tiles(matmul_problem *p, const matmul_engine *engine)
{
    /* Panels serve only their own engine, and hold b's values with no further rounding. */
    if (p->packed_b && (p->packed_b->engine != engine || operand_dtype(p, &p->b) != p->b.dtype))
        p->packed_b = NULL;
    /* Every engine treats `a` and `b` alike in a weight's gradient. */
    bool may_transpose = engine->is_symmetric || p->role == AMP_MATMUL_GRAD_WEIGHT;
    if (may_transpose && !p->packed_b && is_faster_transposed(p)) {
        problem_transpose(p);
        p->epilogue = NULL;
    }
}

static void count_work(amp_matmul_stats *stats, int64_t index, const matmul_problem *p,
                       uint64_t fell_back)
{
    uint64_t *by_kind[] = {[ENGINE_EXACT] = &stats->exact,
                           [ENGINE_FAST] = &stats->fast,
                           [ENGINE_LIBRARY] = &stats->library};
    uint64_t work = (uint64_t)(p->batch * p->out.rows * p->out.cols) * p->a.cols - fell_back;
    *by_kind[ISA_PICK(matmul_kernels)->engines[index]->kind] += work;
    stats->refused += fell_back;
    atomic_fetch_add_explicit(&counts[index].multiply_adds, work, memory_order_relaxed);
    atomic_fetch_add_explicit(&counts[index].fell_back, fell_back, memory_order_relaxed);
}

/* Leaves the problem's epilogue set if it has been run. */
static amp_status run_on(const matmul_engine *engine, matmul_problem *p, uint64_t *fell_back)
{
    if (!engine->accepts(p))
        return AMP_ERR_UNSUPPORTED;
    if (!engine->run) {
        prepare_for_tiles(p, engine);
        return loops_run(engine, p, fell_back);
    }
    TRY(engine->run(p));
    p->epilogue = NULL;
    return AMP_OK;
}

amp_status cpu_matmul(amp_backend_device device, const amp_matmul_launch *launch)
{
    const matmul_engine *const *engines = ISA_PICK(matmul_kernels)->engines;
    matmul_problem problem = problem_of(launch);
    fold_batch(&problem);
    uint64_t fell_back = 0;
    int64_t index = 0;
    amp_status status;
    /* The last engine takes whatever the others leave. */
    while ((status = run_on(engines[index], &problem, &fell_back)) == AMP_ERR_UNSUPPORTED)
        index++;
    TRY(status);
    count_work(launch->stats, index, &problem, fell_back);
    if (launch->epilogue && !problem.epilogue)
        return ISA_PICK(cpu_kernels)->pointwise(device, launch->epilogue);
    return AMP_OK;
}

bool cpu_matmul_engine_stats(int32_t index, amp_matmul_engine_stats *stats)
{
    const matmul_engine *const *engines = ISA_PICK(matmul_kernels)->engines;
    for (int32_t i = 0; engines[i]; i++) {
        if (i == index) {
            stats->name = engines[i]->name;
            stats->multiply_adds = counts[i].multiply_adds;
            stats->fell_back = counts[i].fell_back;
            return true;
        }
    }
    return false;
}
