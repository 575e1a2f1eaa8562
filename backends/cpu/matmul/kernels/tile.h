/* The fp32 microkernel. It is inlined, so that strides which are constants fold. */
#ifndef AMPKIT_CPU_MATMUL_TILE_H
#define AMPKIT_CPU_MATMUL_TILE_H

#include "cpu/matmul/kernels/sums.h"

/* a [TILE_ROWS, depth], and b [depth, TILE_COLS] with dense rows. */
typedef struct tile_operands {
    const float *a, *b;
    int64_t a_row_stride, a_depth_stride, b_stride;
    int64_t depth;
} tile_operands;

static ALWAYS_INLINE void add_outer_product(vf sums[TILE_ROWS][TILE_VECTORS], const float *a,
                                            int64_t a_stride, const float *b)
{
    UNROLLED
    for (int64_t i = 0; i < TILE_ROWS; i++) {
        vf a_value = vf_splat(a[i * a_stride]);
        UNROLLED
        for (int64_t j = 0; j < TILE_VECTORS; j++)
            sums[i][j] = vf_mul_add(a_value, vf_load(b + j * VF_LANES), sums[i][j]);
    }
}

static ALWAYS_INLINE void tile_multiply(tile_operands from, const sums_tile *tile)
{
    vf sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < TILE_ROWS; i++) {
        UNROLLED
        for (int64_t j = 0; j < TILE_VECTORS; j++)
            sums[i][j] = vf_splat(0);
    }
#pragma GCC unroll 4
    for (int64_t k = 0; k < from.depth; k++)
        add_outer_product(sums, from.a + k * from.a_depth_stride, from.a_row_stride,
                          from.b + k * from.b_stride);

    sums_tile target = *tile;
    UNROLLED
    for (int64_t i = 0; i < TILE_ROWS; i++) {
        UNROLLED
        for (int64_t j = 0; j < TILE_VECTORS; j++)
            tile_add(&target, i, j, sums[i][j]);
    }
}

#endif
