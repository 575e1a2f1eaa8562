/* An element's error is a sum of independent rounding errors, each times an element of the other
 * line. In codes, its standard deviation is at most half of sqrt(|a|^2 + |b|^2). The sum of
 * |a[k] b[k]| must reach 256 times several of those. This file bounds that sum from below in three
 * parts, and goes on only while it falls short:
 *
 *   1. both lines' clipped magnitudes, from their means and spreads alone;
 *   2. the row's outliers, which add to the sum and nothing to the error;
 *   3. what its next largest elements have above the clip. */
#include "cpu/matmul/engines/int16/check.h"

#include "cpu/matmul/engines/int16/balance.h"

/* 256 times 4.5 of the largest deviation, or 5.5 of the usual one. */
#define MARGIN (256 * 2.25F)
/* The fraction of a gradient column's error budget that one row may be expected to use. */
#define MAX_ROW_SHARE (1.0F / 40)

enum { TILE_VECTORS = TILE_PANELS * PANEL_VECTORS };

/* For one row, how far each column's sum is from what it must reach, in codes. */
typedef struct shortfalls {
    vf values[TILE_VECTORS];
} shortfalls;

/* line_bounds, with a line in each lane. */
typedef struct lane_bounds {
    vf norm, mean, spread;
} lane_bounds;

static ALWAYS_INLINE lane_bounds bounds_from(const int16_panel *panel, int64_t line)
{
    return (lane_bounds){vf_load(panel->norms + line), vf_load(panel->means + line),
                         vf_load(panel->spreads + line)};
}

static ALWAYS_INLINE lane_bounds same_bounds(line_bounds line)
{
    return (lane_bounds){vf_splat(line.norm), vf_splat(line.mean), vf_splat(line.spread)};
}

/* What is needed, less part 1. The product of two lines' clipped magnitudes is that of their means,
 * give or take at most that of their spreads. */
static ALWAYS_INLINE vf shortfall(lane_bounds a, lane_bounds b)
{
    vf least = vf_max(vf_sub_mul(vf_mul(a.mean, b.mean), a.spread, b.spread), vf_splat(0));
    /* At least sqrt(x^2 + y^2), and at most 8% more. */
    vf root = vf_mul_add(vf_min(a.norm, b.norm), vf_splat(0.4143F), vf_max(a.norm, b.norm));
    return vf_sub(vf_mul(root, vf_splat(MARGIN)), least);
}

static line_mask rows_short_of_worst(const int16_panel *a, line_bounds b)
{
    line_mask rows = 0;
    for (int64_t i = 0; i < PANEL_LINES; i += VF_LANES)
        rows |= vmask_bits(vf_less(vf_splat(0), shortfall(bounds_from(a, i), same_bounds(b)))) << i;
    return rows;
}

/* A column that is not quantized needs nothing. */
static ALWAYS_INLINE shortfalls start_row(int64_t panels, const matmul_tile *tile, int64_t row)
{
    const int16_panel *a = tile_a(tile);
    lane_bounds own = same_bounds((line_bounds){a->norms[row], a->means[row], a->spreads[row]});
    shortfalls left;
    UNROLLED
    for (int64_t j = 0; j < panels * PANEL_VECTORS; j++) {
        const int16_panel *b = tile_b(tile, j / PANEL_VECTORS);
        int64_t col = j % PANEL_VECTORS * VF_LANES;
        left.values[j] = vf_select(vf_equal(vf_load(b->scales + col), vf_splat(0)), vf_splat(0),
                                   shortfall(own, bounds_from(b, col)));
    }
    return left;
}

static ALWAYS_INLINE void count_probes(int64_t panels, shortfalls *left, const matmul_tile *tile,
                                       int64_t row, const row_probes *probes, int64_t count,
                                       float unit)
{
    const char *codes = (const char *)(tile_b(tile, 0) + 1);
    int64_t step = tile->block->b_panel_bytes;
    vf sums[TILE_VECTORS] = {0};
    for (int64_t i = 0; i < count; i++) {
        vf size = vf_splat(*(const float *)&probes[i].sizes[row]);
        const char *pairs = codes + probes[i].offsets[row];
        UNROLLED
        for (int64_t j = 0; j < panels * PANEL_VECTORS; j++) {
            const float *b = (const float *)(pairs + j / PANEL_VECTORS * step);
            sums[j] = vf_dot_add_int16(
                size, vf_abs_int16(vf_load(b + j % PANEL_VECTORS * VF_LANES)), sums[j]);
        }
    }
    UNROLLED
    for (int64_t j = 0; j < panels * PANEL_VECTORS; j++)
        left->values[j] = vf_sub_mul(left->values[j], vi_to_float((vi)sums[j]), vf_splat(unit));
}

static ALWAYS_INLINE bool is_short(int64_t panels, const shortfalls *left)
{
    vf most = left->values[0];
    UNROLLED
    for (int64_t j = 1; j < panels * PANEL_VECTORS; j++)
        most = vf_max(most, left->values[j]);
    return vmask_bits(vf_less(vf_splat(0), most)) != 0;
}

/* `panels` is a constant. */
static ALWAYS_INLINE line_mask check_rows(int64_t panels, const matmul_tile *tile, line_mask rows)
{
    const row_extras *extras = tile_extras(tile);
    int64_t spans = ceil_div(tile->block->b.cols, PROBE_SPAN);
    line_mask failed = 0;
    while (rows) {
        int64_t row = take_line(&rows);
        shortfalls left = start_row(panels, tile, row);
        count_probes(panels, &left, tile, row, extras->outlier_probes, extras->row_outliers[row],
                     OUTLIER_PROBE_UNIT);
        if (is_short(panels, &left))
            count_probes(panels, &left, tile, row, extras->probes, spans, 1);
        failed |= (line_mask)is_short(panels, &left) << row;
    }
    return failed;
}

line_mask check_elements(const matmul_tile *tile)
{
    line_mask over_budget = 0;
    for (int64_t panel = 0; panel < tile->panels; panel++)
        if (tile_b(tile, panel)->quantized)
            over_budget |= rows_short_of_worst(tile_a(tile), tile_b(tile, panel)->worst);
    over_budget &= tile_a(tile)->quantized;
    if (tile->panels == TILE_PANELS)
        return check_rows(TILE_PANELS, tile, over_budget);
    return tile->panels == 2 ? check_rows(2, tile, over_budget) : check_rows(1, tile, over_budget);
}

line_mask check_cols(const matmul_tile *tile, int64_t panel)
{
    const matmul_block *own = tile->block;
    int64_t offset = (const char *)tile_b(tile, panel) - own->b_panels;
    line_mask affordable = 0;
    for (int64_t col = 0; col < PANEL_LINES; col += VF_LANES) {
        vf spare_budget = vf_splat(0);
        for (const matmul_block *block = own->first; block < own->end; block++)
            if (is_quantized(block))
                spare_budget = vf_add(
                    spare_budget,
                    vf_load(((const int16_panel *)(block->b_panels + offset))->spare_budget + col));
        affordable |= vmask_bits(vf_less(vf_splat(0), spare_budget)) << col;
    }
    return tile_b(tile, panel)->over_budget & ~affordable;
}

/* A column's error stays near its estimate only while many rows share it. */
line_mask check_heavy_rows(const matmul_tile *tile, int64_t panel)
{
    vf budget_used = vf_splat(tile_b(tile, panel)->budget_used);
    line_mask heavy = 0;
    for (int64_t row = 0; row < PANEL_LINES; row += VF_LANES) {
        vf taken = vf_mul(vf_load(tile_a(tile)->shares + row), budget_used);
        heavy |= vmask_bits(vf_less(vf_splat(MAX_ROW_SHARE), taken)) << row;
    }
    return heavy & tile_a(tile)->quantized;
}
