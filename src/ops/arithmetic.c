#include "ops/assign.h"
#include "ops/rules.h"

#include <math.h>

#define BINARY_SAMPLES SAMPLES({"2x3 2x3", NULL}, {"2x1x3 4x1", NULL}, {"37 .", NULL})

static value_id add_expression(program *p, const void *attributes)
{
    (void)attributes;
    return emit_add(p, 0, 1);
}

static void add_backward(const backward_call *call)
{
    call->grads[0] = call->grads[1] = call->grad_outputs[0];
}

static const op_def add_op = {
    .name = "add",
    .input_count = 2,
    .infer = infer_elementwise,
    .expression = add_expression,
    .backward = add_backward,
    .samples = BINARY_SAMPLES,
};

/* The attribute is alpha, a double. */
static amp_status add_scaled_infer(const op_call *call, op_output *output)
{
    double alpha = *(const double *)call->attributes;
    TRY(infer_elementwise(call, output));
    if (!amp_dtype_is_floating(output->dtype) && !(alpha == trunc(alpha) && fabs(alpha) < 0x1p53))
        return FAIL(AMP_ERR_DTYPE, "add: for %s, alpha must be a whole number below 2^53, not %g",
                    amp_dtype_name(output->dtype), alpha);
    return alpha < 0 ? infer_numeric(call, output) : AMP_OK;
}

static value_id add_scaled_expression(program *p, const void *attributes)
{
    return emit_mul_add(p, 1, emit_constant(p, *(const double *)attributes), 0);
}

static void add_scaled_backward(const backward_call *call)
{
    amp_tensor *grad = call->grads[0] = call->grad_outputs[0];
    if (wants_grad(call, 1))
        call->grads[1] = amp_mul(grad, amp_scalar(*(const double *)call->attributes));
}

static const op_def add_scaled_op = {
    .name = "add",
    .input_count = 2,
    .attribute_bytes = sizeof(double),
    .infer = add_scaled_infer,
    .expression = add_scaled_expression,
    .backward = add_scaled_backward,
    .samples = SAMPLES({"2x1x3 4x1", &(const double){-0.75}}),
};

static value_id sub_expression(program *p, const void *attributes)
{
    (void)attributes;
    return emit_sub(p, 0, 1);
}

static void sub_backward(const backward_call *call)
{
    call->grads[0] = call->grad_outputs[0];
    if (wants_grad(call, 1))
        call->grads[1] = amp_neg(call->grad_outputs[0]);
}

static const op_def sub_op = {
    .name = "sub",
    .input_count = 2,
    .infer = infer_numeric,
    .expression = sub_expression,
    .backward = sub_backward,
    .samples = BINARY_SAMPLES,
};

static value_id mul_expression(program *p, const void *attributes)
{
    (void)attributes;
    return emit_mul(p, 0, 1);
}

static void mul_backward(const backward_call *call)
{
    for (int32_t i = 0; i < 2; i++)
        if (wants_grad(call, i))
            call->grads[i] = amp_mul(call->grad_outputs[0], call->inputs[1 - i]);
}

static const op_def mul_op = {
    .name = "mul",
    .input_count = 2,
    .infer = infer_elementwise,
    .expression = mul_expression,
    .backward = mul_backward,
    .saves = {INPUT(1), INPUT(0)},
    .samples = BINARY_SAMPLES,
};

static value_id div_expression(program *p, const void *attributes)
{
    (void)attributes;
    return emit_div(p, 0, 1);
}

static void div_backward(const backward_call *call)
{
    amp_tensor *grad = call->grad_outputs[0], *a = call->inputs[0], *b = call->inputs[1];
    if (wants_grad(call, 0))
        call->grads[0] = amp_div(grad, b);
    /* Dividing twice overflows later than squaring b would. */
    if (wants_grad(call, 1))
        call->grads[1] = amp_mul(amp_neg(grad), amp_div(amp_div(a, b), b));
}

static const op_def div_op = {
    .name = "div",
    .input_count = 2,
    .infer = infer_real,
    .expression = div_expression,
    .backward = div_backward,
    .saves = {INPUT(1), INPUT(0) | INPUT(1)},
    .samples = BINARY_SAMPLES,
};

static value_id neg_expression(program *p, const void *attributes)
{
    (void)attributes;
    return emit_unary(p, AMP_OP_NEG, 0);
}

static void neg_backward(const backward_call *call)
{
    call->grads[0] = amp_neg(call->grad_outputs[0]);
}

static const op_def neg_op = {
    .name = "neg",
    .input_count = 1,
    .infer = infer_numeric,
    .expression = neg_expression,
    .backward = neg_backward,
    .samples = SAMPLES({"3x7", NULL}),
};

const op_def *const arithmetic_ops[] = {&add_op, &add_scaled_op, &sub_op, &mul_op,
                                        &div_op, &neg_op,        NULL};

amp_tensor *amp_add(amp_tensor *a, amp_tensor *b)
{
    return DISPATCH(&add_op, {a, b});
}

amp_tensor *amp_add_scaled(amp_tensor *a, amp_tensor *b, double alpha)
{
    return DISPATCH(&add_scaled_op, {a, b}, &alpha);
}

amp_tensor *amp_sub(amp_tensor *a, amp_tensor *b)
{
    return DISPATCH(&sub_op, {a, b});
}

amp_tensor *amp_mul(amp_tensor *a, amp_tensor *b)
{
    return DISPATCH(&mul_op, {a, b});
}

amp_tensor *amp_outer(amp_tensor *a, amp_tensor *b)
{
    if (tensor_require(a, "outer", "a") != AMP_OK || tensor_require(b, "outer", "b") != AMP_OK)
        return NULL;
    if (a->layout.shape.ndim != 1 || b->layout.shape.ndim != 1)
        return FAIL_NULL(AMP_ERR_SHAPE, "outer: shapes %s and %s are not two vectors",
                         SHAPE_TEXT(tensor_shape_of(a)), SHAPE_TEXT(tensor_shape_of(b)));
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, amp_mul(amp_reshape(a, AMP_DIMS(tensor_numel(a), 1)), b));
}

amp_tensor *amp_div(amp_tensor *a, amp_tensor *b)
{
    return DISPATCH(&div_op, {a, b});
}

amp_tensor *amp_neg(amp_tensor *x)
{
    return DISPATCH(&neg_op, {x});
}

amp_status amp_add_inplace(amp_tensor *x, amp_tensor *other)
{
    return assign("add_inplace", x, &(op_call){.op = &add_op}, other);
}

amp_status amp_add_scaled_inplace(amp_tensor *x, amp_tensor *other, double alpha)
{
    return assign("add_scaled_inplace", x, &(op_call){.op = &add_scaled_op, .attributes = &alpha},
                  other);
}

amp_status amp_sub_inplace(amp_tensor *x, amp_tensor *other)
{
    return assign("sub_inplace", x, &(op_call){.op = &sub_op}, other);
}

amp_status amp_mul_inplace(amp_tensor *x, amp_tensor *other)
{
    return assign("mul_inplace", x, &(op_call){.op = &mul_op}, other);
}

amp_status amp_div_inplace(amp_tensor *x, amp_tensor *other)
{
    return assign("div_inplace", x, &(op_call){.op = &div_op}, other);
}
