/* A few lines of one operand against all lines of the other, as fp32 dot products. It serves
 * thin results, and the lines that the guard refuses. */
#ifndef AMPKIT_CPU_MATMUL_DOTS_H
#define AMPKIT_CPU_MATMUL_DOTS_H

#include "cpu/matmul/kernels/sums.h"

#define dots_take SIMD_NAME(matmul_dots_take)
#define dots_add_block SIMD_NAME(matmul_dots_add_block)

/* Room for so many widened lines. */
enum { FEW_LINES = 32, MANY_LINES = 64 };

typedef struct dots_scratch {
    float *few, *many;
} dots_scratch;

/* One operand's part in a block. */
typedef struct dots_side {
    amp_matrix lines;
    int64_t sums_stride; /* from one line's sums to the next's */
    const bool *marked;  /* optional, for each line */
} dots_side;

dots_scratch dots_take(arena *scratch);

/* Adds to `sums` the products of the marked lines of `few` (all, with no marks) and the
 * unmarked lines of `many`. */
void dots_add_block(float *sums, const dots_scratch *scratch, const dots_side *few,
                    const dots_side *many);

#endif
