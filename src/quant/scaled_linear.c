/* The casts are ops of their own, so that observers and graphs see them. The linear op takes their
 * results, and also x and the weight, for its gradients to lead to. */
#include "quant/scaled_linear.h"

#include "ops/rules.h"
#include "quant/emulate.h"
#include "quant/value.h"

#include <ampkit/autocast.h>
#include <ampkit/autograd.h>

/* KEPT is what backward has of x: x itself, or its float8 values. */
enum { X = UNCAST_X, WEIGHT, KEPT, KEPT_SCALES, LINEAR_INPUTS };

/* ---- Operands ---- */

static scaled_tensor unscaled(amp_tensor *x)
{
    return (scaled_tensor){x, amp_none()};
}

/* The others are summed down their columns, which transposes their blocks. */
static bool is_summed_along_rows(recipe_operand which)
{
    return which == OPERAND_INPUT || which == OPERAND_GRAD_OUTPUT;
}

/* `x` as an operand of a matmul whose result has `dtype`. */
static scaled_tensor operand_for(const recipe *how, recipe_operand which, amp_tensor *x,
                                 amp_dtype dtype)
{
    quant_scheme scheme = how->casts[which];
    if (!scheme.format)
        return unscaled(amp_cast(x, dtype));
    if (!is_summed_along_rows(which)) {
        scheme.block_rows = how->casts[which].block_cols;
        scheme.block_cols = how->casts[which].block_rows;
    }
    if (scales_broadcast(&scheme)) {
        block_scaled value = quantize(x, &scheme);
        return (scaled_tensor){value.codes, value.scales};
    }
    bool is_gradient = which == OPERAND_GRAD_OUTPUT || which == OPERAND_GRAD_OUTPUT_FOR_GRAD_WEIGHT;
    if (how->rotates_for_grad_weight && which >= OPERAND_GRAD_OUTPUT_FOR_GRAD_WEIGHT)
        x = hadamard_rows(x);
    return unscaled(
        block_rounded(x, &scheme, is_gradient && how->rounds_gradients_stochastically, dtype));
}

static bool has_one_scale(const quant_scheme *scheme)
{
    return scheme->format && scheme->block_rows == 0 && scheme->block_cols == 0;
}

/* Whether one cast of a tensor serves both its matmuls. */
static bool are_one_cast(const recipe *how, recipe_operand first, recipe_operand second)
{
    return has_one_scale(&how->casts[first]) && has_one_scale(&how->casts[second]);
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
    const recipe *how = call->attributes;
    amp_tensor *kept = call->inputs[KEPT], *scales = call->inputs[KEPT_SCALES];
    if (!scales)
        return operand_for(how, OPERAND_INPUT_FOR_GRAD_WEIGHT, flattened_rows(kept), dtype);
    if (how->casts[OPERAND_INPUT_FOR_GRAD_WEIGHT].format)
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
            scaled_matmul(each_part(x, transposed), dy, precision, dtype, call->matmul, role));
    return scaled_matmul(each_part(dy, transposed), x, precision, dtype, call->matmul, role);
}

static void linear_backward(const backward_call *call)
{
    const recipe *how = call->attributes;
    amp_tensor *grad = flattened_rows(call->grad_outputs[0]);
    amp_dtype dtype = call->edges[X].dtype;
    scaled_tensor dy = {NULL, NULL};
    if (wants_grad(call, X)) {
        dy = operand_for(how, OPERAND_GRAD_OUTPUT, grad, dtype);
        /* The weight's cast is the largest temporary, so it goes before the next matmul. */
        amp_scope scope = amp_scope_begin();
        scaled_tensor weight =
            operand_for(how, OPERAND_WEIGHT_FOR_GRAD_INPUT, call->inputs[WEIGHT], dtype);
        amp_tensor *dx = scaled_matmul(dy, weight, dtype, dtype, call->matmul,
                                       gradient_role(AMP_MATMUL_GRAD_INPUT));
        call->grads[X] = reshape_to(scope_return(scope, dx), &call->edges[X].shape);
    }
    if (!wants_grad(call, WEIGHT))
        return;
    if (!dy.values || !are_one_cast(how, OPERAND_GRAD_OUTPUT, OPERAND_GRAD_OUTPUT_FOR_GRAD_WEIGHT))
        dy = operand_for(how, OPERAND_GRAD_OUTPUT_FOR_GRAD_WEIGHT, grad, dtype);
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
    return scaled_matmul_into(call, outputs[0], outputs[0]->dtype);
}

const op_def scaled_linear_op = {
    .name = "float8_linear",
    .input_count = LINEAR_INPUTS,
    .attribute_bytes = sizeof(recipe),
    .optional = INPUT(LEFT_SCALES) | INPUT(RIGHT_SCALES) | INPUT(KEPT_SCALES),
    .infer = linear_infer,
    .launch = linear_launch,
    .handles_float8 = true,
    .backward = linear_backward,
    .saves = {[X] = INPUT(WEIGHT), [WEIGHT] = INPUT(KEPT) | INPUT(KEPT_SCALES)},
};

/* If it can, it is the very cast that backward would make. */
static scaled_tensor kept_in_float8(const recipe *how, amp_tensor *x, scaled_tensor for_output)
{
    recipe_operand which = OPERAND_INPUT_FOR_GRAD_WEIGHT;
    if (!how->casts[which].format || are_one_cast(how, OPERAND_INPUT, which))
        return for_output;
    return operand_for(how, which, x, x->dtype);
}

amp_tensor *scaled_linear(amp_tensor *x, amp_tensor *weight, const recipe *how)
{
    bool keeps = how->keeps_input_quantized && weight->requires_grad && amp_is_grad_enabled();
    amp_no_grad_begin();
    scaled_tensor left = operand_for(how, OPERAND_INPUT, x, x->dtype);
    scaled_tensor right = operand_for(how, OPERAND_WEIGHT, transposed(weight), x->dtype);
    scaled_tensor kept = keeps ? kept_in_float8(how, x, left) : unscaled(x);
    amp_no_grad_end();
    amp_matmul_mode mode = how->matmul ? how->matmul : amp_get_autocast_matmul_mode();
    return DISPATCH(
        &scaled_linear_op,
        {left.values, left.scales, right.values, right.scales, x, weight, kept.values, kept.scales},
        how, .matmul = mode);
}
