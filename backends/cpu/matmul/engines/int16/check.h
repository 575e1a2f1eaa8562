/* The accuracy check on single elements, and on a gradient's columns. */
#ifndef AMPKIT_CPU_MATMUL_INT16_CHECK_H
#define AMPKIT_CPU_MATMUL_INT16_CHECK_H

#include "cpu/matmul/engines/int16/panel.h"

#define check_elements SIMD_NAME(matmul_check_elements)
#define check_cols SIMD_NAME(matmul_check_cols)
#define check_heavy_rows SIMD_NAME(matmul_check_heavy_rows)

/* The panel's columns that are over budget in this block, and that the slab's other blocks do not
 * make up for. */
line_mask check_cols(const matmul_tile *tile, int64_t panel);

/* The rows of a gradient that would use too much of the error budget of a panel's columns. */
line_mask check_heavy_rows(const matmul_tile *tile, int64_t panel);

/* The quantized rows with an element whose error cannot be shown to be within
 * 2^-8 of the sum of its products' magnitudes. */
line_mask check_elements(const matmul_tile *tile);

#endif
