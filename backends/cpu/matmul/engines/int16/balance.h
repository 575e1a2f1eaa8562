/* Balancing: a power of two for each K index, which multiplies `a` and divides `b`. The products
 * stay as they are, and an outlier channel or token no longer sets every line's scale. */
#ifndef AMPKIT_CPU_MATMUL_INT16_BALANCE_H
#define AMPKIT_CPU_MATMUL_INT16_BALANCE_H

#include "cpu/matmul/engines/int16/panel.h"

#define balance_blocks SIMD_NAME(matmul_balance_blocks)

/* At each K index, an operand's sum of squares after balancing, over the largest such sum. It is
 * the weight that the index has in a row or column of the result. */
typedef struct k_weights {
    _Alignas(CACHE_LINE) float values[MAX_BLOCK_K]; /* padded with zeros */
    float total;
    float unit;  /* an element of this size has a weight of 1 */
    float share; /* a weight of 1, in those of the block with the largest unit */
} k_weights;

typedef struct block_balance {
    k_weights a, b; /* a's only for a gradient */
    /* For `b` and for `a`: what is added to each code before it is rounded. */
    float dither[2][MAX_BLOCK_K + PANEL_LINES];
    float factors[MAX_BLOCK_K];
    int16_t indices[MAX_BLOCK_K]; /* where the factor is not 1 */
    int64_t count;
    bool is_quantized; /* else the whole block falls back */
} block_balance;

static inline bool is_quantized(const matmul_block *block)
{
    return ((const block_balance *)block->state)->is_quantized;
}

/* The engine's `prepare`. Only a gradient looks at `a`. */
void balance_blocks(const matmul_block *blocks, int64_t count, void *memory, int32_t threads);

#endif
