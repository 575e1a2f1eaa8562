#include "data/token_store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { MEMORY_BYTES = 8 << 20, CHUNK_BYTES = 1 << 16 };

/* ---- Writing ---- */

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : P_tmpdir;
}

static amp_status spill_failed(void)
{
    return FAIL(AMP_ERR_IO, "%s: cannot hold the data's tokens: %s; set TMPDIR to another folder",
                temporary_folder(), strerror(errno));
}

static amp_status open_spill(token_store *store)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/ampkit-tokens-XXXXXX", temporary_folder());
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return spill_failed();
    unlink(path);
    store->spill = fdopen(descriptor, "w+");
    if (store->spill)
        return AMP_OK;
    amp_status status = spill_failed();
    close(descriptor);
    return status;
}

/* Makes room for a chunk in the buffer. */
static amp_status reserve_chunk(token_store *store)
{
    if (store->buffered + CHUNK_BYTES > MEMORY_BYTES) {
        if (!store->spill)
            TRY(open_spill(store));
        size_t size = (size_t)store->buffered;
        if (fwrite(store->buffer, 1, size, store->spill) != size || fflush(store->spill) != 0)
            return spill_failed();
        store->buffered = 0;
    }
    return RESERVE(store->buffer, store->capacity, store->buffered + CHUNK_BYTES);
}

amp_status store_append(token_store *store, const int64_t *ids, int64_t count)
{
    const int width = store->width;
    for (int64_t done = 0; done < count;) {
        TRY(reserve_chunk(store));
        int64_t taken = min_int(count - done, CHUNK_BYTES / width);
        uint8_t *bytes = store->buffer + store->buffered;
        for (int64_t i = done; i < done + taken; i++)
            for (int byte = 0; byte < width; byte++)
                *bytes++ = (uint8_t)(ids[i] >> 8 * byte);
        store->buffered += taken * width;
        store->size += taken * width;
        done += taken;
    }
    return AMP_OK;
}

amp_status store_append_stream(token_store *store, amp_stream *stream, int64_t offset)
{
    int64_t size = amp_stream_size(stream);
    if (size - offset > MEMORY_BYTES - CHUNK_BYTES) {
        store->source = amp_retain(stream);
        store->source_offset = offset;
        store->size = size - offset;
        return AMP_OK;
    }
    for (int64_t got = CHUNK_BYTES; got == CHUNK_BYTES;) {
        TRY(reserve_chunk(store));
        got = amp_stream_read(stream, store->buffer + store->buffered, CHUNK_BYTES);
        if (got < 0)
            return last_error();
        store->buffered += got;
        store->size += got;
    }
    return AMP_OK;
}

/* ---- Reading ---- */

static amp_status read_bytes(const token_store *store, int64_t offset, int64_t size, uint8_t *bytes)
{
    if (store->source)
        return amp_stream_read_at(store->source, store->source_offset + offset, bytes, size);
    int64_t spilled = store->size - store->buffered, end = offset + size;
    while (offset < min_int(end, spilled)) {
        ssize_t got =
            pread(fileno(store->spill), bytes, (size_t)(min_int(end, spilled) - offset), offset);
        if (got == 0 || (got < 0 && errno != EINTR))
            return FAIL(AMP_ERR_IO, "the temporary file of the data's tokens cannot be read");
        offset += max_int(got, 0);
        bytes += max_int(got, 0);
    }
    if (offset < end)
        memcpy(bytes, store->buffer + (offset - spilled), (size_t)(end - offset));
    return AMP_OK;
}

amp_status store_read(const token_store *store, int64_t first, int64_t count, int64_t *ids)
{
    const int width = store->width;
    uint8_t *bytes = (uint8_t *)ids;
    TRY(read_bytes(store, first * width, count * width, bytes));
    /* Widened in place, from the end. */
    for (int64_t i = count - 1; i >= 0; i--)
        ids[i] = little_endian(bytes + i * width, width);
    return AMP_OK;
}

static amp_status check_chunks(const token_store *store, int64_t vocabulary, const char *path,
                               uint8_t *chunk, XXH3_state_t *hash)
{
    const int width = store->width;
    bool all_fit = vocabulary >= (int64_t)1 << 8 * width;
    XXH3_64bits_reset_withSeed(hash, (uint64_t)width);
    for (int64_t offset = 0; offset < store->size; offset += CHUNK_BYTES) {
        int64_t size = min_int(CHUNK_BYTES, store->size - offset);
        TRY(read_bytes(store, offset, size, chunk));
        XXH3_64bits_update(hash, chunk, (size_t)size);
        for (int64_t at = 0; at < size && !all_fit; at += width)
            if (little_endian(chunk + at, width) >= vocabulary)
                return FAIL(AMP_ERR_FORMAT,
                            "%s: has token %" PRId64 " at position %" PRId64
                            ", out of range for a vocabulary of %" PRId64,
                            path, little_endian(chunk + at, width), (offset + at) / width,
                            vocabulary);
    }
    return AMP_OK;
}

amp_status store_check(const token_store *store, int64_t vocabulary, const char *path,
                       uint64_t *fingerprint)
{
    uint8_t *chunk = allocate(CHUNK_BYTES, 1);
    XXH3_state_t *hash = XXH3_createState();
    amp_status status = chunk && hash ? check_chunks(store, vocabulary, path, chunk, hash)
                                      : FAIL(AMP_ERR_MEMORY, "%s: out of memory", path);
    if (status == AMP_OK)
        *fingerprint = XXH3_64bits_digest(hash);
    XXH3_freeState(hash);
    free(chunk);
    return status;
}

void store_close(token_store *store)
{
    amp_release(store->source);
    if (store->spill)
        fclose(store->spill);
    free(store->buffer);
}
