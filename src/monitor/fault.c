/* Finding the op that made a step's first inf or NaN, and why it did.
 *
 * Healthy models use infinities as masks. So -inf, and an infinity that the caller wrote as a
 * number, are only followed from tensor to tensor. They become the step's fault when they turn into
 * something worse or reach backward, and the op that they started from then takes the blame. */
#include "base/memory.h"
#include "monitor/monitor.h"

/* Below this, no sum of products comes near float32's range, and no cast overflows. */
#define MODEST 0x1p15

/* A storage's id is never 0, and unlike its address is never used again. */
static const void *key_of(const amp_tensor *tensor)
{
    return (const void *)(uintptr_t)tensor->storage->id; // NOLINT(performance-no-int-to-ptr)
}

static void blame(amp_monitor *self, const incident *origin)
{
    bool follows_from_earlier = origin->kind == AMP_FINDING_WEIGHTS && self->first_fault.step &&
                                !incident_is_absorbed(&self->first_fault);
    self->watch.has_fault = true;
    if (!self->first_fault.step ||
        (incident_is_absorbed(&self->first_fault) && !incident_is_absorbed(origin)))
        self->first_fault = *origin;
    if (!self->faults[origin->kind].step && !incident_is_absorbed(origin) && !follows_from_earlier)
        self->faults[origin->kind] = *origin;
}

/* What an op's inputs held. */
typedef struct inspection {
    amp_tensor *flawed; /* the input with the worst flaw, if any has one */
    double largest;
    bool is_partial; /* the op has overwritten one */
} inspection;

static bool is_worse(const amp_tensor *input, flaw found, const inspection *seen, flaw worst)
{
    if (found == FLAWLESS || !seen->flawed)
        return found != FLAWLESS;
    return seen->flawed->is_number == input->is_number ? found > worst : seen->flawed->is_number;
}

/* Notes in `what` their magnitudes and the worst flaw. */
static inspection inspect_inputs(const amp_monitor *self, const op_event *event, incident *what)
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
            seen.flawed = input;
            what->worst = found.worst;
            what->flawed_input = i;
        }
        seen.largest = fmax(seen.largest, found.largest);
        double shown = found.worst == NOT_A_NUMBER ? NAN : INFINITY;
        if (what->input_count < AMP_FINDING_INPUTS)
            what->magnitudes[what->input_count++] = found.worst ? shown : found.largest;
    }
    return seen;
}

/* Whether finite inputs gave `worst` by their size, and not by leaving the op's domain. */
static bool is_overflow(const op_event *event, const inspection *seen, flaw worst)
{
    if (!event->ran->op->formula || seen->is_partial)
        return worst != NOT_A_NUMBER || seen->largest >= MODEST;
    amp_tensor *outputs[OP_MAX_OUTPUTS];
    return rerun_in_float32(event->given, true, outputs) == AMP_OK &&
           extent_of(outputs[0]).worst == FLAWLESS;
}

/* The origin of the flaw in `output`, which is added if this op is it. -1 if it is left to the
 * next op: data that is only moved or cast is named where it is used. */
static int64_t find_origin(amp_monitor *self, const op_event *event, amp_tensor *output, flaw worst)
{
    step_watch *watch = &self->watch;
    incident what = incident_at(self, event, AMP_FINDING_DATA, precision_of(event, output));
    inspection seen = inspect_inputs(self, event, &what);
    if (seen.flawed) {
        int64_t known = pointer_map_find(&watch->origin_by_storage, key_of(seen.flawed));
        if (known >= 0)
            return known;
        what.is_constant = seen.flawed->is_number;
        what.parameter = pointer_map_find(&watch->state_by_storage, seen.flawed->storage);
        if (what.parameter >= 0)
            what.kind = AMP_FINDING_WEIGHTS;
        else if (event->ran->op->only_copies && !what.in_backward)
            return -1;
    } else {
        what.worst = worst;
        what.kind = what.in_backward ? AMP_FINDING_BACKWARD_OVERFLOW : AMP_FINDING_FORWARD_OVERFLOW;
        if (!is_overflow(event, &seen, worst))
            what.kind = AMP_FINDING_INVALID_OPERATION;
    }
    if (error_stuck() != AMP_OK ||
        RESERVE(watch->origins, watch->origin_capacity, watch->origin_count + 1) != AMP_OK)
        return -1;
    watch->origins[watch->origin_count] = what;
    return watch->origin_count++;
}

void fault_trace(amp_monitor *self, const op_event *event, amp_tensor *output, flaw worst)
{
    step_watch *watch = &self->watch;
    if (!watch->has_fault && event->backward_of && watch->suspect >= 0) /* it was the loss */
        blame(self, &watch->origins[watch->suspect]);
    watch->suspect = -1;
    if (watch->has_fault || worst == FLAWLESS)
        return;
    int64_t origin = find_origin(self, event, output, worst);
    if (origin < 0)
        return;
    bool may_be_mask =
        worst == MINUS_INFINITY || (worst == PLUS_INFINITY && watch->origins[origin].is_constant);
    if (!may_be_mask || event->backward_of) {
        blame(self, &watch->origins[origin]);
        return;
    }
    watch->suspect = origin;
    if (pointer_map_find(&watch->origin_by_storage, key_of(output)) < 0)
        pointer_map_add(&watch->origin_by_storage, key_of(output), origin);
}

void fault_end_step(amp_monitor *self)
{
    const step_watch *watch = &self->watch;
    if (!watch->has_fault && watch->suspect >= 0 &&
        watch->origins[watch->suspect].kind == AMP_FINDING_FORWARD_OVERFLOW)
        blame(self, &watch->origins[watch->suspect]);
}
