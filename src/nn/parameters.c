/* All of a module's parameters at once. */
#include "base/memory.h"
#include "base/pointer_map.h"
#include "nn/module.h"

#include <string.h>

typedef struct collector {
    amp_list *list;
    pointer_map seen;
    char *path;
    int64_t path_capacity;
} collector;

/* Puts `name` after the first `prefix` bytes of the path, and gives the new length. */
static amp_status extend_path(collector *self, int64_t prefix, const char *name, int64_t *length)
{
    *length = prefix + (int64_t)strlen(name);
    TRY(RESERVE(self->path, self->path_capacity, *length + 1));
    memcpy(self->path + prefix, name, (size_t)(*length - prefix) + 1);
    return AMP_OK;
}

/* A module's own parameters come before its children's, as in PyTorch. */
static amp_status collect(collector *self, const amp_module *module, int64_t prefix)
{
    int64_t length = 0;
    for (int64_t i = 0; i < module->member_count; i++) {
        const member *next = &module->members[i];
        if (!next->parameter || pointer_map_find(&self->seen, next->parameter) >= 0)
            continue;
        TRY(pointer_map_add(&self->seen, next->parameter, 0));
        TRY(extend_path(self, prefix, next->name, &length));
        TRY(amp_list_append(self->list, self->path, next->parameter));
    }
    for (int64_t i = 0; i < module->member_count; i++) {
        const member *next = &module->members[i];
        if (!next->child)
            continue;
        TRY(extend_path(self, prefix, next->name, &length));
        self->path[length] = '.';
        TRY(collect(self, next->child, length + 1));
    }
    return AMP_OK;
}

amp_list *amp_module_parameters(const amp_module *module)
{
    if (require_handle(module, "module_parameters", "the module") != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    collector self = {.list = amp_list_new()};
    if (self.list)
        collect(&self, module, 0);
    pointer_map_clear(&self.seen);
    free(self.path);
    return amp_scope_return(scope, self.list);
}

amp_status amp_module_to(amp_module *module, const char *device_name, amp_dtype dtype)
{
    TRY(require_handle(module, "module_to", "the module"));
    amp_scope scope = amp_scope_begin();
    amp_list_to(amp_module_parameters(module), device_name, dtype);
    return scope_close(scope);
}
