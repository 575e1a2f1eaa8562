/* Measures silent precision loss: in gradients, float8 values and weight updates. */
#include "formats/limits.h"
#include "monitor/monitor.h"
#include "quant/emulate.h"
#include "quant/float8_quantize.h"
#include "tensor/launch.h"

#include <float.h>

#include <ampkit/float8.h>

static void add_precision_loss(precision_loss *self, monitor_event what, loss_counts counts)
{
    loss_counts_add(&self->total, counts);
    what.counts = counts;
    if (counts.lost_count > 0 &&
        (!self->worst.step || monitor_event_severity(&what) > monitor_event_severity(&self->worst)))
        self->worst = what;
}

/* The values of `exact` that `rounded` has as 0, if they are below `least`. */
static loss_counts count_zeroed(sample exact, sample rounded, double least)
{
    loss_counts counts = {0};
    for (int64_t i = 0; i < exact.count; i++) {
        double magnitude = fabsf(exact.values[i]);
        count_value(&counts, magnitude, rounded.values[i] == 0 && magnitude < least, exact.weight);
    }
    return counts;
}

/* ---- Gradients. Only a second run in float32 tells an underflow from ReLU's true zeros. ---- */

/* Zeros are taken as true while all other values keep well above the floor. */
static bool may_have_underflowed(sample values, float_limits limits)
{
    int64_t zeros = 0, subnormals = 0;
    double l1_norm = 0;
    for (int64_t i = 0; i < values.count; i++) {
        double magnitude = fabsf(values.values[i]);
        zeros += magnitude == 0;
        subnormals += magnitude > 0 && magnitude < limits.min_normal;
        l1_norm += magnitude;
    }
    return zeros > 0 && (subnormals > 0 || l1_norm < (double)zeros * limits.min_normal);
}

/* A second run must change nothing, and must be able to give a wider result. */
static bool can_rerun(const op_call *call)
{
    return call->op->input_count > 0 && !call->op->traits.state[0] && !call->op->handles_float8;
}

/* A matmul's rows are its first operand's, and a few of them cost far less than all. */
static void resample_matmul(const op_event *event, sample *pair)
{
    amp_tensor *inputs[OP_MAX_INPUTS], *wide[OP_MAX_OUTPUTS], *product = event->outputs[0];
    op_call call = *event->ran;
    for (int32_t i = 0; i < call.input_count; i++)
        inputs[i] = i == 0 ? some_rows(call.inputs[0]) : call.inputs[i];
    call.inputs = inputs;
    if (error_stuck() != AMP_OK || rerun_in_float32(&call, false, wide) != AMP_OK)
        return;
    samples_of(TENSORS(wide[0], some_rows(product)), 2, pair);
    pair[0].weight *= (double)tensor_numel(product) / (double)tensor_numel(wide[0]);
}

/* Replaces `pair` by samples of an output before and after it was rounded, if that can be told. */
static void resample(const op_event *event, int32_t output, amp_tensor **wide, sample *pair)
{
    const op_call *call = event->ran;
    amp_tensor *rounded = event->outputs[output], *source = call->inputs[0];
    if (call->op->only_copies) {
        if (output == 0 && shape_equal(tensor_shape_of(source), tensor_shape_of(rounded)))
            samples_of(TENSORS(source, rounded), 2, pair);
    } else if (!can_rerun(call) || event->in_place) {
        return;
    } else if (call->op->traits.kind == OP_MATMUL && source->layout.shape.ndim == 2 &&
               call->inputs[1]->layout.shape.ndim == 2) {
        resample_matmul(event, pair);
    } else if (wide[0] || rerun_in_float32(call, false, wide) == AMP_OK) {
        samples_of(TENSORS(wide[output], rounded), 2, pair);
    }
}

void measure_gradient(amp_monitor *self, const op_event *event, int32_t output, double largest,
                      amp_tensor **wide)
{
    amp_tensor *gradient = event->outputs[output];
    amp_dtype dtype = precision_of(event, gradient);
    bool only_moves = event->ran->op->only_copies &&
                      dtype_bytes(dtype) >= dtype_bytes(event->ran->inputs[0]->dtype);
    if (only_moves || event->ran->input_count == 0)
        return;
    float_limits limits = float_limits_of(dtype);
    monitor_event what = monitor_event_at(self, event, AMP_FINDING_UNDERFLOW, dtype);
    sample values[2] = {sample_of(gradient)};
    values[1] = values[0];
    if (limits.min_normal > FLT_MIN && !self->watch.has_fault && self->watch.spoiled_by < 0 &&
        may_have_underflowed(values[0], limits))
        resample(event, output, wide, values);
    module_stats *stats = &self->modules[what.module_index];
    if (tensor_numel(gradient) > 1)
        histogram_add(&stats->gradients, values[0], largest, dtype);
    add_precision_loss(&stats->underflow, what,
                       count_zeroed(values[0], values[1], float_min_subnormal(limits)));
}

/* ---- Float8 ---- */

/* The dynamic one, whose values some devices keep in bfloat16, or any with no scale. */
bool is_float8_cast(const op_event *event)
{
    const op_call *call = event->ran;
    if (call->op == &float8_quantize_op)
        return true;
    return dtype_is_float8(event->outputs[0]->dtype) && call->input_count == 1 &&
           call->inputs[0]->dtype != event->outputs[0]->dtype &&
           shape_equal(tensor_shape_of(call->inputs[0]), tensor_shape_of(event->outputs[0]));
}

static amp_tensor *scaled_input(const op_event *event)
{
    amp_tensor *values = event->outputs[0], *scales = event->outputs[1];
    tensor_layout layout = tensor_layout_for_cast(values);
    amp_tensor *scaled = tensor_new_strided(tensor_device(values), &layout, AMP_FLOAT32);
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_mul(&p, 0, 1));
    tensor_run(&p, AMP_FLOAT32, TENSORS(event->ran->inputs[0], scales), &scaled);
    return scaled;
}

void measure_float8_cast(amp_monitor *self, const op_event *event)
{
    /* Past this, it is not the scale's own rounding that took the largest value over the top. */
    const double slack = 1 + 0x1p-16;
    const op_call *call = event->ran;
    bool is_dynamic = call->op == &float8_quantize_op;
    amp_tensor *values = event->outputs[0];
    amp_dtype dtype =
        is_dynamic ? ((const amp_float8_quantize_options *)call->attributes)->dtype : values->dtype;
    sample pair[2];
    samples_of(TENSORS(is_dynamic ? scaled_input(event) : call->inputs[0], values), 2, pair);

    loss_counts clipped = {0};
    for (int64_t i = 0; i < pair[0].count; i++) {
        double magnitude = fabsf(pair[0].values[i]);
        bool is_clipped =
            magnitude > slack * float_limits_of(dtype).max && isfinite(pair[1].values[i]);
        count_value(&clipped, magnitude, is_clipped, pair[0].weight);
    }
    monitor_event what = monitor_event_at(self, event, AMP_FINDING_FLOAT8_CLIPPED, dtype);
    what.float8_scales = is_dynamic ? tensor_numel(event->outputs[1]) : 0;
    add_precision_loss(&self->modules[what.module_index].clipped, what, clipped);
    if (call->op->traits.rng_range) /* stochastic rounding makes up for what it flushes */
        return;
    what.kind = AMP_FINDING_FLOAT8_FLUSHED;
    add_precision_loss(&self->modules[what.module_index].flushed, what,
                       count_zeroed(pair[0], pair[1], INFINITY));
}

/* The recipes' scales clip no more than rounding does, so only flushing counts. */
void measure_block_rounding(amp_monitor *self, const op_event *event)
{
    const block_rounding *how = event->ran->attributes;
    sample pair[2];
    samples_of(TENSORS(event->ran->inputs[0], event->outputs[0]), 2, pair);
    monitor_event what =
        monitor_event_at(self, event, AMP_FINDING_FLOAT8_FLUSHED, how->scheme.dtype);
    what.has_blocks = true;
    add_precision_loss(&self->modules[what.module_index].flushed, what,
                       count_zeroed(pair[0], pair[1], INFINITY));
}

/* ---- Updates ---- */

static loss_counts count_lost_updates(const update_event *event)
{
    int64_t total = tensor_numel(event->weight);
    amp_tensor *parts[PREVIEW_PARTS];
    sample values[PREVIEW_PARTS];
    loss_counts counts = {0};
    if (event->preview(event, sampling_stride(total, SAMPLE_SIZE), parts) != AMP_OK)
        return counts;
    samples_of(parts, PREVIEW_PARTS, values);
    /* What stochastic rounding drops in one step, it makes up for in another. */
    bool can_lose = !event->is_stochastic && event->weight->dtype != AMP_FLOAT64;
    int64_t count = values[PREVIEW_CHANGE].count;
    for (int64_t i = 0; i < count; i++) {
        bool stays = values[PREVIEW_AFTER].values[i] == values[PREVIEW_BEFORE].values[i];
        count_value(&counts, fabsf(values[PREVIEW_CHANGE].values[i]), can_lose && stays,
                    (double)total / (double)count);
    }
    return counts;
}

void measure_update(amp_monitor *self, const update_event *event)
{
    int64_t parameter = pointer_map_find(&self->watch.state_by_storage, event->weight->storage);
    if (parameter < 0 || (event->skip && amp_item(event->skip) != 0))
        return;
    monitor_event *sum = &self->updates[parameter];
    if (!sum->step)
        *sum = (monitor_event){.kind = AMP_FINDING_LOST_UPDATES,
                               .step = self->step,
                               .module_index = self->outline.owners[parameter],
                               .parameter = parameter};
    sum->dtype = event->weight->dtype;
    loss_counts_add(&sum->counts, count_lost_updates(event));
}
