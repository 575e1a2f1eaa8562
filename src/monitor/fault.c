/* Finding the op that made a step's first inf or NaN, and why it did.
 *
 * Healthy models use infinities as masks. So -inf, and an infinity that the caller wrote as a
 * number, are only followed from tensor to tensor. They become the step's fault when they turn into
 * something worse or reach the loss, and the op that they started from then takes the blame.
 *
 * An overflow that a scaler handles corrupts the gradients and everything computed from them. After
 * it, only forward passes are searched, such as those of further micro-batches. */
#include "base/memory.h"
#include "monitor/monitor.h"

/* Below this, no sum of products comes near float32's range, and no cast overflows. */
#define MODEST 0x1p15

/* Unlike an address, a serial number is never used again. It must not be 0. */
static const void *key_from(uint64_t number)
{
    return (const void *)(uintptr_t)number; // NOLINT(performance-no-int-to-ptr)
}

static const void *key_of(const amp_tensor *tensor)
{
    return key_from(tensor->storage->id);
}

static void blame(amp_monitor *self, int64_t index)
{
    step_watch *watch = &self->watch;
    const monitor_event *origin = &watch->origins[index];
    if (watch->has_fault)
        return;
    watch->has_fault = origin->step && !monitor_event_is_absorbed(origin);
    if (!watch->has_fault)
        watch->spoiled_by = index;
    bool follows_from_earlier = origin->kind == AMP_FINDING_WEIGHTS && self->first_fault.step &&
                                !monitor_event_is_absorbed(&self->first_fault);
    if (!self->first_fault.step ||
        (monitor_event_is_absorbed(&self->first_fault) && watch->has_fault))
        self->first_fault = *origin;
    if (!self->faults[origin->kind].step && watch->has_fault && !follows_from_earlier)
        self->faults[origin->kind] = *origin;
}

/* What an op's inputs held. */
typedef struct inspection {
    amp_tensor *nonfinite; /* the input with the worst non-finite value, if any */
    double largest;
    bool is_partial; /* the op has overwritten one */
} inspection;

static bool is_worse(const amp_tensor *input, nonfinite_kind found, const inspection *seen,
                     nonfinite_kind worst)
{
    if (found == ALL_FINITE || !seen->nonfinite)
        return found != ALL_FINITE;
    return seen->nonfinite->is_number == input->is_number ? found > worst
                                                          : seen->nonfinite->is_number;
}

/* Notes in `what` their magnitudes and the worst non-finite kind. */
static inspection inspect_inputs(const amp_monitor *self, const op_event *event,
                                 monitor_event *what)
{
    inspection seen = {0};
    for (int32_t i = 0; i < event->given->input_count; i++) {
        amp_tensor *input = event->given->inputs[i];
        if (!is_floating_tensor(input))
            continue;
        bool is_gone = event->in_place && input->storage == event->outputs[0]->storage;
        extent found = is_gone ? self->watch.overwritten : extent_of(input);
        seen.is_partial = seen.is_partial || is_gone;
        if (is_worse(input, found.worst, &seen, what->worst)) {
            seen.nonfinite = input;
            what->worst = found.worst;
            what->nonfinite_input = i;
        }
        seen.largest = fmax(seen.largest, found.largest);
        double shown = found.worst == NOT_A_NUMBER ? NAN : INFINITY;
        if (what->input_count < AMP_FINDING_INPUTS)
            what->magnitudes[what->input_count++] = found.worst ? shown : found.largest;
    }
    return seen;
}

/* Whether finite inputs gave `worst` by their size, and not by leaving the op's domain. */
static bool is_overflow(const op_event *event, const inspection *seen, nonfinite_kind worst)
{
    if (!event->ran->op->expression || seen->is_partial)
        return worst != NOT_A_NUMBER || seen->largest >= MODEST;
    amp_tensor *outputs[OP_MAX_OUTPUTS];
    return rerun_in_float32(event->given, true, outputs) == AMP_OK &&
           extent_of(outputs[0]).worst == ALL_FINITE;
}

static int64_t add_origin(step_watch *watch, const monitor_event *what)
{
    if (error_stuck() != AMP_OK ||
        RESERVE(watch->origins, watch->origin_capacity, watch->origin_count + 1) != AMP_OK)
        return -1;
    watch->origins[watch->origin_count] = *what;
    return watch->origin_count++;
}

static bool is_gradient(const amp_monitor *self, const amp_tensor *tensor)
{
    const amp_list *state = self->outline.state;
    for (int64_t i = 0; i < state->count; i++) {
        const amp_tensor *gradient = state->entries[i].tensor->grad;
        if (gradient && gradient->storage == tensor->storage)
            return true;
    }
    return false;
}

/* The origin of a non-finite value in an op's input. -1 if it is left to the next op: data that is
 * only moved or cast is named where it is used. */
static int64_t origin_of_input(amp_monitor *self, const op_event *event,
                               const amp_tensor *nonfinite, monitor_event *what)
{
    step_watch *watch = &self->watch;
    int64_t known = pointer_map_find(&watch->origin_by_storage, key_of(nonfinite));
    if (known >= 0)
        return known;
    if (is_gradient(self, nonfinite)) /* from another rank or an earlier step, and so unseen */
        return add_origin(watch, &(monitor_event){0});
    what->is_constant = nonfinite->is_number;
    what->parameter = pointer_map_find(&watch->state_by_storage, nonfinite->storage);
    if (what->parameter >= 0)
        what->kind = AMP_FINDING_WEIGHTS;
    else if (event->ran->op->only_copies && !what->in_backward)
        return -1;
    return add_origin(watch, what);
}

/* The origin of the non-finite values in `output`, or -1. If this op made them, it is added as a
 * new origin. */
static int64_t find_origin(amp_monitor *self, const op_event *event, amp_tensor *output,
                           nonfinite_kind worst)
{
    step_watch *watch = &self->watch;
    bool is_user_function = event->ran->op->is_user_function;
    bool is_forward_pass =
        !event->backward_of && (self->outline.current != OUTSIDE || output->requires_grad);
    if (watch->spoiled_by >= 0 && !is_forward_pass)
        return watch->spoiled_by;
    int64_t inner =
        is_user_function ? pointer_map_find(&watch->origin_by_storage, key_of(output)) : -1;
    if (inner >= 0)
        return inner;
    monitor_event what =
        monitor_event_at(self, event, AMP_FINDING_DATA, precision_of(event, output));
    inspection seen = inspect_inputs(self, event, &what);
    if (seen.nonfinite)
        return origin_of_input(self, event, seen.nonfinite, &what);
    what.worst = worst;
    what.kind = what.in_backward ? AMP_FINDING_BACKWARD_OVERFLOW : AMP_FINDING_FORWARD_OVERFLOW;
    /* Inside a user's kernel, an overflow may have become NaN. A lower scale will tell. */
    if (!(is_user_function && monitor_event_is_absorbed(&what)) &&
        !is_overflow(event, &seen, worst))
        what.kind = AMP_FINDING_INVALID_OPERATION;
    return add_origin(watch, &what);
}

static void remember(pointer_map *origins, const void *key, int64_t origin)
{
    if (pointer_map_find(origins, key) < 0)
        pointer_map_add(origins, key, origin);
}

void fault_trace(amp_monitor *self, const op_event *event, amp_tensor *output, nonfinite_kind worst)
{
    step_watch *watch = &self->watch;
    watch->suspect = -1;
    if (watch->has_fault || worst == ALL_FINITE)
        return;
    int64_t origin = find_origin(self, event, output, worst);
    if (origin < 0)
        return;
    /* After an overflow in the gradients, a tensor with no history may be a gradient or the next
     * batch. */
    if (origin != watch->spoiled_by || output->requires_grad)
        remember(&watch->origin_by_storage, key_of(output), origin);
    bool may_be_mask =
        worst == MINUS_INFINITY || (worst == PLUS_INFINITY && watch->origins[origin].is_constant);
    if (!may_be_mask || event->backward_of) {
        blame(self, origin);
        return;
    }
    watch->suspect = origin;
    if (output->node && tensor_numel(output) == 1)
        remember(&watch->origin_by_node, key_from(output->node->sequence + 1), origin);
}

/* A forward pass that ends in an overflow was not making a mask. */
static void end_forward(amp_monitor *self)
{
    step_watch *watch = &self->watch;
    if (watch->suspect >= 0 && watch->origins[watch->suspect].kind == AMP_FINDING_FORWARD_OVERFLOW)
        blame(self, watch->suspect);
    watch->suspect = -1;
}

void fault_see_backward(amp_monitor *self, const node *grad_fn)
{
    int64_t origin = pointer_map_find(&self->watch.origin_by_node, key_from(grad_fn->sequence + 1));
    if (origin >= 0)
        blame(self, origin);
    end_forward(self);
}

void fault_end_step(amp_monitor *self)
{
    end_forward(self);
    if (!self->watch.has_fault && self->watch.failure == AMP_OK)
        self->latest_healthy = self->step;
}
