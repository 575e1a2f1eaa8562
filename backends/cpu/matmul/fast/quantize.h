/* Rounds a block of one operand to int16, and measures what the rounding lost. */
#ifndef AMPKIT_CPU_MATMUL_QUANTIZE_H
#define AMPKIT_CPU_MATMUL_QUANTIZE_H

#include "cpu/matmul/kernels/blocking.h"

#define quantize_block SIMD_NAME(matmul_quantize_block)

enum {
    /* From one line of codes to the next, where they are not in panels. */
    CODE_STRIDE = BLOCK_DEPTH + CACHE_LINE / sizeof(int16_t),
    /* Widened at a time: few enough for the L2 cache, and a long enough run of memory when
     * neighbouring lines are adjacent. */
    GROUP_LINES = 128
};

/* At each depth, sums over an operand's lines. A residual is a value less its rounded self. */
typedef struct depth_profile {
    _Alignas(CACHE_LINE) float squares[BLOCK_DEPTH];
    float residual_squares[BLOCK_DEPTH];
} depth_profile;

typedef struct line_report {
    bool in_range;            /* else the codes, and all below, are zero */
    double step;              /* what a code of 1 stands for; 0 for a line of zeros */
    double sum, residual_sum; /* along the line */
    /* Over its products with all lines of the other operand: the sum of their squares, and
     * of the squares of their rounding errors. */
    double size, error;
} line_report;

typedef struct quantized_block {
    amp_matrix lines;
    const float *balance; /* optional: a power of two for each depth, to multiply by first */
    bool in_panels;       /* [depth / 2, TILE_COLS, 2] each; else lines CODE_STRIDE apart */
    int16_t *codes;
    line_report *reports;
    depth_profile *profile;
} quantized_block;

typedef struct quantize_scratch {
    _Alignas(CACHE_LINE) float widened[GROUP_LINES * LINE_STRIDE];
    int16_t codes[GROUP_LINES * CODE_STRIDE];
} quantize_scratch;

/* Fills the block's codes, reports and profile. `other` is the other operand's profile. */
void quantize_block(const quantized_block *block, const depth_profile *other,
                    quantize_scratch *scratch);

#endif
