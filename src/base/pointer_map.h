/* A hash map from addresses to indices. A zeroed one is empty. */
#ifndef AMPKIT_BASE_POINTER_MAP_H
#define AMPKIT_BASE_POINTER_MAP_H

#include <ampkit/core.h>

typedef struct pointer_map {
    struct pointer_map_slot *slots;
    int64_t count, capacity;
} pointer_map;

/* The index stored for `key`, or -1. */
int64_t pointer_map_find(const pointer_map *map, const void *key);

/* Adds a key that is not NULL and not yet there. */
amp_status pointer_map_add(pointer_map *map, const void *key, int64_t index);

/* Frees the slots and leaves the map empty. */
void pointer_map_clear(pointer_map *map);

#endif
