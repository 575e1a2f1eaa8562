/* 16-bit and float8 operands as block-scaled int16, which x86 multiplies twice as fast as fp32. */
#include "cpu/matmul/engines/int16/balance.h"
#include "cpu/matmul/engines/int16/check.h"
#include "cpu/matmul/engines/int16/quantize.h"
#include "cpu/matmul/fallback.h"
#include "cpu/matmul/kernels/profile.h"

/* Below these, quantizing costs more than the kernel saves. */
enum { MIN_REUSE = 44, MIN_K = 64 };

/* One at a time, more columns fall back more slowly than their whole panel. */
enum { MAX_SINGLE_COLS = 5 };

typedef struct scaled_sums {
    kernel_target tile;
    const float *row_scales;
    float col_scales[TILE_COLS];
} scaled_sums;

/* The scales come in turn, since their product alone could underflow. */
static inline void add_scaled(const void *context, int64_t row, int64_t col, vf sum)
{
    const scaled_sums *target = context;
    vf scaled = vf_mul(vi_to_float((vi)sum), vf_splat(target->row_scales[row]));
    vf_store(target->tile.sums + row * TILE_COLS + col,
             vf_mul_add(scaled, vf_load(target->col_scales + col),
                        kernel_sum_before(&target->tile, row, col)));
}

static void add_codes(const matmul_tile *tile, tile_masks rows, tile_masks skipped_cols)
{
    scaled_sums target;
    target.tile = kernel_target_of(tile, rows);
    target.row_scales = tile_a(tile)->scales;
    for (int64_t col = 0; col < tile->panels * PANEL_LINES; col += VF_LANES) {
        vf scales = vf_load(tile_b(tile, col / PANEL_LINES)->scales + col % PANEL_LINES);
        vf_store(target.col_scales + col,
                 vf_select(vmask_from_bits((uint32_t)(skipped_cols >> col)), vf_splat(0), scales));
    }
    kernel_operands from = {.a = (const char *)(tile_a(tile) + 1),
                            .b = (const char *)(tile_b(tile, 0) + 1),
                            .a_row_bytes = 2 * sizeof(int16_t),
                            .a_step_bytes = PAIR_ROW_BYTES,
                            .b_panel_bytes = tile->block->b_panel_bytes,
                            .steps = ceil_div(tile->block->b.cols, 2)};
    if (isa_has_vnni())
        kernel_multiply((kernel){vf_dot_add_vnni, add_scaled}, &from, rows, tile->panels, &target);
    else
        kernel_multiply((kernel){vf_dot_add_int16, add_scaled}, &from, rows, tile->panels, &target);
}

/* Adds the rows' outliers times b's unquantized elements, but not where the fallback will. */
static void add_outliers(const matmul_tile *tile, tile_masks fallback)
{
    const row_extras *extras = tile_extras(tile);
    const outlier *end = extras->outliers + extras->outlier_count;
    const char *wide = fallback_b(tile);
    for (int64_t col = 0; col < tile->panels * PANEL_LINES; col += VF_LANES) {
        int64_t panel = col / PANEL_LINES, lane = col % PANEL_LINES;
        const float *b = (const float *)(wide + panel * tile->block->fallback->panel_bytes) + lane;
        vmask is_left = vf_equal(vf_load(tile_b(tile, panel)->scales + lane), vf_splat(0));
        float *sums = tile->sums + col;
        line_mask skipped = mask_of(fallback, panel);
        for (const outlier *o = extras->outliers; o < end; o++) {
            vf b_row = vf_select(is_left, vf_splat(0), vf_load(b + o->k * PANEL_LINES));
            float *sum = sums + o->row * TILE_COLS;
            if (!(skipped >> o->row & 1))
                vf_store(sum, vf_mul_add(vf_splat(o->value), b_row, vf_load(sum)));
        }
    }
}

static bool has_only_zero_rows(const matmul_tile *tile)
{
    return !tile_a(tile)->quantized && !tile_a(tile)->fallback && !tile_extras(tile)->outlier_count;
}

static tile_fallback multiply(const matmul_tile *tile)
{
    if (!is_quantized(tile->block) || has_only_zero_rows(tile)) {
        kernel_target_of(tile, 0); /* which clears the sums if they are not set */
        return (tile_fallback){.rows = is_quantized(tile->block) ? 0 : whole_tile(tile)};
    }
    const int16_panel *a = tile_a(tile);
    /* A row that fails anywhere falls back for the whole tile, so that both kernels keep their
     * width. */
    line_mask failed = a->fallback | (checks_elements(tile->block) ? check_elements(tile) : 0);
    tile_masks taken = 0;
    tile_fallback left = {0};
    for (int64_t panel = 0; panel < tile->panels; panel++) {
        const int16_panel *b = tile_b(tile, panel);
        line_mask cols = b->fallback | (b->over_budget ? check_cols(tile, panel) : 0);
        if (cols && __builtin_popcount(cols) > MAX_SINGLE_COLS) {
            left.rows |= mask_at(first_lines(tile->rows), panel);
            continue;
        }
        left.rows |= mask_at(failed, panel);
        if (!checks_elements(tile->block))
            left.rows |= mask_at(check_heavy_rows(tile, panel), panel);
        left.cols |= mask_at(cols, panel);
        taken |= mask_at(b->quantized ? a->quantized : 0, panel);
    }
    add_codes(tile, taken & ~left.rows, left.cols);
    if (tile_extras(tile)->outlier_count > 0)
        add_outliers(tile, left.rows);
    return left;
}

static bool accepts(const matmul_problem *problem)
{
    return problem_may_be_fast(problem) && problem_reuse(problem) >= MIN_REUSE &&
           problem->a.cols >= MIN_K;
}

const matmul_engine SIMD_NAME(int16_engine) = {.name = "int16",
                                               .kind = ENGINE_FAST,
                                               .accepts = accepts,
                                               .element_bytes = sizeof(int16_t),
                                               .a_header_bytes = sizeof(row_extras) +
                                                                 sizeof(int16_panel),
                                               .b_header_bytes = sizeof(int16_panel),
                                               .state_bytes = sizeof(block_balance),
                                               .prepare_bytes = sizeof(slab_profiles),
                                               .prepare = balance_blocks,
                                               .pack_a = quantize_a,
                                               .pack_b = quantize_b,
                                               .multiply = multiply};
