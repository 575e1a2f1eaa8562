#include "cpu/matmul/engines/fp32/fp32.h"

#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/microkernel.h"

/* Between rows that are packed as rows. It spreads them over the cache's sets. */
enum { ROW_GAP = CACHE_LINE / sizeof(float) };

/* The kernel broadcasts single elements of `a`, so `a` keeps its order and is never transposed. */
static bool is_packed_by_rows(const amp_matrix *a)
{
    return a->col_stride == 1;
}

static int64_t row_floats(const amp_matrix *a)
{
    return padded_k(a->cols) + ROW_GAP;
}

// NOLINTBEGIN(readability-non-const-parameter): they are matmul_packers
static void pack_a(char *panels, amp_matrix lines, const matmul_block *block, float *staging)
{
    (void)staging;
    amp_dtype rounding = block->problem->autocast_dtype;
    if (!is_packed_by_rows(&lines)) {
        load_panels((float *)panels, block->a_panel_bytes / (int64_t)sizeof(float), &lines,
                    rounding);
        return;
    }
    for (int64_t first = 0; first < lines.rows; first += PANEL_LINES) {
        amp_matrix rows = matrix_rows(lines, first, PANEL_LINES);
        load_rounded_rows((float *)(panels + first / PANEL_LINES * block->a_panel_bytes),
                          row_floats(&lines), &rows, rounding);
    }
}

static void pack_b(char *panels, amp_matrix lines, const matmul_block *block, float *staging)
{
    (void)staging;
    load_panels((float *)panels, block->b_panel_bytes / (int64_t)sizeof(float), &lines,
                block->problem->autocast_dtype);
}
// NOLINTEND(readability-non-const-parameter)

static void multiply_rows(const matmul_tile *tile, tile_masks masks, bool by_rows)
{
    const amp_matrix *a = &tile->block->a;
    kernel_operands from = {.a = tile->a,
                            .b = tile->b,
                            .a_row_bytes = (by_rows ? row_floats(a) : 1) * (int64_t)sizeof(float),
                            .a_step_bytes = (by_rows ? 1 : PANEL_LINES) * (int64_t)sizeof(float),
                            .b_panel_bytes = tile->block->b_panel_bytes,
                            .steps = a->cols};
    kernel_target target = kernel_target_of(tile, masks);
    kernel_multiply((kernel){vf_mul_add, kernel_add}, &from, masks, tile->panels, &target);
}

static tile_fallback multiply(const matmul_tile *tile)
{
    multiply_rows(tile, whole_tile(tile), is_packed_by_rows(&tile->block->a));
    return (tile_fallback){0};
}

/* One column, with a row in each lane. `b` is its first element. */
static void multiply_col(const matmul_tile *tile, const float *b, int64_t col, line_mask rows)
{
    const float *a = (const float *)tile->a;
    float results[PANEL_LINES];
    for (int64_t lane = 0; lane < PANEL_LINES; lane += VF_LANES) {
        vf sums[K_STEP] = {0};
        for (int64_t k = 0; k < tile->block->a.cols; k += K_STEP) {
            UNROLLED
            for (int64_t i = 0; i < K_STEP; i++)
                sums[i] = vf_mul_add(vf_load(a + (k + i) * PANEL_LINES + lane),
                                     vf_splat(b[(k + i) * PANEL_LINES]), sums[i]);
        }
        UNROLLED
        for (int64_t i = 1; i < K_STEP; i++)
            sums[0] = vf_add(sums[0], sums[i]);
        vf_store(results + lane, sums[0]);
    }
    while (rows) {
        int64_t row = take_line(&rows);
        tile->sums[row * TILE_COLS + col] += results[row];
    }
}

void fp32_multiply_fallback(const matmul_tile *tile, tile_fallback left)
{
    multiply_rows(tile, left.rows, false);
    for (int64_t panel = 0; panel < tile->panels; panel++) {
        const float *b = (const float *)(tile->b + panel * tile->block->b_panel_bytes);
        for (line_mask cols = mask_of(left.cols, panel); cols;) {
            int64_t col = take_line(&cols);
            multiply_col(tile, b + col, panel * PANEL_LINES + col,
                         first_lines(tile->rows) & ~mask_of(left.rows, panel));
        }
    }
}

static bool accepts(const matmul_problem *problem)
{
    return problem->out.dtype != AMP_FLOAT64;
}

const matmul_engine SIMD_NAME(fp32_engine) = {.name = "fp32",
                                              .kind = ENGINE_EXACT,
                                              .accepts = accepts,
                                              .is_symmetric = true,
                                              .element_bytes = sizeof(float),
                                              .a_header_bytes = PANEL_LINES * CACHE_LINE,
                                              .pack_a = pack_a,
                                              .pack_b = pack_b,
                                              .multiply = multiply};
