/* The int16 kernel, on a block that the guard has passed. */
#ifndef AMPKIT_CPU_MATMUL_FAST_H
#define AMPKIT_CPU_MATMUL_FAST_H

#include "cpu/matmul/fast/guard.h"
#include "cpu/matmul/kernels/dots.h"

#define fast_add_block SIMD_NAME(matmul_fast_add_block)

/* Adds the guard's block to the sums, its refused lines in fp32. Returns their multiply-adds. */
int64_t fast_add_block(patch_sums *sums, const accuracy_guard *guard, const dots_scratch *scratch);

#endif
