/* silu(gate) * up. Backward computes the activation again, so that it is not kept. */
#include "ops/gated.h"
#include "ops/rules.h"

#include <ampkit/transformer.h>

/* Only the backward op has the last input. It outputs a gradient for each of the others. */
enum { GATE, UP, GRAD };

static gated operands_of(const op_call *call)
{
    return (gated){&silu_function, call->inputs[GATE], call->inputs[UP]};
}

/* ---- Backward ---- */

static amp_status backward_infer(const op_call *call, op_output *outputs)
{
    outputs[GATE].layout.shape = *tensor_shape_of(call->inputs[GATE]);
    outputs[GATE].dtype = promoted_dtype(call->inputs, GRAD);
    outputs[UP] = outputs[GATE];
    return AMP_OK;
}

static amp_status backward_launch(const op_call *call, amp_tensor *const *outputs)
{
    const gated operands = operands_of(call);
    return gated_backward(&operands, call->inputs[GRAD], outputs[GATE], outputs[UP]);
}

/* It has no samples: the forward op's tests run it. */
static const op_def backward_op = {
    .name = "swiglu_backward",
    .input_count = 3,
    .extra_outputs = 1,
    .infer = backward_infer,
    .launch = backward_launch,
    .traits.kind = OP_PURE,
};

static void swiglu_backward(const backward_call *call)
{
    amp_tensor *const *saved = call->inputs, **grads = call->grads;
    dispatch_all(&OP_CALL(&backward_op, {saved[GATE], saved[UP], call->grad_outputs[0]}, NULL),
                 grads);
    /* The dispatcher gave only the first its history. */
    if (grads[GATE] && grads[GATE]->node)
        node_attach(grads[GATE]->node, UP, grads[UP]);
}

/* ---- Forward ---- */

static amp_status swiglu_infer(const op_call *call, op_output *output)
{
    const amp_tensor *gate = call->inputs[GATE], *up = call->inputs[UP];
    TRY(require_floating(call, "gate", gate->dtype));
    TRY(require_floating(call, "up", up->dtype));
    if (!shape_equal(tensor_shape_of(gate), tensor_shape_of(up)))
        return FAIL(AMP_ERR_SHAPE, "swiglu: gate has shape %s and up %s; they must be the same",
                    SHAPE_TEXT(tensor_shape_of(gate)), SHAPE_TEXT(tensor_shape_of(up)));
    lay_out_like_inputs(output);
    return infer_elementwise(call, output);
}

static amp_status swiglu_launch(const op_call *call, amp_tensor *const *outputs)
{
    const gated operands = operands_of(call);
    return gated_forward(&operands, outputs[0]);
}

static const op_def swiglu_op = {
    .name = "swiglu",
    .input_count = 2,
    .infer = swiglu_infer,
    .launch = swiglu_launch,
    .traits.kind = OP_PURE,
    .is_cheap = true,
    .backward = swiglu_backward,
    .saves = {INPUT(GATE) | INPUT(UP), INPUT(GATE) | INPUT(UP)},
    .samples = SAMPLES({"3x7 3x7", NULL}, {"0x2 0x2", NULL}),
};

const op_def *const swiglu_ops[] = {&swiglu_op, NULL};

amp_tensor *amp_swiglu(amp_tensor *gate, amp_tensor *up)
{
    return DISPATCH(&swiglu_op, {gate, up}, NULL);
}
