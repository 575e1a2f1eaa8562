#include "cpu/matmul/fast/fast.h"

#include "cpu/isa.h"

#include <string.h>

enum { CHUNK_COLS = CHUNK_BYTES / (BLOCK_DEPTH * sizeof(int16_t)) };

static ALWAYS_INLINE void add_outer_product(vi sums[TILE_ROWS][TILE_VECTORS], const int16_t *a,
                                            const int16_t *b, bool vnni)
{
    vi b_pairs[TILE_VECTORS];
    UNROLLED
    for (int64_t j = 0; j < TILE_VECTORS; j++)
        b_pairs[j] = vi_load_pairs(b + 2 * j * VF_LANES);
    UNROLLED
    for (int64_t i = 0; i < TILE_ROWS; i++) {
        int32_t a_pair;
        memcpy(&a_pair, a + i * CODE_STRIDE, sizeof a_pair);
        UNROLLED
        for (int64_t j = 0; j < TILE_VECTORS; j++)
            sums[i][j] = vnni ? vi_dot_add_vnni(vi_splat(a_pair), b_pairs[j], sums[i][j])
                              : vi_dot_add(vi_splat(a_pair), b_pairs[j], sums[i][j]);
    }
}

static ALWAYS_INLINE void multiply(const accuracy_guard *guard, const sums_tile *tile, bool vnni)
{
    int64_t depth = round_up(guard->a.block.lines.cols, 2);
    const int16_t *a = guard->a.block.codes + tile->row * CODE_STRIDE;
    const int16_t *b = guard->b.block.codes + tile->col * depth;

    vi sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < TILE_ROWS; i++) {
        UNROLLED
        for (int64_t j = 0; j < TILE_VECTORS; j++)
            sums[i][j] = vi_splat(0);
    }
#pragma GCC unroll 4
    for (int64_t k = 0; k < depth; k += 2)
        add_outer_product(sums, a + k, b + k * TILE_COLS, vnni);

    sums_tile target = *tile;
    const float *row_steps = guard->a.steps + tile->row, *col_steps = guard->b.steps + tile->col;
    UNROLLED
    for (int64_t i = 0; i < TILE_ROWS; i++) {
        UNROLLED
        for (int64_t j = 0; j < TILE_VECTORS; j++) {
            vf steps = vf_mul(vf_splat(row_steps[i]), vf_load(col_steps + j * VF_LANES));
            tile_add(&target, i, j, vf_mul(vi_to_float(sums[i][j]), steps));
        }
    }
}

static void multiply_tile(const void *guard, const sums_tile *tile)
{
    multiply(guard, tile, false);
}

static void multiply_tile_vnni(const void *guard, const sums_tile *tile)
{
    multiply(guard, tile, true);
}

static void add_refused_lines(patch_sums *sums, const accuracy_guard *guard,
                              const dots_scratch *scratch)
{
    dots_side refused_rows = {guard->a.block.lines, sums->stride, guard->a.refused};
    dots_side refused_cols = {guard->b.block.lines, 1, guard->b.refused};
    dots_side all_cols = {guard->b.block.lines, 1, NULL};
    sums_start(sums);
    dots_add_block(sums->data, scratch, &refused_rows, &all_cols);
    dots_add_block(sums->data, scratch, &refused_cols, &refused_rows);
}

int64_t fast_add_block(patch_sums *sums, const accuracy_guard *guard, const dots_scratch *scratch)
{
    int64_t rows = guard->a.block.lines.rows, cols = guard->b.block.lines.rows;
    int64_t accepted = (rows - guard->a.refused_count) * (cols - guard->b.refused_count);
    if (accepted < rows * cols)
        add_refused_lines(sums, guard, scratch);
    microkernel kernel = isa_has_vnni() ? multiply_tile_vnni : multiply_tile;
    for (int64_t col = 0; col < cols; col += CHUNK_COLS)
        sums_sweep(sums, col, min_int(CHUNK_COLS, cols - col), kernel, guard);
    return (rows * cols - accepted) * guard->a.block.lines.cols;
}
