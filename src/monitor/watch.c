/* A watched step: the hooks into ops, modules and optimizers. */
#include "base/memory.h"
#include "monitor/monitor.h"
#include "quant/emulate.h"

#include <stdio.h>

#define MONITOR_OF(part, member) ((amp_monitor *)((char *)(part)-offsetof(amp_monitor, member)))

/* ---- Work that must not disturb the step ---- */

/* Saves the error state, so that the monitor's errors reach neither the step's scope nor the
 * thread. */
typedef struct saved_errors {
    callback_frame frame;
    amp_scope scope;
} saved_errors;

static bool isolate_errors(const amp_monitor *self, saved_errors *work)
{
    if (self->watch.failure != AMP_OK)
        return false;
    callback_enter(&work->frame);
    work->scope = amp_scope_begin();
    return true;
}

static void restore_errors(amp_monitor *self, const saved_errors *work)
{
    step_watch *watch = &self->watch;
    watch->failure = scope_close(work->scope);
    if (watch->failure != AMP_OK)
        snprintf(watch->failure_message, sizeof watch->failure_message, "%s", amp_error_message());
    callback_leave(&work->frame);
    *error_thread_state() = work->frame.error;
}

/* ---- Where an op belongs ---- */

static void mark_module(outline *moved)
{
    amp_monitor *self = MONITOR_OF(moved, outline);
    step_watch *watch = &self->watch;
    saved_errors work;
    if (!isolate_errors(self, &work))
        return;
    if (RESERVE(watch->marks, watch->mark_capacity, watch->mark_count + 1) == AMP_OK)
        watch->marks[watch->mark_count++] = (module_mark){node_next_sequence(), moved->current};
    restore_errors(self, &work);
}

static int64_t module_of(const amp_monitor *self, const op_event *event)
{
    if (!event->backward_of)
        return self->outline.current;
    const module_mark *marks = self->watch.marks;
    int64_t low = 0, high = self->watch.mark_count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (marks[middle].sequence <= event->backward_of->sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? marks[low - 1].module_index : OUTSIDE;
}

monitor_event monitor_event_at(const amp_monitor *self, const op_event *event,
                               amp_finding_kind kind, amp_dtype dtype)
{
    monitor_event what = {.kind = kind,
                          .dtype = dtype,
                          .step = self->step,
                          .module_index = module_of(self, event),
                          .parameter = -1,
                          .in_backward = event->backward_of != NULL,
                          .scale = self->watch.scale,
                          .can_back_off = self->watch.scale > self->least_scale,
                          .follows_healthy_step =
                              self->step > 1 && self->latest_healthy == self->step - 1};
    snprintf(what.op, sizeof what.op, "%s",
             event->backward_of ? event->backward_of->name : event->ran->op->name);
    return what;
}

amp_dtype precision_of(const op_event *event, const amp_tensor *output)
{
    const op_call *call = event->ran;
    bool is_stored_wider = call->op->traits.kind == OP_MATMUL && !call->op->handles_float8;
    return is_stored_wider ? call->inputs[0]->dtype : output->dtype;
}

/* ---- Ops ---- */

/* Single numbers, such as a loss and its scaled copy, say nothing of a range. */
static void measure_activation(amp_monitor *self, const op_event *event, double largest)
{
    amp_tensor *output = event->outputs[0];
    if (!event->ran->op->only_copies && !event->in_place && tensor_numel(output) > 1)
        histogram_add(&self->modules[self->outline.current].activations, sample_of(output), largest,
                      output->dtype);
}

static void look_at(amp_monitor *self, const op_event *event)
{
    const op_def *op = event->ran->op;
    bool makes_float8 = is_float8_cast(event);
    /* A forward op's other outputs are statistics, which may well be infinite. */
    int32_t count = event->backward_of || makes_float8 ? 1 + op->extra_outputs : 1;
    amp_tensor *wide[OP_MAX_OUTPUTS] = {NULL};
    for (int32_t i = 0; i < count && error_stuck() == AMP_OK; i++) {
        amp_tensor *output = event->outputs[i];
        if (!is_floating_tensor(output) || tensor_numel(output) == 0)
            continue;
        extent found = extent_of(output);
        fault_trace(self, event, output, found.worst);
        if (makes_float8 || op == &block_round_op)
            continue;
        if (event->backward_of)
            measure_gradient(self, event, i, found.largest, wide);
        else
            measure_activation(self, event, found.largest);
    }
    if (makes_float8)
        measure_float8_cast(self, event);
    else if (op == &block_round_op)
        measure_block_rounding(self, event);
    else if (error_stuck() == AMP_OK)
        measure_matmul_error(self, event);
}

static void op_starts(op_observer *observer, const op_call *given)
{
    amp_monitor *self = MONITOR_OF(observer, observer);
    saved_errors work;
    self->watch.overwritten = (extent){0};
    if (!given->into || !given->op->expression || !is_floating_tensor(given->into) ||
        !isolate_errors(self, &work))
        return;
    self->watch.overwritten = extent_of(given->into);
    restore_errors(self, &work);
}

/* A view has no new values, and neither has a checkpoint's recomputation. */
static void op_ran(op_observer *observer, const op_event *event)
{
    amp_monitor *self = MONITOR_OF(observer, observer);
    const op_def *op = event->ran->op;
    saved_errors work;
    if (event->backward_of)
        fault_see_backward(self, event->backward_of);
    if ((!op->launch && !op->expression) || tape_is_recomputing() || !isolate_errors(self, &work))
        return;
    look_at(self, event);
    restore_errors(self, &work);
}

/* Only its inf and NaN are traced: any ops in it have been counted already. */
static void function_ran(op_observer *observer, const op_event *event)
{
    amp_monitor *self = MONITOR_OF(observer, observer);
    amp_tensor *result = event->outputs[0];
    saved_errors work;
    if (event->backward_of)
        fault_see_backward(self, event->backward_of);
    if (!result || !is_floating_tensor(result) || tape_is_recomputing() ||
        !isolate_errors(self, &work))
        return;
    fault_trace(self, event, result, extent_of(result).worst);
    restore_errors(self, &work);
}

static void will_update(update_watcher *watcher, const update_event *event)
{
    amp_monitor *self = MONITOR_OF(watcher, update_watcher);
    saved_errors work;
    if (!isolate_errors(self, &work))
        return;
    measure_update(self, event);
    restore_errors(self, &work);
}

/* ---- Attaching ---- */

static void clear_watch(step_watch *watch)
{
    free(watch->marks);
    free(watch->origins);
    pointer_map_clear(&watch->state_by_storage);
    pointer_map_clear(&watch->origin_by_storage);
    pointer_map_clear(&watch->origin_by_node);
}

/* By storage, so that views of a weight are found too. Moving a model changes it. */
static amp_status index_state(amp_monitor *self)
{
    const amp_list *state = self->outline.state;
    for (int64_t i = 0; i < state->count; i++) {
        const storage *memory = state->entries[i].tensor->storage;
        if (pointer_map_find(&self->watch.state_by_storage, memory) < 0)
            TRY(pointer_map_add(&self->watch.state_by_storage, memory, i));
    }
    return AMP_OK;
}

amp_status watch_begin(amp_monitor *self, double scale)
{
    self->watch = (step_watch){.scale = scale, .suspect = -1, .spoiled_by = -1};
    amp_status status = index_state(self);
    if (status != AMP_OK) {
        clear_watch(&self->watch);
        return status;
    }
    self->outline.current = OUTSIDE;
    self->outline.moved = mark_module;
    self->observer =
        (op_observer){.op_starts = op_starts, .op_ran = op_ran, .function_ran = function_ran};
    self->update_watcher.will_update = will_update;
    module_set_watcher(&self->outline.watcher);
    optimizer_set_watcher(&self->update_watcher);
    observer_add(&self->observer);
    return AMP_OK;
}

void watch_end(amp_monitor *self)
{
    observer_remove(&self->observer);
    optimizer_set_watcher(NULL);
    module_set_watcher(NULL);
    fault_end_step(self);
    clear_watch(&self->watch);
}
