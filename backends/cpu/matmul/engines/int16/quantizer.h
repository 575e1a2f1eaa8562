/* What the steps of quantizing share. Each line has a lane of its own, so that no sum or maximum
 * needs a shuffle, and no line can affect another. */
#ifndef AMPKIT_CPU_MATMUL_INT16_QUANTIZER_H
#define AMPKIT_CPU_MATMUL_INT16_QUANTIZER_H

#include "cpu/matmul/engines/int16/balance.h"

#define store_codes SIMD_NAME(matmul_store_codes)

/* All that is the same for every panel of one operand in a block. */
typedef struct quantizer {
    const block_balance *balance;
    int64_t k_size;
    bool is_a, needs_bounds;
    /* If not NULL, the other operand's weights, against which each line is checked. */
    const k_weights *weights;
    float own_noise; /* the variance of a code's rounding error, times any further margin squared */
    float other_noise; /* over its lines, the mean square of a rounding error, as a weight */
    /* Of the estimated error, relative to the root of the sum of squared products. */
    float tolerance;
} quantizer;

/* VF_LANES lines of a staged panel. */
typedef struct lanes {
    float *values; /* PANEL_LINES floats from one K index to the next */
    int64_t first;
} lanes;

typedef struct line_sizes {
    vf peak, magnitudes, squares, weighted_squares;
} line_sizes;

static inline vf lanes_at(lanes lines, int64_t k)
{
    return vf_load(lines.values + k * PANEL_LINES);
}

/* Rounds the lines times `factor` into the panel, with what the accuracy check will need of them.
 * `extras` is NULL for columns. */
void store_codes(const quantizer *self, int16_panel *panel, row_extras *extras, lanes lines,
                 const line_sizes *sizes, vf factor);

#endif
