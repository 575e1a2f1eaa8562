/* A user's differentiable function, as one node of the graph. */
#include "autocast/state.h"
#include "base/memory.h"
#include "base/region.h"
#include "dispatch/apply_autocast.h"
#include "dispatch/observer.h"
#include "engine/context.h"

#include <ampkit/autograd.h>
#include <ampkit/device.h>

#include <inttypes.h>

/* What its node keeps, besides the saved tensors. */
typedef struct application {
    object object;
    user_function *function;
    amp_autocast_state *autocast; /* forward's, under amp_custom_bwd() */
} application;

static void destroy_application(void *handle)
{
    application *self = handle;
    amp_release(self->function);
    amp_release(self->autocast);
}

amp_status amp_custom_fwd(amp_function *function, const char *type_name, amp_dtype cast_inputs)
{
    TRY(require_pointer(function, "custom_fwd", "the function"));
    const device_type *type = type_name ? device_type_parse("custom_fwd", type_name, NULL) : NULL;
    if (type_name && !type)
        return error_last();
    if (cast_inputs != AMP_DTYPE_DEFAULT && !amp_dtype_is_floating(cast_inputs))
        return FAIL(AMP_ERR_DTYPE, "custom_fwd: cast_inputs must be floating-point, not %s",
                    amp_dtype_name(cast_inputs));
    function->device_type = type ? type->name : NULL;
    function->cast_inputs = cast_inputs;
    return AMP_OK;
}

amp_status amp_custom_bwd(amp_function *function, const char *type_name)
{
    TRY(require_pointer(function, "custom_bwd", "the function"));
    const device_type *type = type_name ? device_type_parse("custom_bwd", type_name, NULL) : NULL;
    if (type_name && !type)
        return error_last();
    if (type && function->device_type != type->name)
        return FAIL(AMP_ERR_STATE, "custom_bwd: call amp_custom_fwd() for %s first", type->name);
    function->autocast_backward = true;
    return AMP_OK;
}

/* ---- Backward ---- */

static amp_status check_grad(const char *name, int32_t input, const amp_tensor *grad,
                             const edge *link)
{
    if (!amp_dtype_is_floating(grad->dtype))
        return FAIL(AMP_ERR_DTYPE, "backward of \"%s\": gradient %d is %s, not floating-point",
                    name, input, amp_dtype_name(grad->dtype));
    if (!shape_expands_to(&link->shape, tensor_shape_of(grad)))
        return FAIL(AMP_ERR_SHAPE, "backward of \"%s\": gradient %d has shape %s and its input %s",
                    name, input, SHAPE_TEXT(tensor_shape_of(grad)), SHAPE_TEXT(&link->shape));
    return AMP_OK;
}

static amp_status take_grads(const backward_call *call, const amp_context *context)
{
    const char *name = context->function->name;
    if (context->results.count != context->input_count)
        return FAIL(AMP_ERR_CALLBACK,
                    "backward of \"%s\": it returned %" PRId64 " gradients for %d inputs", name,
                    context->results.count, context->input_count);
    for (int32_t i = 0; i < context->input_count; i++) {
        amp_tensor *grad = context->results.items[i];
        if (amp_is_none(grad) || !edge_wants_grad(&call->edges[i]))
            continue;
        TRY(check_grad(name, i, grad, &call->edges[i]));
        call->grads[i] = scope_adopt(amp_retain(grad));
    }
    return AMP_OK;
}

static void append_all(tensor_array *array, amp_tensor *const *tensors, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        tensor_array_append(array, tensors[i] ? tensors[i] : amp_none());
}

static void function_backward(const backward_call *call)
{
    const node *grad_fn = call->node;
    const application *applied = grad_fn->payload;
    amp_context context = {.function = applied->function,
                           .phase = "backward",
                           .edges = call->edges,
                           .input_count = grad_fn->input_count};
    tensor_array grads = {0};
    append_all(&grads, call->grad_outputs, grad_fn->output_count);
    append_all(&context.saved, call->inputs, grad_fn->saved_count);

    amp_scope scope = amp_scope_begin();
    if (applied->autocast)
        amp_autocast_begin_from(applied->autocast);
    context_call(&context, applied->function->def.backward, grads.items, grad_fn->output_count);
    if (scope_close(scope) == AMP_OK)
        take_grads(call, &context);
    op_def op = {.name = grad_fn->name, .is_user_function = true};
    observer_tell_function(&(op_call){&op, grads.items, .input_count = grad_fn->output_count},
                           call->grads, grad_fn->input_count);
    tensor_array_clear(&grads);
    context_destroy(&context);
}

/* ---- Forward ---- */

/* The device whose autocast policies apply: that of the first input off the CPU, if any. */
static device *deciding_device(amp_tensor *const *inputs, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (!amp_is_none(inputs[i]) && tensor_device(inputs[i]) != device_host())
            return tensor_device(inputs[i]);
    return device_host();
}

static amp_status switch_off(const device_type *type)
{
    amp_autocast_options off;
    amp_autocast_options_init(&off, sizeof off);
    off.enabled = false;
    return amp_autocast_begin_with(type->name, &off);
}

/* For the function's device type, or for each if it has none. */
static amp_status cast_as_custom_fwd(const amp_function *def, op_call *call, bool *was_on)
{
    const device_type *tied =
        def->device_type ? device_type_parse(def->name, def->device_type, NULL) : NULL;
    TRY(error_stuck());
    for (int32_t i = 0; def->cast_inputs != AMP_DTYPE_DEFAULT && amp_device_type_name(i); i++) {
        const device_type *type = device_type_named(amp_device_type_name(i));
        if ((tied && type != tied) || !autocast_is_enabled(type))
            continue;
        *was_on = true;
        TRY(switch_off(type));
        TRY(cast_eligible_inputs(call, type, def->cast_inputs));
    }
    return AMP_OK;
}

/* Casts `call`'s inputs as custom_fwd, or else a policy, says. A function whose inputs were chosen
 * so runs with autocast off, in a region that the caller closes. */
static amp_status prepare_inputs(const amp_function *def, op_call *call)
{
    bool is_cast = false;
    TRY(cast_as_custom_fwd(def, call, &is_cast));
    if (is_cast)
        return AMP_OK;
    const device_type *type = call->device->type;
    if (!autocast_is_enabled(type) || decide_for(call->op, type).policy == AMP_POLICY_NONE)
        return AMP_OK;
    TRY(apply_autocast(call));
    return switch_off(type);
}

static amp_status run_forward(application *applied, amp_context *context, op_call *call)
{
    const amp_function *def = &applied->function->def;
    TRY(prepare_inputs(def, call));
    if (def->autocast_backward)
        applied->autocast = amp_retain(amp_autocast_capture(def->device_type));
    amp_no_grad_begin();
    return context_call(context, def->forward, call->inputs, call->input_count);
}

/* Which input or output a saved tensor is, numbered as a node's slots are; or -1. */
static int32_t role_of(const amp_tensor *saved, const op_call *call, const tensor_array *results)
{
    for (int32_t i = 0; i < call->input_count; i++)
        if (saved == call->inputs[i])
            return i;
    for (int32_t i = 0; i < results->count; i++)
        if (saved == results->items[i])
            return call->input_count + i;
    return -1;
}

static amp_status record(application *applied, const amp_context *context, const op_call *call,
                         amp_tensor *const *given, const amp_list *outputs)
{
    node *grad_fn = node_new(
        applied->function->name, given, call->input_count,
        (node_sizes){(int32_t)context->results.count, (int32_t)context->saved.count, 0}, NULL);
    if (!grad_fn)
        return error_last();
    grad_fn->backward = applied->function->def.backward ? function_backward : NULL;
    grad_fn->payload = amp_retain(applied);
    for (int32_t i = 0; i < grad_fn->saved_count; i++) {
        const amp_tensor *saved = context->saved.items[i];
        if (!amp_is_none(saved))
            TRY(node_save(grad_fn, i, role_of(saved, call, &context->results), saved));
    }
    for (int32_t i = 0; i < grad_fn->output_count; i++)
        if (amp_dtype_is_floating(amp_list_tensor(outputs, i)->dtype))
            node_attach(grad_fn, i, amp_list_tensor(outputs, i));
    return AMP_OK;
}

/* Aliases, so that a result which is also an input, or is kept elsewhere, keeps its own history. */
static amp_list *list_outputs(const amp_context *context, const op_call *call)
{
    amp_list *outputs = amp_list_new();
    for (int64_t i = 0; i < context->results.count && error_stuck() == AMP_OK; i++) {
        const amp_tensor *result = context->results.items[i];
        if (amp_is_none(result))
            return FAIL_NULL(AMP_ERR_CALLBACK, "forward of \"%s\": an output is amp_none()",
                             context->function->name);
        amp_tensor *output = tensor_alias(result, NULL);
        for (int32_t input = 0; output && input < call->input_count; input++)
            output->is_view = output->is_view || output->storage == call->inputs[input]->storage;
        amp_list_append(outputs, "", output);
    }
    return outputs;
}

/* Changes after any write to an input that requires a gradient. */
static uint64_t sum_of_versions(amp_tensor *const *inputs, int32_t count)
{
    uint64_t sum = 0;
    for (int32_t i = 0; i < count; i++)
        sum += inputs[i]->requires_grad ? tensor_stamp_of(inputs[i]).version : 0;
    return sum;
}

/* `call` has room for the inputs, and `context` their edges if the call is recorded. */
static amp_list *apply(application *applied, amp_context *context, op_call *call,
                       amp_tensor *const *given)
{
    uint64_t versions = sum_of_versions(given, call->input_count);
    uint64_t regions = region_mark();
    run_forward(applied, context, call);
    region_unwind(regions);
    if (context->edges && sum_of_versions(given, call->input_count) != versions)
        error_record(AMP_ERR_STATE,
                     "forward of \"%s\": it changed an input that requires a gradient",
                     applied->function->name);
    observer_tell_function(call, context->results.items, context->results.count);
    amp_list *outputs = list_outputs(context, call);
    if (context->edges && error_stuck() == AMP_OK)
        record(applied, context, call, given, outputs);
    return outputs;
}

static amp_list *apply_to(application *applied, amp_tensor *const *inputs, int32_t count)
{
    /* A temporary node with no outputs gives the edges, and so which gradients are needed, before
     * the real node can be made. */
    const node *preview = node_new(applied->function->name, inputs, count, (node_sizes){0}, NULL);
    amp_tensor **own_inputs = memory_new((size_t)count, sizeof(amp_tensor *));
    amp_context context = {
        .function = applied->function, .phase = "forward", .may_save = true, .input_count = count};
    amp_list *outputs = NULL;
    if (preview && own_inputs) {
        for (int32_t i = 0; i < count; i++) {
            own_inputs[i] = inputs[i];
            if (inputs[i]->requires_grad && amp_is_grad_enabled())
                context.edges = preview->edges;
        }
        op_def op = {.name = applied->function->name, .is_user_function = true};
        op_call call = {&op, own_inputs, .device = deciding_device(inputs, count),
                        .input_count = count};
        outputs = call.device ? apply(applied, &context, &call, inputs) : NULL;
    }
    context_destroy(&context);
    free((void *)own_inputs);
    return outputs;
}

amp_list *amp_apply(const amp_function *function, amp_tensor *const *inputs, int32_t count)
{
    amp_scope scope = amp_scope_begin();
    user_function *copy = user_function_new("apply", function, inputs, count);
    application *applied =
        copy ? scope_adopt(object_new(sizeof *applied, destroy_application)) : NULL;
    if (!applied)
        return scope_return(scope, NULL);
    applied->function = amp_retain(copy);
    TRACE_HOOK(custom_function(true));
    amp_list *outputs = apply_to(applied, inputs, count);
    TRACE_HOOK(custom_function(false));
    return scope_return(scope, outputs);
}
