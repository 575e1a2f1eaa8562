#include "optim/fused_adamw.h"

#include "optim/watch.h"
#include "raw/adamw.h"
#include "tensor/launch.h"

const state_slot correction_slot = {"weight_correction", AMP_INT8, .is_needed = has_master_weight,
                                    .is_optional = true};

static amp_status check_weight(const amp_tensor *weight, const amp_optimizer_options *options)
{
    const char *name = amp_algorithm_name(options->algorithm);
    const char *extra = options->master_weights ? " with master_weights" : "";
    if (!adamw_takes(weight->dtype) || (options->master_weights && weight->dtype == AMP_FLOAT16))
        return FAIL(AMP_ERR_DTYPE, "optimizer_step: %s%s cannot update a %s parameter", name, extra,
                    amp_dtype_name(weight->dtype));
    if (!tensor_device(weight)->backend->adamw)
        return FAIL(AMP_ERR_UNSUPPORTED,
                    "optimizer_step: %s has no kernel for %s%s; use plain adamw there",
                    tensor_device(weight)->name, name, extra);
    return AMP_OK;
}

amp_status fused_adamw_prepare(optimized_parameter *parameter, const amp_optimizer_options *options)
{
    TRY(check_weight(parameter->tensor, options));
    parameter->dense_weight = tensor_contiguous(parameter->tensor);
    parameter->dense_grad = tensor_contiguous(parameter->tensor->grad);
    for (int32_t s = 0; s < MAX_SLOTS; s++) {
        amp_tensor **slot = &parameter->state.slots[s];
        amp_tensor *dense = *slot ? tensor_contiguous(*slot) : NULL;
        TRY(error_stuck());
        tensor_assign(slot, dense);
    }
    return AMP_OK;
}

/* The arrays are dense: the parameter's own, or stand-ins. */
static amp_status launch_on(const update *self, amp_tensor *weight, amp_tensor *grad,
                            amp_tensor *const *slots)
{
    TRY(error_stuck());
    const amp_optimizer_options *options = self->options;
    amp_adamw_launch launch = {.size = sizeof launch,
                               .count = tensor_numel(weight),
                               .weight = tensor_buffer(weight),
                               .grad = tensor_buffer(grad),
                               .exp_avg = tensor_buffer(slots[SLOT_EXP_AVG]),
                               .exp_avg_sq = tensor_buffer(slots[SLOT_EXP_AVG_SQ]),
                               .scales = tensor_buffer(slots[SLOT_SCALES]),
                               .correction = tensor_buffer(slots[SLOT_CORRECTION]),
                               .steps = tensor_buffer(self->parameter->state.steps),
                               .lr = tensor_buffer(self->step->rate),
                               .grad_factor = tensor_buffer(self->step->grad_factor),
                               .skip = tensor_buffer(self->step->skip),
                               .weight_decay = options->weight_decay,
                               .beta1 = options->beta1,
                               .beta2 = options->beta2,
                               .eps = options->eps,
                               .seed = options->rounding_seed,
                               .position = (uint64_t)self->index,
                               .stochastic_rounding = options->stochastic_rounding,
                               .first_index = self->parameter->first};
    return launch.count > 0 ? DEVICE_CALL(tensor_device(weight), adamw, &launch) : AMP_OK;
}

static amp_tensor *copy_of(amp_tensor *tensor)
{
    return tensor ? tensor_copy_as(tensor, tensor_device(tensor), tensor->dtype) : NULL;
}

/* Steps a copy of the state, with float32 weights of 0, which so become the change. */
static amp_status preview(const update_event *event, int64_t stride, amp_tensor **parts)
{
    const update *self = event->context;
    amp_tensor *weight = event->weight, *slots[MAX_SLOTS];
    for (int32_t s = 0; s < MAX_SLOTS; s++)
        slots[s] = s == SLOT_CORRECTION ? NULL : copy_of(self->parameter->state.slots[s]);
    amp_tensor *change = tensor_zeros(tensor_device(weight), tensor_shape_of(weight), AMP_FLOAT32);
    TRY(launch_on(self, change, copy_of(weight->grad), slots));
    parts[PREVIEW_BEFORE] = every_nth(weight, stride);
    parts[PREVIEW_CHANGE] = every_nth(change, stride);
    parts[PREVIEW_AFTER] = copy_of(parts[PREVIEW_BEFORE]);

    enum { BEFORE, CHANGE, RATE, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id decay = emit_mul_add(&p, RATE, emit_constant(&p, -self->options->weight_decay),
                                  emit_constant(&p, 1));
    program_output(&p, emit_mul_add(&p, BEFORE, decay, CHANGE));
    return tensor_run(&p, AMP_FLOAT32,
                      TENSORS(parts[PREVIEW_BEFORE], parts[PREVIEW_CHANGE], self->step->rate),
                      &parts[PREVIEW_AFTER]);
}

amp_status fused_adamw_step(const update *self)
{
    const optimized_parameter *parameter = self->parameter;
    amp_tensor *weight = parameter->tensor, *const *slots = parameter->state.slots;
    bool is_stochastic = slots[SLOT_CORRECTION] ||
                         (self->options->stochastic_rounding && dtype_is_low(weight->dtype));
    announce_update(&(update_event){weight, self->step->skip, is_stochastic, preview, self});
    tensor_mark_changed(weight);
    if (self->step->grad_factor)
        tensor_mark_changed(weight->grad);
    for (int32_t s = 0; s < MAX_SLOTS; s++)
        if (slots[s])
            tensor_mark_changed(slots[s]);
    TRY(launch_on(self, parameter->dense_weight, parameter->dense_grad, slots));
    if (self->step->grad_factor && parameter->dense_grad != weight->grad)
        TRY(tensor_copy(weight->grad, parameter->dense_grad));
    if (parameter->dense_weight != weight)
        TRY(tensor_copy(weight, parameter->dense_weight));
    return count_step(self->step, parameter->state.steps);
}
