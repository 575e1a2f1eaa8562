/* The float8 linear op. Its casts are ops of their own, so that observers and graphs see them.
 * The product takes their results, and also x and the weight, for its gradients to lead to. */
#include "autocast/override.h"
#include "float8/config.h"
#include "float8/scaled_matmul.h"
#include "ops/rules.h"

#include <ampkit/autograd.h>

#define NAME "float8_linear"

/* KEPT is what backward has of x: x itself, or its float8 values. */
enum { X = PRODUCT_INPUTS, WEIGHT, KEPT, KEPT_SCALES, LINEAR_INPUTS };

/* ---- Operands ---- */

typedef enum side { ON_THE_LEFT, ON_THE_RIGHT } side;

static scaled_tensor unscaled(amp_tensor *x)
{
    return (scaled_tensor){x, amp_none()};
}

/* `x` as an operand. One that is not quantised gets `dtype`, the other operand's. */
static scaled_tensor operand_for(const amp_float8_config *config, amp_float8_operand how, side at,
                                 amp_tensor *x, amp_dtype dtype)
{
    if (!operand_is_quantized(how))
        return unscaled(amp_cast(x, dtype));
    bool axiswise = how.scaling == AMP_SCALING_AXISWISE;
    amp_float8_quantize_options options;
    amp_float8_quantize_options_init(&options, sizeof options);
    options.block_rows = axiswise && at == ON_THE_LEFT;
    options.block_cols = axiswise && at == ON_THE_RIGHT;
    options.dtype = how.dtype;
    options.power_of_two_scales = config->power_of_two_scales;
    scaled_tensor operand;
    operand.values = amp_float8_quantize(x, &options, &operand.scales);
    return operand;
}

/* Whether one cast of a tensor serves both its products. */
static bool are_one_cast(amp_float8_operand first, amp_float8_operand second)
{
    return first.scaling == AMP_SCALING_TENSORWISE && second.scaling == AMP_SCALING_TENSORWISE;
}

static scaled_tensor each_part(scaled_tensor operand, amp_tensor *(*change)(amp_tensor *))
{
    amp_tensor *values = change(operand.values);
    return (scaled_tensor){values,
                           amp_is_none(operand.scales) ? amp_none() : change(operand.scales)};
}

static amp_tensor *transposed(amp_tensor *matrix)
{
    return amp_transpose(matrix, 0, 1);
}

/* ---- Backward ---- */

static scaled_tensor input_for_grad_weight(const backward_call *call, amp_dtype dtype)
{
    const amp_float8_config *config = call->attributes;
    amp_tensor *kept = call->inputs[KEPT], *scales = call->inputs[KEPT_SCALES];
    if (!scales)
        return operand_for(config, config->input_for_grad_weight, ON_THE_RIGHT,
                           flattened_rows(kept), dtype);
    if (operand_is_quantized(config->input_for_grad_weight))
        return each_part((scaled_tensor){kept, scales}, flattened_rows);
    return unscaled(flattened_rows(amp_cast(amp_div(amp_cast(kept, AMP_FLOAT32), scales), dtype)));
}

/* Rounded to `precision`, and stored at once in the type and order that the weight wants. */
static amp_tensor *weight_grad(const backward_call *call, scaled_tensor dy, amp_dtype precision)
{
    const edge *weight = &call->edges[WEIGHT];
    amp_dtype dtype =
        weight->dtype == AMP_FLOAT32 && dtype_is_low(precision) ? AMP_FLOAT32 : precision;
    scaled_tensor x = input_for_grad_weight(call, precision);
    amp_matmul_role role = gradient_role(AMP_MATMUL_GRAD_WEIGHT);
    if (weight->column_major)
        return transposed(
            scaled_product(each_part(x, transposed), dy, precision, dtype, call->matmul, role));
    return scaled_product(each_part(dy, transposed), x, precision, dtype, call->matmul, role);
}

static void linear_backward(const backward_call *call)
{
    const amp_float8_config *config = call->attributes;
    amp_tensor *grad = flattened_rows(call->grad_outputs[0]);
    amp_dtype dtype = call->edges[X].dtype;
    scaled_tensor dy = {NULL, NULL};
    if (wants_grad(call, X)) {
        dy = operand_for(config, config->grad_output, ON_THE_LEFT, grad, dtype);
        /* The weight's cast is the largest temporary, so it goes before the next product. */
        amp_scope scope = amp_scope_begin();
        scaled_tensor weight = operand_for(config, config->weight_for_grad_input, ON_THE_RIGHT,
                                           call->inputs[WEIGHT], dtype);
        amp_tensor *dx = scaled_product(dy, weight, dtype, dtype, call->matmul,
                                        gradient_role(AMP_MATMUL_GRAD_INPUT));
        call->grads[X] = reshape_to(scope_return(scope, dx), &call->edges[X].shape);
    }
    if (!wants_grad(call, WEIGHT))
        return;
    /* This product sums down dy's columns, as one does for a right operand. */
    if (!dy.values || !are_one_cast(config->grad_output, config->grad_output_for_grad_weight))
        dy = operand_for(config, config->grad_output_for_grad_weight, ON_THE_RIGHT, grad, dtype);
    call->grads[WEIGHT] = weight_grad(call, dy, dtype);
}

/* ---- Forward ---- */

static amp_status linear_infer(const op_call *call, op_output *output)
{
    tensor_shape *shape = &output->layout.shape;
    *shape = *tensor_shape_of(call->inputs[X]);
    shape->dims[shape->ndim - 1] = call->inputs[WEIGHT]->layout.shape.dims[0];
    output->dtype = call->inputs[X]->dtype;
    return AMP_OK;
}

static amp_status linear_launch(const op_call *call, amp_tensor *const *outputs)
{
    return scaled_product_launch(call, outputs[0], outputs[0]->dtype);
}

static const op_def linear_op = {
    .name = NAME,
    .input_count = LINEAR_INPUTS,
    .attribute_bytes = sizeof(amp_float8_config),
    .optional = INPUT(LEFT_SCALES) | INPUT(RIGHT_SCALES) | INPUT(KEPT_SCALES),
    .infer = linear_infer,
    .launch = linear_launch,
    .handles_float8 = true,
    .backward = linear_backward,
    .saves = {[X] = INPUT(WEIGHT), [WEIGHT] = INPUT(KEPT) | INPUT(KEPT_SCALES)},
};

/* If it can, it is the very cast that backward would make. */
static scaled_tensor kept_in_float8(const amp_float8_config *config, amp_tensor *x,
                                    scaled_tensor for_output)
{
    amp_float8_operand how = config->input_for_grad_weight;
    if (!operand_is_quantized(how) || are_one_cast(config->input, how))
        return for_output;
    return operand_for(config, how, ON_THE_RIGHT, x, x->dtype);
}

static amp_tensor *product_of(amp_tensor *x, amp_tensor *weight, const amp_float8_config *config)
{
    bool keeps = config->keep_input_in_float8 && weight->requires_grad && amp_is_grad_enabled();
    amp_no_grad_begin();
    scaled_tensor left = operand_for(config, config->input, ON_THE_LEFT, x, x->dtype);
    scaled_tensor right =
        operand_for(config, config->weight, ON_THE_RIGHT, transposed(weight), x->dtype);
    scaled_tensor kept = keeps ? kept_in_float8(config, x, left) : unscaled(x);
    amp_no_grad_end();
    amp_matmul_mode mode = config->matmul ? config->matmul : amp_get_autocast_matmul_mode();
    return DISPATCH(
        &linear_op,
        {left.values, left.scales, right.values, right.scales, x, weight, kept.values, kept.scales},
        config, .matmul = mode);
}

/* An override of this op outranks one of "linear" or of the module. */
static bool is_pinned_to_float32(const device_type *type)
{
    autocast_decision own = autocast_decide(NAME, type, false);
    autocast_decision plain = autocast_decide("linear", type, true);
    return (own.cause ? own : plain).policy == AMP_POLICY_FP32;
}

/* The sum is part of the layer, so overrides do not reach it. */
static amp_tensor *with_bias(amp_tensor *y, amp_tensor *bias, amp_dtype dtype)
{
    uint32_t suspended = autocast_suspend();
    amp_tensor *sum = amp_add(y, amp_cast(bias, dtype));
    autocast_resume(suspended);
    return sum;
}

static amp_tensor *forward(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                           const amp_float8_config *config)
{
    const device_type *type = tensor_device(x)->type;
    if (autocast_is_enabled(type) && is_pinned_to_float32(type)) {
        amp_override_begin("linear", AMP_POLICY_FP32); /* which ends with the scope */
        return amp_linear(x, weight, bias);
    }
    if (autocast_is_enabled(type) && !(x = amp_cast(x, autocast_dtype(type))))
        return NULL;
    amp_tensor *y = product_of(x, weight, config);
    return amp_is_none(bias) ? y : with_bias(y, bias, x->dtype);
}

static amp_status check_operand(const char *name, const amp_tensor *operand)
{
    TRY(tensor_require(operand, NAME, name));
    if (!amp_dtype_is_floating(operand->dtype) || dtype_is_storage_only(operand->dtype))
        return FAIL(AMP_ERR_DTYPE, NAME ": %s is %s; give it 16 bits or more of floating point",
                    name, amp_dtype_name(operand->dtype));
    return AMP_OK;
}

static amp_status check_operands(amp_tensor *x, amp_tensor *weight, amp_tensor *bias)
{
    TRY(error_stuck());
    TRY(check_operand("x", x));
    TRY(check_operand("the weight", weight));
    if (!amp_is_none(bias))
        TRY(check_operand("the bias", bias));
    return linear_check_shapes(NAME, x, weight, bias);
}

amp_tensor *amp_float8_linear(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                              const amp_float8_config *config)
{
    amp_float8_config ours;
    if (check_operands(x, weight, bias) != AMP_OK ||
        float8_config_read(NAME, &ours, config) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, forward(x, weight, bias, &ours));
}
