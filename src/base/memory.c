#include "base/memory.h"

#include "base/error.h"

#include <string.h>

static void *out_of_memory(size_t count, size_t item_size)
{
    return FAIL_NULL(AMP_ERR_MEMORY, "out of memory: cannot allocate %zu times %zu bytes", count,
                     item_size);
}

void *memory_new(size_t count, size_t item_size)
{
    void *items = calloc(count ? count : 1, item_size);
    return items ? items : out_of_memory(count, item_size);
}

char *memory_copy_text(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = memory_new(size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

amp_status memory_reserve(void *items, int64_t *capacity, int64_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return AMP_OK;
    size_t count = (size_t)needed + (size_t)needed / 2 + 8;
    void *grown = NULL;
    if (count <= SIZE_MAX / item_size) {
        memcpy((void *)&grown, items, sizeof grown);
        grown = realloc(grown, count * item_size);
    }
    if (!grown) {
        out_of_memory(count, item_size);
        return AMP_ERR_MEMORY;
    }
    memcpy(items, (const void *)&grown, sizeof grown);
    *capacity = (int64_t)count;
    return AMP_OK;
}
