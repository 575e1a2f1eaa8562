#include "tokenizer/slice.h"

#include <string.h>
#include <utf8proc.h>
#include <xxhash.h>

bool slice_starts_with(slice text, slice prefix)
{
    return text.size >= prefix.size && memcmp(text.bytes, prefix.bytes, (size_t)prefix.size) == 0;
}

bool slice_equals(slice text, slice other)
{
    return text.size == other.size && slice_starts_with(text, other);
}

amp_status slice_copy(slice text, slice *copy)
{
    *copy = slice_of(copy_bytes(text.bytes, (size_t)text.size), text.size);
    return copy->bytes ? AMP_OK : AMP_ERR_MEMORY;
}

void slice_free(slice copy)
{
    free((void *)copy.bytes);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, int64_t size)
{
    return XXH3_64bits_withSeed(bytes, (size_t)size, hash);
}

amp_status buffer_reserve(buffer *out, int64_t more)
{
    int64_t needed = out->size + more;
    if (out->max_size && needed > out->max_size)
        return FAIL(AMP_ERR_FORMAT, "the tokenizer's normalizer or pre-tokenizer makes the text "
                                    "grow beyond all reason");
    if (needed >= out->capacity)
        TRY(RESERVE(out->bytes, out->capacity, needed + 1));
    return out->keeps_origins ? RESERVE(out->origins, out->origins_capacity, needed) : AMP_OK;
}

amp_status buffer_copy(buffer *out, slice text)
{
    TRY(buffer_reserve(out, text.size));
    memcpy(out->bytes + out->size, text.bytes, (size_t)text.size);
    for (int64_t i = 0; out->keeps_origins && i < text.size; i++)
        out->origins[out->size + i] = slice_origin(text, i, i + 1);
    out->size += text.size;
    return AMP_OK;
}

amp_status buffer_insert(buffer *out, slice text, span origin)
{
    TRY(buffer_reserve(out, text.size));
    memcpy(out->bytes + out->size, text.bytes, (size_t)text.size);
    for (int64_t i = 0; out->keeps_origins && i < text.size; i++)
        out->origins[out->size + i] = origin;
    out->size += text.size;
    return AMP_OK;
}

amp_status buffer_insert_code(buffer *out, int32_t code, span origin)
{
    uint8_t bytes[4];
    int64_t size = utf8proc_encode_char(code, bytes);
    return buffer_insert(out, slice_of((const char *)bytes, size), origin);
}

void buffer_free(buffer *out)
{
    free(out->bytes);
    free(out->origins);
}
