/* Running a trace in place of its function. */
#include "base/memory.h"
#include "graph/trace.h"
#include "tensor/launch.h"
#include "tensor/list.h"

#include <ampkit/autograd.h>

typedef struct replay {
    const trace *trace;
    frame frame;
    amp_tensor **inputs; /* one allocation with the next */
    port_target *ports;
} replay;

static port_target target_of(amp_tensor *tensor)
{
    return (port_target){tensor->node, tensor->node ? NULL : tensor, tensor->output};
}

/* Makes the tensors that a call or the return hands to the user. The scope owns them. */
static amp_status hand_over(const replay *self, const step *giver, const handover *list,
                            amp_tensor **tensors)
{
    for (int32_t i = 0; i < giver->input_count; i++) {
        if (list[i].same_as != ABSENT || list[i].input != ABSENT) {
            tensors[i] =
                list[i].same_as != ABSENT ? tensors[list[i].same_as] : self->inputs[list[i].input];
            continue;
        }
        if (!(tensors[i] = frame_tensor(&self->frame, &giver->operands[i])))
            return error_last();
        if (list[i].is_view)
            tensors[i]->is_view = true;
        if (list[i].is_outdated)
            tensors[i]->rewrites_seen--;
        if (list[i].port != NO_PORT)
            node_attach(self->ports[list[i].port].producer, self->ports[list[i].port].output,
                        tensors[i]);
    }
    return AMP_OK;
}

/* ---- Users' functions ---- */

bool function_copy(const amp_function *original, amp_function *copy)
{
    *copy = *original;
    if (!original->user_data)
        return true;
    callback_frame outside;
    callback_enter(&outside);
    copy->user_data = original->copy ? original->copy(original->user_data) : NULL;
    callback_leave(&outside);
    return copy->user_data != NULL;
}

/* The steps that follow were worked out for one form of result. Strides can be made to fit. */
static amp_tensor *as_traced(const replay *self, const step *call, int32_t index,
                             amp_tensor *result)
{
    const operand *traced = &step_outputs(call)[index];
    device *where = self->trace->forward.buffers[traced->buffer].device;
    bool is_alike = result->dtype == traced->dtype && tensor_device(result) == where &&
                    shape_equal(tensor_shape_of(result), &traced->layout.shape);
    if (is_alike && layouts_agree(&result->layout, &traced->layout))
        return result;
    if (!is_alike || !layout_is_gapless(&traced->layout))
        return FAIL_NULL(AMP_ERR_STATE,
                         "the custom function \"%s\" returned %s %s on %s, unlike the %s %s on %s "
                         "that was traced; call it outside the compiled function",
                         call->name, amp_dtype_name(result->dtype),
                         SHAPE_TEXT(tensor_shape_of(result)), tensor_device(result)->name,
                         amp_dtype_name(traced->dtype), SHAPE_TEXT(&traced->layout.shape),
                         where->name);
    amp_tensor *copy = tensor_new_strided(where, &traced->layout, traced->dtype);
    return tensor_copy(copy, result) == AMP_OK ? copy : NULL;
}

static amp_list *apply_again(const traced_call *traced, amp_tensor *const *inputs, int32_t count)
{
    amp_function function;
    if (!function_copy(&traced->function->def, &function))
        return FAIL_NULL(AMP_ERR_CALLBACK, "the custom function \"%s\" could not be copied",
                         traced->function->name);
    bool grad_was_enabled = amp_is_grad_enabled();
    amp_autocast_begin_from(traced->autocast); /* which ends with the scope */
    amp_set_grad_enabled(traced->grad_enabled);
    amp_list *outputs = amp_apply(&function, inputs, count);
    amp_set_grad_enabled(grad_was_enabled);
    return outputs;
}

/* Returns a reference to the call's node, if it has one. */
static node *take_results(const replay *self, const step *call, const amp_list *outputs)
{
    if (outputs->count != call->output_count)
        return FAIL_NULL(AMP_ERR_STATE,
                         "the custom function \"%s\" returned %d tensors, unlike the %d that were "
                         "traced; call it outside the compiled function",
                         call->name, (int)outputs->count, call->output_count);
    int32_t first_port = self->trace->calls[call->number].first_port;
    node *recorded = NULL;
    for (int32_t i = 0; i < call->output_count; i++) {
        amp_tensor *result = outputs->entries[i].tensor;
        frame_bind(&self->frame, &step_outputs(call)[i], as_traced(self, call, i, result));
        if (result->node && first_port != NO_PORT) {
            self->ports[first_port + i] = target_of(result);
            recorded = result->node;
        }
    }
    return amp_retain(recorded);
}

static void call_function(const replay *self, const step *call, amp_tensor **inputs)
{
    const traced_call *traced = &self->trace->calls[call->number];
    amp_scope scope = amp_scope_begin();
    const amp_list *outputs = hand_over(self, call, traced->inputs, inputs) == AMP_OK
                                  ? apply_again(traced, inputs, call->input_count)
                                  : NULL;
    node *recorded = outputs ? take_results(self, call, outputs) : NULL;
    scope_close(scope);
    scope_adopt(recorded);
}

/* ---- The whole ---- */

static void run(replay *self, amp_list *outputs)
{
    amp_tensor **handed = self->frame.operands; /* no launch is using them meanwhile */
    for (const step *next = NULL; (next = frame_advance(&self->frame));) {
        if (next->kind == STEP_SAVE)
            stage_record(self->trace->stages[next->number], &self->frame, next, self->ports);
        else if (next->kind == STEP_CALL)
            call_function(self, next, handed);
        else if (hand_over(self, next, self->trace->outputs, handed) == AMP_OK)
            for (int32_t i = 0; i < next->input_count; i++)
                amp_list_append(outputs, "", handed[i]);
    }
}

amp_list *trace_replay(trace *self, amp_tensor *const *arguments)
{
    const guards *guarded = &self->guards;
    replay state = {.trace = self};
    state.inputs =
        (amp_tensor **)memory_new(1, (size_t)guarded->tensor_count * sizeof(amp_tensor *) +
                                         (size_t)self->port_count * sizeof(port_target) +
                                         (size_t)self->draw_count * sizeof(random_stretch));
    if (!state.inputs)
        return NULL;
    state.ports = (port_target *)(state.inputs + guarded->tensor_count);
    for (int64_t i = 0; i < guarded->tensor_count; i++) {
        state.inputs[i] = i < guarded->argument_count ? arguments[i] : guarded->tensors[i].captured;
        if (self->input_ports[i] != NO_PORT)
            state.ports[self->input_ports[i]] = target_of(state.inputs[i]);
    }
    atomic_fetch_add_explicit(&self->replays, 1, memory_order_relaxed);

    amp_list *outputs = amp_list_new();
    autocast_hold_cache(); /* the traced code may have opened regions that a replay does not */
    frame_begin(&state.frame, &self->forward, state.inputs,
                (random_stretch *)(state.ports + self->port_count));
    run(&state, outputs);
    frame_end(&state.frame);
    autocast_release_cache();
    free((void *)state.inputs);
    return outputs;
}
