/* The op takes logits [rows, classes] and labels [rows]; its attribute is the amp_loss_options. */
#include "base/integer.h"
#include "ops/rules.h"

#include <math.h>

/* The inputs of the backward op. The forward one has the first two, and outputs the next two. */
enum { LOGITS, LABELS, ROW_MAX, LOG_SUM, GRAD };

static const op_def cross_entropy_backward_op;

static const amp_loss_options *options_of(const op_call *call)
{
    return call->attributes;
}

static amp_cross_entropy_launch describe_launch(const op_call *call, amp_tensor *const *operands)
{
    const tensor_shape *shape = tensor_shape_of(operands[LOGITS]);
    return (amp_cross_entropy_launch){.size = sizeof(amp_cross_entropy_launch),
                                      .rows = shape->dims[0],
                                      .classes = shape->dims[1],
                                      .logits = tensor_buffer(operands[LOGITS]),
                                      .labels = tensor_buffer(operands[LABELS]),
                                      .row_max = tensor_buffer(operands[ROW_MAX]),
                                      .log_sum = tensor_buffer(operands[LOG_SUM]),
                                      .ignore_index = options_of(call)->ignore_index,
                                      .smoothing = options_of(call)->label_smoothing};
}

/* 1 for each row whose label is not ignored, else 0. */
static amp_tensor *rows_kept(const op_call *call, amp_dtype dtype)
{
    amp_tensor *kept = tensor_new(call->device, tensor_shape_of(call->inputs[LABELS]), dtype);
    program p;
    program_begin(&p, 1);
    value_id ignored =
        emit_binary(&p, AMP_OP_EQUAL, 0, emit_constant(&p, (double)options_of(call)->ignore_index));
    program_output(&p, emit_sub(&p, emit_constant(&p, 1), ignored));
    return tensor_run(&p, AMP_INT64, &call->inputs[LABELS], &kept) == AMP_OK ? kept : NULL;
}

/* dst = src over the number of rows that are kept, which the host need not know. */
static amp_status divide_by_rows_kept(const op_call *call, amp_tensor *dst, amp_tensor *src)
{
    amp_dtype compute = dtype_compute(dst->dtype);
    amp_tensor *count = tensor_new_cell(call->device, compute);
    TRY(tensor_reduce(count, rows_kept(call, compute), AMP_REDUCE_SUM, ALL_DIMS, 1));
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_div(&p, 0, 1));
    return tensor_run(&p, compute, TENSORS(src, count), &dst);
}

/* ---- For back ends with no fused kernel ---- */

static amp_tensor *as_column(amp_tensor *per_row)
{
    return per_row ? tensor_reshaped(per_row, &(tensor_shape){2, {tensor_numel(per_row), 1}})
                   : NULL;
}

/* 0, 1, 2 and so on, one for each class. */
static amp_tensor *class_numbers(const amp_tensor *logits)
{
    return tensor_counting(tensor_device(logits), logits->layout.shape.dims[1]);
}

/* How much of a row's target lies on a class. */
static value_id emit_target(program *p, const op_call *call, value_id label, value_id class_number)
{
    double smoothing = options_of(call)->label_smoothing;
    double spread = smoothing / (double)call->inputs[LOGITS]->layout.shape.dims[1];
    value_id on = emit_constant(p, 1 - smoothing + spread), off = emit_constant(p, spread);
    return emit_select(p, emit_binary(p, AMP_OP_EQUAL, label, class_number), on, off);
}

typedef struct row_range {
    int64_t first, count;
} row_range;

static amp_tensor *rows_in(const amp_tensor *tensor, row_range rows)
{
    tensor_layout layout = layout_narrowed(&tensor->layout, 0, rows.first, rows.count);
    return tensor_alias(tensor, &layout);
}

/* Per row: the sum of exp(logit - max), into LOG_SUM, and the target's mean of logit - max. */
static amp_status sum_rows(const op_call *call, amp_tensor *const *operands, amp_tensor *expected,
                           row_range rows)
{
    amp_tensor *logits = rows_in(operands[LOGITS], rows),
               *classes = class_numbers(operands[LOGITS]);
    TRY(error_stuck());
    amp_tensor *exps = tensor_new(call->device, tensor_shape_of(logits), expected->dtype);
    amp_tensor *weighed = tensor_new(call->device, tensor_shape_of(logits), expected->dtype);
    enum { LOGIT, LABEL, LARGEST, CLASS, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id shifted = emit_sub(&p, LOGIT, LARGEST), target = emit_target(&p, call, LABEL, CLASS);
    program_output(&p, emit_unary(&p, AMP_OP_EXP, shifted));
    /* A logit of -inf that has no weight adds 0, not NaN. */
    program_output(&p, emit_select(&p, target, emit_mul(&p, target, shifted), target));
    TRY(tensor_run(&p, expected->dtype,
                   TENSORS(logits, as_column(rows_in(operands[LABELS], rows)),
                           as_column(rows_in(operands[ROW_MAX], rows)), classes),
                   TENSORS(exps, weighed)));
    TRY(tensor_reduce(rows_in(operands[LOG_SUM], rows), exps, AMP_REDUCE_SUM, 1 << 1, 1));
    return tensor_reduce(rows_in(expected, rows), weighed, AMP_REDUCE_SUM, 1 << 1, 1);
}

/* A few rows at a time, so that the float32 temporaries stay small beside the logits. */
static amp_status sum_all_rows(const op_call *call, amp_tensor *const *operands,
                               amp_tensor *expected)
{
    enum { LOGITS_AT_ONCE = 1 << 18 };
    const int64_t *dims = operands[LOGITS]->layout.shape.dims;
    int64_t step = max_int(1, LOGITS_AT_ONCE / dims[1]);
    for (int64_t first = 0; first < dims[0]; first += step) {
        amp_scope scope = amp_scope_begin();
        sum_rows(call, operands, expected, (row_range){first, min_int(step, dims[0] - first)});
        TRY(scope_close(scope));
    }
    return AMP_OK;
}

static amp_status compose_forward(const op_call *call, amp_tensor *const *operands,
                                  amp_tensor *losses)
{
    TRY(tensor_reduce(operands[ROW_MAX], operands[LOGITS], AMP_REDUCE_MAX, 1 << 1, 1));
    TRY(sum_all_rows(call, operands, losses));
    enum { EXP_SUM, EXPECTED, LABEL, KEPT, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id classes = emit_constant(&p, (double)operands[LOGITS]->layout.shape.dims[1]);
    value_id in_range = emit_mul(&p, emit_binary(&p, AMP_OP_LESS, LABEL, classes),
                                 emit_binary(&p, AMP_OP_LESS_EQUAL, emit_constant(&p, 0), LABEL));
    /* NaN here also reaches the gradient, so that a scaler skips the step. */
    value_id log_sum =
        emit_select(&p, in_range, emit_unary(&p, AMP_OP_LOG, EXP_SUM), emit_constant(&p, NAN));
    program_output(&p, log_sum);
    program_output(&p, emit_select(&p, KEPT, emit_sub(&p, log_sum, EXPECTED), KEPT));
    return tensor_run(
        &p, losses->dtype,
        TENSORS(operands[LOG_SUM], losses, operands[LABELS], rows_kept(call, losses->dtype)),
        TENSORS(operands[LOG_SUM], losses));
}

static amp_status compose_backward(const op_call *call, amp_tensor *const *operands,
                                   amp_tensor *grad_logits)
{
    enum { CLASS = GRAD + 1, KEPT, INPUTS };
    amp_dtype compute = operands[ROW_MAX]->dtype;
    program p;
    program_begin(&p, INPUTS);
    value_id log_probability = emit_sub(&p, emit_sub(&p, LOGITS, ROW_MAX), LOG_SUM);
    value_id probability = emit_unary(&p, AMP_OP_EXP, log_probability);
    value_id error = emit_sub(&p, probability, emit_target(&p, call, LABELS, CLASS));
    program_output(&p, emit_select(&p, KEPT, emit_mul(&p, error, GRAD), KEPT));
    return tensor_run(&p, compute,
                      TENSORS(operands[LOGITS], as_column(operands[LABELS]),
                              as_column(operands[ROW_MAX]), as_column(operands[LOG_SUM]),
                              as_column(operands[GRAD]), class_numbers(operands[LOGITS]),
                              as_column(rows_kept(call, compute))),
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
    if (options_of(call)->reduction != AMP_REDUCTION_NONE)
        outputs[0].layout.shape.ndim = 0;
    return AMP_OK;
}

static amp_status compute_losses(const op_call *call, amp_tensor *const *operands,
                                 amp_tensor *losses)
{
    amp_cross_entropy_launch launch = describe_launch(call, operands);
    launch.losses = tensor_buffer(losses);
    amp_status status =
        launch.rows > 0 ? DEVICE_CALL_FUSED(call->device, cross_entropy, &launch) : AMP_OK;
    return status == AMP_ERR_UNSUPPORTED ? compose_forward(call, operands, losses) : status;
}

static amp_status cross_entropy_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *operands[] = {tensor_contiguous(call->inputs[LOGITS]),
                              tensor_contiguous(call->inputs[LABELS]), outputs[1], outputs[2]};
    amp_tensor *losses = tensor_new(call->device, tensor_shape_of(outputs[1]), outputs[1]->dtype);
    TRY(error_stuck());
    TRY(compute_losses(call, operands, losses));
    if (options_of(call)->reduction != AMP_REDUCTION_MEAN)
        return reduce_losses(outputs[0], losses, options_of(call)->reduction);
    amp_tensor *total = tensor_new_cell(call->device, losses->dtype);
    TRY(reduce_losses(total, losses, AMP_REDUCTION_SUM));
    return divide_by_rows_kept(call, outputs[0], total);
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

/* The gradient of each row's loss. */
static amp_tensor *row_grads(const op_call *call)
{
    const amp_tensor *like = call->inputs[ROW_MAX];
    amp_tensor *grads = tensor_new(call->device, tensor_shape_of(like), like->dtype);
    if (!grads)
        return NULL;
    amp_status status = options_of(call)->reduction == AMP_REDUCTION_MEAN
                            ? divide_by_rows_kept(call, grads, call->inputs[GRAD])
                            : tensor_copy(grads, call->inputs[GRAD]);
    return status == AMP_OK ? grads : NULL;
}

static amp_status backward_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *operands[] = {tensor_contiguous(call->inputs[LOGITS]),
                              tensor_contiguous(call->inputs[LABELS]), call->inputs[ROW_MAX],
                              call->inputs[LOG_SUM], row_grads(call)};
    TRY(error_stuck());
    amp_cross_entropy_launch launch = describe_launch(call, operands);
    launch.grad_losses = tensor_buffer(operands[GRAD]);
    launch.grad_logits = tensor_buffer(outputs[0]);
    amp_status status =
        launch.rows > 0 ? DEVICE_CALL_FUSED(call->device, cross_entropy_backward, &launch) : AMP_OK;
    return status == AMP_ERR_UNSUPPORTED ? compose_backward(call, operands, outputs[0]) : status;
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
    if (logits->layout.shape.ndim == 2)
        return DISPATCH(&cross_entropy_op, {logits, labels}, &ours);
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, flattened_loss(logits, labels, &ours));
}

amp_tensor *amp_cross_entropy(amp_tensor *logits, amp_tensor *labels)
{
    return amp_cross_entropy_with(logits, labels, NULL);
}
