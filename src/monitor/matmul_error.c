/* The error of a recipe's matmuls relative to float32, from a sample of their rows. */
#include "device/matmul_mode.h"
#include "monitor/monitor.h"
#include "ops/rules.h"
#include "quant/scaled_linear.h"

/* As a matrix, with all leading dimensions taken as rows. */
static amp_tensor *sampled_rows(amp_tensor *tensor)
{
    tensor_shape rows = shape_as_rows(tensor_shape_of(tensor));
    amp_tensor *matrix = tensor_reshaped(tensor, &rows);
    return matrix ? some_rows(matrix) : NULL;
}

static amp_tensor *rerun_int8_rows(const op_call *call)
{
    amp_tensor *inputs[OP_MAX_INPUTS], *wide[OP_MAX_OUTPUTS] = {NULL};
    op_call exact = {call->op, inputs, call->attributes, .matmul = AMP_MATMUL_EXACT};
    for (int32_t i = 0; i < call->input_count; i++)
        inputs[i] = i == 0 ? sampled_rows(call->inputs[0]) : call->inputs[i];
    if (error_stuck() == AMP_OK)
        rerun_in_float32(&exact, false, wide);
    return wide[0];
}

static amp_tensor *multiply_uncast_rows(const op_call *call)
{
    amp_tensor *weight = call->inputs[UNCAST_WEIGHT];
    tensor_layout transposed = layout_transposed(&weight->layout, 0, 1);
    return launch_exact_matmul(tensor_as(sampled_rows(call->inputs[UNCAST_X]), AMP_FLOAT32),
                               tensor_as(tensor_alias(weight, &transposed), AMP_FLOAT32));
}

/* In the 2-norm. NaN if there is nothing to compare. */
static double relative_error(sample exact, sample rounded)
{
    double difference = 0, size = 0;
    for (int64_t i = 0; i < exact.count; i++) {
        double value = exact.values[i], off = rounded.values[i] - value;
        difference += off * off;
        size += value * value;
    }
    return size > 0 && isfinite(difference) ? sqrt(difference / size) : NAN;
}

static bool is_int8_matmul(const op_call *call)
{
    return call->op->traits.kind == OP_MATMUL && call->inputs[1]->layout.shape.ndim == 2 &&
           dtype_is_low(call->inputs[0]->dtype) &&
           matmul_mode_on(call->device, call->matmul, call->role) == AMP_MATMUL_INT8;
}

void measure_matmul_error(amp_monitor *self, const op_event *event)
{
    const op_call *call = event->ran;
    const recipe *how = call->op == &scaled_linear_op ? call->attributes : NULL;
    if (!(how || is_int8_matmul(call)) || tensor_numel(event->outputs[0]) == 0)
        return;
    sample pair[2];
    amp_tensor *exact = how ? multiply_uncast_rows(call) : rerun_int8_rows(call);
    samples_of(TENSORS(exact, sampled_rows(event->outputs[0])), 2, pair);
    monitor_event what = monitor_event_at(self, event, AMP_FINDING_QUANTIZATION_ERROR,
                                          how ? how->casts[OPERAND_INPUT].dtype : AMP_INT8);
    double error = relative_error(pair[0], pair[1]);
    what.counts =
        (loss_counts){.count = 1, .lost_count = error, .l1_norm = 1, .lost_l1_norm = error};
    what.recipe = how ? how->name : "int8";
    what.error_limit = how ? how->error_limit : INT8_ERROR_LIMIT;
    monitor_event *worst = &self->modules[what.module_index].inexact;
    if (!isnan(error) && (!worst->step || error > monitor_event_severity(worst)))
        *worst = what;
}
