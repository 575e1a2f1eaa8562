/* The guard's test: whether a quantized line keeps its row or column of the result within the
 * contract. docs/matmul.md derives it. */
#ifndef AMPKIT_CPU_MATMUL_JUDGE_H
#define AMPKIT_CPU_MATMUL_JUDGE_H

#include "cpu/matmul/fast/quantize.h"

#define judge_summarize SIMD_NAME(matmul_judge_summarize)
#define judge_line SIMD_NAME(matmul_judge_line)
#define judge_settle SIMD_NAME(matmul_judge_settle)

/* A line over the blocks so far. */
typedef struct line_account {
    double sum, residual_sum;
    double weight;           /* its squared steps, which follow its squared norm */
    double allowance, spent; /* of squared error */
} line_account;

/* Over an operand's lines, the sums of their squared means. */
typedef struct mean_squares {
    double values, residuals;
} mean_squares;

/* All that the test of a line needs to know of the other operand. */
typedef struct operand_summary {
    mean_squares in_block, so_far;
    double min_square, max_square, max_residual_square; /* over its profile */
    double tolerance;       /* the squared error allowed for each unit of size */
    double underflow_error; /* the most that could go unmeasured in a line whose step is 1 */
} operand_summary;

typedef enum verdict {
    ACCEPTED,
    INACCURATE,
    UNMEASURABLE /* out of range, or with products too small to tell */
} verdict;

/* `accounts` cover the `depth_done` before this block. */
operand_summary judge_summarize(const quantized_block *block, const line_account *accounts,
                                int64_t depth_done);

verdict judge_line(const line_report *line, const line_account *account,
                   const operand_summary *other);

/* Enters a block in a line's account. One that was not `quantized` in the end cost nothing. */
void judge_settle(line_account *account, const line_report *line, const operand_summary *other,
                  bool quantized);

#endif
