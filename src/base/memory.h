/* Small host allocations. Each records AMP_ERR_MEMORY when it fails; free() frees them. */
#ifndef AMPKIT_BASE_MEMORY_H
#define AMPKIT_BASE_MEMORY_H

#include <ampkit/core.h>

#include <stdlib.h>

#define COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof((array)[0])))

/* Zeroed, and not NULL for a count of 0. */
void *memory_new(size_t count, size_t item_size);

char *memory_copy_text(const char *text);

/* Makes room for `needed` items in a growing array, whose pointer is at `items`. */
amp_status memory_reserve(void *items, int64_t *capacity, int64_t needed, size_t item_size);

#define RESERVE(items, capacity, needed)                                                           \
    memory_reserve((void *)&(items), &(capacity), needed, sizeof *(items))

#endif
