/* A file's whole contents in memory, as bytes or as text. */
#include "base/integer.h"
#include "base/memory.h"
#include "base/object.h"
#include "base/scope.h"
#include "io/file.h"
#include "io/text_decoder.h"

#include <ampkit/files.h>

#include <inttypes.h>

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

static amp_status read_contents(amp_file *self, amp_stream *stream, int64_t max_bytes)
{
    int64_t known = amp_stream_size(stream);
    if (known < 0)
        return error_last();
    /* A byte more than a plain file has, so that one read finds its end. */
    int64_t wanted = known > 0 ? known + 1 : CHUNK_BYTES;
    while (max_int(known, self->size) <= max_bytes) {
        TRY(RESERVE(self->data, self->capacity, self->size + wanted));
        int64_t got = amp_stream_read(stream, self->data + self->size, wanted);
        if (got < 0)
            return error_last();
        self->size += got;
        if (got < wanted && self->size <= max_bytes)
            return AMP_OK;
    }
    return FILE_FAIL(AMP_ERR_FORMAT, self->path, "is too large: over %" PRId64 " bytes", max_bytes);
}

amp_file *amp_file_read(const char *path, int64_t max_bytes)
{
    if (require_pointer(path, "file_read", "the path") != AMP_OK)
        return NULL;
    amp_file *self = object_new(sizeof *self, destroy_file);
    if (!self)
        return NULL;
    self->path = memory_copy_text(path);
    amp_scope scope = amp_scope_begin();
    bool is_read =
        self->path && read_contents(self, amp_stream_open(path, false), max_bytes) == AMP_OK;
    scope_close(scope);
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

amp_status amp_file_decode_text(amp_file *file)
{
    TRY(require_handle(file, "file_decode_text", "the file"));
    return text_decode(&(text_decoder){.path = file->path}, file->data, &file->size);
}
