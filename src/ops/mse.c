#include "base/warning.h"
#include "ops/rules.h"

static const op_def mse_backward_op;

/* The attribute is the amp_reduction. */
static amp_status mse_infer(const op_call *call, op_output *output)
{
    TRY(infer_elementwise(call, output));
    /* They are broadcast first, so one with no dimensions takes part in type promotion too. */
    if (!call->inputs[0]->is_number && !call->inputs[1]->is_number)
        output->dtype = dtype_promote(call->inputs[0]->dtype, call->inputs[1]->dtype);
    TRY(require_floating(call, "the operands", output->dtype));
    output->dtype = dtype_promote(output->dtype, call->dtype);
    if (*(const amp_reduction *)call->attributes != AMP_REDUCTION_NONE)
        output->layout.shape.ndim = 0;
    else
        lay_out_like_inputs(output);
    return AMP_OK;
}

static tensor_shape joint_shape(const amp_tensor *x, const amp_tensor *target)
{
    tensor_shape shape = *tensor_shape_of(x);
    shape_broadcast(&shape, tensor_shape_of(target));
    return shape;
}

static amp_status mse_launch(const op_call *call, amp_tensor *const *outputs)
{
    tensor_shape shape = joint_shape(call->inputs[0], call->inputs[1]);
    amp_dtype compute = dtype_compute(outputs[0]->dtype);
    amp_tensor *squares = tensor_new(call->device, &shape, compute);
    program p;
    program_begin(&p, 2);
    value_id difference = emit_sub(&p, 0, 1);
    program_output(&p, emit_mul(&p, difference, difference));
    TRY(tensor_run(&p, compute, call->inputs, &squares));
    return reduce_losses(outputs[0], squares, *(const amp_reduction *)call->attributes);
}

static void mse_backward(const backward_call *call)
{
    tensor_shape shape = joint_shape(call->inputs[0], call->inputs[1]);
    bool is_mean = *(const amp_reduction *)call->attributes == AMP_REDUCTION_MEAN;
    double factor = is_mean ? 2 / (double)shape_numel(&shape) : 2;
    amp_tensor *grad = call->grad_outputs[0];
    for (int32_t i = 0; i < 2; i++) {
        /* Written in the input's own type, unless that would lose float64 or a later sum. */
        const edge *input = &call->edges[i];
        bool direct = grad->dtype != AMP_FLOAT64 && shape_equal(&input->shape, &shape);
        if (wants_grad(call, i))
            call->grads[i] =
                DISPATCH(&mse_backward_op, {call->inputs[i], call->inputs[1 - i], grad}, &factor,
                         direct ? input->dtype : grad->dtype);
    }
}

static const op_def mse_op = {
    .name = "mse_loss",
    .input_count = 2,
    .attribute_bytes = sizeof(amp_reduction),
    .infer = mse_infer,
    .launch = mse_launch,
    .reads_low_precision = true,
    .backward = mse_backward,
    .saves = {INPUT(0) | INPUT(1), INPUT(0) | INPUT(1)},
    .samples = SAMPLES({"3x7 3x7", &(const amp_reduction){AMP_REDUCTION_MEAN}},
                       {"3x7 7", &(const amp_reduction){AMP_REDUCTION_SUM}},
                       {"3x7 3x7", &(const amp_reduction){AMP_REDUCTION_NONE}}),
};

/* ---- factor * (x - target) * grad. The attribute is the factor, a double. ---- */

static amp_status mse_backward_infer(const op_call *call, op_output *output)
{
    TRY(infer_elementwise(call, output));
    if (call->dtype != AMP_DTYPE_DEFAULT)
        output->dtype = call->dtype;
    return AMP_OK;
}

static value_id mse_backward_expression(program *p, const void *attributes)
{
    value_id factor = emit_constant(p, *(const double *)attributes);
    return emit_mul(p, emit_mul(p, factor, emit_sub(p, 0, 1)), 2);
}

static void mse_backward_backward(const backward_call *call)
{
    amp_tensor *grad = call->grad_outputs[0];
    if (wants_grad(call, 0) || wants_grad(call, 1)) {
        amp_tensor *factor = amp_scalar(*(const double *)call->attributes);
        call->grads[0] = amp_mul(grad, amp_mul(call->inputs[2], factor));
        call->grads[1] = amp_neg(call->grads[0]);
    }
    if (wants_grad(call, 2))
        call->grads[2] = DISPATCH(&mse_backward_op, {call->inputs[0], call->inputs[1], grad},
                                  call->attributes, call->edges[2].dtype);
}

static const op_def mse_backward_op = {
    .name = "mse_loss_backward",
    .input_count = 3,
    .attribute_bytes = sizeof(double),
    .infer = mse_backward_infer,
    .expression = mse_backward_expression,
    .backward = mse_backward_backward,
    .saves = {INPUT(2), INPUT(2), INPUT(0) | INPUT(1)},
    .samples = SAMPLES({"3x7 3x7 .", &(const double){0.25}}),
};

const op_def *const mse_ops[] = {&mse_op, &mse_backward_op, NULL};

amp_tensor *amp_mse_loss_with(amp_tensor *x, amp_tensor *target, const amp_loss_options *options)
{
    amp_loss_options ours;
    if (loss_options_read("mse_loss", &ours, options) != AMP_OK)
        return NULL;
    amp_tensor *loss = DISPATCH(&mse_op, {x, target}, &ours.reduction);
    if (loss && !shape_equal(tensor_shape_of(x), tensor_shape_of(target)))
        warning_emit(AMP_WARNING_USAGE,
                     "mse_loss: x has shape %s and the target %s; they were broadcast, which is "
                     "rarely what is meant",
                     SHAPE_TEXT(tensor_shape_of(x)), SHAPE_TEXT(tensor_shape_of(target)));
    return loss;
}

amp_tensor *amp_mse_loss(amp_tensor *x, amp_tensor *target)
{
    return amp_mse_loss_with(x, target, NULL);
}
