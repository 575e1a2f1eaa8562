/* UTF-8 text that remembers where in the input each of its bytes came from. */
#ifndef AMPKIT_TRAIN_TOKENIZER_SLICE_H
#define AMPKIT_TRAIN_TOKENIZER_SLICE_H

#include "base/support.h"

typedef struct span {
    int64_t start, end;
} span;

/* Borrowed bytes. Without `origins`, byte i came from the input's byte `offset + i`. */
typedef struct slice {
    const char *bytes;
    int64_t size;
    const span *origins;
    int64_t offset;
} slice;

static inline slice slice_of(const char *bytes, int64_t size)
{
    return (slice){.bytes = bytes, .size = size};
}

#define LITERAL(text) slice_of(text, sizeof(text) - 1)

static inline slice slice_part(slice text, int64_t start, int64_t end)
{
    return (slice){text.bytes + start, end - start, text.origins ? text.origins + start : NULL,
                   text.offset + start};
}

/* The input's bytes behind a part, which must not be empty. */
static inline span slice_origin(slice text, int64_t start, int64_t end)
{
    return text.origins ? (span){text.origins[start].start, text.origins[end - 1].end}
                        : (span){text.offset + start, text.offset + end};
}

bool slice_starts_with(slice text, slice prefix);
bool slice_equals(slice text, slice other);

/* The same bytes in memory of their own, which slice_free() frees. */
amp_status slice_copy(slice text, slice *copy);
void slice_free(slice copy);

/* Mixes bytes into a running hash. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, int64_t size);

/* A text being written. Zeros make an empty one that has no limit and keeps no origins. */
typedef struct buffer {
    char *bytes;
    span *origins;
    int64_t size, capacity, origins_capacity;
    int64_t max_size;
    bool keeps_origins;
} buffer;

/* Makes room for `more` bytes. */
amp_status buffer_reserve(buffer *out, int64_t more);

/* Append text with the origins that it has; with one origin for all of it; and one character. */
amp_status buffer_copy(buffer *out, slice text);
amp_status buffer_insert(buffer *out, slice text, span origin);
amp_status buffer_insert_code(buffer *out, int32_t code, span origin);

static inline slice buffer_slice(const buffer *out)
{
    return (slice){out->bytes ? out->bytes : "", out->size, out->origins, 0};
}

void buffer_free(buffer *out);

#endif
