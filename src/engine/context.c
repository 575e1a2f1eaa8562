#include "engine/context.h"

#include "base/memory.h"
#include "base/options.h"

#include <inttypes.h>
#include <string.h>

static const amp_function defaults = {.name = "function"};

void amp_function_init(amp_function *function, size_t size)
{
    sized_init(function, size, &defaults, sizeof defaults);
}

static void release_user_data(const amp_function *def)
{
    if (!def->destroy)
        return;
    callback_frame frame;
    callback_enter(&frame);
    def->destroy(def->user_data);
    callback_leave(&frame);
}

static void destroy_function(void *self)
{
    release_user_data(&((user_function *)self)->def);
}

amp_status user_function_check_inputs(const char *call, const char *name, amp_tensor *const *inputs,
                                      int32_t count)
{
    if (count < 0 || (count > 0 && !inputs))
        return FAIL(AMP_ERR_ARGUMENT, "%s: there is no list of %d inputs", call, count);
    for (int32_t i = 0; i < count; i++)
        TRY(require_handle(inputs[i], name, "an input (amp_none() leaves it out)"));
    return AMP_OK;
}

static amp_status check_call(const char *call, const amp_function *def, amp_tensor *const *inputs,
                             int32_t count)
{
    TRY(error_stuck());
    TRY(require_pointer(def->name, call, "the function's name"));
    if (!def->forward)
        return FAIL(AMP_ERR_ARGUMENT, "%s: \"%s\" has no forward", call, def->name);
    return user_function_check_inputs(call, def->name, inputs, count);
}

user_function *user_function_new(const char *call, const amp_function *def,
                                 amp_tensor *const *inputs, int32_t count)
{
    amp_function ours = defaults;
    if (require_pointer(def, call, "the function") != AMP_OK ||
        sized_read(call, &ours, sizeof ours, def) != AMP_OK)
        return NULL;
    user_function *self = NULL;
    if (check_call(call, &ours, inputs, count) == AMP_OK)
        self = object_new(sizeof *self + strlen(ours.name) + 1, destroy_function);
    if (!self) {
        release_user_data(&ours);
        return NULL;
    }
    self->def = ours;
    self->def.name = memcpy(self->name, ours.name, strlen(ours.name) + 1);
    return scope_adopt(self);
}

amp_status tensor_array_append(tensor_array *self, amp_tensor *tensor)
{
    TRY(memory_reserve((void *)&self->items, &self->capacity, self->count + 1,
                       sizeof(amp_tensor *)));
    self->items[self->count++] = amp_retain(tensor);
    return AMP_OK;
}

void tensor_array_clear(tensor_array *self)
{
    for (int64_t i = 0; i < self->count; i++)
        amp_release(self->items[i]);
    free((void *)self->items);
    *self = (tensor_array){0};
}

amp_status context_call(amp_context *context, amp_callback callback, amp_tensor *const *tensors,
                        int32_t count)
{
    TRY(error_stuck());
    callback_frame frame;
    callback_enter(&frame);
    amp_status status = callback(context, tensors, count, context->function->def.user_data);
    bool said_why = callback_leave(&frame);
    if (status == AMP_OK)
        return AMP_OK;
    return FAIL(status, "%s of \"%s\": %s", context->phase, context->function->name,
                said_why ? amp_error_message() : "the callback failed and recorded no error");
}

amp_list *context_list_results(const amp_context *context)
{
    amp_list *outputs = amp_list_new();
    for (int64_t i = 0; i < context->results.count; i++)
        amp_list_append(outputs, "", context->results.items[i]);
    return outputs;
}

void context_destroy(amp_context *context)
{
    tensor_array_clear(&context->results);
    tensor_array_clear(&context->saved);
}

amp_status amp_context_return(amp_context *context, amp_tensor *tensor)
{
    TRY(require_handle(tensor, "context_return", "the tensor"));
    TRY(require_pointer(context, "context_return", "the context"));
    return tensor_array_append(&context->results, tensor);
}

amp_status amp_context_save(amp_context *context, amp_tensor *tensor)
{
    TRY(require_handle(tensor, "context_save", "the tensor"));
    TRY(require_pointer(context, "context_save", "the context"));
    if (!context->may_save)
        return FAIL(AMP_ERR_STATE, "context_save: only the forward of amp_apply() saves tensors");
    return tensor_array_append(&context->saved, tensor);
}

amp_tensor *amp_context_saved(const amp_context *context, int32_t index)
{
    if (require_pointer(context, "context_saved", "the context") != AMP_OK)
        return NULL;
    if (index < 0 || index >= context->saved.count)
        return FAIL_NULL(AMP_ERR_INDEX,
                         "context_saved: index %d is out of range for %" PRId64 " saved tensors",
                         index, context->saved.count);
    return context->saved.items[index];
}

bool amp_context_needs_grad(const amp_context *context, int32_t input)
{
    return context && context->edges && input >= 0 && input < context->input_count &&
           edge_wants_grad(&context->edges[input]);
}
