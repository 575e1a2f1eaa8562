/* The op takes logits [rows, classes] and labels [rows]; its attribute is the amp_loss_options. */
#include "ops/loss_rows.h"

/* The inputs of the backward op. The forward one has the first two, and outputs the next two. */
enum { LOGITS, LABELS, ROW_MAX, LOG_SUM, GRAD };

static const op_def cross_entropy_backward_op;

static const amp_loss_options *options_of(const op_call *call)
{
    return call->attributes;
}

static loss_rows rows_of(const op_call *call, amp_tensor *row_max, amp_tensor *log_sum)
{
    return (loss_rows){options_of(call), tensor_contiguous(call->inputs[LOGITS]),
                       tensor_contiguous(call->inputs[LABELS]), row_max, log_sum};
}

/* ---- Forward ---- */

static amp_status cross_entropy_infer(const op_call *call, op_output *outputs)
{
    const amp_tensor *logits = call->inputs[LOGITS], *labels = call->inputs[LABELS];
    TRY(require_floating(call, "the logits", logits->dtype));
    TRY(require_labels(call->op->name, labels));
    for (int32_t i = 0; i < 3; i++) {
        outputs[i].layout.shape = *tensor_shape_of(labels);
        outputs[i].dtype = dtype_compute(logits->dtype);
    }
    outputs[0].dtype = dtype_promote(logits->dtype, call->dtype);
    if (options_of(call)->reduction != AMP_REDUCTION_NONE)
        outputs[0].layout.shape.ndim = 0;
    return AMP_OK;
}

static amp_status cross_entropy_launch(const op_call *call, amp_tensor *const *outputs)
{
    loss_rows rows = rows_of(call, outputs[1], outputs[2]);
    amp_tensor *losses = tensor_new(call->device, tensor_shape_of(outputs[1]), outputs[1]->dtype);
    TRY(loss_rows_forward(&rows, losses));
    return loss_rows_reduce(rows.options, rows.labels, losses, outputs[0]);
}

static void cross_entropy_backward(const backward_call *call)
{
    call->grads[LOGITS] = DISPATCH(&cross_entropy_backward_op,
                                   {call->inputs[LOGITS], call->inputs[LABELS], call->outputs[1],
                                    call->outputs[2], call->grad_outputs[0]},
                                   call->attributes);
}

#define OPTIONS(...) (&(const amp_loss_options){.size = sizeof(amp_loss_options), __VA_ARGS__})

static const op_def cross_entropy_op = {
    .name = "cross_entropy",
    .input_count = 2,
    .extra_outputs = 2,
    .attribute_bytes = sizeof(amp_loss_options),
    .infer = cross_entropy_infer,
    .launch = cross_entropy_launch,
    .reads_low_precision = true,
    .backward = cross_entropy_backward,
    .saves = {INPUT(LOGITS) | INPUT(LABELS) | OUTPUT(1) | OUTPUT(2)},
    .samples = SAMPLES({"4x11 4<11", OPTIONS(AMP_REDUCTION_MEAN, -100, 0)},
                       {"16x3 16<3", OPTIONS(AMP_REDUCTION_MEAN, 1, 0.25)},
                       {"4x8 4<8", OPTIONS(AMP_REDUCTION_SUM, 2, 0)},
                       {"2x1030 2<1030", OPTIONS(AMP_REDUCTION_NONE, -100, 0.125)}),
};

/* ---- Backward ---- */

static amp_status backward_infer(const op_call *call, op_output *output)
{
    output->layout.shape = *tensor_shape_of(call->inputs[LOGITS]);
    output->dtype = call->inputs[LOGITS]->dtype;
    return AMP_OK;
}

static amp_status backward_launch(const op_call *call, amp_tensor *const *outputs)
{
    loss_rows rows = rows_of(call, call->inputs[ROW_MAX], call->inputs[LOG_SUM]);
    amp_tensor *row_grads = loss_rows_spread(rows.options, call->inputs[LABELS], call->inputs[GRAD],
                                             rows.row_max->dtype);
    return loss_rows_backward(&rows, row_grads, outputs[0]);
}

/* It has no samples: its inputs must come from the forward op, whose tests run it. */
static const op_def cross_entropy_backward_op = {
    .name = "cross_entropy_backward",
    .input_count = 5,
    .attribute_bytes = sizeof(amp_loss_options),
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

static amp_tensor *flattened_loss(amp_tensor *logits, amp_tensor *labels,
                                  const amp_loss_options *options)
{
    int32_t ndim = logits->layout.shape.ndim;
    int64_t rows = tensor_numel(labels), classes = logits->layout.shape.dims[ndim > 1];
    for (int32_t d = 1; d + 1 < ndim; d++)
        logits = amp_transpose(logits, d, d + 1);
    amp_tensor *loss = DISPATCH(
        &cross_entropy_op,
        {amp_reshape(logits, AMP_DIMS(rows, classes)), amp_reshape(labels, &rows, 1)}, options);
    return options->reduction == AMP_REDUCTION_NONE ? reshape_to(loss, tensor_shape_of(labels))
                                                    : loss;
}

amp_tensor *amp_cross_entropy_with(amp_tensor *logits, amp_tensor *labels,
                                   const amp_loss_options *options)
{
    amp_loss_options ours;
    if (check_shapes(logits, labels) != AMP_OK ||
        loss_options_read("cross_entropy", &ours, options) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    if (!(labels = as_indices(labels)))
        return scope_return(scope, NULL);
    if (logits->layout.shape.ndim == 2)
        return scope_return(scope, DISPATCH(&cross_entropy_op, {logits, labels}, &ours));
    return scope_return(scope, flattened_loss(logits, labels, &ours));
}

amp_tensor *amp_cross_entropy(amp_tensor *logits, amp_tensor *labels)
{
    return amp_cross_entropy_with(logits, labels, NULL);
}
