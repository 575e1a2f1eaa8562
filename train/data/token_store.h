/* A sequence of token ids of any length, of which only a few megabytes are in memory. The rest is
 * read on demand, and not mapped, so that a file that is cut short is an error and no signal. */
#ifndef AMPKIT_TRAIN_DATA_TOKEN_STORE_H
#define AMPKIT_TRAIN_DATA_TOKEN_STORE_H

#include "base/support.h"

#include <ampkit/files.h>

#include <stdio.h>

/* Starts as zeros, but for the width. */
typedef struct token_store {
    int width;    /* of a little-endian id, in bytes */
    int64_t size; /* of all ids, in bytes */
    /* They are those of `source` from `source_offset`; or those of `spill`, then of `buffer`. */
    amp_stream *source;
    int64_t source_offset;
    FILE *spill;
    uint8_t *buffer;
    int64_t buffered, capacity;
} token_store;

static inline int64_t little_endian(const uint8_t *bytes, int width)
{
    int64_t value = 0;
    for (int i = width - 1; i >= 0; i--)
        value = value << 8 | bytes[i];
    return value;
}

static inline int64_t store_count(const token_store *store)
{
    return store->size / store->width;
}

amp_status store_append(token_store *store, const int64_t *ids, int64_t count);

/* Appends the rest of a stream, of which `offset` bytes have been read. A large file that can be
 * read at any offset is kept open instead, and then must be all that the store gets. */
amp_status store_append_stream(token_store *store, amp_stream *stream, int64_t offset);

amp_status store_read(const token_store *store, int64_t first, int64_t count, int64_t *ids);

/* Reads all, to hash it and to refuse an id that is not below `vocabulary`. */
amp_status store_check(const token_store *store, int64_t vocabulary, const char *path,
                       uint64_t *fingerprint);

void store_close(token_store *store);

#endif
