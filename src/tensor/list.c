#include "tensor/list.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

static void destroy_list(void *self)
{
    amp_list *list = self;
    for (int64_t i = 0; i < list->count; i++) {
        free(list->entries[i].name);
        amp_release(list->entries[i].tensor);
    }
    free(list->entries);
}

amp_list *amp_list_new(void)
{
    return scope_adopt(object_new(sizeof(amp_list), destroy_list));
}

amp_status amp_list_append(amp_list *list, const char *name, amp_tensor *tensor)
{
    TRY(require_handle(list, "list_append", "the list"));
    TRY(tensor_require(tensor, "list_append", "the tensor"));
    TRY(require_pointer(name, "list_append", "the name"));
    TRY(RESERVE(list->entries, list->capacity, list->count + 1));
    char *copy = memory_copy_text(name);
    if (!copy)
        return AMP_ERR_MEMORY;
    list->entries[list->count++] = (list_entry){copy, amp_retain(tensor)};
    return AMP_OK;
}

int64_t amp_list_count(const amp_list *list)
{
    return require_handle(list, "list_count", "the list") == AMP_OK ? list->count : -1;
}

static const list_entry *entry_at(const char *call, const amp_list *list, int64_t index)
{
    if (require_handle(list, call, "the list") != AMP_OK)
        return NULL;
    if (index < 0 || index >= list->count)
        return FAIL_NULL(AMP_ERR_INDEX,
                         "%s: index %" PRId64 " is out of range for %" PRId64 " entries", call,
                         index, list->count);
    return &list->entries[index];
}

amp_tensor *amp_list_tensor(const amp_list *list, int64_t index)
{
    const list_entry *entry = entry_at("list_tensor", list, index);
    return entry ? entry->tensor : NULL;
}

const char *amp_list_name(const amp_list *list, int64_t index)
{
    const list_entry *entry = entry_at("list_name", list, index);
    return entry ? entry->name : NULL;
}

amp_tensor *amp_list_find_optional(const amp_list *list, const char *name)
{
    if (require_handle(list, "list_find", "the list") != AMP_OK ||
        require_pointer(name, "list_find", "the name") != AMP_OK)
        return NULL;
    for (int64_t i = 0; i < list->count; i++)
        if (strcmp(list->entries[i].name, name) == 0)
            return list->entries[i].tensor;
    return amp_none();
}

amp_tensor *amp_list_find(const amp_list *list, const char *name)
{
    amp_tensor *found = amp_list_find_optional(list, name);
    if (found && amp_is_none(found))
        return FAIL_NULL(AMP_ERR_ARGUMENT,
                         "list_find: none of the %" PRId64 " entries is called \"%.128s\"",
                         list->count, name);
    return found;
}
