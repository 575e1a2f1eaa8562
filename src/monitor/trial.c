#include "monitor/trial.h"

#include "base/memory.h"
#include "monitor/probe.h"
#include "tensor/launch.h"

#include <ampkit/autograd.h>

#include <inttypes.h>
#include <stdio.h>

enum { DRAWS = 1 << 14, NOISE_SEED = 0xA0D17 };

#define FIRST_LOSS_SCALE 65536.0

typedef struct outcome {
    amp_list *outputs, *gradients;
} outcome;

/* ---- Running ---- */

static amp_list *run_function(const trial_setup *self)
{
    amp_list *outputs = amp_list_new();
    if (!self->function) {
        amp_list_append(outputs, "",
                        amp_forward(self->model->modules[ROOT].module, self->inputs[0]));
        return outputs;
    }
    amp_context context = {.function = self->function, .phase = "audit"};
    context_call(&context, self->function->def.forward, self->inputs, self->input_count);
    for (int64_t i = 0; i < context.results.count; i++)
        if (is_floating_tensor(context.results.items[i]))
            amp_list_append(outputs, "", context.results.items[i]);
    context_destroy(&context);
    return outputs;
}

static amp_list *run_forward(const trial_setup *self, const pinning *pins, int64_t count)
{
    amp_scope scope = amp_scope_begin();
    amp_autocast_begin(self->device_type, self->dtype);
    override_begin_pins(pins, count);
    amp_list *outputs = run_function(self);
    if (error_stuck() == AMP_OK &&
        (outputs->count == 0 || !is_floating_tensor(outputs->entries[0].tensor)))
        error_record(AMP_ERR_ARGUMENT, "audit: the batch gave no floating-point output");
    return scope_return(scope, outputs);
}

/* The gradient that backward starts from: `scale` for a loss, and else a fixed direction of that
 * length. */
static amp_tensor *seed_for(const amp_tensor *output, double scale)
{
    int64_t count = tensor_numel(output);
    amp_tensor *seed = tensor_new(tensor_device(output), tensor_shape_of(output), AMP_FLOAT32);
    if (count == 1)
        return tensor_fill(seed, scale) == AMP_OK ? seed : NULL;
    generator_fill(seed, (random_range){NOISE_SEED + 1, 0}, true);
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_mul(&p, 0, emit_constant(&p, scale / sqrt((double)count))));
    return tensor_run(&p, AMP_FLOAT32, &seed, &seed) == AMP_OK ? seed : NULL;
}

static bool are_finite(const amp_list *tensors)
{
    for (int64_t i = 0; tensors && i < tensors->count; i++)
        if (extent_of(tensors->entries[i].tensor).worst >= PLUS_INFINITY)
            return false;
    return true;
}

static amp_list *gradients_at(const trial_setup *self, amp_tensor *output, double scale)
{
    if (!output->requires_grad || self->parameters->count == 0)
        return amp_list_new();
    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.gradient = seed_for(output, scale);
    options.allow_unused = true;
    options.retain_graph = scale > 1;
    return amp_grad(output, self->parameters, &options);
}

/* Backs off from `*scale` as a scaler does, and leaves there the one that it took. */
static amp_list *run_backward(const trial_setup *self, const amp_list *outputs, double *scale)
{
    amp_tensor *last = outputs->entries[outputs->count - 1].tensor;
    if (*scale > 1 && !are_finite(outputs))
        *scale = 1;
    for (;;) {
        amp_scope scope = amp_scope_begin();
        amp_list *gradients = gradients_at(self, last, *scale);
        bool overflowed = false;
        for (int64_t i = 0; *scale > 1 && gradients && i < gradients->count && !overflowed; i++)
            overflowed = extent_of(gradients->entries[i].tensor).worst != ALL_FINITE;
        if (!overflowed)
            return scope_return(scope, gradients);
        scope_close(scope);
        *scale /= 4;
    }
}

/* Puts back what a run has changed, such as running statistics, even after an error. */
static void restore_state(const trial_setup *self, const tensor_stamp *stamps)
{
    callback_frame frame;
    callback_enter(&frame);
    amp_scope scope = amp_scope_begin();
    for (int64_t i = 0; i < self->originals->count; i++) {
        amp_tensor *tensor = self->guarded->entries[i].tensor;
        if (!tensor_is_unchanged(tensor, stamps[i]) && !tensor_why_unwritable(tensor))
            tensor_copy(tensor, self->originals->entries[i].tensor);
    }
    amp_status status = scope_close(scope);
    callback_leave(&frame);
    if (status != AMP_OK)
        error_record(status, "audit: the buffers and inputs could not be restored");
}

/* Every run gets the same random numbers, from a log and so from no generator. */
static amp_status run_batch(trial_setup *self, const pinning *pins, int64_t count, double *scale,
                            outcome *result)
{
    const amp_list *state = self->guarded;
    tensor_stamp *stamps = memory_new((size_t)state->count, sizeof *stamps);
    if (!stamps)
        return AMP_ERR_MEMORY;
    for (int64_t i = 0; i < state->count; i++)
        stamps[i] = tensor_stamp_of(state->entries[i].tensor);
    draw_tap tap;
    bool grad_was_enabled = amp_is_grad_enabled();
    amp_set_grad_enabled(true);
    generator_tap(&tap, &self->draws, true);
    result->outputs = run_forward(self, pins, count);
    result->gradients = result->outputs ? run_backward(self, result->outputs, scale) : NULL;
    generator_untap(&tap);
    amp_set_grad_enabled(grad_was_enabled);
    restore_state(self, stamps);
    free(stamps);
    return result->gradients ? error_stuck() : error_last();
}

/* ---- Comparing ---- */

typedef struct squares {
    double difference, reference;
} squares;

/* `tensor` is divided by `scale`. Values that are equal differ by 0 even if they are infinite, as
 * masked logits are. Both sides are taken relative to the largest, so that no square underflows. */
static void add_squares(squares *sums, amp_tensor *tensor, double scale, amp_tensor *reference)
{
    if (!shape_equal(tensor_shape_of(tensor), tensor_shape_of(reference))) {
        sums->difference = INFINITY;
        return;
    }
    amp_scope scope = amp_scope_begin();
    double unit = fmax(extent_of(reference).largest, 0x1p-100);
    amp_tensor *parts[2];
    for (int32_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = tensor_new(tensor_device(reference), tensor_shape_of(reference), AMP_FLOAT32);
    enum { OURS, REFERENCE, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id zero = emit_constant(&p, 0), per_unit = emit_constant(&p, 1 / unit);
    value_id ours = emit_mul(&p, OURS, emit_constant(&p, 1 / scale));
    value_id difference = emit_select(&p, emit_binary(&p, AMP_OP_EQUAL, ours, REFERENCE), zero,
                                      emit_sub(&p, ours, REFERENCE));
    value_id finite = emit_select(&p, emit_sub(&p, REFERENCE, REFERENCE), zero, REFERENCE);
    program_output(&p, emit_mul(&p, difference, per_unit));
    program_output(&p, emit_mul(&p, finite, per_unit));
    tensor_run(&p, dtype_compute(reference->dtype), TENSORS(tensor, reference), parts);
    double *totals[] = {&sums->difference, &sums->reference};
    for (int32_t i = 0; i < COUNT_OF(parts); i++)
        *totals[i] +=
            unit * unit * amp_item(tensor_reduced(parts[i], AMP_REDUCE_SUM_SQUARES, ALL_DIMS, 1));
    scope_close(scope);
}

static double relative_error(squares sums)
{
    if (sums.difference == 0)
        return 0;
    return isnan(sums.difference) ? INFINITY : sqrt(sums.difference / sums.reference);
}

/* The worst output's. */
static double output_error(const amp_list *outputs, const amp_list *references)
{
    double worst = outputs->count == references->count ? 0 : INFINITY;
    for (int64_t i = 0; i < outputs->count && i < references->count; i++) {
        squares sums = {0};
        add_squares(&sums, outputs->entries[i].tensor, 1, references->entries[i].tensor);
        worst = fmax(worst, relative_error(sums));
    }
    return worst;
}

/* Of all gradients as one vector. Rounding may send a batch through other parameters than fp32
 * does, as when experts are chosen: a gradient that one run lacks counts as zeros. */
static double gradient_error(const trial_setup *self, const amp_list *gradients, double scale)
{
    squares sums = {0};
    for (int64_t i = 0; i < self->parameters->count && error_stuck() == AMP_OK; i++) {
        const list_entry *parameter = &self->parameters->entries[i];
        amp_tensor *pair[] = {amp_list_find_optional(gradients, parameter->name),
                              amp_list_find_optional(self->gradients, parameter->name)};
        for (int32_t side = 0; side < COUNT_OF(pair); side++)
            if (amp_is_none(pair[side]))
                pair[side] = tensor_zeros(tensor_device(parameter->tensor),
                                          tensor_shape_of(parameter->tensor), AMP_FLOAT32);
        if (pair[0] && pair[1])
            add_squares(&sums, pair[0], scale, pair[1]);
    }
    return relative_error(sums);
}

amp_status trial_run(trial_setup *self, const pinning *pins, int64_t count, trial_errors *errors)
{
    TRY(error_stuck());
    outcome result;
    double scale = self->loss_scale;
    amp_scope scope = amp_scope_begin();
    if (run_batch(self, pins, count, &scale, &result) == AMP_OK)
        *errors = (trial_errors){output_error(result.outputs, self->outputs),
                                 gradient_error(self, result.gradients, scale)};
    return scope_close(scope);
}

/* ---- The fp32 run ---- */

static amp_status copy_state(trial_setup *self)
{
    self->parameters = amp_list_new();
    self->guarded = amp_list_new();
    self->originals = amp_list_new();
    const amp_list *state = self->model->state;
    for (int64_t i = 0; i < state->count + self->input_count; i++) {
        amp_tensor *tensor = trial_tensor(self, i);
        if (amp_is_none(tensor))
            continue;
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, i);
        if (i < state->count && tensor->requires_grad)
            TRY(amp_list_append(self->parameters, number, tensor));
        TRY(amp_list_append(self->guarded, number, tensor));
        TRY(amp_list_append(self->originals, number,
                            tensor_copy_as(tensor, tensor_device(tensor), tensor->dtype)));
    }
    return error_stuck();
}

amp_status trial_prepare(trial_setup *self)
{
    TRY(copy_state(self));
    TRY(RESERVE(self->draws.stretches, self->draws.capacity, DRAWS));
    for (; self->draws.count < DRAWS; self->draws.count++)
        self->draws.stretches[self->draws.count] =
            (random_range){NOISE_SEED, (uint64_t)self->draws.count << 44};
    self->loss_scale = self->dtype == AMP_FLOAT16 ? FIRST_LOSS_SCALE : 1;

    outcome result;
    pinning everything = {NULL, "the audit", .policy = AMP_POLICY_FP32};
    TRY(run_batch(self, &everything, 1, &(double){1}, &result));
    self->outputs = result.outputs;
    self->gradients = result.gradients;
    if (!are_finite(self->outputs) || !are_finite(self->gradients))
        return FAIL(AMP_ERR_ARGUMENT, "audit: the batch gives inf or NaN even in fp32, so there is "
                                      "nothing to compare with; the monitor finds the cause");
    return error_stuck();
}

void trial_destroy(trial_setup *self)
{
    free(self->draws.stretches);
}
