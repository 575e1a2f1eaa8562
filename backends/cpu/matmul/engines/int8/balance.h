/* Balancing: a factor for each K index, which multiplies `a` and divides `b`, so that both have the
 * same norm there. The products stay as they are, and an outlier channel or token no longer sets
 * every line's scale. */
#ifndef AMPKIT_CPU_MATMUL_INT8_BALANCE_H
#define AMPKIT_CPU_MATMUL_INT8_BALANCE_H

#include "cpu/matmul/engines/int8/panel.h"

#define int8_balance_blocks SIMD_NAME(matmul_int8_balance_blocks)

typedef enum block_method {
    BLOCK_IN_INT8,
    BLOCK_IN_FP32, /* an operand is not finite, or its squares leave fp32's range */
    BLOCK_IS_ZERO  /* one operand is, and the other is finite */
} block_method;

/* What one operand's elements get at each K index. */
typedef struct k_terms {
    /* They have the rotation's signs too, and b's undo its gain. */
    _Alignas(CACHE_LINE) float factors[MAX_BLOCK_K];
    float dither[MAX_BLOCK_K]; /* in steps */
} k_terms;

typedef struct int8_balance {
    k_terms a, b;
    block_method method;
} int8_balance;

static inline const int8_balance *balance_of(const matmul_block *block)
{
    return block->state;
}

/* The engine's `prepare`, whose scratch memory is a slab_profiles. */
void int8_balance_blocks(const matmul_block *blocks, int64_t count, void *scratch, int32_t threads);

#endif
