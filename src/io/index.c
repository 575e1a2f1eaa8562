/* Models as Hugging Face stores them: a folder, with one file or with shards and their index. */
#include "base/memory.h"
#include "base/scope.h"
#include "io/format.h"
#include "io/reader.h"

#include <ampkit/files.h>

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

/* Counts the entries that match, and copies the name of one. */
static int64_t count_matches(DIR *entries, const char *pattern, char name[NAME_MAX + 1])
{
    int64_t count = 0;
    rewinddir(entries);
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0 && count++ == 0)
            snprintf(name, NAME_MAX + 1, "%s", entry->d_name);
    return count;
}

static amp_status choose_entry(const char *folder, DIR *entries, char name[NAME_MAX + 1])
{
    if (count_matches(entries, "model.safetensors", name) == 1 ||
        count_matches(entries, "model.safetensors.index.json", name) == 1 ||
        count_matches(entries, "*.safetensors.index.json", name) == 1)
        return AMP_OK;
    if (count_matches(entries, "*[0-9]-of-[0-9]*.safetensors", name) > 0)
        return FILE_FAIL(AMP_ERR_IO, folder, "has shards, but no model.safetensors.index.json");
    int64_t files = count_matches(entries, "*.safetensors", name);
    if (files > 1)
        return FILE_FAIL(AMP_ERR_IO, folder, "has several safetensors files; name one");
    if (files == 0)
        return FILE_FAIL(AMP_ERR_IO, folder, "has no model.safetensors%s",
                         count_matches(entries, "pytorch_model*.bin", name)
                             ? "; convert its pytorch_model.bin with save_pretrained()"
                             : "");
    return AMP_OK;
}

char *reader_search_folder(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries) {
        file_record_errno(folder, "cannot be opened");
        return NULL;
    }
    char name[NAME_MAX + 1];
    amp_status status = choose_entry(folder, entries, name);
    closedir(entries);
    return status == AMP_OK ? path_join(folder, name) : NULL;
}

static amp_status parse_index(const char *path, amp_file *file, json_t **index)
{
    TRY(amp_file_decode_text(file));
    const char *text = amp_file_data(file);
    if (format_has_too_many_values(text, amp_file_size(file)))
        return FILE_FAIL(AMP_ERR_FORMAT, path, "has too many values, or is nested too deeply");
    json_error_t error;
    *index = json_loadb(text, (size_t)amp_file_size(file), JSON_REJECT_DUPLICATES, &error);
    if (!*index)
        return FILE_FAIL(AMP_ERR_FORMAT, path, "is not valid JSON: line %d: %s", error.line,
                         error.text);
    return AMP_OK;
}

/* An untrusted index must not reach files outside its folder. */
static bool stays_inside(const char *name)
{
    return name && *name && *name != '/' && strncmp(name, "../", 3) != 0 && !strstr(name, "/../");
}

/* Gives each shard's name a number, in `numbers`. */
static amp_status number_shards(const char *path, json_t *weight_map, json_t *numbers)
{
    if (json_object_size(weight_map) == 0)
        return FILE_FAIL(AMP_ERR_FORMAT, path, "is no index of shards: it has no \"weight_map\"");
    const char *tensor = NULL;
    json_t *value = NULL;
    json_object_foreach (weight_map, tensor, value) {
        const char *name = json_string_value(value);
        if (!stays_inside(name))
            return FILE_FAIL(AMP_ERR_FORMAT, path,
                             "the shard of \"%.128s\" is not a file of this folder", tensor);
        json_int_t next = (json_int_t)json_object_size(numbers);
        if (!json_object_get(numbers, name) &&
            json_object_set_new(numbers, name, json_integer(next)) != 0)
            return FILE_FAIL(AMP_ERR_MEMORY, path, "out of memory");
    }
    return AMP_OK;
}

static amp_status open_shard(const amp_safetensors *self, const char *name, shard *opened)
{
    char *folder = path_folder(self->path);
    char *path = folder ? path_join(folder, name) : NULL;
    amp_status status = AMP_ERR_MEMORY;
    if (path && access(path, F_OK) != 0)
        status = FILE_FAIL(AMP_ERR_IO, self->path, "its shard %.200s is missing", name);
    else if (path)
        status = shard_open(opened, path);
    free(path);
    free(folder);
    return status;
}

static amp_status join_shards(amp_safetensors *self, json_t *weight_map, json_t *numbers)
{
    TRY(number_shards(self->path, weight_map, numbers));
    self->shards = memory_new(json_object_size(numbers), sizeof *self->shards);
    self->contents.tensors = memory_new(json_object_size(weight_map), sizeof(stored_tensor));
    if (!self->shards || !self->contents.tensors)
        return AMP_ERR_MEMORY;
    const char *tensor = NULL;
    json_t *value = NULL;
    json_object_foreach (weight_map, tensor, value) {
        const char *name = json_string_value(value);
        int64_t number = json_integer_value(json_object_get(numbers, name));
        if (number == self->shard_count)
            TRY(open_shard(self, name, &self->shards[self->shard_count++]));
        const stored_tensor *found = catalog_find(&self->shards[number].contents, tensor);
        if (!found)
            return FILE_FAIL(AMP_ERR_FORMAT, self->shards[number].file.path,
                             "lacks \"%.128s\", which the index puts there", tensor);
        self->contents.tensors[self->contents.count++] = *found;
    }
    catalog_sort(&self->contents);
    return AMP_OK;
}

amp_status reader_open_index(amp_safetensors *self)
{
    json_t *index = NULL, *numbers = json_object();
    amp_scope scope = amp_scope_begin();
    parse_index(self->path, amp_file_read(self->path, MAX_HEADER_BYTES), &index);
    amp_status status = scope_close(scope);
    if (status == AMP_OK)
        status = join_shards(self, json_object_get(index, "weight_map"), numbers);
    json_decref(numbers);
    json_decref(index);
    return status;
}
