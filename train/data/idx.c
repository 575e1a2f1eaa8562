#include "data/idx.h"

#include <inttypes.h>

enum { WORD_BYTES = 4, FIRST_CHUNK = 1 << 16 };

#define MAX_BYTES ((int64_t)1 << 48)
#define MALFORMED(file, ...)                                                                       \
    (record_error(AMP_ERR_FORMAT, __VA_ARGS__), locate_error("%s", (file)->path), AMP_ERR_FORMAT)

static uint32_t big_endian(const uint8_t *bytes, int count)
{
    uint32_t value = 0;
    for (int i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

static amp_status read_header_word(const idx_file *file, uint8_t word[WORD_BYTES])
{
    int64_t got = amp_stream_read(file->stream, word, WORD_BYTES);
    if (got < 0)
        return last_error();
    return got == WORD_BYTES ? AMP_OK : MALFORMED(file, "truncated: it ends inside its header");
}

static amp_status read_magic(idx_file *file)
{
    uint8_t magic[WORD_BYTES];
    TRY(read_header_word(file, magic));
    if (magic[0] != 0 || magic[1] != 0)
        return MALFORMED(file,
                         "not an IDX file: it starts with %08" PRIx32 ", not with two zero bytes",
                         big_endian(magic, WORD_BYTES));
    switch (magic[2]) {
    case 0x08: file->element_size = 1; break;
    case 0x0b: file->element_size = 2; break;
    case 0x0c: file->element_size = 4; break;
    default:
        return MALFORMED(file,
                         "element type 0x%02x is none of ubyte (0x08), short (0x0b) and int (0x0c)",
                         magic[2]);
    }
    if (magic[3] < 1 || magic[3] > IDX_MAX_DIMS)
        return MALFORMED(file, "the header gives %d dimensions, not 1 to %d", magic[3],
                         IDX_MAX_DIMS);
    file->ndim = magic[3];
    return AMP_OK;
}

static amp_status read_shape(idx_file *file)
{
    file->bytes = file->element_size;
    for (int dim = 0; dim < file->ndim; dim++) {
        uint8_t word[WORD_BYTES];
        TRY(read_header_word(file, word));
        int64_t size = big_endian(word, WORD_BYTES);
        if (size == 0)
            return MALFORMED(file, "holds no data: a size in its header is 0");
        if (size > MAX_BYTES / file->bytes)
            return MALFORMED(file, "corrupt: the sizes in its header overflow");
        file->shape[dim] = size;
        file->bytes *= size;
    }
    return AMP_OK;
}

static amp_status check_length(const idx_file *file, int64_t present)
{
    if (present < file->bytes)
        return MALFORMED(file,
                         "truncated: its header promises %" PRId64 " bytes of data, and it has "
                         "%" PRId64,
                         file->bytes, present);
    if (present > file->bytes)
        return MALFORMED(file,
                         "too long: it has more than the %" PRId64 " bytes of data that its header "
                         "promises",
                         file->bytes);
    return AMP_OK;
}

amp_status idx_open(idx_file *file, const char *path)
{
    *file = (idx_file){.path = path, .stream = amp_stream_open(path, false)};
    TRY(read_magic(file));
    TRY(read_shape(file));
    int64_t size = amp_stream_size(file->stream);
    return size > 0 ? check_length(file, size - (int64_t)WORD_BYTES * (1 + file->ndim)) : AMP_OK;
}

amp_status idx_load(idx_file *file)
{
    /* Asking for a byte too many finds surplus data, and makes zlib verify its checksum. */
    int64_t limit = file->bytes + 1, present = 0, capacity = 0;
    for (bool more = true; more;) {
        int64_t wanted = min_int(limit - present, present + FIRST_CHUNK);
        if (RESERVE(file->data, capacity, present + wanted) != AMP_OK)
            return locate_error("%s", file->path);
        int64_t got = amp_stream_read(file->stream, file->data + present, wanted);
        if (got < 0)
            return last_error();
        present += got;
        more = got == wanted && present < limit;
    }
    return check_length(file, present);
}

int64_t idx_element(const idx_file *file, int64_t index)
{
    uint32_t bits = big_endian(file->data + index * file->element_size, file->element_size);
    return file->element_size == 2 ? (int16_t)bits : (int32_t)bits;
}

void idx_close(idx_file *file)
{
    free(file->data);
    *file = (idx_file){0};
}
