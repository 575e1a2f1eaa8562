/* A stage's autograd node, and its backward. */
#include "graph/stage.h"

#include "autocast/state.h"
#include "base/memory.h"
#include "graph/passes.h"
#include "graph/tracer.h"

#include <ampkit/autograd.h>

#include <string.h>

static void destroy_backward(backward_routine *self)
{
    routine_destroy(&self->steps);
    free(self->seeds);
    free(self->wanted);
}

static void destroy_stage(void *handle)
{
    stage *self = handle;
    for (int32_t i = 0; i < self->node_count; i++)
        free(self->nodes[i].edges);
    for (int32_t i = 0; i < self->backward_count; i++)
        destroy_backward(&self->backwards[i]);
    routine_destroy(&self->recompute);
    amp_release(self->tables);
    free(self->nodes);
    free(self->inputs);
    free(self->outputs);
    free(self->output_ports);
    free(self->saved);
}

stage *stage_new(void)
{
    return object_new(sizeof(stage), destroy_stage);
}

static amp_tensor **new_tensor_list(int32_t count)
{
    return (amp_tensor **)memory_new((size_t)count, sizeof(amp_tensor *));
}

/* ---- Deriving a backward routine ---- */

static amp_tensor *hollow(const tensor_form *form)
{
    amp_tensor *tensor =
        form->device ? tensor_new_hollow(form->device, &form->layout, form->dtype) : NULL;
    if (tensor)
        tensor->is_number = form->is_number;
    return tensor;
}

/* `tensors` has room for the saved values, the seeds and the gradients. */
static amp_status rehearse(const stage *self, backward_routine *result, amp_tensor **tensors)
{
    int32_t given = self->saved_count + self->output_count;
    tracer rehearsal;
    tracer_begin(&rehearsal, &result->steps, NULL);
    for (int32_t i = 0; i < given; i++) {
        bool is_saved = i < self->saved_count;
        tensors[i] = hollow(is_saved ? &self->saved[i] : &result->seeds[i - self->saved_count]);
        tracer_add_input(&rehearsal, is_saved ? amp_retain(tensors[i]) : tensors[i]);
    }
    tape_run run = {
        .saved = tensors, .seeds = tensors + self->saved_count, .wanted = result->wanted};
    if (stage_run_tape(self, &run, tensors + given) == AMP_OK)
        tracer_return(&rehearsal, tensors + given, self->input_count);
    amp_status status = tracer_end(&rehearsal);
    tracer_destroy(&rehearsal);
    TRY(status);
    TRY(error_stuck());
    return routine_prepare(&result->steps, self->tables);
}

/* A failure, such as an op with no derivative, leaves the routine empty. It is for the real tape
 * to report, if backward ever goes there. */
static amp_status derive(const stage *self, backward_routine *result)
{
    bool grad_was_enabled = amp_is_grad_enabled();
    uint32_t suspended = autocast_suspend();
    amp_set_grad_enabled(false);
    error_state before = *error_thread_state();
    amp_scope scope = amp_scope_begin();
    amp_tensor **tensors =
        new_tensor_list(self->saved_count + self->output_count + self->input_count);
    amp_status status = tensors ? rehearse(self, result, tensors) : AMP_ERR_MEMORY;
    free((void *)tensors);
    scope_close(scope);
    amp_set_grad_enabled(grad_was_enabled);
    autocast_resume(suspended);
    if (status == AMP_OK || status == AMP_ERR_MEMORY)
        return status;
    routine_destroy(&result->steps);
    *error_thread_state() = before;
    return AMP_OK;
}

/* Takes over its two arrays. Returns NULL if there is no room, or another thread is at it. */
static const backward_routine *add_backward(stage *self, backward_routine added)
{
    backward_routine *kept = NULL;
    if (added.seeds && added.wanted && !atomic_exchange(&self->is_deriving, true)) {
        if (self->backward_count < MAX_BACKWARD_ROUTINES && derive(self, &added) == AMP_OK) {
            *(kept = &self->backwards[self->backward_count]) = added;
            self->backward_count++;
        }
        self->is_deriving = false;
    }
    if (!kept)
        destroy_backward(&added);
    return kept;
}

amp_status stage_derive_usual(stage *self)
{
    tensor_form *seeds = memory_new((size_t)self->output_count, sizeof *seeds);
    bool *wanted = memory_new((size_t)self->input_count, sizeof *wanted);
    for (int32_t i = 0; seeds && i < self->output_count; i++) {
        const edge *form = &self->outputs[i].form;
        seeds[i] = (tensor_form){form->device, layout_dense(&form->shape), .dtype = form->dtype};
    }
    for (int32_t i = 0; wanted && i < self->input_count; i++)
        wanted[i] = true;
    add_backward(self, (backward_routine){.seeds = seeds, .wanted = wanted});
    return error_stuck();
}

static bool serves(const stage *self, const backward_routine *candidate, const backward_call *call)
{
    for (int32_t i = 0; i < self->output_count; i++)
        if (!form_fits(&candidate->seeds[i], call->grad_outputs[i]))
            return false;
    for (int32_t i = 0; i < self->input_count; i++)
        if (candidate->wanted[i] != edge_wants_grad(&call->edges[i]))
            return false;
    return true;
}

static bool *list_wanted(const backward_call *call)
{
    bool *wanted = memory_new((size_t)call->node->input_count, sizeof *wanted);
    for (int32_t i = 0; wanted && i < call->node->input_count; i++)
        wanted[i] = edge_wants_grad(&call->edges[i]);
    return wanted;
}

/* NULL if the tape itself must run: for gradients with a history, or for an observer to see. */
static const routine *routine_for(stage *self, const backward_call *call)
{
    if (amp_is_grad_enabled() || observer_has_other(NULL))
        return NULL;
    const backward_routine *found = NULL;
    for (int32_t i = self->backward_count - 1; i >= 0 && !found; i--)
        found = serves(self, &self->backwards[i], call) ? &self->backwards[i] : NULL;
    if (!found) {
        tensor_form *seeds = memory_new((size_t)self->output_count, sizeof *seeds);
        for (int32_t i = 0; seeds && i < self->output_count; i++)
            seeds[i] = form_of(call->grad_outputs[i]);
        found = add_backward(self, (backward_routine){.seeds = seeds, .wanted = list_wanted(call)});
    }
    return found && found->steps.step_count > 0 ? &found->steps : NULL;
}

/* ---- Backward ---- */

/* Gives the caller a reference to each saved value, which may be the only one. */
static amp_status take_saved(const stage *self, const backward_call *call, amp_tensor **saved)
{
    node *owner = (node *)call->node;
    bool recomputes = self->recompute.step_count > 0;
    amp_tensor **kept = recomputes ? new_tensor_list(owner->saved_count) : saved;
    amp_scope scope = amp_scope_begin();
    if (kept && node_unpack(owner, kept) == AMP_OK && recomputes) {
        frame run;
        frame_begin(&run, &self->recompute, kept, owner->attributes);
        frame_finish(&run, saved);
    }
    if (recomputes)
        free((void *)kept);
    for (int32_t i = 0; i < self->saved_count; i++)
        saved[i] = error_stuck() == AMP_OK ? amp_retain(saved[i]) : NULL;
    if (call->is_last && error_stuck() == AMP_OK)
        node_free_saved(owner);
    return scope_close(scope);
}

/* `tensors` has the saved values, and room for the seeds. */
static void run_routine(const stage *self, const routine *steps, const backward_call *call,
                        amp_tensor **tensors)
{
    memcpy((void *)(tensors + self->saved_count), (const void *)call->grad_outputs,
           (size_t)self->output_count * sizeof(amp_tensor *));
    frame run;
    frame_begin(&run, steps, tensors, call->node->attributes);
    for (int32_t i = 0; i < self->saved_count; i++)
        amp_release(tensors[i]);
    frame_finish(&run, call->grads);
    for (int32_t i = 0; i < self->input_count; i++)
        if (amp_is_none(call->grads[i]))
            call->grads[i] = NULL;
}

static void run_tape(const stage *self, const backward_call *call, amp_tensor *const *saved)
{
    bool *wanted = list_wanted(call);
    tape_run run = {saved, call->grad_outputs, wanted, call->node->attributes,
                    amp_is_grad_enabled() ? call->node->edges : NULL};
    stage_run_tape(self, &run, call->grads);
    free(wanted);
}

static void stage_backward(const backward_call *call)
{
    stage *self = call->node->payload;
    const routine *steps = routine_for(self, call);
    amp_tensor **tensors = new_tensor_list(self->saved_count + self->output_count);
    if (tensors && take_saved(self, call, tensors) == AMP_OK) {
        if (steps)
            run_routine(self, steps, call, tensors);
        else
            run_tape(self, call, tensors);
    }
    free((void *)tensors);
}

/* ---- The node ---- */

static node *new_node(stage *self, const frame *run, int32_t kept, const port_target *ports)
{
    edge *edges = memory_new((size_t)self->input_count, sizeof *edges);
    if (!edges)
        return NULL;
    for (int32_t i = 0; i < self->input_count; i++) {
        const port_target *target = &ports[self->inputs[i].port];
        edges[i] = self->inputs[i].form;
        edges[i].producer = target->producer;
        edges[i].leaf = target->leaf;
        edges[i].output = target->output;
    }
    node_sizes sizes = {self->output_count, kept,
                        (size_t)self->draw_count * sizeof(random_stretch)};
    node *made = node_from_edges("a compiled function", edges, self->input_count, sizes,
                                 run->draws + self->first_draw);
    free(edges);
    return made;
}

amp_status stage_record(stage *self, const frame *run, const step *save, port_target *ports)
{
    node *made = new_node(self, run, save->input_count, ports);
    if (!made)
        return error_last();
    made->backward = stage_backward;
    made->unpacks_itself = true;
    made->payload = amp_retain(self);
    for (int32_t i = 0; i < self->output_count; i++)
        ports[self->output_ports[i]] = (port_target){.producer = made, .output = i};
    amp_scope scope = amp_scope_begin();
    for (int32_t i = 0; i < save->input_count && error_stuck() == AMP_OK; i++) {
        const amp_tensor *value = frame_tensor(run, &save->operands[i]);
        if (value)
            node_save(made, i, -1, value);
    }
    return scope_close(scope);
}
