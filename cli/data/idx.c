#include "data/idx.h"

#include "failure.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WORD_BYTES = 4, FIRST_CHUNK = 1 << 16, LARGEST_CHUNK = 1 << 28 };

#define MAX_BYTES ((int64_t)1 << 48)

static uint32_t big_endian(const uint8_t *bytes, int count)
{
    uint32_t value = 0;
    for (int i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* Reads `wanted` bytes, or as many as are left. */
static bool read_bytes(const idx_file *file, uint8_t *bytes, int64_t wanted, int64_t *got)
{
    *got = gzread(file->stream, bytes, (unsigned)wanted);
    int code = Z_OK;
    gzerror(file->stream, &code);
    switch (code) {
    case Z_OK: return true;
    case Z_ERRNO: return FAIL("%s: cannot be read: %s", file->name, strerror(errno));
    case Z_MEM_ERROR: return FAIL("%s: out of memory", file->name);
    case Z_BUF_ERROR: return FAIL("%s: truncated: the gzip stream ends early", file->name);
    default: return FAIL("%s: corrupt: the gzip stream is damaged", file->name);
    }
}

static bool read_header_word(const idx_file *file, uint8_t word[WORD_BYTES])
{
    int64_t got = 0;
    if (!read_bytes(file, word, WORD_BYTES, &got))
        return false;
    if (gztell(file->stream) == 0)
        return FAIL("%s: the file is empty", file->name);
    return got == WORD_BYTES || FAIL("%s: truncated: it ends inside its header", file->name);
}

static bool refuse_other_format(const idx_file *file, const uint8_t magic[WORD_BYTES])
{
    static const char lfs_pointer[] = "version https://git-lfs";
    uint8_t start[sizeof lfs_pointer - 1] = {0};
    memcpy(start, magic, WORD_BYTES);
    gzread(file->stream, start + WORD_BYTES, sizeof start - WORD_BYTES);
    if (memcmp(start, lfs_pointer, sizeof start) == 0)
        return FAIL("%s: is a Git LFS pointer, not the file itself; run 'git lfs pull'",
                    file->name);
    return FAIL("%s: not an IDX file: it starts with %08" PRIx32 ", not with two zero bytes",
                file->name, big_endian(magic, WORD_BYTES));
}

static bool read_magic(idx_file *file)
{
    uint8_t magic[WORD_BYTES];
    if (!read_header_word(file, magic))
        return false;
    if (magic[0] != 0 || magic[1] != 0)
        return refuse_other_format(file, magic);
    switch (magic[2]) {
    case 0x08: file->element_size = 1; break;
    case 0x0b: file->element_size = 2; break;
    case 0x0c: file->element_size = 4; break;
    default:
        return FAIL("%s: element type 0x%02x is none of ubyte (0x08), short (0x0b) and int (0x0c)",
                    file->name, magic[2]);
    }
    if (magic[3] < 1 || magic[3] > IDX_MAX_DIMS)
        return FAIL("%s: the header gives %d dimensions, not 1 to %d", file->name, magic[3],
                    IDX_MAX_DIMS);
    file->ndim = magic[3];
    return true;
}

static bool read_shape(idx_file *file)
{
    file->bytes = file->element_size;
    for (int dim = 0; dim < file->ndim; dim++) {
        uint8_t word[WORD_BYTES];
        if (!read_header_word(file, word))
            return false;
        int64_t size = big_endian(word, WORD_BYTES);
        if (size == 0)
            return FAIL("%s: holds no data: a size in its header is 0", file->name);
        if (size > MAX_BYTES / file->bytes)
            return FAIL("%s: corrupt: the sizes in its header overflow", file->name);
        file->shape[dim] = size;
        file->bytes *= size;
    }
    return true;
}

static bool check_length(const idx_file *file, int64_t present)
{
    if (present < file->bytes)
        return FAIL("%s: truncated: its header promises %" PRId64 " bytes of data, and it has "
                    "%" PRId64,
                    file->name, file->bytes, present);
    if (present > file->bytes)
        return FAIL("%s: too long: it has more than the %" PRId64 " bytes of data that its header "
                    "promises",
                    file->name, file->bytes);
    return true;
}

bool idx_open(idx_file *file, int descriptor, const char *name)
{
    *file = (idx_file){.name = name, .stream = gzdopen(descriptor, "rb")};
    if (!file->stream) {
        close(descriptor);
        return FAIL("%s: out of memory", name);
    }
    if (!read_magic(file) || !read_shape(file))
        return false;

    /* A plain file's length is known without reading it. */
    struct stat status;
    if (gzdirect(file->stream) && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        return check_length(file, status.st_size - gztell(file->stream));
    return true;
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

bool idx_load(idx_file *file)
{
    /* Asking for a byte too many finds surplus data, and makes zlib verify its checksum. */
    int64_t limit = file->bytes + 1, present = 0;
    for (bool more = true; more;) {
        int64_t wanted = smaller(limit - present, smaller(present + FIRST_CHUNK, LARGEST_CHUNK));
        uint8_t *grown = realloc(file->data, (size_t)(present + wanted));
        if (!grown)
            return FAIL("%s: out of memory after %" PRId64 " bytes", file->name, present);
        file->data = grown;
        int64_t got = 0;
        if (!read_bytes(file, file->data + present, wanted, &got))
            return false;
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
    if (file->stream)
        gzclose(file->stream);
    free(file->data);
    *file = (idx_file){0};
}
