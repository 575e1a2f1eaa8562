/* All of a module's parameters at once. */
#include "base/memory.h"
#include "base/pointer_map.h"
#include "nn/module.h"
#include "tensor/create.h"
#include "tensor/launch.h"
#include "tensor/list.h"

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

static amp_tensor *moved(amp_tensor *tensor, device *target, amp_dtype dtype)
{
    dtype = dtype == AMP_DTYPE_DEFAULT ? tensor->dtype : dtype;
    if (tensor_device(tensor) == target && tensor->dtype == dtype)
        return tensor;
    if (tensor_check_dtype("module_to", target, dtype) != AMP_OK)
        return NULL;
    return tensor_copy_as(tensor, target, dtype);
}

/* Copies all before it changes any, so that a failure leaves the module whole. */
static amp_status move_all(const amp_list *parameters, device *target, amp_dtype dtype)
{
    struct {
        amp_tensor *value, *grad;
    } *copies = memory_new((size_t)parameters->count, sizeof *copies);
    for (int64_t i = 0; copies && i < parameters->count && error_stuck() == AMP_OK; i++) {
        amp_tensor *parameter = parameters->entries[i].tensor;
        copies[i].value = moved(parameter, target, dtype);
        copies[i].grad = parameter->grad ? moved(parameter->grad, target, dtype) : NULL;
    }
    for (int64_t i = 0; copies && i < parameters->count && error_stuck() == AMP_OK; i++) {
        amp_tensor *parameter = parameters->entries[i].tensor;
        tensor_rebind(parameter, copies[i].value);
        tensor_assign(&parameter->grad, copies[i].grad);
    }
    free(copies);
    return error_stuck();
}

amp_status amp_module_to(amp_module *module, const char *device_name, amp_dtype dtype)
{
    TRY(require_handle(module, "module_to", "the module"));
    device *target = device_find("module_to", device_name);
    if (!target)
        return error_last();
    if (dtype != AMP_DTYPE_DEFAULT && !amp_dtype_is_floating(dtype))
        return FAIL(AMP_ERR_DTYPE, "module_to: parameters must be floating-point, not %s",
                    amp_dtype_name(dtype));
    amp_scope scope = amp_scope_begin();
    const amp_list *parameters = amp_module_parameters(module);
    if (parameters)
        move_all(parameters, target, dtype);
    return scope_close(scope);
}
