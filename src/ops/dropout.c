/* It keeps no mask: backward is the same op, drawing the same numbers again. */
#include "ops/dropout.h"

#include "ops/rules.h"

static const op_def dropout_op;

static amp_status dropout_infer(const op_call *call, op_output *output)
{
    TRY(infer_elementwise(call, output));
    lay_out_like_inputs(output);
    return require_floating(call, "x", output->dtype);
}

amp_status dropout_run(const dropout *how, amp_tensor *y, amp_tensor *x, amp_tensor *residual)
{
    TRY(error_stuck());
    amp_tensor *draws = tensor_new(tensor_device(y), tensor_shape_of(y), AMP_FLOAT32);
    TRY(generator_fill(draws, how->rng_range, false));
    enum { X, DRAW, RESIDUAL };
    program p;
    program_begin(&p, residual ? RESIDUAL + 1 : RESIDUAL);
    /* A multiplication and not a select, so that inf and NaN stay visible to a scaler. */
    value_id dropped = emit_binary(&p, AMP_OP_LESS, DRAW, emit_constant(&p, how->p));
    value_id factor = emit_select(&p, dropped, emit_constant(&p, 0),
                                  emit_constant(&p, how->p < 1 ? 1 / (1 - how->p) : 0));
    program_output(&p, residual ? emit_mul_add(&p, X, factor, RESIDUAL) : emit_mul(&p, X, factor));
    return tensor_run(&p, dtype_compute(y->dtype), TENSORS(x, draws, residual), &y);
}

static amp_status dropout_launch(const op_call *call, amp_tensor *const *outputs)
{
    return dropout_run(call->attributes, outputs[0], call->inputs[0], NULL);
}

static void dropout_backward(const backward_call *call)
{
    call->grads[0] = DISPATCH(&dropout_op, {call->grad_outputs[0]}, call->attributes);
}

static const op_def dropout_op = {
    .name = "dropout",
    .input_count = 1,
    .attribute_bytes = sizeof(dropout),
    .infer = dropout_infer,
    .launch = dropout_launch,
    .traits.kind = OP_PURE,
    .traits.rng_range = PLACE_OF(dropout, rng_range),
    .backward = dropout_backward,
    .samples = SAMPLES({"5x7", &(const dropout){0.3, {1, 2}}}),
};

const op_def *const dropout_ops[] = {&dropout_op, NULL};

amp_status dropout_check_probability(const char *call, double p)
{
    if (!(p >= 0 && p <= 1))
        return FAIL(AMP_ERR_ARGUMENT, "%s: p is %g; it must be from 0 to 1", call, p);
    return AMP_OK;
}

amp_tensor *amp_dropout(amp_tensor *x, double p, amp_generator *generator)
{
    if (tensor_require(x, "dropout", "x") != AMP_OK ||
        require_handle(generator, "dropout", "the generator") != AMP_OK ||
        dropout_check_probability("dropout", p) != AMP_OK)
        return NULL;
    if (p == 0)
        return scope_adopt(amp_retain(x));
    random_range rng_range = generator_take(generator_for_masks(generator), tensor_numel(x));
    return DISPATCH(&dropout_op, {x}, &(dropout){p, rng_range});
}
