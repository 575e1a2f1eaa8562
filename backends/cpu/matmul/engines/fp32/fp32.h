/* The engine of the exact mode, and every fast engine's fallback. */
#ifndef AMPKIT_CPU_MATMUL_FP32_H
#define AMPKIT_CPU_MATMUL_FP32_H

#include "cpu/matmul/engine.h"
#include "cpu/matmul/kernels/blocking.h"

#define fp32_multiply_fallback SIMD_NAME(matmul_fp32_multiply_left)

extern const matmul_engine SIMD_NAME(fp32_engine);

void fp32_multiply_fallback(const matmul_tile *tile, tile_fallback left);

#endif
