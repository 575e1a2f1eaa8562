#include "ops/loss_rows.h"

#include "base/integer.h"

amp_status require_labels(const char *call, const amp_tensor *labels)
{
    if (!dtype_is_integer(labels->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: the labels must be integers such as int64, not %s", call,
                    amp_dtype_name(labels->dtype));
    return AMP_OK;
}

/* ---- Reducing ---- */

/* 1 for each row whose label is not ignored, else 0. */
static amp_tensor *rows_kept(const amp_loss_options *options, amp_tensor *labels, amp_dtype dtype)
{
    amp_tensor *kept = tensor_new(tensor_device(labels), tensor_shape_of(labels), dtype);
    program p;
    program_begin(&p, 1);
    value_id ignored =
        emit_binary(&p, AMP_OP_EQUAL, 0, emit_constant(&p, (double)options->ignore_index));
    program_output(&p, emit_sub(&p, emit_constant(&p, 1), ignored));
    return tensor_run(&p, AMP_INT64, &labels, &kept) == AMP_OK ? kept : NULL;
}

/* dst = src over the number of rows that are kept, which the host need not know. */
static amp_status divide_by_rows_kept(const amp_loss_options *options, amp_tensor *labels,
                                      amp_tensor *dst, amp_tensor *src)
{
    amp_dtype compute = dtype_compute(dst->dtype);
    amp_tensor *count = tensor_new_cell(tensor_device(dst), compute);
    TRY(tensor_reduce(count, rows_kept(options, labels, compute), AMP_REDUCE_SUM, ALL_DIMS, 1));
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_div(&p, 0, 1));
    return tensor_run(&p, compute, TENSORS(src, count), &dst);
}

amp_status loss_rows_reduce(const amp_loss_options *options, amp_tensor *labels, amp_tensor *losses,
                            amp_tensor *result)
{
    if (options->reduction != AMP_REDUCTION_MEAN)
        return reduce_losses(result, losses, options->reduction);
    amp_tensor *total = tensor_new_cell(tensor_device(losses), losses->dtype);
    TRY(reduce_losses(total, losses, AMP_REDUCTION_SUM));
    return divide_by_rows_kept(options, labels, result, total);
}

amp_tensor *loss_rows_spread(const amp_loss_options *options, amp_tensor *labels, amp_tensor *grad,
                             amp_dtype compute)
{
    amp_tensor *grads = tensor_new(tensor_device(labels), tensor_shape_of(labels), compute);
    if (!grads)
        return NULL;
    amp_status status = options->reduction == AMP_REDUCTION_MEAN
                            ? divide_by_rows_kept(options, labels, grads, grad)
                            : tensor_copy(grads, grad);
    return status == AMP_OK ? grads : NULL;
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
static value_id emit_target(program *p, const loss_rows *self, value_id label,
                            value_id class_number)
{
    double smoothing = self->options->label_smoothing;
    double spread = smoothing / (double)self->logits->layout.shape.dims[1];
    value_id on = emit_constant(p, 1 - smoothing + spread), off = emit_constant(p, spread);
    return emit_select(p, emit_binary(p, AMP_OP_EQUAL, label, class_number), on, off);
}

/* Per row: the sum of exp(logit - max), into log_sum, and the target's mean of logit - max. */
static amp_status sum_rows(const loss_rows *self, amp_tensor *expected, row_range rows)
{
    amp_tensor *logits = rows_in(self->logits, rows), *classes = class_numbers(self->logits);
    TRY(error_stuck());
    amp_tensor *exps = tensor_new(tensor_device(logits), tensor_shape_of(logits), expected->dtype);
    amp_tensor *weighed =
        tensor_new(tensor_device(logits), tensor_shape_of(logits), expected->dtype);
    enum { LOGIT, LABEL, LARGEST, CLASS, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id shifted = emit_sub(&p, LOGIT, LARGEST), target = emit_target(&p, self, LABEL, CLASS);
    program_output(&p, emit_unary(&p, AMP_OP_EXP, shifted));
    /* A logit of -inf that has no weight adds 0, not NaN. */
    program_output(&p, emit_select(&p, target, emit_mul(&p, target, shifted), target));
    TRY(tensor_run(&p, expected->dtype,
                   TENSORS(logits, as_column(rows_in(self->labels, rows)),
                           as_column(rows_in(self->row_max, rows)), classes),
                   TENSORS(exps, weighed)));
    TRY(tensor_reduce(rows_in(self->log_sum, rows), exps, AMP_REDUCE_SUM, 1 << 1, 1));
    return tensor_reduce(rows_in(expected, rows), weighed, AMP_REDUCE_SUM, 1 << 1, 1);
}

/* A few rows at a time, so that the float32 temporaries stay small beside the logits. */
static amp_status sum_all_rows(const loss_rows *self, amp_tensor *expected)
{
    enum { LOGITS_AT_ONCE = 1 << 18 };
    const int64_t *dims = self->logits->layout.shape.dims;
    int64_t step = max_int(1, LOGITS_AT_ONCE / dims[1]);
    for (int64_t first = 0; first < dims[0]; first += step) {
        amp_scope scope = amp_scope_begin();
        sum_rows(self, expected, (row_range){first, min_int(step, dims[0] - first)});
        TRY(scope_close(scope));
    }
    return AMP_OK;
}

/* Gathering by them has the back end check them, with no wait. */
static amp_status check_labels(const loss_rows *self)
{
    amp_tensor *rows = rows_kept(self->options, self->labels, AMP_INT64);
    amp_tensor *classes = class_numbers(self->logits);
    amp_tensor *picked =
        tensor_new(tensor_device(self->labels), tensor_shape_of(self->labels), AMP_INT64);
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_mul(&p, 0, 1));
    TRY(tensor_run(&p, AMP_INT64, TENSORS(rows, self->labels), &rows));
    amp_rows_launch launch = {.size = sizeof launch,
                              .rows = tensor_numel(classes),
                              .width = 1,
                              .count = tensor_numel(rows),
                              .table = tensor_buffer(classes),
                              .indices = tensor_buffer(rows),
                              .picked = tensor_buffer(picked)};
    return DEVICE_CALL(tensor_device(rows), gather, &launch);
}

static amp_status compose_forward(const loss_rows *self, amp_tensor *losses)
{
    TRY(check_labels(self));
    TRY(tensor_reduce(self->row_max, self->logits, AMP_REDUCE_MAX, 1 << 1, 1));
    TRY(sum_all_rows(self, losses));
    enum { EXP_SUM, EXPECTED, KEPT, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id log_sum = emit_unary(&p, AMP_OP_LOG, EXP_SUM);
    program_output(&p, log_sum);
    program_output(&p, emit_select(&p, KEPT, emit_sub(&p, log_sum, EXPECTED), KEPT));
    return tensor_run(
        &p, losses->dtype,
        TENSORS(self->log_sum, losses, rows_kept(self->options, self->labels, losses->dtype)),
        TENSORS(self->log_sum, losses));
}

static amp_status compose_backward(const loss_rows *self, amp_tensor *row_grads,
                                   amp_tensor *grad_logits)
{
    enum { LOGITS, LABELS, ROW_MAX, LOG_SUM, GRAD, CLASS, KEPT, INPUTS };
    amp_dtype compute = self->row_max->dtype;
    program p;
    program_begin(&p, INPUTS);
    value_id log_probability = emit_sub(&p, emit_sub(&p, LOGITS, ROW_MAX), LOG_SUM);
    value_id probability = emit_unary(&p, AMP_OP_EXP, log_probability);
    value_id error = emit_sub(&p, probability, emit_target(&p, self, LABELS, CLASS));
    program_output(&p, emit_select(&p, KEPT, emit_mul(&p, error, GRAD), KEPT));
    return tensor_run(&p, compute,
                      TENSORS(self->logits, as_column(self->labels), as_column(self->row_max),
                              as_column(self->log_sum), as_column(row_grads),
                              class_numbers(self->logits),
                              as_column(rows_kept(self->options, self->labels, compute))),
                      &grad_logits);
}

/* ---- Launching ---- */

static amp_cross_entropy_launch describe_launch(const loss_rows *self)
{
    const tensor_shape *shape = tensor_shape_of(self->logits);
    return (amp_cross_entropy_launch){.size = sizeof(amp_cross_entropy_launch),
                                      .rows = shape->dims[0],
                                      .classes = shape->dims[1],
                                      .logits = tensor_buffer(self->logits),
                                      .labels = tensor_buffer(self->labels),
                                      .row_max = tensor_buffer(self->row_max),
                                      .log_sum = tensor_buffer(self->log_sum),
                                      .ignore_index = self->options->ignore_index,
                                      .smoothing = self->options->label_smoothing};
}

amp_status loss_rows_forward(const loss_rows *self, amp_tensor *losses)
{
    TRY(error_stuck());
    device *where = tensor_device(losses);
    amp_cross_entropy_launch launch = describe_launch(self);
    launch.losses = tensor_buffer(losses);
    amp_status status = launch.rows > 0 ? DEVICE_CALL_FUSED(where, cross_entropy, &launch) : AMP_OK;
    return status == AMP_ERR_UNSUPPORTED ? compose_forward(self, losses) : status;
}

amp_status loss_rows_backward(const loss_rows *self, amp_tensor *row_grads, amp_tensor *grad_logits)
{
    TRY(error_stuck());
    device *where = tensor_device(grad_logits);
    amp_cross_entropy_launch launch = describe_launch(self);
    launch.grad_losses = tensor_buffer(row_grads);
    launch.grad_logits = tensor_buffer(grad_logits);
    amp_status status =
        launch.rows > 0 ? DEVICE_CALL_FUSED(where, cross_entropy_backward, &launch) : AMP_OK;
    return status == AMP_ERR_UNSUPPORTED ? compose_backward(self, row_grads, grad_logits) : status;
}
