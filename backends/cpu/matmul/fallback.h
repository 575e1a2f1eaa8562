/* The fallback to fp32, for the part of a tile that fails a fast engine's accuracy check. Its
 * panels are packed on first use, so a matmul that needs none pays nothing, and one that needs all
 * packs each once.
 */
#ifndef AMPKIT_CPU_MATMUL_FALLBACK_H
#define AMPKIT_CPU_MATMUL_FALLBACK_H

#include "cpu/matmul/arena.h"
#include "cpu/matmul/engine.h"

#include <stdatomic.h>

/* Some panels of one block. Threads may share them. */
struct fallback_panels {
    char *data;
    int64_t panel_bytes;
    _Atomic char *states; /* for each panel, or each tile's panels of `b` */
    int64_t count;
};

fallback_panels fallback_take(arena *scratch, int64_t lines, int64_t k_size);

/* Marks them all as not packed. */
void fallback_reset(fallback_panels *panels);

/* The tile's columns of `b` as they were given, in fp32: [K, PANEL_LINES] for each panel, with the
 * block's `fallback->panel_bytes` from one to the next. */
const char *fallback_b(const matmul_tile *tile);

/* Adds the part of the tile that fell back. Its panel of `a` is number `index` of `a_panels`.
 * Returns the multiply-adds. */
int64_t fallback_multiply(const matmul_tile *tile, tile_fallback left, fallback_panels *a_panels,
                          int64_t index);

#endif
