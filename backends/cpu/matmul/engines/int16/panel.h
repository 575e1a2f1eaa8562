/* The int16 engine's panels. docs/architecture.md explains the method. */
#ifndef AMPKIT_CPU_MATMUL_INT16_PANEL_H
#define AMPKIT_CPU_MATMUL_INT16_PANEL_H

#include "cpu/matmul/kernels/microkernel.h"
#include "cpu/simd/integers.h"

/* What the accuracy check knows of a line, in codes. `mean` and `spread` are the lengths along and
 * across (1, ..., 1) of its magnitudes, once the largest are clipped. */
typedef struct line_bounds {
    float norm, mean, spread;
} line_bounds;

/* An element is its code times its line's scale. The codes follow, as [K / 2, PANEL_LINES, 2]. */
typedef struct int16_panel {
    _Alignas(CACHE_LINE) float scales[PANEL_LINES]; /* 0 for a line that is not `quantized` */
    float norms[PANEL_LINES], means[PANEL_LINES], spreads[PANEL_LINES];
    /* For a gradient's rows: each one's part of all the rows' squares. */
    float shares[PANEL_LINES];
    /* For a gradient's columns: each one's squared error budget, minus its error estimate. */
    float spare_budget[PANEL_LINES];
    line_mask over_budget; /* where that is negative */
    /* The largest fraction of its budget that any column's estimate uses, up to 1. */
    float budget_used;
    /* In the first of each STAGED_LINES columns: their ratio is neighbours' mean squared cosine. */
    float squared_dots, squared_norms;
    line_bounds worst;             /* as bad as any quantized line */
    line_mask quantized, fallback; /* a line in neither has only zeros left */
} int16_panel;

enum {
    PAIR_ROW_BYTES = PANEL_LINES * 2 * sizeof(int16_t),
    MAX_OUTLIERS = 16, /* in a row */
    PROBE_SPAN = 32,
    MAX_PROBES = MAX_BLOCK_K / PROBE_SPAN,
    /* An outlier's probe counts in so many codes, up to a size that keeps all within int32. */
    OUTLIER_PROBE_UNIT = 8,
    MAX_OUTLIER_PROBE = 11000
};

/* One of a row's largest elements, which is taken out of it and multiplied in fp32. */
typedef struct outlier {
    float value; /* as it was given */
    int16_t row, k;
} outlier;

/* For each row, a K index that the accuracy check may look at: a magnitude in its own half of a
 * pair, and that pair's offset among a panel's codes, in bytes. */
typedef struct row_probes {
    uint32_t sizes[PANEL_LINES], offsets[PANEL_LINES];
} row_probes;

/* A panel of `a` has these in front. */
typedef struct row_extras {
    /* What the largest element of each PROBE_SPAN has above the clip. */
    _Alignas(CACHE_LINE) row_probes probes[MAX_PROBES];
    row_probes outlier_probes[MAX_OUTLIERS];
    outlier outliers[PANEL_LINES * MAX_OUTLIERS];
    uint8_t row_outliers[PANEL_LINES]; /* how many each row has */
    int64_t outlier_count;
} row_extras;

static inline const row_extras *tile_extras(const matmul_tile *tile)
{
    return (const row_extras *)tile->a;
}

static inline const int16_panel *tile_a(const matmul_tile *tile)
{
    return (const int16_panel *)(tile_extras(tile) + 1);
}

static inline const int16_panel *tile_b(const matmul_tile *tile, int64_t panel)
{
    return (const int16_panel *)(tile->b + panel * tile->block->b_panel_bytes);
}

/* Whether every element of the result is protected, and not only its rows and columns. */
static inline bool checks_elements(const matmul_block *block)
{
    return block->problem->role == AMP_MATMUL_FORWARD;
}

#endif
