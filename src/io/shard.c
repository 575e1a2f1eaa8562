#include "io/shard.h"

#include "base/integer.h"
#include "base/memory.h"
#include "io/checksum.h"
#include "io/format.h"
#include "io/signature.h"
#include "tensor/tensor.h"

#include <inttypes.h>
#include <string.h>

#define MALFORMED(file, ...) FILE_FAIL(AMP_ERR_FORMAT, (file)->path, __VA_ARGS__)

static int by_name(const void *left, const void *right)
{
    return strcmp(((const stored_tensor *)left)->name, ((const stored_tensor *)right)->name);
}

static int by_place(const void *left, const void *right)
{
    const stored_tensor *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

void catalog_sort(catalog *self)
{
    qsort(self->tensors, (size_t)self->count, sizeof *self->tensors, by_name);
}

const stored_tensor *catalog_find(const catalog *self, const char *name)
{
    return bsearch(&(stored_tensor){.name = name}, self->tensors, (size_t)self->count,
                   sizeof *self->tensors, by_name);
}

static amp_status read_header_length(const input_file *file, int64_t *length)
{
    if (file->size < LENGTH_BYTES)
        return MALFORMED(file, "truncated: it ends before its header");
    uint64_t claimed = 0;
    TRY(input_read(file, 0, &claimed, LENGTH_BYTES));
    if (claimed > MAX_HEADER_BYTES) {
        const char *start = (const char *)&claimed;
        const char *format = *start == '<' ? "a web page" : signature_name(start, LENGTH_BYTES);
        if (format)
            return MALFORMED(file, "not a safetensors file: it seems to be %s", format);
        return MALFORMED(file,
                         "not a safetensors file: its header would take %" PRIu64
                         " bytes, and the limit is 100 MB",
                         claimed);
    }
    *length = (int64_t)claimed;
    if (*length > file->size - LENGTH_BYTES)
        return MALFORMED(file, "truncated: it ends inside its header");
    return AMP_OK;
}

static amp_status parse_header(shard *self, const char *text, int64_t length)
{
    if (format_has_too_many_values(text, length))
        return MALFORMED(&self->file, "its header has too many values, or is nested too deeply");
    json_error_t error;
    self->header = json_loadb(text, (size_t)length, JSON_REJECT_DUPLICATES, &error);
    if (!self->header)
        return MALFORMED(&self->file, "its header is not valid JSON: %s", error.text);
    return json_is_object(self->header) ? AMP_OK
                                        : MALFORMED(&self->file, "its header is no JSON object");
}

static amp_status read_header(shard *self, int64_t length)
{
    char *text = memory_new((size_t)length, 1);
    amp_status status = text ? input_read(&self->file, LENGTH_BYTES, text, length) : AMP_ERR_MEMORY;
    if (status == AMP_OK)
        status = parse_header(self, text, length);
    free(text);
    return status;
}

static amp_status read_metadata(shard *self)
{
    json_t *metadata = json_object_get(self->header, METADATA_KEY);
    if (metadata && !json_is_object(metadata) && !json_is_null(metadata))
        return MALFORMED(&self->file, "its metadata is no JSON object");
    const char **next = memory_new(2 * json_object_size(metadata) + 1, sizeof *next);
    self->metadata = next;
    if (!next)
        return AMP_ERR_MEMORY;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (metadata, key, value) {
        if (!json_is_string(value))
            return MALFORMED(&self->file, "its metadata \"%.128s\" is no string", key);
        *next++ = key;
        *next++ = json_string_value(value);
    }
    return AMP_OK;
}

static bool is_list_of_sizes(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *size = json_array_get(list, i);
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            return false;
    }
    return json_is_array(list);
}

static int64_t size_at(const json_t *list, size_t index)
{
    return json_integer_value(json_array_get(list, index));
}

/* Of a type that ampkit lacks, only the byte range is checked. */
static amp_status check_size(const stored_tensor *tensor)
{
    amp_dtype dtype = format_dtype_named(tensor->dtype_name);
    int64_t values = 1, bound = sizeof(double);
    for (size_t d = 0; d < json_array_size(tensor->shape); d++) {
        if (__builtin_mul_overflow(bound, max_int(size_at(tensor->shape, d), 1), &bound))
            return MALFORMED(tensor->file, "the size of \"%.128s\" overflows", tensor->name);
        values *= size_at(tensor->shape, d);
    }
    if (dtype == AMP_DTYPE_DEFAULT)
        return AMP_OK;
    int64_t bytes = ceil_div(values, dtype_traits_of(dtype)->lanes) * dtype_bytes(dtype);
    if (bytes != tensor->end - tensor->begin)
        return MALFORMED(tensor->file,
                         "\"%.128s\" has %" PRId64 " bytes, and its shape and dtype need %" PRId64,
                         tensor->name, tensor->end - tensor->begin, bytes);
    return AMP_OK;
}

static amp_status describe(stored_tensor *tensor, const json_t *entry, int64_t data_start)
{
    const input_file *file = tensor->file;
    const json_t *offsets = json_object_get(entry, "data_offsets");
    tensor->dtype_name = json_string_value(json_object_get(entry, "dtype"));
    tensor->shape = json_object_get(entry, "shape");
    if (!tensor->dtype_name)
        return MALFORMED(file, "\"%.128s\" has no dtype", tensor->name);
    if (!is_list_of_sizes(tensor->shape))
        return MALFORMED(file, "the shape of \"%.128s\" is no list of sizes", tensor->name);
    if (!is_list_of_sizes(offsets) || json_array_size(offsets) != 2 ||
        size_at(offsets, 0) > size_at(offsets, 1))
        return MALFORMED(file, "the offsets of \"%.128s\" are no range of bytes", tensor->name);
    if (size_at(offsets, 1) > file->size - data_start)
        return MALFORMED(file,
                         "truncated: \"%.128s\" runs past the end, to byte %" PRId64 " of %" PRId64
                         " bytes of data",
                         tensor->name, size_at(offsets, 1), file->size - data_start);
    tensor->begin = data_start + size_at(offsets, 0);
    tensor->end = data_start + size_at(offsets, 1);
    return check_size(tensor);
}

/* Each byte belongs to one tensor, so a file never takes more memory than its own size. */
static amp_status check_tiling(const shard *self, int64_t data_start)
{
    stored_tensor *tensors = self->contents.tensors;
    qsort(tensors, (size_t)self->contents.count, sizeof *tensors, by_place);
    int64_t covered = data_start;
    for (int64_t i = 0; i < self->contents.count; i++) {
        if (tensors[i].begin < covered)
            return MALFORMED(&self->file, "\"%.128s\" and \"%.128s\" overlap", tensors[i - 1].name,
                             tensors[i].name);
        if (tensors[i].begin > covered)
            return MALFORMED(&self->file, "the bytes before \"%.128s\" belong to no tensor",
                             tensors[i].name);
        covered = tensors[i].end;
    }
    if (covered < self->file.size)
        return MALFORMED(&self->file, "too long: its last %" PRId64 " bytes belong to no tensor",
                         self->file.size - covered);
    return AMP_OK;
}

static amp_status read_contents(shard *self, int64_t data_start)
{
    catalog *contents = &self->contents;
    contents->tensors = memory_new(json_object_size(self->header), sizeof *contents->tensors);
    if (!contents->tensors)
        return AMP_ERR_MEMORY;
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach (self->header, name, entry) {
        if (strcmp(name, METADATA_KEY) == 0)
            continue;
        stored_tensor *next = &contents->tensors[contents->count++];
        *next = (stored_tensor){.file = &self->file, .name = name};
        TRY(describe(next, entry, data_start));
    }
    TRY(check_tiling(self, data_start));
    catalog_sort(contents);
    return AMP_OK;
}

amp_status shard_open(shard *self, const char *path)
{
    int64_t length = 0;
    TRY(input_open(&self->file, path));
    TRY(read_header_length(&self->file, &length));
    TRY(read_header(self, length));
    TRY(read_metadata(self));
    return read_contents(self, LENGTH_BYTES + length);
}

void shard_close(shard *self)
{
    input_close(&self->file);
    json_decref(self->header);
    free(self->contents.tensors);
    free((void *)self->metadata);
}

amp_status shard_verify(shard *self, bool required)
{
    const json_t *metadata = json_object_get(self->header, METADATA_KEY);
    if (self->is_verified || !(required || json_object_get(metadata, CHECKSUM_KEY)))
        return AMP_OK;
    TRY(checksum_verify(&self->file));
    self->is_verified = true;
    return AMP_OK;
}

amp_status stored_tensor_form(const stored_tensor *stored, tensor_shape *shape, amp_dtype *dtype)
{
    *dtype = format_dtype_named(stored->dtype_name);
    if (*dtype == AMP_DTYPE_DEFAULT)
        return FILE_FAIL(AMP_ERR_DTYPE, stored->file->path,
                         "\"%.128s\" is of dtype %.32s, which ampkit lacks", stored->name,
                         stored->dtype_name);
    size_t ndim = json_array_size(stored->shape);
    if (ndim > AMP_MAX_DIMS)
        return FILE_FAIL(AMP_ERR_SHAPE, stored->file->path,
                         "\"%.128s\" has %zu dimensions, and ampkit's limit is %d", stored->name,
                         ndim, AMP_MAX_DIMS);
    shape->ndim = (int32_t)ndim;
    for (size_t d = 0; d < ndim; d++)
        shape->dims[d] = size_at(stored->shape, d);
    int32_t lanes = dtype_traits_of(*dtype)->lanes;
    if (lanes == 1)
        return AMP_OK;
    if (ndim == 0 || shape->dims[ndim - 1] % lanes != 0)
        return FILE_FAIL(AMP_ERR_SHAPE, stored->file->path,
                         "\"%.128s\" has shape %s, and %s packs the last dimension by %d",
                         stored->name, SHAPE_TEXT(shape), amp_dtype_name(*dtype), lanes);
    shape->dims[ndim - 1] /= lanes;
    return AMP_OK;
}

amp_tensor *stored_tensor_read(const stored_tensor *stored)
{
    tensor_shape shape = {0};
    amp_dtype dtype = AMP_DTYPE_DEFAULT;
    if (stored_tensor_form(stored, &shape, &dtype) != AMP_OK)
        return NULL;
    amp_tensor *tensor = tensor_new(device_host(), &shape, dtype);
    int64_t bytes = stored->end - stored->begin;
    if (!tensor || bytes == 0)
        return tensor;
    uint8_t *data = amp_tensor_mutable_data(tensor);
    if (input_read(stored->file, stored->begin, data, bytes) != AMP_OK)
        return NULL;
    /* Kernels rely on 0 and 1. */
    for (int64_t i = 0; dtype == AMP_BOOL && i < bytes; i++)
        data[i] = data[i] != 0;
    return tensor;
}
