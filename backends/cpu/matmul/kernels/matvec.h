/* A matrix times one vector. Memory bounds it, so the matrix is read once, in the order in which
 * it is stored, and never copied. */
#ifndef AMPKIT_CPU_MATMUL_MATVEC_H
#define AMPKIT_CPU_MATMUL_MATVEC_H

#include "cpu/matmul/kernels/dots.h"

#define matvec_suits SIMD_NAME(matmul_matvec_suits)
#define matvec_multiply SIMD_NAME(matmul_matvec_multiply)

/* Whether one operand is a single line, and the other is dense one way. */
bool matvec_suits(const matmul_product *product);

/* Computes and stores the product of `sums`. */
void matvec_multiply(patch_sums *sums, const dots_scratch *scratch);

#endif
