#include "data/packing.h"

#include "data/dataset.h"

/* Equal lengths go by a hash, so that a row does not gather a file's neighbours. */
static int longest_first(const void *first, const void *second)
{
    const segment *a = first, *b = second;
    if (a->length != b->length)
        return a->length > b->length ? -1 : 1;
    uint64_t a_hash = splitmix64(0, (uint64_t)a->start), b_hash = splitmix64(0, (uint64_t)b->start);
    return (a_hash > b_hash) - (a_hash < b_hash);
}

static int64_t first_that_fits(const segment *sorted, int64_t count, int64_t room)
{
    int64_t low = 0, high = count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (sorted[middle].length > room)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* `skips` is 0 for a free segment, and else a distance over taken ones, which a search lengthens.
 */
static int64_t first_free(int64_t *skips, int64_t index)
{
    while (skips[index] > 0) {
        skips[index] += skips[index + skips[index]];
        index += skips[index];
    }
    return index;
}

amp_status pack_rows(packed_rows *rows, segment *segments, int64_t count, int64_t context)
{
    int64_t *skips = allocate(count + 1, sizeof *skips);
    rows->segments = allocate(count, sizeof *rows->segments);
    rows->starts = allocate(count + 1, sizeof *rows->starts);
    if (!skips || !rows->segments || !rows->starts) {
        free(skips);
        return AMP_ERR_MEMORY;
    }
    qsort(segments, (size_t)count, sizeof *segments, longest_first);
    for (int64_t packed = 0; packed < count; rows->starts[++rows->count] = packed) {
        int64_t room = context, next = 0;
        while ((next = first_free(skips, first_that_fits(segments, count, room))) < count) {
            rows->segments[packed++] = segments[next];
            room -= segments[next].length;
            skips[next] = 1;
        }
        rows->length = max_int(rows->length, context - room);
    }
    free(skips);
    return AMP_OK;
}

void packed_rows_free(packed_rows *rows)
{
    free(rows->segments);
    free(rows->starts);
}
