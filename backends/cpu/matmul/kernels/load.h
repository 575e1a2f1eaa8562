/* Reading operands. Types, strides and transposition end here: the kernels see only fp32.
 * float32 elements are rounded to `rounding`, unless that is AMP_DTYPE_DEFAULT. */
#ifndef AMPKIT_CPU_MATMUL_LOAD_H
#define AMPKIT_CPU_MATMUL_LOAD_H

#include "cpu/matmul/engine.h"
#include "cpu/matmul/kernels/blocking.h"

#define load_rounded_rows SIMD_NAME(matmul_load_rounded_rows)
#define load_panels SIMD_NAME(matmul_load_panels)
#define load_each_panel SIMD_NAME(matmul_load_each_panel)

/* Element (i, j) goes to dst[i * stride + j], and nothing else is written. */
void load_rounded_rows(float *dst, int64_t stride, const amp_matrix *src, amp_dtype rounding);

static inline void load_rows(float *dst, int64_t stride, const amp_matrix *src)
{
    load_rounded_rows(dst, stride, src, AMP_DTYPE_DEFAULT);
}

/* Panels [padded_k(K), PANEL_LINES], `stride` floats apart, with zeros as their padding. */
void load_panels(float *dst, int64_t stride, const amp_matrix *lines, amp_dtype rounding);

/* Turns such a panel, which it may overwrite, into an engine's own. */
typedef void (*panel_converter)(char *packed, float *panel, const void *context);

/* Loads the lines into `staging`, and converts each panel to one of `packed`. */
void load_each_panel(char *packed, int64_t packed_bytes, const amp_matrix *lines,
                     amp_dtype rounding, float *staging, panel_converter convert,
                     const void *context);

#endif
