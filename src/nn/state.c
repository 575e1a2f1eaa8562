/* All of a module's tensors at once. */
#include "base/memory.h"
#include "base/pointer_map.h"
#include "nn/module.h"
#include "tensor/overwrite.h"

#include <string.h>

typedef struct collector {
    amp_list *list;
    bool whole_state; /* buffers too, and shared tensors under every name */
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

static amp_status collect_own(collector *self, const amp_module *module, int64_t prefix,
                              member_kind kind)
{
    for (int64_t i = 0; i < module->member_count; i++) {
        const member *next = &module->members[i];
        if (next->kind != kind || pointer_map_find(&self->seen, next->tensor) >= 0)
            continue;
        if (!self->whole_state)
            TRY(pointer_map_add(&self->seen, next->tensor, 0));
        int64_t length = 0;
        TRY(extend_path(self, prefix, next->name, &length));
        TRY(amp_list_append(self->list, self->path, next->tensor));
    }
    return AMP_OK;
}

/* In PyTorch's order: a module's parameters, its buffers, then its children's. */
static amp_status collect(collector *self, const amp_module *module, int64_t prefix)
{
    TRY(collect_own(self, module, prefix, MEMBER_PARAMETER));
    if (self->whole_state)
        TRY(collect_own(self, module, prefix, MEMBER_BUFFER));
    for (int64_t i = 0; i < module->member_count; i++) {
        const member *next = &module->members[i];
        if (!next->child)
            continue;
        int64_t length = 0;
        TRY(extend_path(self, prefix, next->name, &length));
        self->path[length] = '.';
        TRY(collect(self, next->child, length + 1));
    }
    return AMP_OK;
}

static amp_list *list_tensors(const char *call, const amp_module *module, bool whole_state)
{
    if (require_handle(module, call, "the module") != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    collector self = {.list = amp_list_new(), .whole_state = whole_state};
    if (self.list)
        collect(&self, module, 0);
    pointer_map_clear(&self.seen);
    free(self.path);
    return scope_return(scope, self.list);
}

amp_list *amp_module_parameters(const amp_module *module)
{
    return list_tensors("module_parameters", module, false);
}

amp_list *amp_module_get_state(const amp_module *module)
{
    return list_tensors("module_get_state", module, true);
}

amp_status amp_module_set_state(amp_module *module, const amp_list *state)
{
    const char *call = "module_set_state";
    TRY(error_stuck());
    TRY(require_handle(module, call, "the module"));
    TRY(require_handle(state, call, "the state"));
    amp_scope scope = amp_scope_begin();
    amp_list *targets = amp_module_get_state(module);
    overwrite_commit(targets, overwrite_prepare(call, targets, state));
    return scope_close(scope);
}

static bool is_rounded_by(amp_dtype target, amp_dtype own)
{
    return amp_dtype_is_floating(own) && amp_dtype_is_floating(target) &&
           dtype_promote(own, target) != target;
}

/* Its handle is converted in place, so a module outside this one would lose precision unasked. */
static amp_status check_no_outside_loss(const amp_list *state, const list_entry *entry,
                                        amp_dtype dtype)
{
    int32_t outside = entry->tensor->buffer_uses;
    if (outside < 2 || !is_rounded_by(dtype, entry->tensor->dtype))
        return AMP_OK;
    for (int64_t i = 0; i < state->count; i++)
        outside -= state->entries[i].tensor == entry->tensor;
    if (outside > 0)
        return FAIL(AMP_ERR_STATE,
                    "module_to: \"%.128s\" is also another module's buffer, which %s would round; "
                    "give each its own, or convert it for both with amp_list_to()",
                    entry->name, amp_dtype_name(dtype));
    return AMP_OK;
}

amp_status amp_module_to(amp_module *module, const char *device_name, amp_dtype dtype)
{
    TRY(require_handle(module, "module_to", "the module"));
    amp_scope scope = amp_scope_begin();
    amp_list *state = amp_module_get_state(module);
    for (int64_t i = 0; state && i < state->count; i++)
        check_no_outside_loss(state, &state->entries[i], dtype);
    if (error_stuck() == AMP_OK)
        amp_list_to(state, device_name, dtype);
    return scope_close(scope);
}
