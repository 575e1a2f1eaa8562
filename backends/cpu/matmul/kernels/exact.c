#include "cpu/matmul/kernels/exact.h"

#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/tile.h"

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

static void multiply_tile(const void *context, const sums_tile *tile)
{
    const exact_operands *operands = context;
    int64_t depth = operands->depth;
    tile_multiply((tile_operands){.a = operands->lines + tile->row * LINE_STRIDE,
                                  .b = operands->panels + (tile->col - operands->first_col) * depth,
                                  .a_row_stride = LINE_STRIDE,
                                  .a_depth_stride = 1,
                                  .b_stride = TILE_COLS,
                                  .depth = depth},
                  tile);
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
