/* conv2d. Its attribute is its options. */
#include "ops/conv.h"

#include "base/options.h"
#include "ops/convolution.h"

#include <inttypes.h>

enum { X, WEIGHT, BIAS };

static const op_def x_grad_op, weight_grad_op, bias_grad_op;

/* ---- Forward ---- */

static convolution convolution_of(const op_call *call)
{
    return (convolution){call->attributes, call->matmul};
}

static amp_status conv_infer(const op_call *call, op_output *output)
{
    const tensor_shape *weight = tensor_shape_of(call->inputs[WEIGHT]);
    const tensor_shape *bias = tensor_shape_of(call->inputs[BIAS]);
    tensor_shape y;
    TRY(conv_result_shape("conv2d", call->attributes, tensor_shape_of(call->inputs[X]), weight,
                          &y));
    if (!amp_is_none(call->inputs[BIAS]) && (bias->ndim != 1 || bias->dims[0] != weight->dims[0]))
        return FAIL(AMP_ERR_SHAPE,
                    "conv2d: the bias has shape %s and the weight %s; they must be [out] and "
                    "[out, ...]",
                    SHAPE_TEXT(bias), SHAPE_TEXT(weight));
    TRY(require_one_floating_type(call));
    return describe_images(call, output, y);
}

static amp_status conv_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *bias = call->inputs[BIAS];
    return conv_forward(convolution_of(call), outputs[0], call->inputs[X], call->inputs[WEIGHT],
                        amp_is_none(bias) ? NULL : bias);
}

/* ---- Backward. Its ops take the result's gradient, then the other operand. They have no samples:
 * the forward op's tests run them. ---- */

typedef struct grad_attributes {
    amp_conv2d_options options; /* first, so that it reads as the forward op's attribute */
    tensor_shape shape;         /* of the gradient */
} grad_attributes;

static amp_tensor *grad_of(const backward_call *call, int32_t input, const op_def *op,
                           amp_tensor *factor)
{
    if (!wants_grad(call, input))
        return NULL;
    grad_attributes attributes = {*(const amp_conv2d_options *)call->attributes,
                                  call->edges[input].shape};
    return DISPATCH(op, {call->grad_outputs[0], factor}, &attributes, .matmul = call->matmul);
}

static void conv_backward(const backward_call *call)
{
    call->grads[BIAS] = grad_of(call, BIAS, &bias_grad_op, NULL);
    call->grads[WEIGHT] = grad_of(call, WEIGHT, &weight_grad_op, call->inputs[X]);
    call->grads[X] = grad_of(call, X, &x_grad_op, call->inputs[WEIGHT]);
}

static amp_status x_grad_infer(const op_call *call, op_output *output)
{
    return describe_images(call, output, ((const grad_attributes *)call->attributes)->shape);
}

static amp_status x_grad_launch(const op_call *call, amp_tensor *const *outputs)
{
    return conv_grad_input(convolution_of(call), outputs[0], call->inputs[0], call->inputs[1]);
}

static amp_status parameter_grad_infer(const op_call *call, op_output *output)
{
    output->layout.shape = ((const grad_attributes *)call->attributes)->shape;
    output->dtype = call->inputs[0]->dtype;
    return AMP_OK;
}

static amp_status weight_grad_launch(const op_call *call, amp_tensor *const *outputs)
{
    return conv_grad_weight(convolution_of(call), outputs[0], call->inputs[0], call->inputs[1]);
}

static amp_status bias_grad_launch(const op_call *call, amp_tensor *const *outputs)
{
    return conv_grad_bias(outputs[0], call->inputs[0]);
}

static const op_def x_grad_op = {
    .name = "conv2d_backward_input",
    .input_count = 2,
    .attribute_bytes = sizeof(grad_attributes),
    .infer = x_grad_infer,
    .launch = x_grad_launch,
};

static const op_def weight_grad_op = {
    .name = "conv2d_backward_weight",
    .input_count = 2,
    .attribute_bytes = sizeof(grad_attributes),
    .infer = parameter_grad_infer,
    .launch = weight_grad_launch,
};

static const op_def bias_grad_op = {
    .name = "conv2d_backward_bias",
    .input_count = 1,
    .attribute_bytes = sizeof(grad_attributes),
    .infer = parameter_grad_infer,
    .launch = bias_grad_launch,
};

static const amp_conv2d_options defaults = {
    .size = sizeof defaults, .stride = {1, 1}, .dilation = {1, 1}, .groups = 1};

#define OPTIONS(...) (&(const amp_conv2d_options){.stride = __VA_ARGS__})

static const op_def conv2d_op = {
    .name = "conv2d",
    .input_count = 3,
    .optional = INPUT(BIAS),
    .attribute_bytes = sizeof(amp_conv2d_options),
    .infer = conv_infer,
    .launch = conv_launch,
    .backward = conv_backward,
    .saves = {INPUT(WEIGHT), INPUT(X)},
    .samples = SAMPLES({"1x2x4x3 3x2x2x2 3", &defaults}, {"0x2x3x3 2x2x2x2 2", &defaults},
                       {"2x4x5x4 2x2x3x2 -", OPTIONS({2, 3}, {1, 2}, {1, 2}, 2)},
                       {"1x3x5x3 3x1x2x2 3", OPTIONS({2, 1}, {3, 0}, {2, 1}, 3)},
                       {"1x1x3x4 2x1x2x3 2", OPTIONS({1, 1}, {0, 0}, {1, 1}, 1, true)}),
};

const op_def *const conv_ops[] = {&conv2d_op, NULL};

void amp_conv2d_options_init(amp_conv2d_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

amp_status conv_options_read(const char *call, amp_conv2d_options *ours,
                             const amp_conv2d_options *theirs)
{
    *ours = defaults;
    TRY(sized_read(call, ours, sizeof *ours, theirs));
    TRY(window_check_pair(call, "stride", ours->stride, 1));
    TRY(window_check_pair(call, "padding", ours->padding, 0));
    TRY(window_check_pair(call, "dilation", ours->dilation, 1));
    if (ours->groups < 1)
        return FAIL(AMP_ERR_ARGUMENT, "%s: there must be at least one group, not %" PRId64, call,
                    ours->groups);
    if (ours->same_padding && (ours->stride[0] != 1 || ours->stride[1] != 1))
        return FAIL(AMP_ERR_ARGUMENT, "%s: \"same\" padding needs a stride of 1", call);
    return AMP_OK;
}

amp_tensor *amp_conv2d(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                       const amp_conv2d_options *options)
{
    amp_conv2d_options ours;
    if (conv_options_read("conv2d", &ours, options) != AMP_OK)
        return NULL;
    return dispatch_on_images(OP_CALL(&conv2d_op, {x, weight, bias}, &ours));
}
