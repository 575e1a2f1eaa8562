#include "base/region.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

#include <string.h>

typedef struct region {
    _Alignas(uint64_t) char saved[REGION_SAVED_BYTES];
    region_restore restore;
    uint64_t serial;
    bool placeholder;
} region;

static _Thread_local struct {
    region *items;
    int64_t count, capacity;
    uint64_t opened;
    /* Counts placeholders that could not be allocated. They are the innermost regions: nothing
     * opens until they close. */
    int64_t unstored;
    uint64_t first_unstored;
} regions;

static void free_regions(void)
{
    region_unwind(0);
    free(regions.items);
    regions.items = NULL;
    regions.capacity = 0;
}

amp_status region_open(region_restore restore, const void *saved, size_t size)
{
    if (regions.unstored > 0)
        return FAIL(AMP_ERR_MEMORY, "out of memory: an enclosing region could not be opened");
    thread_on_exit(free_regions);
    TRY(RESERVE(regions.items, regions.capacity, regions.count + 1));
    region *top = &regions.items[regions.count++];
    *top = (region){.restore = restore, .serial = regions.opened++, .placeholder = !saved};
    if (saved)
        memcpy(top->saved, saved, size);
    return AMP_OK;
}

amp_status region_failed(region_restore restore, amp_status status)
{
    bool end_is_coming = error_thread_state()->sticky;
    if (end_is_coming && region_open(restore, NULL, 0) != AMP_OK && regions.unstored++ == 0)
        regions.first_unstored = regions.opened++;
    return status;
}

static void close_at(int64_t index)
{
    region closed = regions.items[index];
    regions.count--;
    memmove(&regions.items[index], &regions.items[index + 1],
            (size_t)(regions.count - index) * sizeof closed);
    if (!closed.placeholder)
        closed.restore(closed.saved);
}

bool region_close(region_restore restore)
{
    if (regions.unstored > 0) {
        regions.unstored--;
        return true;
    }
    for (int64_t i = regions.count - 1; i >= 0; i--) {
        if (regions.items[i].restore == restore) {
            close_at(i);
            return true;
        }
    }
    return false;
}

uint64_t region_mark(void)
{
    return regions.opened;
}

void region_unwind(uint64_t mark)
{
    if (regions.first_unstored >= mark)
        regions.unstored = 0;
    while (regions.count > 0 && regions.items[regions.count - 1].serial >= mark)
        close_at(regions.count - 1);
}
