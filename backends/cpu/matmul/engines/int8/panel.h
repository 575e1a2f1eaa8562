/* A panel of int8 codes. */
#ifndef AMPKIT_CPU_MATMUL_INT8_PANEL_H
#define AMPKIT_CPU_MATMUL_INT8_PANEL_H

#include "cpu/matmul/engine.h"
#include "cpu/matmul/kernels/blocking.h"

enum {
    GROUP_K = STAGED_K_STEP, /* K indices rotated together; a block is zero-padded to it */
    WORD_K = 4,              /* the codes in 32 bits */
    RUN_K = 64,              /* is summed in int16, by a kernel that does so */
    RUN_WORDS = RUN_K / WORD_K
};

typedef struct int8_panel {
    _Alignas(CACHE_LINE) float scales[PANEL_LINES]; /* an element is its code times its line's */
    float excess[PANEL_LINES]; /* what the other operand's dither adds to each of a line's sums */
    /* In a panel of `b`, what sums start from, so as to cancel the offset of a's codes. */
    float starts[MAX_BLOCK_K / RUN_K][PANEL_LINES];
    /* A word of each line, and then the next. As in `starts`, a float is only 32 bits here. */
    float words[][PANEL_LINES];
} int8_panel;

static inline int64_t block_words(const matmul_block *block)
{
    return round_up(block->b.cols, GROUP_K) / WORD_K;
}

static inline const int8_panel *tile_a(const matmul_tile *tile)
{
    return (const int8_panel *)tile->a;
}

static inline const int8_panel *tile_b(const matmul_tile *tile, int64_t panel)
{
    return (const int8_panel *)(tile->b + panel * tile->block->b_panel_bytes);
}

#endif
