/* A step over all parameters. Rates and step counts are read on the device. */
#include "optim/step.h"

#include "optim/clip.h"
#include "tape/grad_scale.h"
#include "tensor/launch.h"

#include <inttypes.h>
#include <math.h>

amp_status count_step(const step_context *step, amp_tensor *steps)
{
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_add(&p, 0, emit_constant(&p, 1)));
    return tensor_run_unless(step->skip, &p, AMP_INT64, &steps, &steps);
}

/* Makes a piece of state, as zeros, or has it follow a parameter that was moved or converted. */
static amp_tensor *settle(amp_tensor *held, device *where, const tensor_shape *shape,
                          amp_dtype dtype)
{
    if (!held)
        return tensor_zeros(where, shape, dtype);
    bool fits = tensor_device(held) == where && held->dtype == dtype;
    return fits ? held : tensor_copy_as(held, where, dtype);
}

/* A slot that is no longer needed is dropped, unless none is needed. */
static amp_status prepare_state(const amp_optimizer *self, optimized_parameter *parameter,
                                device *where)
{
    const amp_optimizer_options *options = &self->groups[parameter->group];
    const amp_tensor *weight = parameter->tensor;
    parameter_state next = {0};
    bool has_state = false;
    for (int32_t s = 0; optimizer_slot(self, s); s++) {
        const state_slot *slot = optimizer_slot(self, s);
        if (slot->is_needed && !slot->is_needed(weight, options))
            continue;
        tensor_shape shape = slot_shape(slot, tensor_shape_of(weight));
        next.slots[s] =
            settle(parameter->state.slots[s], where, &shape, slot_dtype(slot, weight, options));
        has_state = true;
    }
    if (!has_state)
        return AMP_OK;
    next.steps = settle(parameter->state.steps, where, &(tensor_shape){0}, AMP_INT64);
    TRY(error_stuck());
    parameter_state_assign(&parameter->state, &next);
    return AMP_OK;
}

static amp_status prepare_parameters(amp_optimizer *self, device *where)
{
    const algorithm_def *algorithm = optimizer_algorithm(self);
    amp_tensor *steps = settle(self->steps, where, &(tensor_shape){0}, AMP_INT64);
    TRY(error_stuck());
    tensor_assign(&self->steps, steps);
    for (int64_t i = 0; i < self->parameter_count; i++) {
        optimized_parameter *parameter = &self->parameters[i];
        for (int64_t k = 0; parameter->tensor->grad && k < part_count(parameter); k++) {
            TRY(prepare_state(self, part_at(parameter, k), where));
            if (algorithm->prepare)
                TRY(algorithm->prepare(part_at(parameter, k), &self->groups[parameter->group]));
        }
    }
    return AMP_OK;
}

/* The norm of all gradients; NULL if no group limits it, and after an error. */
static amp_tensor *measure_gradients(const amp_optimizer *self)
{
    double limit = 0;
    for (int64_t g = 0; g < self->group_count; g++)
        limit = fmax(limit, self->groups[g].max_grad_norm);
    if (limit == 0)
        return NULL;
    amp_list *parameters = amp_list_new();
    for (int64_t i = 0; i < self->parameter_count; i++) {
        optimized_parameter *parameter = &self->parameters[i];
        if (parameter->shards && !parameter->tensor->grad) /* so its shards have no views */
            continue;
        for (int64_t k = 0; k < part_count(parameter); k++)
            amp_list_append(parameters, "", part_at(parameter, k)->tensor);
    }
    return error_stuck() == AMP_OK ? clip_measure("optimizer_step", parameters, limit, 2) : NULL;
}

amp_status step_prepare(amp_optimizer *self, device *where, amp_tensor *skip, step_plan *plan)
{
    amp_dtype widest = device_widest_float(where);
    plan->context = (step_context){.skip = tensor_on(skip, where),
                                   .rate = tensor_new_cell(where, widest),
                                   .step_size = tensor_new_cell(where, widest),
                                   .inverse_correction = tensor_new_cell(where, widest)};
    plan->norm = measure_gradients(self);
    plan->factor = plan->norm ? tensor_new_cell(where, plan->norm->dtype) : NULL;
    TRY(prepare_parameters(self, where));
    plan->context.clock = self->steps;
    return AMP_OK;
}

amp_status step_apply(amp_optimizer *self, amp_tensor *skip, const step_plan *plan)
{
    step_context step = plan->context;
    tensor_assign(&self->last_skip, skip);
    int64_t rated_group = -1;
    for (int64_t i = 0; i < self->parameter_count; i++) {
        optimized_parameter *parameter = &self->parameters[i];
        const amp_optimizer_options *options = &self->groups[parameter->group];
        if (!parameter->tensor->grad)
            continue;
        if (parameter->group != rated_group) {
            double limit = options->max_grad_norm;
            step.grad_factor = limit > 0 ? clip_factor(plan->factor, plan->norm, limit) : NULL;
            TRY(schedule_compute_rate(self, parameter->group, self->steps, step.rate));
        }
        rated_group = parameter->group;
        for (int64_t k = 0; k < part_count(parameter); k++)
            TRY(optimizer_algorithm(self)->step(
                &(update){&step, options, part_at(parameter, k), i}));
    }
    return count_step(&step, self->steps);
}

amp_status optimizer_find_device(const char *call, const amp_optimizer *self, device **found)
{
    *found = NULL;
    for (int64_t i = 0; i < self->parameter_count; i++) {
        const amp_tensor *weight = self->parameters[i].tensor;
        if (!weight->grad)
            continue;
        if (*found && *found != tensor_device(weight))
            return FAIL(AMP_ERR_DEVICE,
                        "%s: the parameters are on %s and %s; give each device its own optimizer",
                        call, (*found)->name, tensor_device(weight)->name);
        *found = tensor_device(weight);
    }
    return AMP_OK;
}

/* Gradients that were reduce-scattered are of use only to the optimizer that they were for. */
static amp_status check_not_scattered(const amp_optimizer *self)
{
    uint64_t ours = self->sharding ? self->sharding->digest : 0;
    for (int64_t i = 0; i < self->parameter_count; i++) {
        const amp_tensor *grad = self->parameters[i].tensor->grad;
        if (grad && grad->scattered_by && grad->scattered_by != ours)
            return FAIL(AMP_ERR_STATE,
                        "optimizer_step: the gradient of parameter %" PRId64
                        " was reduce-scattered for another optimizer",
                        i);
    }
    return AMP_OK;
}

amp_status optimizer_step_unless(amp_optimizer *self, amp_tensor *skip)
{
    device *where = NULL;
    TRY(error_stuck());
    TRY(require_handle(self, "optimizer_step", "the optimizer"));
    TRY(optimizer_find_device("optimizer_step", self, &where));
    if (!where)
        return AMP_OK;
    TRY(check_not_scattered(self));
    amp_scope scope = amp_scope_begin();
    step_plan plan;
    if (self->sharding)
        self->sharding->step(self, where, skip);
    else if (step_prepare(self, where, skip, &plan) == AMP_OK)
        step_apply(self, skip, &plan);
    return scope_close(scope);
}

amp_status amp_optimizer_step(amp_optimizer *optimizer)
{
    for (int64_t i = 0; optimizer && i < optimizer->parameter_count; i++)
        TRY(grad_check_ready("optimizer_step", optimizer->parameters[i].tensor, i));
    return optimizer_step_unless(optimizer, NULL);
}

bool amp_optimizer_last_step_skipped(const amp_optimizer *optimizer)
{
    return require_handle(optimizer, "optimizer_last_step_skipped", "the optimizer") == AMP_OK &&
           optimizer->last_skip && amp_item(optimizer->last_skip) > 0;
}
