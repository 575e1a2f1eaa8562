#include "base/pointer_map.h"

#include "base/error.h"
#include "base/memory.h"

typedef struct pointer_map_slot {
    const void *key;
    int64_t index;
} slot;

/* The slot that holds `key`, or the empty one where it belongs. */
static slot *probe(const pointer_map *map, const void *key)
{
    uint64_t mask = (uint64_t)map->capacity - 1;
    uint64_t at = ((uint64_t)(uintptr_t)key * 0x9E3779B97F4A7C15U >> 32) & mask;
    while (map->slots[at].key && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

static amp_status grow(pointer_map *map)
{
    pointer_map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 64};
    grown.slots = memory_new((size_t)grown.capacity, sizeof(slot));
    if (!grown.slots)
        return AMP_ERR_MEMORY;
    for (int64_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key)
            *probe(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return AMP_OK;
}

int64_t pointer_map_find(const pointer_map *map, const void *key)
{
    const slot *found = map->count ? probe(map, key) : NULL;
    return found && found->key ? found->index : -1;
}

amp_status pointer_map_add(pointer_map *map, const void *key, int64_t index)
{
    if (2 * (map->count + 1) > map->capacity)
        TRY(grow(map));
    *probe(map, key) = (slot){key, index};
    map->count++;
    return AMP_OK;
}

void pointer_map_clear(pointer_map *map)
{
    free(map->slots);
    *map = (pointer_map){0};
}
