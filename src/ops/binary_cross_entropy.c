/* Both ops take predictions and targets of one shape; their attribute is the amp_reduction. */
#include "ops/rules.h"

enum { PREDICTION, TARGET, INPUTS };

/* As in PyTorch, these keep the loss and its gradient finite at a probability of 0 or 1. */
static const double least_log = -100, least_variance = 1e-12;

static amp_reduction reduction_in(const void *attributes)
{
    return *(const amp_reduction *)attributes;
}

static const op_def logits_op;

static tensor_layout like_target(const op_call *given, const tensor_shape *shape)
{
    return torch_layout_like(shape, &given->inputs[TARGET], 1);
}

static amp_status loss_infer(const op_call *call, op_output *output)
{
    const amp_tensor *x = call->inputs[PREDICTION], *target = call->inputs[TARGET];
    TRY(require_floating(call, "x", x->dtype));
    TRY(require_floating(call, "the target", target->dtype));
    if (!shape_equal(tensor_shape_of(x), tensor_shape_of(target)))
        return FAIL(AMP_ERR_SHAPE, "%s: x has shape %s and the target %s; they must be the same",
                    call->op->name, SHAPE_TEXT(tensor_shape_of(x)),
                    SHAPE_TEXT(tensor_shape_of(target)));
    output->dtype = dtype_promote(dtype_promote(x->dtype, target->dtype), call->dtype);
    if (reduction_in(call->attributes) != AMP_REDUCTION_NONE)
        return AMP_OK;
    output->layout.shape = *tensor_shape_of(x);
    output->torch_layout = call->op == &logits_op ? like_target : like_first_input;
    output->follows_torch_layout = true;
    return AMP_OK;
}

/* Runs `p` on each element, and reduces what it gives into `result`. */
static amp_status reduce_program(const op_call *call, const program *p, amp_tensor *result,
                                 amp_reduction reduction)
{
    amp_dtype compute = dtype_compute(result->dtype);
    amp_tensor *each = tensor_new(call->device, tensor_shape_of(call->inputs[0]), compute);
    TRY(tensor_run(p, compute, call->inputs, &each));
    return reduce_losses(result, each, reduction);
}

/* The gradient of each element's loss, to be broadcast. */
static amp_tensor *element_grad(const backward_call *call)
{
    amp_tensor *grad = upcast(call->grad_outputs[0]);
    if (reduction_in(call->attributes) != AMP_REDUCTION_MEAN)
        return grad;
    return amp_div(grad, amp_scalar((double)shape_numel(&call->edges[0].shape)));
}

/* ---- On probabilities ---- */

static value_id emit_outside(program *p, value_id probability)
{
    value_id below = emit_binary(p, AMP_OP_LESS, probability, emit_constant(p, 0));
    return emit_add(p, below, emit_binary(p, AMP_OP_LESS, emit_constant(p, 1), probability));
}

static amp_status check_probabilities(const op_call *call, amp_dtype dtype)
{
    program p;
    program_begin(&p, INPUTS);
    value_id outside = emit_outside(&p, PREDICTION);
    program_output(&p, emit_add(&p, outside, emit_outside(&p, TARGET)));
    amp_tensor *count = tensor_new_cell(call->device, dtype_compute(dtype));
    TRY(error_stuck());
    TRY(reduce_program(call, &p, count, AMP_REDUCTION_SUM));
    if (amp_item(count) > 0)
        return FAIL(AMP_ERR_ARGUMENT, "binary_cross_entropy: x and the target must lie from 0 to "
                                      "1; for logits, use binary_cross_entropy_with_logits");
    return error_stuck();
}

static amp_status probabilities_launch(const op_call *call, amp_tensor *const *outputs)
{
    TRY(check_probabilities(call, outputs[0]->dtype));
    program p;
    program_begin(&p, INPUTS);
    value_id least = emit_constant(&p, least_log);
    value_id log_yes = emit_binary(&p, AMP_OP_MAX, emit_unary(&p, AMP_OP_LOG, PREDICTION), least);
    value_id log_no =
        emit_binary(&p, AMP_OP_MAX,
                    emit_unary(&p, AMP_OP_LOG1P, emit_unary(&p, AMP_OP_NEG, PREDICTION)), least);
    value_id no = emit_mul(&p, emit_sub(&p, TARGET, emit_constant(&p, 1)), log_no);
    program_output(&p, emit_sub(&p, no, emit_mul(&p, TARGET, log_yes)));
    return reduce_program(call, &p, outputs[0], reduction_in(call->attributes));
}

static void probabilities_backward(const backward_call *call)
{
    amp_tensor *grad = element_grad(call), *yes = upcast(call->inputs[PREDICTION]);
    amp_tensor *no = amp_sub(amp_scalar(1), yes);
    if (wants_grad(call, PREDICTION)) {
        amp_tensor *variance = amp_maximum(amp_mul(yes, no), amp_scalar(least_variance));
        call->grads[PREDICTION] =
            amp_mul(grad, amp_div(amp_sub(yes, call->inputs[TARGET]), variance));
    }
    if (wants_grad(call, TARGET))
        call->grads[TARGET] = amp_mul(grad, amp_log(amp_div(no, yes)));
}

/* ---- On logits ---- */

/* max(x, 0) - x target + log(1 + exp(-|x|)), which cannot overflow. */
static amp_status logits_launch(const op_call *call, amp_tensor *const *outputs)
{
    program p;
    program_begin(&p, INPUTS);
    value_id minus_x = emit_unary(&p, AMP_OP_NEG, PREDICTION);
    value_id odds = emit_unary(&p, AMP_OP_EXP, emit_binary(&p, AMP_OP_MIN, PREDICTION, minus_x));
    value_id hinge = emit_mul_add(&p, minus_x, TARGET,
                                  emit_binary(&p, AMP_OP_MAX, PREDICTION, emit_constant(&p, 0)));
    program_output(&p, emit_add(&p, hinge, emit_unary(&p, AMP_OP_LOG1P, odds)));
    return reduce_program(call, &p, outputs[0], reduction_in(call->attributes));
}

static void logits_backward(const backward_call *call)
{
    amp_tensor *grad = element_grad(call), *x = upcast(call->inputs[PREDICTION]);
    if (wants_grad(call, PREDICTION))
        call->grads[PREDICTION] = amp_mul(grad, amp_sub(amp_sigmoid(x), call->inputs[TARGET]));
    if (wants_grad(call, TARGET))
        call->grads[TARGET] = amp_mul(amp_neg(grad), x);
}

/* ---- The ops ---- */

#define LOSS_OP(op_name, launch_function, backward_function, inputs)                               \
    {                                                                                              \
        .name = (op_name), .input_count = INPUTS, .attribute_bytes = sizeof(amp_reduction),        \
        .infer = loss_infer, .launch = (launch_function), .reads_low_precision = true,             \
        .backward = (backward_function),                                                           \
        .saves = {INPUT(PREDICTION) | INPUT(TARGET), INPUT(PREDICTION)},                           \
        .samples = SAMPLES({inputs, &(const amp_reduction){AMP_REDUCTION_MEAN}},                   \
                           {inputs, &(const amp_reduction){AMP_REDUCTION_NONE}})                   \
    }

static const op_def probabilities_op =
    LOSS_OP("binary_cross_entropy", probabilities_launch, probabilities_backward, "3x7% 3x7%");
static const op_def logits_op =
    LOSS_OP("binary_cross_entropy_with_logits", logits_launch, logits_backward, "3x7 3x7%");

const op_def *const binary_cross_entropy_ops[] = {&probabilities_op, &logits_op, NULL};

static amp_tensor *loss(const op_def *op, amp_tensor *x, amp_tensor *target,
                        const amp_loss_options *options)
{
    amp_loss_options ours;
    if (loss_options_read(op->name, &ours, options) != AMP_OK)
        return NULL;
    return DISPATCH(op, {x, target}, &ours.reduction);
}

amp_tensor *amp_binary_cross_entropy(amp_tensor *x, amp_tensor *target,
                                     const amp_loss_options *options)
{
    return loss(&probabilities_op, x, target, options);
}

amp_tensor *amp_binary_cross_entropy_with_logits(amp_tensor *x, amp_tensor *target,
                                                 const amp_loss_options *options)
{
    return loss(&logits_op, x, target, options);
}
