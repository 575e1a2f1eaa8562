/* A patch's fp32 sums, from the first block of depth to the stored result. */
#ifndef AMPKIT_CPU_MATMUL_SUMS_H
#define AMPKIT_CPU_MATMUL_SUMS_H

#include "cpu/matmul/kernels/blocking.h"

#define sums_take SIMD_NAME(matmul_sums_take)
#define sums_begin SIMD_NAME(matmul_sums_begin)
#define sums_start SIMD_NAME(matmul_sums_start)
#define sums_sweep SIMD_NAME(matmul_sums_sweep)
#define sums_store_all SIMD_NAME(matmul_sums_store_all)
#define sums_round SIMD_NAME(matmul_sums_round)

typedef struct patch_sums {
    const matmul_product *product;
    float *data; /* padded to whole tiles */
    int64_t stride;
    float *addend_row;
    float *col_factors; /* the reciprocals of the columns' scales */
    bool started;       /* `data` holds sums, which the next block adds to */
    bool last_block;    /* so sweeps store the result */
} patch_sums;

/* One tile of the sums, for a microkernel to set, or to add to if it has `started`. */
typedef struct sums_tile {
    int64_t row, col; /* in the patch */
    float *data;
    int64_t stride;
    bool started;
} sums_tile;

typedef void (*microkernel)(const void *operands, const sums_tile *tile);

static ALWAYS_INLINE void tile_add(const sums_tile *tile, int64_t row, int64_t vector, vf values)
{
    float *sum = tile->data + row * tile->stride + vector * VF_LANES;
    vf_store(sum, tile->started ? vf_add(vf_load(sum), values) : values);
}

patch_sums sums_take(arena *scratch, int64_t rows, int64_t cols);

/* Makes them the sums of `product`. */
void sums_begin(patch_sums *sums, const matmul_product *product);

/* Sets the sums to zero unless they have started, so that single ones can be added to. */
void sums_start(patch_sums *sums);

/* Runs `kernel` on every tile of some columns. In the last block it also stores them, a strip
 * at a time while that is in the cache. */
void sums_sweep(const patch_sums *sums, int64_t first_col, int64_t cols, microkernel kernel,
                const void *operands);

/* Stores the result from sums that no sweep has stored. */
void sums_store_all(const patch_sums *sums);

/* Rounds finished sums, which a library stored, in place. */
void sums_round(float *values, int64_t count, amp_dtype precision);

#endif
