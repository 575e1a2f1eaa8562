/* Hands out scratch memory in order. With a NULL base it only counts the bytes. */
#ifndef AMPKIT_CPU_MATMUL_ARENA_H
#define AMPKIT_CPU_MATMUL_ARENA_H

#include "base/integer.h"

#include <stddef.h>

enum { CACHE_LINE = 64 };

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
