#include "io/reader.h"

#include "base/memory.h"
#include "base/options.h"
#include "tensor/create.h"
#include "tensor/launch.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

static void destroy_reader(void *handle)
{
    amp_safetensors *self = handle;
    for (int64_t i = 0; i < self->shard_count; i++)
        shard_close(&self->shards[i]);
    free(self->shards);
    free(self->contents.tensors);
    free(self->path);
}

static amp_status open_single(amp_safetensors *self)
{
    self->shards = memory_new(1, sizeof *self->shards);
    if (!self->shards)
        return AMP_ERR_MEMORY;
    self->shard_count = 1;
    TRY(shard_open(self->shards, self->path));
    self->contents = self->shards->contents;
    self->shards->contents = (catalog){0};
    return AMP_OK;
}

static amp_status open_path(amp_safetensors *self, const char *path)
{
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    self->path = is_folder ? reader_search_folder(path) : memory_copy_text(path);
    if (!self->path)
        return error_last();
    return fnmatch("*.json", self->path, 0) == 0 ? reader_open_index(self) : open_single(self);
}

amp_safetensors *amp_safetensors_open(const char *path)
{
    if (require_pointer(path, "safetensors_open", "the path") != AMP_OK)
        return NULL;
    amp_safetensors *self = object_new(sizeof *self, destroy_reader);
    if (self && open_path(self, path) == AMP_OK)
        return scope_adopt(self);
    amp_release(self);
    return NULL;
}

int64_t amp_safetensors_count(const amp_safetensors *file)
{
    return require_handle(file, "safetensors_count", "the file") == AMP_OK ? file->contents.count
                                                                           : -1;
}

const char *amp_safetensors_name(const amp_safetensors *file, int64_t index)
{
    if (require_handle(file, "safetensors_name", "the file") != AMP_OK)
        return NULL;
    if (index >= 0 && index < file->contents.count)
        return file->contents.tensors[index].name;
    file_record_error(AMP_ERR_INDEX, file->path, "has %" PRId64 " tensors, so none at %" PRId64,
                      file->contents.count, index);
    return NULL;
}

const char *const *amp_safetensors_metadata(const amp_safetensors *file)
{
    if (require_handle(file, "safetensors_metadata", "the file") != AMP_OK)
        return NULL;
    return file->shards[0].metadata;
}

static shard *shard_holding(const amp_safetensors *file, const stored_tensor *stored)
{
    shard *holder = file->shards;
    while (&holder->file != stored->file)
        holder++;
    return holder;
}

static amp_tensor *read_onto(const char *call, const stored_tensor *stored, device *where)
{
    amp_tensor *tensor = stored_tensor_read(stored);
    if (!tensor || tensor_check_dtype(call, where, tensor->dtype) != AMP_OK)
        return NULL;
    return tensor_on(tensor, where);
}

static const stored_tensor *find_stored(const char *call, const amp_safetensors *file,
                                        const char *name)
{
    if (require_handle(file, call, "the file") != AMP_OK ||
        require_pointer(name, call, "the name") != AMP_OK)
        return NULL;
    const stored_tensor *stored = catalog_find(&file->contents, name);
    if (!stored)
        file_record_error(AMP_ERR_ARGUMENT, file->path, "has no tensor \"%.128s\"", name);
    return stored;
}

amp_status amp_safetensors_get_info(const amp_safetensors *file, const char *name,
                                    amp_stored_tensor_info *info, size_t size)
{
    const char *call = "safetensors_get_info";
    const stored_tensor *stored = find_stored(call, file, name);
    if (!stored)
        return error_last();
    amp_stored_tensor_info ours = {.size = sizeof ours};
    tensor_shape shape = {0};
    TRY(stored_tensor_form(stored, &shape, &ours.dtype));
    ours.ndim = shape.ndim;
    memcpy(ours.shape, shape.dims, sizeof ours.shape);
    return sized_write(call, info, size, &ours, sizeof ours);
}

amp_tensor *amp_safetensors_read(const amp_safetensors *file, const char *name,
                                 const char *device_name)
{
    const char *call = "safetensors_read";
    const stored_tensor *stored = find_stored(call, file, name);
    device *where = stored ? device_find(call, device_name) : NULL;
    if (!where || shard_verify(shard_holding(file, stored), false) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, read_onto(call, stored, where));
}

amp_list *amp_safetensors_load(const char *path, const char *device_name)
{
    amp_scope scope = amp_scope_begin();
    const amp_safetensors *file = amp_safetensors_open(path);
    amp_list *list = amp_list_new();
    for (int64_t i = 0; i < amp_safetensors_count(file) && error_stuck() == AMP_OK; i++) {
        const char *name = amp_safetensors_name(file, i);
        amp_list_append(list, name, amp_safetensors_read(file, name, device_name));
    }
    return scope_return(scope, list);
}
