/* From finished sums to the stored result. */
#ifndef AMPKIT_CPU_MATMUL_STORE_H
#define AMPKIT_CPU_MATMUL_STORE_H

#include "cpu/matmul/engine.h"
#include "cpu/matmul/kernels/blocking.h"

#define store_sums SIMD_NAME(matmul_store_sums)
#define store_rows SIMD_NAME(matmul_store_rows)

/* Applies the problem's factors and addend to the sums, which it overwrites, and stores them. */
void store_sums(const matmul_problem *problem, const matmul_sums *sums);

/* Rounds sums whose rows are padded to whole vectors, and stores them as they are. */
void store_rows(const amp_matrix *out, amp_dtype precision, const float *sums, int64_t stride);

#endif
