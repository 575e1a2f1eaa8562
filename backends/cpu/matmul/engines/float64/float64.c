/* Matmul in float64, for checking gradients: plain C that the compiler vectorises. */
#include "base/parallel.h"
#include "cpu/matmul/kernels/blocking.h"
#include "cpu/matmul/plan.h"

#include <string.h>

enum { FLOAT64_SIDE = 64, FLOAT64_COLS = 32 };

typedef struct float64_scratch {
    double sums[FLOAT64_SIDE][FLOAT64_COLS];
    double b[FLOAT64_SIDE][FLOAT64_COLS];
} float64_scratch;

static double *element(const amp_matrix *matrix, int64_t row, int64_t col)
{
    return (double *)matrix->data + row * matrix->row_stride + col * matrix->col_stride;
}

static void add_block(float64_scratch *scratch, amp_matrix a, amp_matrix b)
{
    for (int64_t k = 0; k < b.rows; k++)
        for (int64_t j = 0; j < FLOAT64_COLS; j++)
            scratch->b[k][j] = j < b.cols ? *element(&b, k, j) : 0;

    for (int64_t i = 0; i < a.rows; i++) {
        double row[FLOAT64_COLS];
        memcpy(row, scratch->sums[i], sizeof row);
        for (int64_t k = 0; k < a.cols; k++) {
            double a_value = *element(&a, i, k);
            for (int64_t j = 0; j < FLOAT64_COLS; j++)
                row[j] += a_value * scratch->b[k][j];
        }
        memcpy(scratch->sums[i], row, sizeof row);
    }
}

static void multiply_part(const matmul_problem *p, float64_scratch *scratch, int64_t row,
                          int64_t col)
{
    amp_matrix a = matrix_rows(p->a, row, FLOAT64_SIDE), b = matrix_cols(p->b, col, FLOAT64_COLS);
    memset(scratch->sums, 0, a.rows * sizeof scratch->sums[0]);
    for (int64_t k = 0; k < a.cols; k += FLOAT64_SIDE)
        add_block(scratch, matrix_cols(a, k, FLOAT64_SIDE), matrix_rows(b, k, FLOAT64_SIDE));

    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < b.cols; j++) {
            double value = p->alpha * scratch->sums[i][j];
            if (p->addend.data)
                value += p->beta * *element(&p->addend, row + i, col + j);
            *element(&p->out, row + i, col + j) = value;
        }
    }
}

static void run_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    matmul_problem p = *(const matmul_problem *)context;
    int64_t down = ceil_div(p.out.rows, FLOAT64_SIDE), across = ceil_div(p.out.cols, FLOAT64_COLS);
    float64_scratch scratch;
    problem_advance(&p, task / (down * across));
    multiply_part(&p, &scratch, task / across % down * FLOAT64_SIDE, task % across * FLOAT64_COLS);
}

static amp_status run(const matmul_problem *p)
{
    int64_t parts = ceil_div(p->out.rows, FLOAT64_SIDE) * ceil_div(p->out.cols, FLOAT64_COLS);
    parallel_for(p->batch * parts,
                 plan_threads((double)p->batch * problem_work(p), amp_get_num_threads()), run_task,
                 (void *)p);
    return AMP_OK;
}

static bool accepts(const matmul_problem *problem)
{
    return problem->out.dtype == AMP_FLOAT64;
}

const matmul_engine SIMD_NAME(float64_engine) = {
    .name = "float64", .kind = ENGINE_EXACT, .accepts = accepts, .run = run};
