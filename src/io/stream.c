/* A file's contents in pieces, decompressed if they are gzipped. */
#include "base/integer.h"
#include "base/memory.h"
#include "base/object.h"
#include "base/scope.h"
#include "io/file.h"
#include "io/text_decoder.h"

#include <ampkit/files.h>

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b\x08"
#define MALFORMED(self, ...) FILE_FAIL(AMP_ERR_FORMAT, (self)->input.path, __VA_ARGS__)

enum { BUFFER_BYTES = 1 << 16, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

struct amp_stream {
    object object;
    input_file input;
    z_stream gzip;
    uint8_t *packed;          /* its input; NULL for a plain file */
    bool is_in_member;        /* of which a gzip file may have several */
    int64_t position;         /* in the file */
    struct timespec modified; /* as it was opened */
    bool is_text, has_ended, has_failed;
    text_decoder decoder;
    uint8_t *buffer;
    int64_t next, ready; /* the part of the buffer that is yet to be read */
    /* The start of a character that the buffer's end may have cut. */
    uint8_t carried[MAX_CHARACTER_BYTES];
    int64_t carried_size;
};

static void destroy_stream(void *handle)
{
    amp_stream *self = handle;
    inflateEnd(&self->gzip);
    free(self->packed);
    input_close(&self->input);
    free(self->buffer);
}

static amp_status read_plain(amp_stream *self, uint8_t *data, int64_t wanted, int64_t *got)
{
    *got = min_int(wanted, self->input.size - self->position);
    TRY(input_read(&self->input, self->position, data, *got));
    self->position += *got;
    return AMP_OK;
}

/* Zeros may pad the file. gzread() would skip anything else too, such as lines that were appended.
 */
static amp_status start_member(amp_stream *self)
{
    z_stream *gzip = &self->gzip;
    for (; gzip->avail_in > 0 && *gzip->next_in == 0; gzip->avail_in--)
        gzip->next_in++;
    self->is_in_member = gzip->avail_in > 0;
    if (self->is_in_member && *gzip->next_in != (uint8_t)GZIP_MAGIC[0])
        return MALFORMED(self, "is damaged: other data follows its gzip stream");
    inflateReset(gzip);
    return AMP_OK;
}

static amp_status inflate_some(amp_stream *self)
{
    int code = inflate(&self->gzip, Z_NO_FLUSH);
    self->is_in_member = code != Z_STREAM_END;
    switch (code) {
    case Z_OK:
    case Z_STREAM_END: return AMP_OK;
    case Z_MEM_ERROR: return FILE_FAIL(AMP_ERR_MEMORY, self->input.path, "out of memory");
    case Z_BUF_ERROR: return MALFORMED(self, "is truncated: its gzip stream ends early");
    default: return MALFORMED(self, "is damaged: its gzip stream is corrupt");
    }
}

static amp_status read_gzipped(amp_stream *self, uint8_t *data, int64_t wanted, int64_t *got)
{
    z_stream *gzip = &self->gzip;
    gzip->next_out = data;
    gzip->avail_out = (uInt)wanted;
    while (gzip->avail_out > 0) {
        if (gzip->avail_in == 0) {
            int64_t size = 0;
            TRY(read_plain(self, self->packed, BUFFER_BYTES, &size));
            if (size == 0 && !self->is_in_member)
                break;
            gzip->next_in = self->packed;
            gzip->avail_in = (uInt)size;
        }
        TRY(self->is_in_member ? inflate_some(self) : start_member(self));
    }
    *got = wanted - gzip->avail_out;
    return AMP_OK;
}

static amp_status fill_buffer(amp_stream *self)
{
    int64_t wanted = BUFFER_BYTES - self->carried_size, got = 0;
    memcpy(self->buffer, self->carried, (size_t)self->carried_size);
    TRY((self->packed ? read_gzipped : read_plain)(self, self->buffer + self->carried_size, wanted,
                                                   &got));
    self->has_ended = got < wanted;
    self->next = 0;
    self->ready = self->carried_size + got;
    self->carried_size = 0;
    return AMP_OK;
}

static amp_status decode_buffer(amp_stream *self)
{
    if (!self->is_text)
        return AMP_OK;
    /* A character's first byte has its two top bits set, unless it is the only one. */
    for (int64_t back = 1; !self->has_ended && back < MAX_CHARACTER_BYTES; back++)
        if (self->buffer[self->ready - back] >= 0xc0) {
            self->ready -= back;
            self->carried_size = back;
            memcpy(self->carried, self->buffer + self->ready, (size_t)back);
            break;
        }
    return text_decode(&self->decoder, self->buffer, &self->ready);
}

static amp_status get_modified(const amp_stream *self, struct timespec *modified)
{
    struct stat status;
    if (fstat(self->input.descriptor, &status) != 0)
        return SYSTEM_FAIL(self->input.path, "cannot be read");
    *modified = status.st_mtim;
    return AMP_OK;
}

static amp_status open_stream(amp_stream *self, const char *path)
{
    TRY(input_open(&self->input, path));
    TRY(get_modified(self, &self->modified));
    self->decoder.path = self->input.path;
    char start[sizeof GZIP_MAGIC - 1] = {0};
    TRY(input_read(&self->input, 0, start, min_int(self->input.size, sizeof start)));
    if (memcmp(start, GZIP_MAGIC, sizeof start) == 0) {
        self->packed = memory_new(BUFFER_BYTES, 1);
        if (!self->packed || inflateInit2(&self->gzip, GZIP_WINDOW_BITS) != Z_OK)
            return FILE_FAIL(AMP_ERR_MEMORY, path, "out of memory");
    }
    self->buffer = memory_new(BUFFER_BYTES, 1);
    if (!self->buffer)
        return AMP_ERR_MEMORY;
    TRY(fill_buffer(self));
    if (self->ready == 0)
        return MALFORMED(self, "is empty");
    TRY(refuse_lfs_pointer(path, self->buffer, self->ready));
    return decode_buffer(self);
}

amp_stream *amp_stream_open(const char *path, bool as_text)
{
    if (require_pointer(path, "stream_open", "the path") != AMP_OK)
        return NULL;
    amp_stream *self = object_new(sizeof *self, destroy_stream);
    if (!self)
        return NULL;
    self->is_text = as_text;
    if (open_stream(self, path) == AMP_OK)
        return scope_adopt(self);
    amp_release(self);
    return NULL;
}

static amp_status check_read(const char *call, const amp_stream *self, const void *data,
                             int64_t bytes)
{
    TRY(require_handle(self, call, "the stream"));
    TRY(require_pointer(data, call, "the data"));
    return bytes >= 0 ? AMP_OK : FAIL(AMP_ERR_ARGUMENT, "%s: the count of bytes is negative", call);
}

int64_t amp_stream_read(amp_stream *stream, void *data, int64_t bytes)
{
    if (check_read("stream_read", stream, data, bytes) != AMP_OK)
        return -1;
    if (stream->has_failed) {
        file_record_error(AMP_ERR_STATE, stream->input.path, "an earlier read of it failed");
        return -1;
    }
    for (int64_t done = 0;;) {
        int64_t taken = min_int(bytes - done, stream->ready - stream->next);
        memcpy((uint8_t *)data + done, stream->buffer + stream->next, (size_t)taken);
        stream->next += taken;
        done += taken;
        if (done == bytes || stream->has_ended)
            return done;
        stream->has_failed = fill_buffer(stream) != AMP_OK || decode_buffer(stream) != AMP_OK;
        if (stream->has_failed)
            return -1;
    }
}

int64_t amp_stream_size(const amp_stream *stream)
{
    if (require_handle(stream, "stream_size", "the stream") != AMP_OK)
        return -1;
    return stream->packed || stream->is_text ? 0 : stream->input.size;
}

amp_status amp_stream_read_at(const amp_stream *stream, int64_t offset, void *data, int64_t bytes)
{
    TRY(check_read("stream_read_at", stream, data, bytes));
    int64_t size = amp_stream_size(stream);
    if (size == 0)
        return FILE_FAIL(AMP_ERR_STATE, stream->input.path, "can only be read in order");
    if (offset < 0 || bytes > size - offset)
        return FILE_FAIL(AMP_ERR_INDEX, stream->input.path,
                         "has no %" PRId64 " bytes at offset %" PRId64, bytes, offset);
    TRY(input_read(&stream->input, offset, data, bytes));
    struct timespec modified;
    TRY(get_modified(stream, &modified));
    if (modified.tv_sec != stream->modified.tv_sec || modified.tv_nsec != stream->modified.tv_nsec)
        return MALFORMED(stream, "was changed while it was being read");
    return AMP_OK;
}
