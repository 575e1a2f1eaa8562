/* Writing a safetensors file. Every order in it is sorted, so its bytes depend on nothing but
 * its contents. */
#include "base/integer.h"
#include "base/memory.h"
#include "io/checksum.h"
#include "io/file.h"
#include "io/format.h"
#include "io/replacement.h"
#include "tensor/launch.h"
#include "tensor/list.h"

#include <ampkit/safetensors.h>

#include <jansson.h>
#include <string.h>

#define CALL "safetensors_save"

enum { DATA_ALIGNMENT = 8 };

typedef struct file_entry {
    const char *name;
    const amp_tensor *tensor; /* for its shape and dtype */
    int64_t index;            /* in the caller's list */
} file_entry;

typedef struct tensor_source {
    amp_tensor_source make;
    void *user_data;
} tensor_source;

/* Wide types first, which leaves every tensor aligned for readers that map the file. */
static int by_width_and_name(const void *left, const void *right)
{
    const file_entry *a = left, *b = right;
    int64_t narrower = dtype_bytes(b->tensor->dtype) - dtype_bytes(a->tensor->dtype);
    return narrower != 0 ? (int)narrower : strcmp(a->name, b->name);
}

static int64_t bytes_of(const amp_tensor *tensor)
{
    return tensor_numel(tensor) * dtype_bytes(tensor->dtype);
}

/* Takes over `value`, which is NULL if Jansson refused to make it. */
static amp_status add_member(json_t *parent, const char *key, json_t *value)
{
    if (json_object_get(parent, key)) {
        json_decref(value);
        return FAIL(AMP_ERR_ARGUMENT, CALL ": the name \"%.128s\" is taken", key);
    }
    if (json_object_set_new(parent, key, value) != 0)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": \"%.128s\" or its value is not UTF-8 text", key);
    return AMP_OK;
}

static json_t *describe(const amp_tensor *tensor, int64_t begin)
{
    const tensor_shape *shape = tensor_shape_of(tensor);
    const dtype_traits *traits = dtype_traits_of(tensor->dtype);
    json_t *sizes = json_array();
    for (int32_t d = 0; sizes && d < shape->ndim; d++) {
        int64_t size = shape->dims[d] * (d == shape->ndim - 1 ? traits->lanes : 1);
        if (json_array_append_new(sizes, json_integer(size)) != 0) {
            json_decref(sizes);
            sizes = NULL;
        }
    }
    return json_pack("{ss so s[II]}", "dtype", traits->safetensors_name, "shape", sizes,
                     "data_offsets", (json_int_t)begin, (json_int_t)begin + bytes_of(tensor));
}

static amp_status fill_header(json_t *header, const file_entry *entries, int64_t count,
                              const char *const *metadata)
{
    /* It is there even when empty, at first, so that no tensor can take its name. */
    json_t *texts = json_object();
    TRY(add_member(header, METADATA_KEY, texts));
    for (; metadata && metadata[0]; metadata += 2) {
        TRY(require_pointer(metadata[1], CALL, "a value of the metadata"));
        /* A checksum that was read with other contents is worked out again. */
        bool is_checksum = strcmp(metadata[0], CHECKSUM_KEY) == 0;
        TRY(add_member(texts, metadata[0],
                       json_string(is_checksum ? CHECKSUM_PLACEHOLDER : metadata[1])));
    }
    for (int64_t i = 0, begin = 0; i < count; begin += bytes_of(entries[i++].tensor)) {
        const amp_tensor *tensor = entries[i].tensor;
        if (dtype_is_packed(tensor->dtype) && tensor->layout.shape.ndim == 0)
            return FAIL(AMP_ERR_SHAPE, CALL ": \"%.128s\" is %s, and so needs a dimension",
                        entries[i].name, amp_dtype_name(tensor->dtype));
        TRY(add_member(header, entries[i].name, describe(tensor, begin)));
    }
    if (json_object_size(texts) == 0)
        json_object_del(header, METADATA_KEY);
    return AMP_OK;
}

static amp_status write_header_text(amp_replacement *file, const char *text)
{
    int64_t length = (int64_t)strlen(text), padded = round_up(length, DATA_ALIGNMENT);
    if (padded > MAX_HEADER_BYTES)
        return FILE_FAIL(AMP_ERR_ARGUMENT, file->path, "its header would be over 100 MB");
    TRY(amp_replacement_write(file, &padded, LENGTH_BYTES));
    TRY(amp_replacement_write(file, text, length));
    return amp_replacement_write(file, "        ", padded - length);
}

static amp_status write_header(amp_replacement *file, const json_t *header)
{
    const size_t style = JSON_COMPACT | JSON_SORT_KEYS;
    size_t length = json_dumpb(header, NULL, 0, style);
    char *text = memory_new(length + 1, 1);
    amp_status status = AMP_ERR_MEMORY;
    if (text && length > 0 && json_dumpb(header, text, length, style) == length)
        status = write_header_text(file, text);
    else
        error_record(AMP_ERR_MEMORY, CALL ": out of memory for the header");
    free(text);
    return status;
}

/* Has a scope of its own, so that only one tensor's copy exists at a time. */
static amp_status write_elements(amp_replacement *file, const file_entry *entry,
                                 tensor_source source)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *tensor = source.make(entry->index, source.user_data);
    if (!tensor || amp_is_none(tensor) || tensor->dtype != entry->tensor->dtype ||
        !shape_equal(tensor_shape_of(tensor), tensor_shape_of(entry->tensor)))
        tensor = FAIL_NULL(AMP_ERR_CALLBACK,
                           CALL ": the source gave no tensor of the shape and dtype of \"%.128s\"",
                           entry->name);
    const amp_tensor *dense = tensor ? tensor_contiguous(tensor_on(tensor, device_host())) : NULL;
    if (dense && bytes_of(dense) > 0)
        amp_replacement_write(file, amp_tensor_data(dense), bytes_of(dense));
    return scope_close(scope);
}

static amp_replacement *write_file(const char *path, const json_t *header,
                                   const file_entry *entries, int64_t count, tensor_source source)
{
    amp_replacement *file = amp_replacement_new(path);
    amp_status status = file ? write_header(file, header) : error_last();
    for (int64_t i = 0; i < count && status == AMP_OK; i++)
        status = write_elements(file, &entries[i], source);
    if (status == AMP_OK && json_object_get(json_object_get(header, METADATA_KEY), CHECKSUM_KEY))
        status = checksum_seal(file);
    return status == AMP_OK ? file : NULL;
}

static amp_replacement *write_from(const char *path, const amp_list *tensors,
                                   const char *const *metadata, tensor_source source)
{
    file_entry *entries = memory_new((size_t)tensors->count, sizeof *entries);
    if (!entries)
        return NULL;
    for (int64_t i = 0; i < tensors->count; i++)
        entries[i] = (file_entry){tensors->entries[i].name, tensors->entries[i].tensor, i};
    qsort(entries, (size_t)tensors->count, sizeof *entries, by_width_and_name);

    json_t *header = json_object();
    amp_replacement *file = fill_header(header, entries, tensors->count, metadata) == AMP_OK
                                ? write_file(path, header, entries, tensors->count, source)
                                : NULL;
    json_decref(header);
    free(entries);
    return file;
}

static amp_tensor *listed_tensor(int64_t index, void *list)
{
    return amp_list_tensor(list, index);
}

amp_status amp_safetensors_save_from(const char *path, const amp_list *layout,
                                     const char *const *metadata, amp_tensor_source source,
                                     void *user_data)
{
    TRY(error_stuck());
    TRY(require_handle(layout, CALL, "the list of tensors"));
    TRY(require_pointer(path, CALL, "the path"));
    if (!source)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": the source is NULL");
    amp_scope scope = amp_scope_begin();
    amp_replacement_commit(write_from(path, layout, metadata, (tensor_source){source, user_data}));
    return scope_close(scope);
}

amp_status amp_safetensors_save(const char *path, const amp_list *tensors,
                                const char *const *metadata)
{
    return amp_safetensors_save_from(path, tensors, metadata, listed_tensor, (void *)tensors);
}

amp_status amp_safetensors_check_writable(const char *path)
{
    TRY(require_pointer(path, "safetensors_check_writable", "the path"));
    amp_scope scope = amp_scope_begin();
    amp_replacement_new(path);
    return scope_close(scope);
}
