#include "cpu/matmul/kernels/exact.h"

#include "cpu/matmul/kernels/load.h"

enum { CHUNK_COLS = CHUNK_BYTES / (BLOCK_DEPTH * sizeof(float)) };

typedef struct exact_operands {
    const float *lines, *panels;
    int64_t first_col, depth;
} exact_operands;

exact_scratch exact_take(arena *scratch, int64_t rows, int64_t cols)
{
    exact_scratch taken;
    taken.lines = ARENA_TAKE(scratch, float, round_up(rows, TILE_ROWS) * LINE_STRIDE);
    taken.panels =
        ARENA_TAKE(scratch, float, min_int(round_up(cols, TILE_COLS), CHUNK_COLS) * BLOCK_DEPTH);
    return taken;
}

static ALWAYS_INLINE void add_outer_product(vf sums[TILE_ROWS][TILE_VECTORS], const float *a,
                                            const float *b)
{
    UNROLLED
    for (int64_t i = 0; i < TILE_ROWS; i++) {
        vf a_value = vf_splat(a[i * LINE_STRIDE]);
        UNROLLED
        for (int64_t j = 0; j < TILE_VECTORS; j++)
            sums[i][j] = vf_mul_add(a_value, vf_load(b + j * VF_LANES), sums[i][j]);
    }
}

static void multiply_tile(const void *context, const sums_tile *tile)
{
    const exact_operands *operands = context;
    int64_t depth = operands->depth;
    const float *a = operands->lines + tile->row * LINE_STRIDE;
    const float *b = operands->panels + (tile->col - operands->first_col) * depth;

    vf sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < TILE_ROWS; i++) {
        UNROLLED
        for (int64_t j = 0; j < TILE_VECTORS; j++)
            sums[i][j] = vf_splat(0);
    }
#pragma GCC unroll 4
    for (int64_t k = 0; k < depth; k++)
        add_outer_product(sums, a + k, b + k * TILE_COLS);

    sums_tile target = *tile;
    UNROLLED
    for (int64_t i = 0; i < TILE_ROWS; i++) {
        UNROLLED
        for (int64_t j = 0; j < TILE_VECTORS; j++)
            tile_add(&target, i, j, sums[i][j]);
    }
}

void exact_add_block(const patch_sums *sums, const exact_scratch *scratch, const amp_matrix *a,
                     const amp_matrix *b)
{
    load_lines(scratch->lines, a, TILE_ROWS);
    for (int64_t col = 0; col < b->cols; col += CHUNK_COLS) {
        amp_matrix chunk = matrix_cols(*b, col, CHUNK_COLS);
        load_panels(scratch->panels, &chunk);
        exact_operands operands = {scratch->lines, scratch->panels, col, a->cols};
        sums_sweep(sums, col, chunk.cols, multiply_tile, &operands);
    }
}
