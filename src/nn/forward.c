/* Running a module. */
#include "autocast/override.h"
#include "base/memory.h"
#include "base/region.h"
#include "nn/module.h"
#include "nn/watch.h"
#include "tensor/list.h"

#include <ampkit/function.h>

static amp_tensor *run_forward(amp_module *module, amp_tensor *x, const amp_list *extras)
{
    const amp_module_def *def = &module->def;
    callback_frame frame;
    callback_enter(&frame);
    amp_tensor *y = NULL;
    if (amp_module_enter(module) == AMP_OK)
        y = def->forward_with ? def->forward_with(module, x, extras, def->user_data)
                              : def->forward(module, x, def->user_data);
    bool said_why = callback_leave(&frame);
    if (y)
        return scope_adopt(y);
    if (!said_why)
        return FAIL_NULL(AMP_ERR_CALLBACK, "forward: \"%s\" returned NULL and recorded no error",
                         module->def.name);
    error_null_handle("forward", "the result");
    return NULL;
}

/* A checkpoint's inputs are x and then the extras, so that backward notices if one has changed. */
typedef struct checkpointed_call {
    object object;
    amp_module *module;
    amp_list *names; /* a copy of the extras */
} checkpointed_call;

static void destroy_call(void *self)
{
    checkpointed_call *call = self;
    amp_release(call->module);
    amp_release(call->names);
}

static amp_status checkpointed_body(amp_context *context, amp_tensor *const *inputs, int32_t count,
                                    void *user_data)
{
    const checkpointed_call *call = user_data;
    amp_scope scope = amp_scope_begin();
    amp_list *extras = amp_list_new();
    for (int32_t i = 1; i < count; i++)
        amp_list_append(extras, call->names->entries[i - 1].name, inputs[i]);
    if (error_stuck() == AMP_OK)
        amp_context_return(context, run_forward(call->module, inputs[0], extras));
    return scope_close(scope);
}

/* Needs an open scope. */
static amp_list *checkpoint_call(amp_module *module, amp_tensor *x, const amp_list *extras,
                                 amp_tensor **inputs)
{
    checkpointed_call *call = scope_adopt(object_new(sizeof *call, destroy_call));
    if (!call)
        return NULL;
    call->module = amp_retain(module);
    call->names = amp_retain(amp_list_new());
    inputs[0] = x;
    for (int64_t i = 0; i < extras->count; i++) {
        inputs[i + 1] = extras->entries[i].tensor;
        amp_list_append(call->names, extras->entries[i].name, inputs[i + 1]);
    }
    if (error_stuck() != AMP_OK)
        return NULL;
    amp_function body = {.size = sizeof body,
                         .name = module->def.name,
                         .forward = checkpointed_body,
                         .destroy = amp_release,
                         .user_data = amp_retain(call)};
    return amp_checkpoint(&body, inputs, (int32_t)extras->count + 1);
}

static amp_tensor *run_checkpointed(amp_module *module, amp_tensor *x, const amp_list *extras)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor **inputs = memory_new((size_t)extras->count + 1, sizeof(amp_tensor *));
    amp_list *outputs = inputs ? checkpoint_call(module, x, extras, inputs) : NULL;
    free((void *)inputs);
    return scope_return(scope, amp_list_tensor(outputs, 0));
}

amp_tensor *amp_forward_with(amp_module *module, amp_tensor *x, const amp_list *extras)
{
    if (error_stuck() != AMP_OK || require_handle(module, "forward", "the module") != AMP_OK ||
        tensor_require(x, "forward", "x") != AMP_OK ||
        require_handle(extras, "forward", "the extras") != AMP_OK)
        return NULL;
    if (!module->def.forward && !module->def.forward_with)
        return FAIL_NULL(AMP_ERR_ARGUMENT, "forward: \"%s\" has no forward", module->def.name);
    return (module->checkpointed ? run_checkpointed : run_forward)(module, x, extras);
}

amp_tensor *amp_forward(amp_module *module, amp_tensor *x)
{
    static const amp_list no_extras;
    return amp_forward_with(module, x, &no_extras);
}

amp_status amp_module_set_checkpointed(amp_module *module, bool checkpointed)
{
    TRY(require_handle(module, "module_set_checkpointed", "the module"));
    module->checkpointed = checkpointed;
    return AMP_OK;
}

static _Thread_local struct {
    module_watcher *watcher;
    uint64_t serial; /* tells one watcher's visits from an earlier one's */
    int64_t open_visits;
} watch;

typedef struct visit {
    uint64_t serial;
    int64_t entered;
} visit;

void module_set_watcher(module_watcher *watcher)
{
    watch.watcher = watcher;
    watch.serial++;
}

static void end_visit(const void *saved)
{
    const visit *ended = saved;
    watch.open_visits--;
    if (ended->serial == watch.serial)
        watch.watcher->leave(watch.watcher, ended->entered);
}

static amp_status begin_visit(const amp_module *module)
{
    visit begun = {watch.serial, watch.watcher->enter(watch.watcher, module)};
    watch.open_visits++;
    amp_status status = region_open(end_visit, &begun, sizeof begun);
    if (status != AMP_OK)
        end_visit(&begun);
    return status;
}

amp_status amp_module_enter(amp_module *module)
{
    amp_status status = require_handle(module, "module_enter", "the module");
    if (status != AMP_OK)
        return override_enter_failed(status);
    TRY(override_enter_module(module));
    if (!watch.watcher || begin_visit(module) == AMP_OK)
        return AMP_OK;
    override_leave_module();
    return override_enter_failed(AMP_ERR_MEMORY);
}

amp_status amp_module_leave(void)
{
    if (watch.open_visits > 0)
        region_close(end_visit);
    if (!override_leave_module())
        return FAIL(AMP_ERR_STATE, "module_leave: no module was entered on this thread");
    return AMP_OK;
}

amp_status amp_override_module_begin(amp_module *module, amp_policy policy)
{
    amp_status status = require_handle(module, "override", "the module");
    return status == AMP_OK ? override_begin(module->def.name, module, policy)
                            : override_failed(status);
}
