/* The fp32 kernel on packed panels. */
#ifndef AMPKIT_CPU_MATMUL_EXACT_H
#define AMPKIT_CPU_MATMUL_EXACT_H

#include "cpu/matmul/kernels/sums.h"

#define exact_take SIMD_NAME(matmul_exact_take)
#define exact_add_block SIMD_NAME(matmul_exact_add_block)

typedef struct exact_scratch {
    float *lines, *panels;
} exact_scratch;

exact_scratch exact_take(arena *scratch, int64_t rows, int64_t cols);

/* Adds a * b, one block deep, to the sums. */
void exact_add_block(const patch_sums *sums, const exact_scratch *scratch, const amp_matrix *a,
                     const amp_matrix *b);

#endif
