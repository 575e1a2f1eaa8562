/* The sizes that the kernels work in, and their scratch memory.
 *
 * A *line* is a row of `a` or a column of `b`; *depth* runs along it. A patch of the result is
 * summed one *block* of depth at a time, and a microkernel computes one *tile* of it from
 * TILE_ROWS lines of `a` and a *panel*: TILE_COLS lines of `b`, interleaved. */
#ifndef AMPKIT_CPU_MATMUL_BLOCKING_H
#define AMPKIT_CPU_MATMUL_BLOCKING_H

#include "cpu/matmul/product.h"
#include "cpu/simd/simd.h"

#if defined(SIMD_AVX512)
enum { TILE_ROWS = 8, TILE_VECTORS = 2 };
#elif defined(SIMD_AVX2)
enum { TILE_ROWS = 6, TILE_VECTORS = 2 };
#elif defined(SIMD_NEON)
enum { TILE_ROWS = 6, TILE_VECTORS = 4 };
#else
enum { TILE_ROWS = 4, TILE_VECTORS = 8 };
#endif

enum {
    CACHE_LINE = 64,
    TILE_COLS = TILE_VECTORS * VF_LANES,
    BLOCK_DEPTH = 512,
    DEPTH_STEP = 2 * VF_LANES, /* a vector of int16; lines are padded to it with zeros */
    /* From one widened line to the next. The extra cache line spreads them over the sets. */
    LINE_STRIDE = BLOCK_DEPTH + CACHE_LINE / sizeof(float),
    CHUNK_BYTES = 1 << 18 /* of panels, which stay in the L2 cache while `a` sweeps them */
};

/* int16 pays only where one instruction multiplies twice as many of them as of floats. */
#if defined(SIMD_HAS_INTEGERS)
#define HAS_FAST_KERNEL 1
#else
#define HAS_FAST_KERNEL 0
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

/* Hands out scratch memory in order. With a NULL base it only counts the bytes. */
typedef struct arena {
    char *base;
    int64_t used;
} arena;

static inline void *arena_take(arena *self, int64_t count, size_t item_size)
{
    void *start = self->base ? self->base + self->used : NULL;
    self->used += round_up(count * (int64_t)item_size, CACHE_LINE);
    return start;
}

#define ARENA_TAKE(self, type, count) ((type *)arena_take(self, count, sizeof(type)))

#endif
