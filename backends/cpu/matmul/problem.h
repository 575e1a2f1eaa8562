/* A matmul in host memory. */
#ifndef AMPKIT_CPU_MATMUL_PROBLEM_H
#define AMPKIT_CPU_MATMUL_PROBLEM_H

#include "cpu/matmul/matrix.h"

#include <ampkit/backend.h>

/* out = alpha * a * b / (row_scale * col_scale) + beta * addend, rounded to `precision`. */
typedef struct matmul_problem {
    amp_matrix out, a, b;
    amp_matrix addend;               /* its data is NULL if there is none, or if beta is 0 */
    amp_matrix row_scale, col_scale; /* float32, seen in out's shape; NULL data if there are none */
    int64_t batch;
    double alpha, beta;
    amp_dtype precision;
    amp_dtype autocast_dtype; /* float32 `a` and `b` are rounded to it, unless it is the default */
    amp_matmul_mode mode;     /* exact or fast */
    bool allows_int8;         /* beside the fast mode's engines */
    amp_matmul_role role;
    const amp_packed_matrix *packed_b;    /* optional */
    const amp_pointwise_launch *epilogue; /* optional; tiled engines run it */
} matmul_problem;

/* The type whose values an operand has once it is read. */
static inline amp_dtype operand_dtype(const matmul_problem *p, const amp_matrix *operand)
{
    return operand->dtype == AMP_FLOAT32 && p->autocast_dtype ? p->autocast_dtype : operand->dtype;
}

/* Whether the fast mode applies. */
static inline bool problem_may_be_fast(const matmul_problem *p)
{
    return p->mode == AMP_MATMUL_FAST && float_bytes(operand_dtype(p, &p->a)) <= 2 &&
           float_bytes(operand_dtype(p, &p->b)) <= 2;
}

/* Multiply-adds for each element of the operands, which is what pays for packing it. */
static inline double problem_reuse(const matmul_problem *p)
{
    return (double)p->out.rows * (double)p->out.cols / (double)(p->out.rows + p->out.cols);
}

/* The multiply-adds of one matrix of the batch. */
static inline double problem_work(const matmul_problem *p)
{
    return (double)p->out.rows * (double)p->out.cols * (double)p->a.cols;
}

/* Advances every matrix by `count` in the batch. */
static inline void problem_advance(matmul_problem *p, int64_t count)
{
    amp_matrix *all[] = {&p->out, &p->a, &p->b, &p->addend, &p->row_scale, &p->col_scale};
    for (int i = 0; i < 6; i++)
        if (all[i]->data)
            all[i]->data = matrix_of_batch(*all[i], count).data;
}

/* Makes it the transposed result, as b^T a^T. */
static inline void problem_transpose(matmul_problem *p)
{
    amp_matrix a = p->a, row_scale = p->row_scale;
    p->a = matrix_transposed(p->b);
    p->b = matrix_transposed(a);
    p->out = matrix_transposed(p->out);
    p->addend = matrix_transposed(p->addend);
    p->row_scale = matrix_transposed(p->col_scale);
    p->col_scale = matrix_transposed(row_scale);
}

#endif
