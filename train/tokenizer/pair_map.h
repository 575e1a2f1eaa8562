/* A hash table from two numbers to two numbers, none of them negative: BPE's merges, and the edges
 * of a trie. */
#ifndef AMPKIT_TRAIN_TOKENIZER_PAIR_MAP_H
#define AMPKIT_TRAIN_TOKENIZER_PAIR_MAP_H

#include "base/support.h"

typedef struct pair_entry {
    uint64_t key; /* 0 in a free slot */
    int32_t rank, id;
} pair_entry;

typedef struct pair_map {
    pair_entry *slots;
    uint64_t mask, seed;
} pair_map;

/* With room for `count` pairs, and no more. free() frees its slots. */
amp_status pair_map_init(pair_map *self, int64_t count);

/* Differs from run to run, so that a file cannot be made to collide in a table. */
uint64_t unpredictable_seed(void);

static inline uint64_t pair_key(int32_t left, int32_t right)
{
    return ((uint64_t)left + 1) << 32 | (uint32_t)right;
}

/* The pair's entry, or the free slot where it belongs. */
static inline pair_entry *pair_map_slot(const pair_map *self, uint64_t key)
{
    uint64_t hash = (key ^ self->seed) * 0x9E3779B97F4A7C15U;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93U >> 32;
    while (self->slots[hash & self->mask].key && self->slots[hash & self->mask].key != key)
        hash++;
    return &self->slots[hash & self->mask];
}

/* The power of two that keeps a table of `count` entries at most half full. */
int64_t slots_for(int64_t count);

#endif
