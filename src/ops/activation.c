#include "ops/rules.h"

static const op_def relu_backward_op;

static value_id relu_expression(program *p, const void *attributes)
{
    (void)attributes;
    return emit_binary(p, AMP_OP_MAX, 0, emit_constant(p, 0));
}

/* It saves its result, which the next layer usually keeps anyway. */
static void relu_backward(const backward_call *call)
{
    call->grads[0] = DISPATCH(&relu_backward_op, {call->grad_outputs[0], call->outputs[0]});
}

static const op_def relu_op = {
    .name = "relu",
    .input_count = 1,
    .infer = infer_numeric,
    .expression = relu_expression,
    .backward = relu_backward,
    .saves = {OUTPUT(0)},
    .samples = SAMPLES({"5x7", NULL}),
};

/* The gradient, input 0, where relu's result is positive or NaN. */
static value_id relu_backward_expression(program *p, const void *attributes)
{
    (void)attributes;
    value_id zero = emit_constant(p, 0);
    return emit_select(p, emit_binary(p, AMP_OP_LESS_EQUAL, 1, zero), zero, 0);
}

static void relu_backward_backward(const backward_call *call)
{
    if (wants_grad(call, 0))
        call->grads[0] = DISPATCH(&relu_backward_op, {call->grad_outputs[0], call->inputs[1]});
}

static const op_def relu_backward_op = {
    .name = "relu_backward",
    .input_count = 2,
    .infer = infer_elementwise,
    .expression = relu_backward_expression,
    .backward = relu_backward_backward,
    .saves = {INPUT(1)},
    .samples = SAMPLES({"5x7 5x7", NULL}),
};

const op_def *const activation_ops[] = {&relu_op, &relu_backward_op, NULL};

amp_tensor *amp_relu(amp_tensor *x)
{
    return DISPATCH(&relu_op, {x});
}
