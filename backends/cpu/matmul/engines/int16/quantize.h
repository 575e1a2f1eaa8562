/* Packing: rounds each line of a block to int16, and measures what that lost. */
#ifndef AMPKIT_CPU_MATMUL_INT16_QUANTIZE_H
#define AMPKIT_CPU_MATMUL_INT16_QUANTIZE_H

#include "cpu/matmul/engines/int16/panel.h"

#define quantize_a SIMD_NAME(matmul_quantize_a)
#define quantize_b SIMD_NAME(matmul_quantize_b)

void quantize_a(char *panels, amp_matrix lines, const matmul_block *block, float *staging);
void quantize_b(char *panels, amp_matrix lines, const matmul_block *block, float *staging);

#endif
