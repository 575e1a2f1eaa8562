#include "io/checksum.h"

#include "base/integer.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define LABEL "\"" CHECKSUM_KEY "\":\""

enum { DIGITS = sizeof CHECKSUM_PLACEHOLDER - 1, BLOCK_BYTES = 1 << 18 };

typedef struct checksum {
    int64_t offset; /* of the digits in the file */
    char digits[DIGITS + 1];
} checksum;

static amp_status find_digits(const input_file *file, char *block, int64_t *offset)
{
    const int64_t label = sizeof LABEL - 1, end = file->size - DIGITS;
    /* The blocks overlap, so that none cuts the label. */
    for (int64_t start = 0; start < end; start += BLOCK_BYTES - label) {
        int64_t bytes = min_int(BLOCK_BYTES, end - start);
        TRY(input_read(file, start, block, bytes));
        const char *found = memmem(block, (size_t)bytes, LABEL, (size_t)label);
        if (found) {
            *offset = start + (found - block) + label;
            return AMP_OK;
        }
    }
    return FILE_FAIL(AMP_ERR_FORMAT, file->path, "is damaged: it has lost its checksum");
}

static amp_status hash_range(const input_file *file, char *block, int64_t start, int64_t end,
                             XXH3_state_t *state)
{
    for (; start < end; start += BLOCK_BYTES) {
        int64_t bytes = min_int(BLOCK_BYTES, end - start);
        TRY(input_read(file, start, block, bytes));
        XXH3_64bits_update(state, block, (size_t)bytes);
    }
    return AMP_OK;
}

static amp_status hash_file(const input_file *file, char *block, XXH3_state_t *state, checksum *sum)
{
    TRY(find_digits(file, block, &sum->offset));
    XXH3_64bits_reset(state);
    TRY(hash_range(file, block, 0, sum->offset, state));
    TRY(hash_range(file, block, sum->offset + DIGITS, file->size, state));
    snprintf(sum->digits, sizeof sum->digits, "%016" PRIx64, XXH3_64bits_digest(state));
    return AMP_OK;
}

static amp_status compute(const input_file *file, checksum *sum)
{
    char *block = memory_new(BLOCK_BYTES, 1);
    XXH3_state_t *state = XXH3_createState();
    amp_status status = block && state ? hash_file(file, block, state, sum)
                                       : FILE_FAIL(AMP_ERR_MEMORY, file->path, "out of memory");
    XXH3_freeState(state);
    free(block);
    return status;
}

amp_status checksum_seal(amp_replacement *file)
{
    checksum sum;
    TRY(compute(&(input_file){file->path, file->descriptor, file->size}, &sum));
    if (pwrite(file->descriptor, sum.digits, DIGITS, sum.offset) != DIGITS)
        return SYSTEM_FAIL(file->path, "cannot be written");
    return AMP_OK;
}

amp_status checksum_verify(const input_file *file)
{
    checksum sum;
    char stored[DIGITS];
    TRY(compute(file, &sum));
    TRY(input_read(file, sum.offset, stored, DIGITS));
    if (memcmp(stored, sum.digits, DIGITS) != 0)
        return FILE_FAIL(AMP_ERR_FORMAT, file->path,
                         "is damaged: its contents do not match its checksum (if another tool "
                         "wrote it on purpose, remove \"" CHECKSUM_KEY "\" from its metadata)");
    return AMP_OK;
}
