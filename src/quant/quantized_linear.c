/* The weight is dequantized inside each launch, so no node or cache ever holds it in 16 bits. */
#include "quant/quantized_linear.h"

#include "autocast/override.h"
#include "dispatch/apply_autocast.h"
#include "ops/matmul.h"
#include "ops/rules.h"
#include "quant/value.h"

#define CALL "quantized_linear"

enum { X, BIAS, CODES, SCALES, INPUTS };

typedef struct linear_attributes {
    quant_scheme scheme;
    int64_t out_features, in_features;
    bool is_backward; /* x w, where the layer is x w^T */
} linear_attributes;

static const op_def quantized_linear_op;

static amp_status linear_infer(const op_call *call, op_output *output)
{
    const linear_attributes *how = call->attributes;
    tensor_shape *shape = &output->layout.shape;
    *shape = *tensor_shape_of(call->inputs[X]);
    shape->dims[shape->ndim - 1] = how->is_backward ? how->in_features : how->out_features;
    output->dtype = call->inputs[X]->dtype;
    return require_one_floating_type_of(call, CODES);
}

static amp_status linear_launch(const op_call *call, amp_tensor *const *outputs)
{
    const linear_attributes *how = call->attributes;
    amp_tensor *const *inputs = call->inputs;
    amp_scope scope = amp_scope_begin();
    const block_scaled value = {how->scheme,
                                {2, {how->out_features, how->in_features}},
                                inputs[CODES],
                                inputs[SCALES],
                                amp_none()};
    amp_tensor *weight = dequantize(&value, outputs[0]->dtype);
    if (weight) {
        tensor_layout layout =
            how->is_backward ? weight->layout : layout_transposed(&weight->layout, 0, 1);
        multiply_rows(call, outputs[0], inputs[X], tensor_alias(weight, &layout),
                      amp_is_none(inputs[BIAS]) ? NULL : inputs[BIAS]);
    }
    return scope_close(scope);
}

static void linear_backward(const backward_call *call)
{
    amp_tensor *const *saved = call->inputs, *grad = call->grad_outputs[0];
    call->grads[BIAS] = grad;
    if (!wants_grad(call, X))
        return;
    linear_attributes how = *(const linear_attributes *)call->attributes;
    how.is_backward = !how.is_backward;
    call->grads[X] =
        DISPATCH(&quantized_linear_op, {grad, amp_none(), saved[CODES], saved[SCALES]}, &how,
                 .matmul = call->matmul, .role = gradient_role(AMP_MATMUL_GRAD_INPUT));
}

/* Autocast would round the scales, so the wrapper applies it. */
static const op_def quantized_linear_op = {
    .name = CALL,
    .input_count = INPUTS,
    .attribute_bytes = sizeof(linear_attributes),
    .optional = INPUT(BIAS),
    .infer = linear_infer,
    .launch = linear_launch,
    .handles_float8 = true,
    .traits.kind = OP_PURE,
    .backward = linear_backward,
    .saves = {INPUT(CODES) | INPUT(SCALES)},
};

/* ---- The wrapper ---- */

/* As autocast does for "linear". With no region open, only a recipe chooses a mode. */
static void apply_linear_policy(op_call *call, const recipe *how)
{
    const device_type *type = tensor_device(call->inputs[X])->type;
    bool autocasts = autocast_is_enabled(type);
    amp_policy policy = autocasts ? autocast_decide("linear", type, true).policy : AMP_POLICY_NONE;
    if (policy == AMP_POLICY_LOWER || (!autocasts && how && is_int8_mode(how->matmul)))
        call->matmul = lowered_matmul_mode(
            how && is_int8_mode(how->matmul) ? how->matmul : amp_get_autocast_matmul_mode());
    for (int32_t i = X; i <= BIAS && policy != AMP_POLICY_NONE; i++) {
        amp_tensor *input = call->inputs[i];
        if (amp_dtype_is_floating(input->dtype) && input->dtype != AMP_FLOAT64)
            call->inputs[i] =
                amp_cast(input, policy == AMP_POLICY_LOWER ? autocast_dtype(type) : AMP_FLOAT32);
    }
}

static amp_status check_operands(const amp_tensor *x, const block_scaled *weight,
                                 const amp_tensor *bias)
{
    TRY(tensor_require(x, CALL, "x"));
    TRY(require_handle(bias, CALL, "the bias (amp_none() leaves it out)"));
    if (dtype_is_storage_only(x->dtype))
        return FAIL(AMP_ERR_DTYPE, CALL ": x is %s; give it 16 bits or more of floating point",
                    amp_dtype_name(x->dtype));
    if (dtype_is_packed(weight->scheme.dtype))
        return FAIL(AMP_ERR_UNSUPPORTED, CALL ": a weight in %s has packed codes; dequantize it",
                    weight->scheme.format->name);
    return linear_check_shapes(CALL, x, &(amp_tensor){.layout.shape = weight->shape}, bias);
}

amp_tensor *quantized_linear(amp_tensor *x, const amp_quantized *weight, amp_tensor *bias,
                             const recipe *how)
{
    block_scaled value;
    if (error_stuck() != AMP_OK || block_scaled_read(&value, weight) != AMP_OK ||
        check_operands(x, &value, bias) != AMP_OK)
        return NULL;
    linear_attributes attributes = {value.scheme, value.shape.dims[0], value.shape.dims[1], false};
    amp_scope scope = amp_scope_begin();
    op_call call = OP_CALL(&quantized_linear_op, {x, bias, value.codes, value.scales}, &attributes);
    apply_linear_policy(&call, how);
    return scope_return(scope, dispatch(&call));
}

amp_tensor *amp_quantized_linear(amp_tensor *x, const amp_quantized *weight, amp_tensor *bias)
{
    return quantized_linear(x, weight, bias, NULL);
}
