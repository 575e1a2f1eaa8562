/* Products in float64, for checking gradients: plain C that the compiler vectorises. */
#ifndef AMPKIT_CPU_MATMUL_FLOAT64_H
#define AMPKIT_CPU_MATMUL_FLOAT64_H

#include "cpu/matmul/kernels/blocking.h"

#define float64_multiply SIMD_NAME(matmul_float64_multiply)

enum { FLOAT64_SIDE = 64, FLOAT64_COLS = 32 };

typedef struct float64_scratch {
    double sums[FLOAT64_SIDE][FLOAT64_COLS];
    double b[FLOAT64_SIDE][FLOAT64_COLS];
} float64_scratch;

void float64_multiply(const matmul_product *product, float64_scratch *scratch);

#endif
