#include "ops/assign.h"

#include "autocast/state.h"
#include "ops/rules.h"

#include <ampkit/autograd.h>

#include <math.h>
#include <string.h>

static bool is_recorded(const amp_tensor *x, bool value_requires_grad)
{
    return amp_is_grad_enabled() && amp_dtype_is_floating(x->dtype) &&
           (x->requires_grad || value_requires_grad);
}

amp_status assign_check(const char *call, const amp_tensor *x, bool value_requires_grad)
{
    TRY(error_stuck());
    TRY(tensor_require(x, call, "the tensor to change"));
    const char *fault = tensor_why_unwritable(x);
    if (fault)
        return FAIL(AMP_ERR_STATE, "%s: the tensor %s; clone it first", call, fault);
    if (!is_recorded(x, value_requires_grad))
        return AMP_OK;
    if (x->requires_grad && !x->node)
        return FAIL(AMP_ERR_STATE,
                    "%s: a leaf that requires a gradient can be changed only in a no-grad region",
                    call);
    if (x->is_view && !storage_is_unique(x->storage))
        return FAIL(AMP_ERR_STATE,
                    "%s: a view cannot be changed in place while gradients are recorded; use the "
                    "op that returns a new tensor",
                    call);
    return AMP_OK;
}

/* Whether a finite number stays finite in a floating-point type, or any number fits an integer one.
 */
static bool is_in_range(double number, amp_dtype dtype)
{
    const dtype_traits *traits = dtype_traits_of(dtype);
    if (traits->kind == KIND_INTEGER)
        return number >= traits->lowest && number < traits->max + 1;
    if (traits->lanes > 1)
        return fabs(number) <= traits->max; /* it has no inf or NaN */
    double stored = 0, back = 0;
    dtype_convert(&stored, dtype, &number, AMP_FLOAT64, 1);
    dtype_convert(&back, AMP_FLOAT64, &stored, dtype, 1);
    return isfinite(back) || !isfinite(number);
}

static amp_status check_number(const char *call, double number, amp_dtype dtype)
{
    if (!is_in_range(number, dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: %g is beyond the range of %s", call, number,
                    amp_dtype_name(dtype));
    return AMP_OK;
}

amp_status check_value_fits(const char *call, const amp_tensor *value, amp_dtype dtype)
{
    return value->is_number && value->dtype != dtype ? check_number(call, amp_item(value), dtype)
                                                     : AMP_OK;
}

amp_tensor *converted_for(const char *call, const amp_tensor *x, amp_tensor *value)
{
    if (check_value_fits(call, value, x->dtype) != AMP_OK)
        return NULL;
    return amp_to_device(amp_cast(value, x->dtype), tensor_device(x)->name);
}

/* Whether writing x one element at a time could change what is still to be read from `other`. */
static bool may_collide(const amp_tensor *x, const amp_tensor *other)
{
    if (x->storage != other->storage)
        return tensors_may_share_memory(x, other);
    size_t stride_bytes = (size_t)x->layout.shape.ndim * sizeof(int64_t);
    return !shape_equal(tensor_shape_of(x), tensor_shape_of(other)) ||
           x->layout.offset != other->layout.offset ||
           memcmp(x->layout.strides, other->layout.strides, stride_bytes) != 0;
}

static amp_status store_launch(const op_call *call, amp_tensor *const *outputs)
{
    return tensor_copy(outputs[0], call->inputs[0]);
}

/* It only ever runs into a tensor, and so needs no shape rule. */
static const op_def store_op = {
    .name = "copy",
    .input_count = 1,
    .launch = store_launch,
    .only_copies = true,
    .traits.kind = OP_COPY,
};

/* The value alone: an in-place op has its own rules for history. */
static amp_tensor *copy_of_value(amp_tensor *tensor)
{
    return amp_clone(amp_detach(tensor));
}

static amp_status overwrite(const char *call, amp_tensor *x, amp_tensor *value)
{
    TRY(error_stuck());
    TRY(dispatch_check_fits(call, x, tensor_shape_of(value), x->dtype));
    value = tensors_may_share_memory(x, value) ? copy_of_value(value) : amp_detach(value);
    return dispatch_into(&OP_CALL(&store_op, {value}), x);
}

static amp_status assign_directly(const char *call, amp_tensor *x, const op_call *how,
                                  amp_tensor *other)
{
    if (!how)
        return overwrite(call, x, other);
    if (may_collide(x, other))
        other = copy_of_value(other);
    return dispatch_into(&OP_CALL(how->op, {x, other}, how->attributes), x);
}

static bool is_made_from(const amp_tensor *value, const amp_tensor *x)
{
    for (int32_t i = 0; value->node && i < value->node->input_count; i++)
        if (value->node->edges[i].producer == x->node)
            return true;
    return false;
}

/* Computes the value as a new tensor, copies it over, and gives x that tensor's history. */
static amp_status assign_recorded(const char *call, amp_tensor *x, const op_call *how,
                                  amp_tensor *other)
{
    amp_tensor *value = other;
    if (how) {
        /* What backward saves must not be the memory that is about to be overwritten. */
        bool saves = (how->op->saves[0] | how->op->saves[1]) != 0;
        if (saves && tensors_may_share_memory(x, other))
            other = amp_clone(other);
        value = DISPATCH(how->op, {saves ? amp_clone(x) : x, other}, how->attributes);
        TRY(error_stuck());
    }
    TRY(dispatch_check_fits(call, x, tensor_shape_of(value), x->dtype));
    bool cuts_history = x->node && !how && !is_made_from(value, x);
    value = converted_for(call, x, value);
    /* What x was made from still gets a gradient, of zeros. */
    if (cuts_history)
        value = amp_where(amp_full(1, NULL, 0, AMP_BOOL, "cpu"), value, x);
    value = amp_expand(value, x->layout.shape.dims, x->layout.shape.ndim);
    TRY(overwrite(call, x, value));
    node_attach(value->node, value->output, x);
    x->rewrites_seen = ++x->storage->rewrites;
    return AMP_OK;
}

amp_status assign(const char *call, amp_tensor *x, const op_call *how, amp_tensor *other)
{
    TRY(tensor_require(other, call, "the other operand"));
    TRY(assign_check(call, x, other->requires_grad));
    if (!how)
        TRY(check_value_fits(call, other, x->dtype));
    amp_scope scope = amp_scope_begin();
    uint32_t suspended = autocast_suspend();
    if (is_recorded(x, other->requires_grad))
        assign_recorded(call, x, how, other);
    else
        assign_directly(call, x, how, other);
    autocast_resume(suspended);
    return scope_close(scope);
}

amp_status amp_copy(amp_tensor *x, amp_tensor *other)
{
    TRY(tensor_require(other, "copy", "the other operand"));
    TRY(tensor_require(x, "copy", "the tensor to change"));
    if (other->is_number && dtype_is_packed(x->dtype))
        return amp_fill(x, amp_item(other));
    return assign("copy", x, NULL, other);
}

amp_status amp_fill(amp_tensor *x, double value)
{
    TRY(assign_check("fill", x, false));
    TRY(check_number("fill", value, x->dtype));
    amp_scope scope = amp_scope_begin();
    amp_tensor *cell = tensor_new_cell(tensor_device(x), x->dtype);
    if (tensor_fill(cell, value) == AMP_OK)
        assign("fill", x, NULL, cell);
    return scope_close(scope);
}
