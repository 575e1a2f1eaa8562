#include "optim/rule.h"

#include "device/rounding.h"
#include "formats/philox.h"
#include "optim/clip.h"
#include "optim/watch.h"
#include "tensor/launch.h"

/* Each result's key is the clock plus a number of its own, from -2^24 to -1. So float32 tells
 * at least 2^24 steps apart, and a skipped step uses up no noise. */
static void round_stochastically(program *p, amp_tensor *const *outputs, uint64_t seed,
                                 int64_t index)
{
    philox_words salts = philox(seed, (uint64_t)index);
    for (int32_t i = 0; i < p->output_count && outputs[i]; i++) {
        amp_dtype dtype = outputs[i]->dtype;
        if (!dtype_is_low(dtype))
            continue;
        value_id key = emit_add(p, CLOCK, emit_constant(p, (salts.word[i] >> 8) - 0x1p24));
        p->results[i] = emit_stochastic_rounding(p, p->results[i], dtype, key);
    }
}

static amp_status preview(const update_event *event, int64_t stride, amp_tensor **parts)
{
    const update_rule *rule = event->context;
    program p = rule->program;
    amp_tensor *inputs[AMP_MAX_PROGRAM_OPERANDS] = {NULL};
    for (int32_t i = 0; i < p.input_count; i++)
        inputs[i] = every_nth(rule->inputs[i], stride);
    amp_tensor *before = parts[PREVIEW_BEFORE] = inputs[WEIGHT];
    if (!before)
        return error_last();
    parts[PREVIEW_CHANGE] = tensor_new(tensor_device(before), tensor_shape_of(before), AMP_FLOAT32);
    parts[PREVIEW_AFTER] =
        tensor_new(tensor_device(before), tensor_shape_of(before), before->dtype);
    p.output_count = 1;
    program_output(&p, emit_mul(&p, rule->direction, rule->factor));
    return tensor_run(&p, dtype_compute(before->dtype), inputs,
                      TENSORS(parts[PREVIEW_AFTER], parts[PREVIEW_CHANGE]));
}

amp_status rule_apply(update_rule *rule, const update *self)
{
    const step_context *step = self->step;
    amp_tensor *weight = self->parameter->tensor, *outputs[1 + MAX_SLOTS] = {weight};
    for (int32_t s = 0; s < MAX_SLOTS; s++)
        outputs[1 + s] = self->parameter->state.slots[s];
    rule->inputs[WEIGHT] = weight;
    rule->inputs[GRAD] = weight->grad;
    rule->inputs[RATE] = step->rate;
    rule->inputs[CLOCK] = step->clock;
    if (step->grad_factor)
        TRY(clip_apply(weight->grad, step->grad_factor, step->skip));
    bool is_stochastic = self->options->stochastic_rounding && dtype_is_low(weight->dtype);
    if (is_stochastic)
        round_stochastically(&rule->program, outputs, self->options->rounding_seed, self->index);
    rule->program.first_index = self->parameter->first;
    announce_update(&(update_event){weight, step->skip, is_stochastic, preview, rule});
    for (int32_t i = 0; i < rule->program.output_count && outputs[i]; i++)
        tensor_mark_changed(outputs[i]);
    return tensor_run_unless(step->skip, &rule->program, dtype_compute(weight->dtype), rule->inputs,
                             outputs);
}
