/* Making modules, running them, and giving them members. */
#include "nn/module.h"

#include "base/memory.h"
#include "base/options.h"

#include <ampkit/autograd.h>

#include <string.h>

static const amp_module_def defaults = {.name = "module"};

void amp_module_def_init(amp_module_def *def, size_t size)
{
    sized_init(def, size, &defaults, sizeof defaults);
}

static void destroy_module(void *self)
{
    amp_module *module = self;
    if (module->def.destroy) {
        callback_frame frame;
        callback_enter(&frame);
        module->def.destroy(module->def.user_data);
        callback_leave(&frame);
    }
    for (int64_t i = 0; i < module->member_count; i++) {
        free(module->members[i].name);
        if (module->members[i].kind == MEMBER_BUFFER)
            module->members[i].tensor->buffer_uses--;
        amp_release(module->members[i].tensor);
        amp_release(module->members[i].child);
    }
    amp_release(module->recipe);
    free(module->members);
    free((char *)module->def.name);
}

static amp_status read_def(amp_module_def *ours, const amp_module_def *theirs)
{
    TRY(require_pointer(theirs, "module_new", "the definition"));
    TRY(sized_read("module_new", ours, sizeof *ours, theirs));
    return require_pointer(ours->name, "module_new", "the name");
}

amp_module *amp_module_new(const amp_module_def *def)
{
    amp_module_def ours = defaults;
    if (read_def(&ours, def) != AMP_OK)
        return NULL;
    ours.name = memory_copy_text(ours.name);
    amp_module *module = ours.name ? scope_adopt(object_new(sizeof *module, destroy_module)) : NULL;
    if (!module) {
        free((char *)ours.name);
        return NULL;
    }
    module->def = ours;
    module->training = true;
    return module;
}

static const member *find_member(const amp_module *module, const char *name, size_t length)
{
    for (int64_t i = 0; i < module->member_count; i++)
        if (strncmp(module->members[i].name, name, length) == 0 && !module->members[i].name[length])
            return &module->members[i];
    return NULL;
}

amp_tensor *module_own_parameter(const amp_module *module, const char *name)
{
    const member *found = find_member(module, name, strlen(name));
    return found && found->kind == MEMBER_PARAMETER ? found->tensor : amp_none();
}

static amp_status check_new_member(const char *call, const amp_module *module, const char *name)
{
    TRY(require_handle(module, call, "the module"));
    TRY(require_pointer(name, call, "the name"));
    if (!*name || strchr(name, '.'))
        return FAIL(AMP_ERR_ARGUMENT, "%s: the name \"%.64s\" is empty or has a dot", call, name);
    if (find_member(module, name, strlen(name)))
        return FAIL(AMP_ERR_ARGUMENT, "%s: \"%s\" already has a member called \"%.64s\"", call,
                    module->def.name, name);
    return AMP_OK;
}

static amp_status add_member(amp_module *module, const char *name, member_kind kind,
                             amp_tensor *tensor, amp_module *child)
{
    TRY(RESERVE(module->members, module->member_capacity, module->member_count + 1));
    char *copy = memory_copy_text(name);
    if (!copy)
        return AMP_ERR_MEMORY;
    module->members[module->member_count++] =
        (member){copy, kind, amp_retain(tensor), amp_retain(child)};
    return AMP_OK;
}

amp_status amp_module_add_parameter(amp_module *module, const char *name, amp_tensor *parameter)
{
    const char *call = "module_add_parameter";
    TRY(tensor_require(parameter, call, "the parameter"));
    TRY(check_new_member(call, module, name));
    if (parameter->node)
        return FAIL(AMP_ERR_STATE, "%s: \"%.64s\" is no leaf; detach it first", call, name);
    TRY(amp_set_requires_grad(parameter, true));
    return add_member(module, name, MEMBER_PARAMETER, parameter, NULL);
}

amp_status amp_module_remove_parameter(amp_module *module, const char *name)
{
    const char *call = "module_remove_parameter";
    TRY(require_handle(module, call, "the module"));
    TRY(require_pointer(name, call, "the name"));
    const member *found = find_member(module, name, strlen(name));
    if (!found || found->kind != MEMBER_PARAMETER)
        return FAIL(AMP_ERR_ARGUMENT, "%s: \"%s\" has no parameter \"%.64s\"", call,
                    module->def.name, name);
    member removed = *found;
    int64_t index = found - module->members;
    memmove(&module->members[index], found + 1,
            (size_t)(--module->member_count - index) * sizeof removed);
    free(removed.name);
    amp_release(removed.tensor);
    return AMP_OK;
}

amp_status amp_module_add_buffer(amp_module *module, const char *name, amp_tensor *buffer)
{
    const char *call = "module_add_buffer";
    TRY(tensor_require(buffer, call, "the buffer"));
    TRY(check_new_member(call, module, name));
    if (buffer->requires_grad)
        return FAIL(AMP_ERR_STATE, "%s: \"%.64s\" requires gradients; detach it first", call, name);
    TRY(add_member(module, name, MEMBER_BUFFER, buffer, NULL));
    buffer->buffer_uses++;
    return AMP_OK;
}

static bool contains(const amp_module *outer, const amp_module *inner)
{
    bool found = outer == inner;
    for (int64_t i = 0; !found && i < outer->member_count; i++)
        found = outer->members[i].child && contains(outer->members[i].child, inner);
    return found;
}

amp_status amp_module_add_child(amp_module *module, const char *name, amp_module *child)
{
    const char *call = "module_add_child";
    TRY(require_handle(child, call, "the child"));
    TRY(check_new_member(call, module, name));
    if (contains(child, module))
        return FAIL(AMP_ERR_ARGUMENT, "%s: \"%.64s\" would make the module contain itself", call,
                    name);
    return add_member(module, name, MEMBER_CHILD, NULL, child);
}

static const member *follow_path(const char *call, const amp_module *module, const char *path,
                                 member_kind kind)
{
    static const char *const kind_names[] = {"parameter", "buffer", "child"};
    if (require_handle(module, call, "the module") != AMP_OK ||
        require_pointer(path, call, "the path") != AMP_OK)
        return NULL;
    const amp_module *inside = module;
    for (const char *rest = path; inside;) {
        size_t length = strcspn(rest, ".");
        const member *found = find_member(inside, rest, length);
        if (found && !rest[length] && found->kind == kind)
            return found;
        inside = found && rest[length] ? found->child : NULL;
        rest += length + 1;
    }
    return FAIL_NULL(AMP_ERR_ARGUMENT, "%s: \"%s\" has no %s \"%.128s\"", call, module->def.name,
                     kind_names[kind], path);
}

amp_tensor *amp_module_parameter(const amp_module *module, const char *path)
{
    const member *found = follow_path("module_parameter", module, path, MEMBER_PARAMETER);
    return found ? found->tensor : NULL;
}

amp_tensor *amp_module_buffer(const amp_module *module, const char *path)
{
    const member *found = follow_path("module_buffer", module, path, MEMBER_BUFFER);
    return found ? found->tensor : NULL;
}

amp_module *amp_module_child(const amp_module *module, const char *path)
{
    const member *found = follow_path("module_child", module, path, MEMBER_CHILD);
    return found ? found->child : NULL;
}

amp_status amp_module_set_training(amp_module *module, bool training)
{
    TRY(require_handle(module, "module_set_training", "the module"));
    module->training = training;
    for (int64_t i = 0; i < module->member_count; i++)
        if (module->members[i].child)
            amp_module_set_training(module->members[i].child, training);
    return AMP_OK;
}

bool amp_module_is_training(const amp_module *module)
{
    if (require_handle(module, "module_is_training", "the module") != AMP_OK)
        return false;
    return module->training;
}
