/* A file's whole contents in memory, as bytes or as text. */
#include "base/integer.h"
#include "base/memory.h"
#include "base/object.h"
#include "base/scope.h"
#include "io/file.h"
#include "io/signature.h"

#include <ampkit/files.h>

#include <inttypes.h>
#include <string.h>
#include <utf8proc.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b\x08"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MALFORMED(self, ...) FILE_FAIL(AMP_ERR_FORMAT, (self)->path, __VA_ARGS__)

enum { CHUNK_BYTES = 1 << 18 };

struct amp_file {
    object object;
    char *path;
    uint8_t *data;
    int64_t size, capacity;
};

static void destroy_file(void *handle)
{
    amp_file *self = handle;
    free(self->path);
    free(self->data);
}

/* ---- Reading ---- */

static amp_status check_size(const amp_file *self, int64_t max_bytes)
{
    if (self->size > max_bytes)
        return MALFORMED(self, "is too large: over %" PRId64 " bytes", max_bytes);
    return self->size > 0 ? AMP_OK : MALFORMED(self, "is empty");
}

static amp_status inflate_all(amp_file *self, gzFile stream, int64_t max_bytes)
{
    for (int got = CHUNK_BYTES; got == CHUNK_BYTES && self->size <= max_bytes;) {
        TRY(RESERVE(self->data, self->capacity, self->size + CHUNK_BYTES));
        got = gzread(stream, self->data + self->size, CHUNK_BYTES);
        self->size += max_int(got, 0);
    }
    int code = Z_OK;
    gzerror(stream, &code);
    switch (code) {
    case Z_OK: return check_size(self, max_bytes);
    case Z_ERRNO: return SYSTEM_FAIL(self->path, "cannot be read");
    case Z_MEM_ERROR: return FILE_FAIL(AMP_ERR_MEMORY, self->path, "out of memory");
    case Z_BUF_ERROR: return MALFORMED(self, "is truncated: its gzip stream ends early");
    default: return MALFORMED(self, "is damaged: its gzip stream is corrupt");
    }
}

static amp_status read_gzipped(amp_file *self, input_file *input, int64_t max_bytes)
{
    gzFile stream = gzdopen(input->descriptor, "rb");
    if (!stream)
        return FILE_FAIL(AMP_ERR_MEMORY, self->path, "out of memory");
    input->descriptor = -1; /* the stream owns it */
    amp_status status = inflate_all(self, stream, max_bytes);
    gzclose(stream);
    return status;
}

static amp_status read_contents(amp_file *self, input_file *input, int64_t max_bytes)
{
    char start[sizeof GZIP_MAGIC - 1] = {0};
    TRY(input_read(input, 0, start, min_int(input->size, sizeof start)));
    if (memcmp(start, GZIP_MAGIC, sizeof start) == 0)
        return read_gzipped(self, input, max_bytes);
    self->size = input->size;
    TRY(check_size(self, max_bytes));
    self->data = memory_new((size_t)self->size, 1);
    return self->data ? input_read(input, 0, self->data, self->size) : AMP_ERR_MEMORY;
}

amp_file *amp_file_read(const char *path, int64_t max_bytes)
{
    if (require_pointer(path, "file_read", "the path") != AMP_OK)
        return NULL;
    amp_file *self = object_new(sizeof *self, destroy_file);
    if (!self)
        return NULL;
    self->path = memory_copy_text(path);
    input_file input = {0};
    bool is_read = self->path && input_open(&input, path) == AMP_OK &&
                   read_contents(self, &input, max_bytes) == AMP_OK;
    input_close(&input);
    if (is_read)
        return scope_adopt(self);
    amp_release(self);
    return NULL;
}

const void *amp_file_data(const amp_file *file)
{
    return require_handle(file, "file_data", "the file") == AMP_OK ? file->data : NULL;
}

int64_t amp_file_size(const amp_file *file)
{
    return require_handle(file, "file_size", "the file") == AMP_OK ? file->size : -1;
}

/* ---- Text ---- */

static amp_status refuse_as_text(const amp_file *self, int64_t offset, int64_t line)
{
    const char *format = signature_name(self->data, self->size);
    if (format)
        return MALFORMED(self, "is not UTF-8 text: it seems to be %s", format);
    if (self->data[offset] == 0)
        return MALFORMED(self,
                         "is not UTF-8 text: line %" PRId64
                         " has a NUL byte, as binary data and UTF-16 do",
                         line);
    return MALFORMED(self,
                     "is not UTF-8 text: line %" PRId64
                     " has a stray byte 0x%02x, at offset %" PRId64
                     "; if it is a text, save it as UTF-8",
                     line, self->data[offset], offset);
}

static amp_status check_text(const amp_file *self)
{
    for (int64_t offset = 0, line = 1; offset < self->size;) {
        utf8proc_int32_t code = 0;
        int64_t length = utf8proc_iterate(self->data + offset, self->size - offset, &code);
        if (length < 0 || code == 0)
            return refuse_as_text(self, offset, line);
        line += code == '\n';
        offset += length;
    }
    return AMP_OK;
}

amp_status amp_file_decode_text(amp_file *file)
{
    TRY(require_handle(file, "file_decode_text", "the file"));
    TRY(check_text(file));
    const int64_t mark = sizeof BYTE_ORDER_MARK - 1;
    const uint8_t *next = file->data, *end = next + file->size;
    if (file->size >= mark && memcmp(next, BYTE_ORDER_MARK, (size_t)mark) == 0)
        next += mark;
    uint8_t *kept = file->data;
    for (uint8_t before = 0; next < end; next++) {
        uint8_t byte = *next;
        if (byte != '\n' || before != '\r')
            *kept++ = byte == '\r' ? '\n' : byte;
        before = byte;
    }
    file->size = kept - file->data;
    return AMP_OK;
}
