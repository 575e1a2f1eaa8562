#include "dispatch/dispatch.h"

#include "base/memory.h"
#include "dispatch/apply_autocast.h"
#include "dispatch/observer.h"
#include "dispatch/recompute.h"
#include "tensor/launch.h"
#include "tensor/torch_layout.h"

#include <ampkit/autograd.h>

#include <string.h>

static amp_status check_input(const op_def *op, int32_t index, const amp_tensor *input)
{
    if (index >= op->input_count || !(op->optional & INPUT(index)))
        TRY(tensor_require(input, op->name, "an operand"));
    else if (amp_is_none(input))
        return AMP_OK;
    TRY(require_handle(input, op->name, "an optional operand (amp_none() leaves it out)"));
    if (input->is_view && input->rewrites_seen != input->storage->rewrites && amp_is_grad_enabled())
        return FAIL(AMP_ERR_STATE,
                    "%s: an operand is a view of a tensor that an in-place op has since given a "
                    "new history; take the view again",
                    op->name);
    return tensor_check_current(input, op->name);
}

/* Whether it is a CPU scalar, which may be combined with tensors on another device. */
static bool is_cpu_scalar(const op_call *call, const amp_tensor *input)
{
    return call->op->expression && input->layout.shape.ndim == 0 &&
           tensor_device(input) == device_host();
}

static amp_tensor *bring_to(device *where, amp_tensor *number)
{
    amp_dtype dtype = number->dtype == AMP_FLOAT64 ? device_widest_float(where) : number->dtype;
    amp_tensor *copy = tensor_copy_as(number, where, dtype);
    if (copy)
        copy->is_number = number->is_number;
    return copy;
}

static amp_status choose_device(op_call *call)
{
    call->device = NULL;
    for (int32_t i = 0; i < call->input_count; i++) {
        const amp_tensor *input = call->inputs[i];
        if (amp_is_none(input) || is_cpu_scalar(call, input))
            continue;
        if (call->device && call->device != tensor_device(input))
            return FAIL(AMP_ERR_DEVICE, "%s: the operands are on %s and %s; move one of them",
                        call->op->name, call->device->name, tensor_device(input)->name);
        call->device = tensor_device(input);
    }
    if (!call->device)
        call->device = device_host();
    for (int32_t i = 0; i < call->input_count; i++)
        if (!amp_is_none(call->inputs[i]) && tensor_device(call->inputs[i]) != call->device)
            call->inputs[i] = bring_to(call->device, call->inputs[i]);
    return error_stuck();
}

static amp_status validate(op_call *call)
{
    TRY(error_stuck());
    for (int32_t i = 0; i < call->input_count; i++)
        TRY(check_input(call->op, i, call->inputs[i]));
    return choose_device(call);
}

static bool takes(const op_def *op, amp_dtype dtype)
{
    if (!dtype_is_storage_only(dtype) || op->only_copies || (!op->launch && !op->expression))
        return true;
    if (op->allows_float8)
        return !dtype_is_packed(dtype) || !op->expression;
    return op->handles_float8 && !dtype_is_packed(dtype);
}

static amp_status check_dtypes(const op_call *call, amp_dtype result)
{
    amp_dtype dtype = result;
    for (int32_t i = 0; i < call->input_count && takes(call->op, dtype); i++)
        dtype = call->inputs[i]->dtype;
    if (!takes(call->op, dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: %s is only for storage; cast it to a wider type first",
                    call->op->name, amp_dtype_name(dtype));
    return AMP_OK;
}

static amp_status infer(const op_call *call, op_output *outputs)
{
    for (int32_t i = 0; i <= call->op->extra_outputs; i++)
        outputs[i] = (op_output){.device = call->device};
    TRY(call->op->infer(call, outputs));
    TRY(check_dtypes(call, outputs[0].dtype));
    return shape_check(call->op->name, &outputs[0].layout.shape);
}

static amp_tensor *allocate(const op_call *call, const op_output *output, bool is_deferred)
{
    if (!call->op->launch && !call->op->expression) {
        amp_tensor *view = tensor_alias(call->inputs[0], &output->layout);
        if (view)
            view->is_view = true;
        return view;
    }
    if (is_deferred) {
        tensor_layout layout =
            output->has_strides ? output->layout : layout_dense(&output->layout.shape);
        return tensor_new_deferred(output->device, &layout, output->dtype);
    }
    if (output->has_strides)
        return tensor_new_strided(output->device, &output->layout, output->dtype);
    return tensor_new(output->device, &output->layout.shape, output->dtype);
}

/* Images keep their channels last from one convolution to the next. */
static tensor_layout fastest_layout(const op_call *call, const tensor_layout *torch_layout)
{
    for (int32_t i = 0; torch_layout->shape.ndim == 4 && i < call->input_count; i++) {
        const tensor_layout *input = &call->inputs[i]->layout;
        if (layout_is_channels_last(input) && shape_equal(&input->shape, &torch_layout->shape) &&
            layout_is_contiguous(torch_layout))
            return layout_channels_last(&torch_layout->shape);
    }
    return *torch_layout;
}

static amp_tensor *allocate_result(const op_call *given, const op_call *call, op_output *output,
                                   bool is_deferred)
{
    if (!output->torch_layout)
        return allocate(call, output, is_deferred);
    tensor_layout torch_layout = output->torch_layout(given, &output->layout.shape);
    tensor_layout own = output->has_strides ? output->layout : layout_dense(&torch_layout.shape);
    if (output->follows_torch_layout)
        own = fastest_layout(call, &torch_layout);
    bool differs = !layout_strides_agree(&own, &torch_layout);
    output->layout = differs ? own : torch_layout;
    output->has_strides = true;
    amp_tensor *result = allocate(call, output, is_deferred);
    return result && differs && torch_layout_set(result, &torch_layout) != AMP_OK ? NULL : result;
}

static amp_status run_expression(const op_call *call, amp_tensor *const *outputs)
{
    program p;
    program_begin(&p, call->input_count);
    program_output(&p, call->op->expression(&p, call->attributes));
    return tensor_run(&p, call->compute, call->inputs, outputs);
}

static amp_status launch(op_call *call, const op_output *described, amp_tensor *const *outputs)
{
    call->compute = dtype_compute(dtype_promote(described->dtype, described->operand_dtype));
    op_launch kernel = call->op->expression ? run_expression : call->op->launch;
    if (!kernel)
        return AMP_OK;
    return thread_trace_hooks ? thread_trace_hooks->op(call, outputs, kernel)
                              : kernel(call, outputs);
}

/* Autograd edges point to the `given` inputs, but the saved tensors are the casts that the op ran
 * on. */
static amp_status record(const op_call *given, const op_call *ran, amp_tensor *const *outputs)
{
    const op_def *op = ran->op;
    bool wanted = false;
    uint32_t saves = 0;
    for (int32_t i = 0; i < ran->input_count; i++)
        wanted = wanted || given->inputs[i]->requires_grad;
    for (int32_t i = 0; i < op->input_count; i++)
        saves |= given->inputs[i]->requires_grad ? op->saves[i] : 0;
    if (!wanted || !amp_is_grad_enabled() || !amp_dtype_is_floating(outputs[0]->dtype))
        return AMP_OK;

    int32_t output_count = 1 + op->extra_outputs;
    node_sizes sizes = {output_count, saves ? ran->input_count + output_count : 0,
                        op->attribute_bytes};
    node *grad_fn = node_new(op->name, given->inputs, ran->input_count, sizes, ran->attributes);
    if (!grad_fn)
        return error_last();
    grad_fn->backward = op->backward;
    grad_fn->matmul = ran->matmul;
    grad_fn->cheap_op = op->is_cheap ? op : NULL;
    grad_fn->result_stamp = tensor_stamp_of(outputs[0]);
    for (int32_t i = 0; i < op->input_count; i++)
        if (saves & INPUT(i) && !amp_is_none(ran->inputs[i]))
            TRY(save_input(grad_fn, i, ran->inputs[i]));
    for (int32_t i = 0; i <= op->extra_outputs; i++)
        if (saves & OUTPUT(i))
            TRY(node_save(grad_fn, ran->input_count + i, i == 0 ? ran->input_count : -1,
                          outputs[i]));
    node_attach(grad_fn, 0, outputs[0]);
    return AMP_OK;
}

static amp_status run(const op_call *given, op_call *call, amp_tensor **outputs)
{
    op_output described[OP_MAX_OUTPUTS];
    TRY(validate(call));
    TRY(apply_autocast(call));
    TRY(infer(call, described));
    bool is_deferred = thread_trace_hooks && thread_trace_hooks->defers(call);
    if (!(outputs[0] = allocate_result(given, call, &described[0], is_deferred)))
        return error_last();
    for (int32_t i = 1; i <= call->op->extra_outputs; i++)
        if (!(outputs[i] = allocate(call, &described[i], is_deferred)))
            return error_last();
    TRY(launch(call, described, outputs));
    return record(given, call, outputs);
}

static amp_status run_into(op_call *call, amp_tensor *result)
{
    op_output described[OP_MAX_OUTPUTS] = {{.dtype = result->dtype}};
    TRY(validate(call));
    if (call->op->expression) {
        TRY(infer(call, described));
        TRY(dispatch_check_fits(call->op->name, result, &described[0].layout.shape,
                                described[0].dtype));
        if (call->device != tensor_device(result))
            return FAIL(AMP_ERR_DEVICE, "%s: a value on %s cannot be stored in place on %s",
                        call->op->name, call->device->name, tensor_device(result)->name);
    }
    tensor_mark_changed(result);
    return launch(call, described, &result);
}

static void run_observed(const op_call *given, op_call *call, amp_tensor **outputs)
{
    observer_tell_start(given);
    if ((call->into ? run_into(call, call->into) : run(given, call, outputs)) == AMP_OK)
        observer_tell_ran(&(op_event){
            .given = given, .ran = call, .outputs = outputs, .in_place = call->into != NULL});
    else
        observer_tell_failed();
}

/* The op runs on a copy of the list, in which casts and moves replace what was given. */
static void run_on_copy(const op_call *call, amp_tensor **outputs)
{
    amp_tensor *few[OP_MAX_INPUTS];
    op_call given = *call;
    given.input_count = call->op->input_count > 0 ? call->op->input_count : call->input_count;
    op_call own = given;
    size_t bytes = (size_t)own.input_count * sizeof(amp_tensor *);
    own.inputs = bytes <= sizeof few ? few : (amp_tensor **)memory_new(1, bytes);
    if (!own.inputs)
        return;
    memcpy((void *)own.inputs, (const void *)call->inputs, bytes);
    run_observed(&given, &own, outputs);
    if (own.inputs != few)
        free((void *)own.inputs);
}

amp_tensor *dispatch(const op_call *call)
{
    amp_tensor *outputs[OP_MAX_OUTPUTS] = {NULL};
    amp_scope scope = amp_scope_begin();
    run_on_copy(call, outputs);
    return scope_return(scope, outputs[0]);
}

void dispatch_all(const op_call *call, amp_tensor **results)
{
    amp_tensor *outputs[OP_MAX_OUTPUTS] = {NULL};
    amp_scope scope = amp_scope_begin();
    run_on_copy(call, outputs);
    for (int32_t i = 0; i <= call->op->extra_outputs; i++)
        results[i] = error_stuck() == AMP_OK ? amp_retain(outputs[i]) : NULL;
    scope_close(scope);
    for (int32_t i = 0; i <= call->op->extra_outputs; i++)
        results[i] = scope_adopt(results[i]);
}

amp_status dispatch_check_fits(const char *call, const amp_tensor *x, const tensor_shape *shape,
                               amp_dtype dtype)
{
    if (!shape_expands_to(shape, tensor_shape_of(x)))
        return FAIL(AMP_ERR_SHAPE, "%s: a value of shape %s cannot be stored in place in shape %s",
                    call, SHAPE_TEXT(shape), SHAPE_TEXT(tensor_shape_of(x)));
    if (dtype_kind_of(dtype) > dtype_kind_of(x->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: a %s value cannot be stored in place in a %s tensor", call,
                    amp_dtype_name(dtype), amp_dtype_name(x->dtype));
    return AMP_OK;
}

amp_status dispatch_into(op_call *call, amp_tensor *result)
{
    call->into = result;
    amp_scope scope = amp_scope_begin();
    run_on_copy(call, &result);
    return scope_close(scope);
}
