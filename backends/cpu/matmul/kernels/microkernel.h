/* The microkernel, for any multiply-add on 32-bit words: one fp32, or a pair of 16-bit elements.
 * It is inlined into each engine, with that engine's functions as constants.
 *
 * It takes any set of a panel's rows, so that none is computed twice or for nothing. Each element
 * is summed in the order of K, so its bits do not depend on the set. */
#ifndef AMPKIT_CPU_MATMUL_MICROKERNEL_H
#define AMPKIT_CPU_MATMUL_MICROKERNEL_H

#include "cpu/matmul/engine.h"
#include "cpu/matmul/kernels/blocking.h"

#include <string.h>

/* The sums that the registers hold. */
#if defined(SIMD_AVX512)
enum { KERNEL_ROWS = 8, KERNEL_PANELS = 3 };
#elif VF_LANES > 1
enum { KERNEL_ROWS = 6, KERNEL_PANELS = 1 };
#else
enum { KERNEL_ROWS = 2, KERNEL_PANELS = 1 };
#endif

enum { PANEL_VECTORS = PANEL_LINES / VF_LANES, KERNEL_VECTORS = KERNEL_PANELS * PANEL_VECTORS };

typedef struct kernel_operands {
    const char *a, *b; /* b is [steps, PANEL_LINES] words for each panel */
    int64_t a_row_bytes, a_step_bytes, b_panel_bytes;
    int64_t steps; /* at least 1 */
} kernel_operands;

typedef vf (*kernel_step)(vf a, vf b, vf sum);
/* Takes a vector of sums, which starts at (row, col) of the tile. */
typedef void (*kernel_finish)(const void *context, int64_t row, int64_t col, vf sum);

typedef struct kernel {
    kernel_step step;
    kernel_finish finish;
} kernel;

/* Rows of the tile, of which those past `count` only repeat the last; and its first panel. */
typedef struct kernel_part {
    int64_t rows[KERNEL_ROWS], count, panel;
} kernel_part;

typedef struct kernel_sums {
    vf values[KERNEL_ROWS][KERNEL_VECTORS];
} kernel_sums;

/* `height` and `panels` are constants. */
static ALWAYS_INLINE void kernel_run(int64_t height, int64_t panels, kernel_step step,
                                     const kernel_operands *from, const kernel_part *part,
                                     kernel_sums *result)
{
    const int64_t vectors = panels * PANEL_VECTORS;
    const char *a = from->a, *b = from->b + part->panel * from->b_panel_bytes;
    int64_t offsets[KERNEL_ROWS], a_step = from->a_step_bytes, b_panel = from->b_panel_bytes;
    vf sums[KERNEL_ROWS][KERNEL_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < height; i++) {
        offsets[i] = part->rows[i] * from->a_row_bytes;
        UNROLLED
        for (int64_t j = 0; j < vectors; j++)
            sums[i][j] = vf_splat(0);
    }
    const char *end = b + from->steps * PANEL_LINES * sizeof(float);
#pragma GCC unroll 1 /* unrolled, GCC 12 spills the sums */
    do {
        vf b_words[KERNEL_VECTORS];
        UNROLLED
        for (int64_t j = 0; j < vectors; j++)
            b_words[j] = vf_load((const float *)(b + j / PANEL_VECTORS * b_panel) +
                                 j % PANEL_VECTORS * VF_LANES);
        UNROLLED
        for (int64_t i = 0; i < height; i++) {
            vf a_word = vf_splat(*(const float *)(a + offsets[i]));
            UNROLLED
            for (int64_t j = 0; j < vectors; j++)
                sums[i][j] = step(a_word, b_words[j], sums[i][j]);
        }
        a += a_step;
        b += PANEL_LINES * sizeof(float);
    } while (b != end);
    UNROLLED
    for (int64_t i = 0; i < height; i++) {
        UNROLLED
        for (int64_t j = 0; j < vectors; j++)
            result->values[i][j] = sums[i][j];
    }
}

static ALWAYS_INLINE void kernel_run_rows(int64_t panels, kernel how, const kernel_operands *from,
                                          const kernel_part *part, const void *context)
{
    kernel_sums sums;
    if (KERNEL_ROWS <= 4 || part->count > 4)
        kernel_run(KERNEL_ROWS, panels, how.step, from, part, &sums);
    else if (part->count > 2)
        kernel_run(min_int(4, KERNEL_ROWS), panels, how.step, from, part, &sums);
    else
        kernel_run(2, panels, how.step, from, part, &sums);
#pragma GCC unroll 1
    for (int64_t i = 0; i < part->count; i++) {
        UNROLLED
        for (int64_t j = 0; j < panels * PANEL_VECTORS; j++)
            how.finish(context, part->rows[i], part->panel * PANEL_LINES + j * VF_LANES,
                       sums.values[i][j]);
    }
}

/* `height` rows from `row` on. It is a constant, and so is `panels`. */
static ALWAYS_INLINE void kernel_run_adjacent(int64_t height, int64_t panels, kernel how,
                                              kernel_operands from, int64_t row, int64_t panel,
                                              const void *context)
{
    kernel_part part = {.count = height, .panel = panel};
    kernel_sums sums;
    UNROLLED
    for (int64_t i = 0; i < height; i++)
        part.rows[i] = i;
    from.a += row * from.a_row_bytes;
    kernel_run(height, panels, how.step, &from, &part, &sums);
    /* Or GCC loads the columns' scales before the loop, and spills in it. */
    __asm__ volatile("" ::: "memory");
    UNROLLED
    for (int64_t i = 0; i < height; i++) {
        UNROLLED
        for (int64_t j = 0; j < panels * PANEL_VECTORS; j++)
            how.finish(context, row + i, panel * PANEL_LINES + j * VF_LANES, sums.values[i][j]);
    }
}

/* The usual case, all of a panel's rows: their sums are finished straight from the registers. */
static ALWAYS_INLINE void kernel_run_all_rows(int64_t panels, kernel how,
                                              const kernel_operands *from, int64_t panel,
                                              const void *context)
{
    enum { LAST_HEIGHT = PANEL_LINES % KERNEL_ROWS, LAST_ROW = PANEL_LINES - LAST_HEIGHT };
#pragma GCC unroll 1
    for (int64_t row = 0; row < LAST_ROW; row += KERNEL_ROWS)
        kernel_run_adjacent(KERNEL_ROWS, panels, how, *from, row, panel, context);
    if (LAST_HEIGHT > 0)
        kernel_run_adjacent(LAST_HEIGHT, panels, how, *from, LAST_ROW, panel, context);
}

static inline void kernel_take_rows(kernel_part *part, line_mask *rows)
{
    part->count = 0;
    for (int64_t i = 0, row = 0; i < KERNEL_ROWS; i++) {
        if (*rows) {
            row = take_line(rows);
            part->count++;
        }
        part->rows[i] = row;
    }
}

/* Multiplies, for each of `panels` panels of `b`, the rows in its mask. */
static ALWAYS_INLINE void kernel_multiply(kernel how, const kernel_operands *from, tile_masks masks,
                                          int64_t panels, const void *context)
{
    kernel_part part;
    for (int64_t panel = 0, alike; panel < panels; panel += alike) {
        line_mask rows = mask_of(masks, panel);
        for (alike = 1; alike < KERNEL_PANELS && panel + alike < panels; alike++)
            if (mask_of(masks, panel + alike) != rows)
                break;
        if (rows == first_lines(PANEL_LINES) && alike == KERNEL_PANELS) {
            kernel_run_all_rows(KERNEL_PANELS, how, from, panel, context);
            continue;
        }
        for (part.panel = panel; rows;) {
            kernel_take_rows(&part, &rows);
            if (KERNEL_PANELS == 1 || alike == 1)
                kernel_run_rows(1, how, from, &part, context);
            else if (alike == 2)
                kernel_run_rows(min_int(2, KERNEL_PANELS), how, from, &part, context);
            else
                kernel_run_rows(KERNEL_PANELS, how, from, &part, context);
        }
    }
}

/* A tile's sums, and what they were before this block. */
typedef struct kernel_target {
    float *sums;
    const float *before;
    int64_t before_stride;
} kernel_target;

/* For a kernel on those rows. Sums are cleared only if it leaves some out: clearing would wait for
 * the last tile's stores, which the kernel otherwise hides. */
static inline kernel_target kernel_target_of(const matmul_tile *tile, tile_masks masks)
{
    _Alignas(CACHE_LINE) static const float zeros[TILE_COLS];
    if (!tile->has_sums && masks == whole_tile(tile))
        return (kernel_target){tile->sums, zeros, 0};
    if (!tile->has_sums)
        memset(tile->sums, 0, sizeof(float[PANEL_LINES][TILE_COLS]));
    return (kernel_target){tile->sums, tile->sums, TILE_COLS};
}

static inline vf kernel_sum_before(const kernel_target *target, int64_t row, int64_t col)
{
    return vf_load(target->before + row * target->before_stride + col);
}

/* A kernel_finish whose context is a kernel_target. */
static inline void kernel_add(const void *context, int64_t row, int64_t col, vf sum)
{
    const kernel_target *target = context;
    vf_store(target->sums + row * TILE_COLS + col,
             vf_add(kernel_sum_before(target, row, col), sum));
}

#endif
