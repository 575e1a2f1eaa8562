#include "ops/rope.h"

#include "device/rope.h"
#include "ops/rules.h"

#include <ampkit/transformer.h>

/* The op's inputs, and after them a launch's result. */
enum { X, COS, SIN, Y, OPERANDS };
enum { HEAD_DIM = ROPE_OUTER_DIMS };

/* ---- Launching, on operands that all have the result's shape ---- */

static bool cpu_kernel_takes(amp_tensor *const *operands)
{
    for (int32_t i = 0; i < OPERANDS; i++)
        if (operands[i]->dtype == AMP_FLOAT64 || operands[i]->layout.strides[HEAD_DIM] != 1)
            return false;
    return tensor_device(operands[Y]) == device_host();
}

static amp_status launch_on_cpu(amp_tensor *const *operands, bool transposed)
{
    const tensor_layout *result = &operands[Y]->layout;
    rope_launch launch = {.head_dim = result->shape.dims[HEAD_DIM], .transposed = transposed};
    amp_strided *const described[] = {&launch.x, &launch.cos, &launch.sin, &launch.y};
    /* Heads and tokens are visited in the order in which the result has them. */
    bool tokens_first = result->strides[2] > result->strides[1];
    const int32_t order[] = {0, tokens_first ? 2 : 1, tokens_first ? 1 : 2};
    int64_t strides[OPERANDS][ROPE_OUTER_DIMS];
    for (int32_t i = 0; i < OPERANDS; i++) {
        for (int32_t d = 0; d < ROPE_OUTER_DIMS; d++)
            strides[i][d] = operands[i]->layout.strides[order[d]];
        *described[i] = (amp_strided){tensor_buffer(operands[i]), strides[i]};
    }
    for (int32_t d = 0; d < ROPE_OUTER_DIMS; d++)
        launch.outer[d] = result->shape.dims[order[d]];
    TRY(error_stuck());
    cpu_rope(&launch);
    return AMP_OK;
}

static amp_status compose(amp_tensor *const *operands, bool transposed)
{
    enum { A, B, COS_A, COS_B, SIN_A, SIN_B, INPUTS };
    amp_tensor *halves[2 * OPERANDS];
    int64_t half = operands[Y]->layout.shape.dims[HEAD_DIM] / 2;
    for (int32_t i = 0; i < 2 * OPERANDS; i++) {
        const amp_tensor *whole = operands[i / 2];
        tensor_layout layout = layout_narrowed(&whole->layout, HEAD_DIM, i % 2 * half, half);
        halves[i] = tensor_alias(whole, &layout);
    }
    program p;
    program_begin(&p, INPUTS);
    /* In the transpose the sines change places, and signs. */
    value_id from_b = emit_mul(&p, B, transposed ? SIN_B : emit_unary(&p, AMP_OP_NEG, SIN_A));
    value_id from_a = emit_mul(&p, A, transposed ? emit_unary(&p, AMP_OP_NEG, SIN_A) : SIN_B);
    program_output(&p, emit_mul_add(&p, A, COS_A, from_b));
    program_output(&p, emit_mul_add(&p, B, COS_B, from_a));
    return tensor_run(&p, dtype_compute(operands[Y]->dtype), halves, halves + INPUTS);
}

amp_status rope_run(amp_tensor *y, amp_tensor *x, amp_tensor *cos, amp_tensor *sin, bool transposed)
{
    TRY(error_stuck());
    if (tensor_numel(y) == 0)
        return AMP_OK;
    amp_tensor *operands[] = {x, cos, sin, y};
    for (int32_t i = COS; i <= SIN; i++) {
        tensor_layout layout = layout_expanded(&operands[i]->layout, tensor_shape_of(y));
        if (!(operands[i] = tensor_alias(operands[i], &layout)))
            return error_last();
    }
    return cpu_kernel_takes(operands) ? launch_on_cpu(operands, transposed)
                                      : compose(operands, transposed);
}

/* ---- The op, whose attribute tells whether it is the transpose ---- */

static const op_def rope_op;
static const bool is_transposed[] = {false, true};

static amp_status rope_infer(const op_call *call, op_output *output)
{
    static const char *const names[] = {"x", "cos", "sin"};
    const tensor_shape *shape = tensor_shape_of(call->inputs[X]);
    if (shape->ndim != HEAD_DIM + 1 || shape->dims[HEAD_DIM] % 2 != 0)
        return FAIL(AMP_ERR_SHAPE,
                    "rope: x has shape %s; it must be [batch, heads, tokens, head_dim], with "
                    "head_dim even",
                    SHAPE_TEXT(shape));
    for (int32_t i = X; i <= SIN; i++) {
        const amp_tensor *input = call->inputs[i];
        TRY(require_floating(call, names[i], input->dtype));
        if (!shape_expands_to(tensor_shape_of(input), shape))
            return FAIL(AMP_ERR_SHAPE, "rope: %s has shape %s, which does not broadcast to %s",
                        names[i], SHAPE_TEXT(tensor_shape_of(input)), SHAPE_TEXT(shape));
    }
    output->layout.shape = *shape;
    output->dtype = call->inputs[X]->dtype;
    output->torch_layout = like_first_input;
    output->follows_torch_layout = true;
    return AMP_OK;
}

static amp_status rope_op_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *const *inputs = call->inputs;
    return rope_run(outputs[0], inputs[X], inputs[COS], inputs[SIN],
                    *(const bool *)call->attributes);
}

static amp_tensor *rotate_half(amp_tensor *x)
{
    if (!x)
        return NULL;
    int64_t half = x->layout.shape.dims[HEAD_DIM] / 2;
    return amp_cat(TENSORS(amp_neg(amp_narrow(x, -1, half, half)), amp_narrow(x, -1, 0, half)), 2,
                   -1);
}

static void rope_backward(const backward_call *call)
{
    bool transposed = *(const bool *)call->attributes;
    amp_tensor *const *saved = call->inputs, *grad = call->grad_outputs[0];
    if (wants_grad(call, X))
        call->grads[X] =
            DISPATCH(&rope_op, {grad, saved[COS], saved[SIN]}, &is_transposed[!transposed]);
    if (wants_grad(call, COS))
        call->grads[COS] = amp_mul(upcast(grad), saved[X]);
    if (wants_grad(call, SIN))
        call->grads[SIN] = transposed ? amp_mul(upcast(saved[X]), rotate_half(grad))
                                      : amp_mul(upcast(grad), rotate_half(saved[X]));
}

static const op_def rope_op = {
    .name = "rope",
    .input_count = 3,
    .attribute_bytes = sizeof(bool),
    .infer = rope_infer,
    .launch = rope_op_launch,
    .traits.kind = OP_PURE,
    .backward = rope_backward,
    .saves = {INPUT(COS) | INPUT(SIN), INPUT(X), INPUT(X)},
    .samples = SAMPLES(
        {"2x2x3x4 3x4 3x4", &is_transposed[false]}, {"1x2x1x36 1x1x1x36 36", &is_transposed[false]},
        {"2x1x2x6 2x1x2x6 2x6", &is_transposed[true]}, {"2x0x3x4 3x4 3x4", &is_transposed[false]}),
};

const op_def *const rope_ops[] = {&rope_op, NULL};

amp_tensor *amp_rope(amp_tensor *x, amp_tensor *cos, amp_tensor *sin)
{
    return DISPATCH(&rope_op, {x, cos, sin}, &is_transposed[false]);
}
