/* What describes a matmul engine. Each is a folder of engines/ and a row in kernels/engines.c.
 *
 * A *line* is a row of `a` or a column of `b`, and K runs along it. K is split into *blocks*. A
 * *panel* is PANEL_LINES lines of one block, packed. A *tile* of the result comes from one panel of
 * `a` and up to TILE_PANELS of `b`. loops.c has the loops around them. */
#ifndef AMPKIT_CPU_MATMUL_ENGINE_H
#define AMPKIT_CPU_MATMUL_ENGINE_H

#include "cpu/isa.h"
#include "cpu/matmul/problem.h"

enum {
    PANEL_LINES = 16,
    TILE_PANELS = 3,
    TILE_COLS = TILE_PANELS * PANEL_LINES,
    MAX_BLOCK_K = 640,
    MAX_SLAB_BLOCKS = 4,
    K_STEP = 8, /* panels are padded to it with zeros */
    /* Staged panels have room up to a multiple of it. Every block but the last is one. */
    STAGED_K_STEP = 32,
    STAGED_LINES = 64 /* upcast at a time, so that lines which lie side by side are read in runs */
};

/* A bit for each line of a panel. */
typedef uint32_t line_mask;

typedef struct fallback_panels fallback_panels;

/* One block of K, for the columns of `b` that are packed together. */
typedef struct matmul_block {
    const matmul_problem *problem;
    amp_matrix a, b; /* lines: [all rows, K] and [columns, K] */
    amp_matrix band; /* the rows of `a` that these panels meet; unset if `b` stays packed */
    int64_t first_k;
    const struct matmul_block *first, *end; /* the blocks that are packed with it, and itself */
    void *state;                            /* the engine's own */
    char *b_panels;
    int64_t a_panel_bytes, b_panel_bytes;
    fallback_panels *fallback;
} matmul_block;

typedef struct matmul_tile {
    const matmul_block *block;
    const char *a, *b; /* the panel, and the first of the panels */
    int64_t row, col;  /* in the block */
    int64_t rows, panels;
    float *sums;   /* [PANEL_LINES, TILE_COLS] */
    bool has_sums; /* from earlier blocks; else they are not set */
} matmul_tile;

/* A line_mask for each panel of `b` in a tile, side by side. */
typedef uint64_t tile_masks;

/* The part of a tile that falls back to fp32: rows and columns, for each panel of `b`. */
typedef struct tile_fallback {
    tile_masks rows, cols;
} tile_fallback;

/* Packs some of a block's lines into panels, one after another. `staging` has room for
 * STAGED_LINES lines in fp32. */
typedef void (*matmul_packer)(char *panels, amp_matrix lines, const matmul_block *block,
                              float *staging);

/* Which of amp_matmul_stats' counts an engine adds to. */
typedef enum engine_kind { ENGINE_EXACT, ENGINE_FAST, ENGINE_LIBRARY } engine_kind;

typedef struct matmul_engine {
    const char *name;
    engine_kind kind;
    bool (*accepts)(const matmul_problem *problem);

    /* An engine with loops of its own has only this. It may still decline, with
     * AMP_ERR_UNSUPPORTED and no error recorded. */
    amp_status (*run)(const matmul_problem *problem);

    /* A tiled engine has the rest. A panel takes its header, and then `element_bytes` for each
     * element. The other sizes are multiples of 64. */
    int64_t element_bytes, a_header_bytes, b_header_bytes;
    int64_t state_bytes, prepare_bytes;
    bool is_symmetric; /* it treats `a` and `b` alike in every role, so they may change places */
    /* Optional: sets the blocks' states before anything is packed, with `prepare_bytes` of
     * scratch memory. The blocks follow one another along K. */
    void (*prepare)(const matmul_block *blocks, int64_t count, void *scratch, int32_t threads);
    matmul_packer pack_a, pack_b; /* all of `b` comes first, STAGED_LINES at a time */
    /* Sets the tile's sums, or adds to them. Only a fast engine may leave any for the fallback to
     * fp32. */
    tile_fallback (*multiply)(const matmul_tile *tile);
} matmul_engine;

/* A part of the result, and its finished sums. Their rows are padded to whole panels. */
typedef struct matmul_sums {
    float *data;
    int64_t stride;
    int64_t row, col, rows, cols; /* up to PANEL_LINES by TILE_COLS */
} matmul_sums;

/* What the driver needs from one instruction set. */
typedef struct matmul_kernels {
    const matmul_engine *const *engines; /* in order of preference, up to a NULL */
    const matmul_engine *fallback;       /* fp32; it accepts all but float64 */
    /* Adds the part of a tile that fell back. Both operands' panels are from the fallback's
     * `pack_b`. */
    void (*multiply_fallback)(const matmul_tile *tile, tile_fallback left);
    /* Applies the problem's factors and addend to the sums, which it overwrites, and stores
     * them. */
    void (*store)(const matmul_problem *problem, const matmul_sums *sums);
} matmul_kernels;

ISA_DECLARE(matmul_kernels, matmul_kernels);

static inline int64_t padded_k(int64_t k_size)
{
    return round_up(k_size, K_STEP);
}

static inline int64_t staged_k(int64_t k_size)
{
    return round_up(k_size, STAGED_K_STEP);
}

static inline int64_t panel_bytes(const matmul_engine *engine, int64_t header_bytes, int64_t k_size)
{
    return header_bytes + padded_k(k_size) * PANEL_LINES * engine->element_bytes;
}

static inline line_mask first_lines(int64_t count)
{
    return ((line_mask)1 << count) - 1;
}

static inline line_mask mask_of(tile_masks masks, int64_t panel)
{
    return (line_mask)(masks >> panel * PANEL_LINES) & first_lines(PANEL_LINES);
}

static inline tile_masks mask_at(line_mask mask, int64_t panel)
{
    return (tile_masks)mask << panel * PANEL_LINES;
}

/* The tile's rows, in each of its panels. */
static inline tile_masks whole_tile(const matmul_tile *tile)
{
    tile_masks each = mask_at(1, 0) | mask_at(tile->panels > 1, 1) | mask_at(tile->panels > 2, 2);
    return each * first_lines(tile->rows);
}

/* Removes the first line from a mask that has one, and returns it. */
static inline int64_t take_line(line_mask *mask)
{
    int64_t line = __builtin_ctz(*mask);
    *mask &= *mask - 1;
    return line;
}

#endif
