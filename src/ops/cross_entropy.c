/* The op takes logits [rows, classes] and labels [rows]; its attribute is the amp_reduction. */
#include "ops/rules.h"

#include <math.h>

/* The inputs of the backward op. The forward one has the first two, and outputs the next two. */
enum { LOGITS, LABELS, ROW_MAX, LOG_SUM, GRAD };

static const op_def cross_entropy_backward_op;

static amp_reduction reduction_of(const op_call *call)
{
    return *(const amp_reduction *)call->attributes;
}

static amp_cross_entropy_launch describe_launch(amp_tensor *const *operands)
{
    const tensor_shape *shape = tensor_shape_of(operands[LOGITS]);
    return (amp_cross_entropy_launch){.size = sizeof(amp_cross_entropy_launch),
                                      .rows = shape->dims[0],
                                      .classes = shape->dims[1],
                                      .logits = tensor_buffer(operands[LOGITS]),
                                      .labels = tensor_buffer(operands[LABELS]),
                                      .row_max = tensor_buffer(operands[ROW_MAX]),
                                      .log_sum = tensor_buffer(operands[LOG_SUM])};
}

/* ---- For back ends with no fused kernel ---- */

static amp_tensor *as_column(amp_tensor *per_row)
{
    return tensor_reshaped(per_row, &(tensor_shape){2, {tensor_numel(per_row), 1}});
}

/* 0, 1, 2 and so on, one for each class. */
static amp_tensor *class_numbers(const amp_tensor *logits)
{
    tensor_shape shape = {1, {logits->layout.shape.dims[1]}};
    amp_tensor *numbers = tensor_new(tensor_device(logits), &shape, AMP_INT64);
    program p;
    program_begin(&p, 0);
    program_output(&p, emit(&p, AMP_OP_INDEX, 0, 0, 0));
    return tensor_run(&p, AMP_INT64, NULL, &numbers) == AMP_OK ? numbers : NULL;
}

/* Per row: the sum of exp(logit - max), and the label's logit - max. */
static amp_status sum_rows(amp_tensor *const *operands, amp_tensor *exp_sums, amp_tensor *chosen)
{
    amp_tensor *logits = operands[LOGITS];
    amp_dtype compute = exp_sums->dtype;
    amp_tensor *exps = tensor_new(tensor_device(logits), tensor_shape_of(logits), compute);
    amp_tensor *masked = tensor_new(tensor_device(logits), tensor_shape_of(logits), compute);
    enum { LOGIT, LABEL, LARGEST, CLASS, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id shifted = emit_sub(&p, LOGIT, LARGEST);
    value_id is_label = emit_binary(&p, AMP_OP_EQUAL, LABEL, CLASS);
    program_output(&p, emit_unary(&p, AMP_OP_EXP, shifted));
    program_output(&p, emit_select(&p, is_label, shifted, emit_constant(&p, 0)));
    TRY(tensor_run(&p, compute,
                   TENSORS(logits, as_column(operands[LABELS]), as_column(operands[ROW_MAX]),
                           class_numbers(logits)),
                   TENSORS(exps, masked)));
    TRY(tensor_reduce(exp_sums, exps, AMP_REDUCE_SUM, 1 << 1, 1));
    return tensor_reduce(chosen, masked, AMP_REDUCE_SUM, 1 << 1, 1);
}

static amp_status compose_forward(amp_tensor *const *operands, amp_tensor *losses)
{
    TRY(tensor_reduce(operands[ROW_MAX], operands[LOGITS], AMP_REDUCE_MAX, 1 << 1, 1));
    TRY(sum_rows(operands, operands[LOG_SUM], losses));
    enum { EXP_SUM, CHOSEN, LABEL, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id classes = emit_constant(&p, (double)operands[LOGITS]->layout.shape.dims[1]);
    value_id in_range = emit_mul(&p, emit_binary(&p, AMP_OP_LESS, LABEL, classes),
                                 emit_binary(&p, AMP_OP_LESS_EQUAL, emit_constant(&p, 0), LABEL));
    /* NaN here also reaches the gradient, so that a scaler skips the step. */
    value_id log_sum =
        emit_select(&p, in_range, emit_unary(&p, AMP_OP_LOG, EXP_SUM), emit_constant(&p, NAN));
    program_output(&p, log_sum);
    program_output(&p, emit_sub(&p, log_sum, CHOSEN));
    return tensor_run(&p, losses->dtype, TENSORS(operands[LOG_SUM], losses, operands[LABELS]),
                      TENSORS(operands[LOG_SUM], losses));
}

static amp_status compose_backward(amp_tensor *const *operands, amp_tensor *grad_logits)
{
    enum { CLASS = GRAD + 1, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id log_probability = emit_sub(&p, emit_sub(&p, LOGITS, ROW_MAX), LOG_SUM);
    value_id error = emit_sub(&p, emit_unary(&p, AMP_OP_EXP, log_probability),
                              emit_binary(&p, AMP_OP_EQUAL, LABELS, CLASS));
    program_output(&p, emit_mul(&p, error, GRAD));
    return tensor_run(&p, operands[GRAD]->dtype,
                      TENSORS(operands[LOGITS], as_column(operands[LABELS]),
                              as_column(operands[ROW_MAX]), as_column(operands[LOG_SUM]),
                              as_column(operands[GRAD]), class_numbers(operands[LOGITS])),
                      &grad_logits);
}

/* ---- Forward ---- */

static amp_status cross_entropy_infer(const op_call *call, op_output *outputs)
{
    const amp_tensor *logits = call->inputs[LOGITS], *labels = call->inputs[LABELS];
    TRY(require_floating(call, "the logits", logits->dtype));
    if (labels->dtype != AMP_INT64)
        return FAIL(AMP_ERR_DTYPE, "cross_entropy: the labels must be int64, not %s",
                    amp_dtype_name(labels->dtype));
    for (int32_t i = 0; i < 3; i++) {
        outputs[i].layout.shape = *tensor_shape_of(labels);
        outputs[i].dtype = dtype_compute(logits->dtype);
    }
    outputs[0].dtype = dtype_promote(logits->dtype, call->dtype);
    if (reduction_of(call) != AMP_REDUCTION_NONE)
        outputs[0].layout.shape.ndim = 0;
    return AMP_OK;
}

static amp_status compute_losses(device *where, amp_tensor *const *operands, amp_tensor *losses)
{
    amp_cross_entropy_launch launch = describe_launch(operands);
    launch.losses = tensor_buffer(losses);
    amp_status status = launch.rows > 0 ? DEVICE_CALL_FUSED(where, cross_entropy, &launch) : AMP_OK;
    return status == AMP_ERR_UNSUPPORTED ? compose_forward(operands, losses) : status;
}

static amp_status cross_entropy_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *operands[] = {tensor_contiguous(call->inputs[LOGITS]),
                              tensor_contiguous(call->inputs[LABELS]), outputs[1], outputs[2]};
    amp_tensor *losses = tensor_new(call->device, tensor_shape_of(outputs[1]), outputs[1]->dtype);
    TRY(error_stuck());
    TRY(compute_losses(call->device, operands, losses));
    return reduce_losses(outputs[0], losses, reduction_of(call));
}

static void cross_entropy_backward(const backward_call *call)
{
    call->grads[LOGITS] = DISPATCH(&cross_entropy_backward_op,
                                   {call->inputs[LOGITS], call->inputs[LABELS], call->outputs[1],
                                    call->outputs[2], call->grad_outputs[0]},
                                   call->attributes);
}

static const op_def cross_entropy_op = {
    .name = "cross_entropy",
    .input_count = 2,
    .extra_outputs = 2,
    .attribute_bytes = sizeof(amp_reduction),
    .infer = cross_entropy_infer,
    .launch = cross_entropy_launch,
    .reads_low_precision = true,
    .backward = cross_entropy_backward,
    .saves = {INPUT(LOGITS) | INPUT(LABELS) | OUTPUT(1) | OUTPUT(2)},
    .samples = SAMPLES({"4x11 4<11", &(const amp_reduction){AMP_REDUCTION_MEAN}},
                       {"4x8 4<8", &(const amp_reduction){AMP_REDUCTION_SUM}},
                       {"2x1030 2<1030", &(const amp_reduction){AMP_REDUCTION_NONE}}),
};

/* ---- Backward ---- */

static amp_status backward_infer(const op_call *call, op_output *output)
{
    output->layout.shape = *tensor_shape_of(call->inputs[LOGITS]);
    output->dtype = call->inputs[LOGITS]->dtype;
    return AMP_OK;
}

/* The gradient of each row's loss. */
static amp_tensor *row_grads(const op_call *call)
{
    const amp_tensor *like = call->inputs[ROW_MAX];
    amp_tensor *grads = tensor_new(call->device, tensor_shape_of(like), like->dtype);
    double divisor = reduction_of(call) == AMP_REDUCTION_MEAN ? (double)tensor_numel(like) : 1;
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_div(&p, 0, emit_constant(&p, divisor)));
    return tensor_run(&p, like->dtype, &call->inputs[GRAD], &grads) == AMP_OK ? grads : NULL;
}

static amp_status backward_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *operands[] = {tensor_contiguous(call->inputs[LOGITS]),
                              tensor_contiguous(call->inputs[LABELS]), call->inputs[ROW_MAX],
                              call->inputs[LOG_SUM], row_grads(call)};
    TRY(error_stuck());
    amp_cross_entropy_launch launch = describe_launch(operands);
    launch.grad_losses = tensor_buffer(operands[GRAD]);
    launch.grad_logits = tensor_buffer(outputs[0]);
    amp_status status =
        launch.rows > 0 ? DEVICE_CALL_FUSED(call->device, cross_entropy_backward, &launch) : AMP_OK;
    return status == AMP_ERR_UNSUPPORTED ? compose_backward(operands, outputs[0]) : status;
}

/* It has no samples: its inputs must come from the forward op, whose tests run it. */
static const op_def cross_entropy_backward_op = {
    .name = "cross_entropy_backward",
    .input_count = 5,
    .attribute_bytes = sizeof(amp_reduction),
    .infer = backward_infer,
    .launch = backward_launch,
};

const op_def *const cross_entropy_ops[] = {&cross_entropy_op, NULL};

/* ---- The wrapper, which brings any shape to rows of classes ---- */

static amp_status check_shapes(const amp_tensor *logits, const amp_tensor *labels)
{
    TRY(tensor_require(logits, "cross_entropy", "the logits"));
    TRY(tensor_require(labels, "cross_entropy", "the labels"));
    const tensor_shape *shape = tensor_shape_of(logits);
    int32_t class_dim = shape->ndim > 1;
    tensor_shape expected = shape_reduced(shape, (dim_set)1 << class_dim, false);
    if (shape->ndim == 0 || shape->dims[class_dim] == 0 ||
        !shape_equal(&expected, tensor_shape_of(labels)))
        return FAIL(AMP_ERR_SHAPE,
                    "cross_entropy: the logits have shape %s and the labels %s; they must be "
                    "[batch, classes, ...] and [batch, ...], with at least one class",
                    SHAPE_TEXT(shape), SHAPE_TEXT(tensor_shape_of(labels)));
    return AMP_OK;
}

static amp_tensor *flattened_loss(amp_tensor *logits, amp_tensor *labels, amp_reduction reduction)
{
    int32_t ndim = logits->layout.shape.ndim;
    int64_t rows = tensor_numel(labels), classes = logits->layout.shape.dims[ndim > 1];
    for (int32_t d = 1; d + 1 < ndim; d++)
        logits = amp_transpose(logits, d, d + 1);
    amp_tensor *loss = DISPATCH(
        &cross_entropy_op,
        {amp_reshape(logits, AMP_DIMS(rows, classes)), amp_reshape(labels, &rows, 1)}, &reduction);
    return reduction == AMP_REDUCTION_NONE ? reshape_to(loss, tensor_shape_of(labels)) : loss;
}

amp_tensor *amp_cross_entropy_with(amp_tensor *logits, amp_tensor *labels,
                                   const amp_loss_options *options)
{
    amp_loss_options ours;
    if (check_shapes(logits, labels) != AMP_OK ||
        loss_options_read("cross_entropy", &ours, options) != AMP_OK)
        return NULL;
    if (logits->layout.shape.ndim == 2)
        return DISPATCH(&cross_entropy_op, {logits, labels}, &ours.reduction);
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, flattened_loss(logits, labels, ours.reduction));
}

amp_tensor *amp_cross_entropy(amp_tensor *logits, amp_tensor *labels)
{
    return amp_cross_entropy_with(logits, labels, NULL);
}
