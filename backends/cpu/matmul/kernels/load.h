/* Reading operands. Types, strides and transposition end here: the kernels see only fp32. */
#ifndef AMPKIT_CPU_MATMUL_LOAD_H
#define AMPKIT_CPU_MATMUL_LOAD_H

#include "cpu/matmul/kernels/blocking.h"

#define load_rows SIMD_NAME(matmul_load_rows)
#define load_lines SIMD_NAME(matmul_load_lines)
#define load_panels SIMD_NAME(matmul_load_panels)
#define load_panels_of_words SIMD_NAME(matmul_load_panels_of_words)

/* Element (i, j) goes to dst[i * stride + j]. */
void load_rows(float *dst, int64_t stride, const amp_matrix *src);

/* Rows of up to BLOCK_DEPTH, LINE_STRIDE apart, padded with zeros to a multiple of DEPTH_STEP.
 * Rows of zeros follow, up to a multiple of `multiple`. */
void load_lines(float *dst, const amp_matrix *src, int64_t multiple);

/* One dense panel [src->rows, TILE_COLS] after another, the last padded with zeros. */
void load_panels(float *dst, const amp_matrix *src);

/* The same panels from lines of any 32-bit words, `stride` words apart. */
void load_panels_of_words(void *dst, const void *src, int64_t stride, int64_t lines, int64_t depth);

#endif
