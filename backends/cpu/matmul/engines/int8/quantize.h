/* The engine's packers: they balance, rotate and round the lines. */
#ifndef AMPKIT_CPU_MATMUL_INT8_QUANTIZE_H
#define AMPKIT_CPU_MATMUL_INT8_QUANTIZE_H

#include "cpu/matmul/engines/int8/panel.h"

#define int8_quantize_a SIMD_NAME(matmul_int8_quantize_a)
#define int8_quantize_b SIMD_NAME(matmul_int8_quantize_b)

void int8_quantize_a(char *panels, amp_matrix lines, const matmul_block *block, float *staging);
void int8_quantize_b(char *panels, amp_matrix lines, const matmul_block *block, float *staging);

#endif
