/* All that the tracer hears of besides ops. */
#include "base/memory.h"
#include "graph/tracer.h"
#include "tensor/list.h"

#include <ampkit/autograd.h>

#include <inttypes.h>
#include <stdio.h>

/* NULL unless it is listening. */
static tracer *listener(void)
{
    return tracer_is_listening(tracer_current()) ? tracer_current() : NULL;
}

/* For what the traced code does, as against what is found in the end. */
static amp_status refuse_here(tracer *self, const char *what)
{
    char placed[REASON_BYTES];
    if (self->last_op)
        snprintf(placed, sizeof placed, "%s, after op %" PRId64 " (%s)", what, self->op_count,
                 self->last_op);
    else
        snprintf(placed, sizeof placed, "%s, before its first op", what);
    return tracer_refuse(self, placed);
}

static void obstacle(const char *what)
{
    if (listener())
        refuse_here(listener(), what);
}

/* ---- Tensors ---- */

static bool is_old(const tracer *self, const amp_tensor *tensor)
{
    return tensor->storage->id <= self->latest_old_storage;
}

static void queried(const amp_tensor *tensor)
{
    tracer *self = listener();
    if (self && self->trace && !tracer_find(self, tensor) && is_old(self, tensor))
        tracer_operand(self, tensor);
}

static void aliased(const amp_tensor *alias, const amp_tensor *source)
{
    tracer *self = tracer_current();
    queried(source);
    if (self->op_depth == 0)
        tracer_check_hidden_use(self, source);
    const known_tensor *known = tracer_find(self, source);
    if (known)
        tracer_know(self, alias, known->buffer);
}

static void destroyed(const amp_tensor *tensor)
{
    known_tensor *known = tracer_find(tracer_current(), tensor);
    if (known)
        known->handle = NULL;
}

static void constant(const amp_tensor *tensor)
{
    tracer *self = listener();
    if (self && tensor)
        tracer_know(self, tensor, tracer_new_buffer(self, tensor, FROM_CONSTANT, 0).buffer);
}

static amp_status reached(const amp_tensor *tensor, const char *call)
{
    tracer *self = tracer_current();
    if (self->op_depth == 0)
        tracer_check_hidden_use(self, tensor);
    if (!tracer_is_listening(self))
        return AMP_OK;
    const known_tensor *known = tracer_find(self, tensor);
    const traced_buffer *memory = known ? &self->buffers[known->buffer] : NULL;
    /* The library's own temporaries are refused if they ever reach an op or the host. */
    if (memory ? memory->origin == FROM_CONSTANT && memory->last_write < 0 && !memory->may_outlive
               : !call && !is_old(self, tensor))
        return AMP_OK;
    char what[80] = "it works on a tensor outside any op, as an optimizer does";
    if (call)
        snprintf(what, sizeof what, "it reads a tensor's value with %s", call);
    return refuse_here(self, what);
}

static amp_tensor *grad_keeper(amp_tensor *tensor)
{
    const tracer *self = tracer_current();
    obstacle("it reads or sets a gradient, or changes requires_grad");
    for (int64_t i = 0; i < self->input_count; i++)
        if (self->inputs[i].tensor == tensor && self->inputs[i].original)
            return self->inputs[i].original;
    return tensor;
}

/* ---- Random numbers, modules and nodes ---- */

void tracer_check_draws(tracer *self)
{
    if (self->has_unused_draw)
        tracer_refuse(self, "it draws random numbers on the host, as randperm does");
}

static void drew(amp_generator *generator, int64_t words, uint64_t seed, uint64_t position)
{
    tracer *self = listener();
    if (!self)
        return;
    if (!self->trace)
        tracer_refuse(self, "a backward draws random numbers");
    tracer_check_draws(self);
    step *added = tracer_add_step(self, STEP_DRAW, "draw", NULL, 0, 0);
    if (!added || !self->trace)
        return;
    added->held = amp_retain(generator);
    added->words = words;
    added->number = self->trace->draw_count++;
    self->last_draw = (random_stretch){seed, position};
    self->has_unused_draw = true;
}

static void depends_on(const void *owner, const char *name, const void *state, size_t bytes,
                       const char *what)
{
    tracer *self = listener();
    if (!self || !self->trace || pointer_map_find(&self->guarded_states, state) >= 0)
        return;
    guarded_state guard = {(void *)owner, state, bytes, .name = name, .what = what};
    tracer_check(self, pointer_map_add(&self->guarded_states, state, 0) == AMP_OK &&
                           guards_add_state(&self->trace->guards, guard) == AMP_OK);
}

static void attached(const node *made)
{
    tracer *self = listener();
    if (self && self->trace && !tracer_knows_node(self, made))
        tracer_add_node(self, made, NULL);
}

/* ---- Users' functions ---- */

static void lend(tracer *self, amp_tensor *const *tensors, int32_t count, bool to_call)
{
    for (int32_t i = 0; i < count; i++) {
        const known_tensor *known = amp_is_none(tensors[i]) ? NULL : tracer_find(self, tensors[i]);
        if (known) {
            self->buffers[known->buffer].may_outlive = true;
            self->buffers[known->buffer].is_call_input = to_call;
        }
    }
}

static void start_call(tracer *self, amp_tensor *const *inputs, int32_t count)
{
    trace *into = self->trace;
    if (!tracer_check(self,
                      RESERVE(into->calls, into->call_capacity, into->call_count + 1) == AMP_OK))
        return;
    traced_call *call = &into->calls[into->call_count++];
    *call = (traced_call){.autocast = amp_retain(amp_autocast_capture(NULL)),
                          .grad_enabled = amp_is_grad_enabled()};
    tracer_check(self, call->autocast != NULL);
    call->inputs = tracer_describe(self, inputs, count);
    tracer_end_section(self);
    step *added = tracer_hand_over(self, STEP_CALL, "", inputs, count, 0);
    if (!added)
        return;
    added->number = (int32_t)into->call_count - 1;
    self->sections[self->section_count - 1].call_step = (int32_t)self->steps->step_count - 1;
    lend(self, inputs, count, true);
}

static void call_starts(amp_tensor *const *inputs, int32_t count)
{
    tracer *self = tracer_current();
    for (int32_t i = 0; i < count; i++)
        tracer_check_hidden_use(self, inputs[i]);
    if (tracer_is_listening(self))
        start_call(self, inputs, count);
    self->call_depth++;
}

static void keep_function(tracer *self, traced_call *call, const amp_function *function)
{
    amp_function copy;
    if (function_copy(function, &copy)) {
        call->function = amp_retain(user_function_new("trace", &copy, NULL, 0));
        tracer_check(self, call->function != NULL);
        return;
    }
    char what[160];
    snprintf(what, sizeof what, "the custom function \"%.64s\" %s", function->name,
             function->copy ? "takes or returns something that a trace cannot see into"
                            : "has user_data and no copy callback");
    refuse_here(self, what);
}

static void take_result(tracer *self, const step *call, const amp_tensor *result, operand *into)
{
    *into = tracer_new_buffer(self, result, FROM_STEP, 0);
    const known_tensor *same_memory = tracer_find(self, result);
    if (same_memory && into->buffer != ABSENT)
        self->buffers[into->buffer].root = self->buffers[same_memory->buffer].root;
    tracer_know(self, result, into->buffer);
    if (result->node && !tracer_knows_node(self, result->node))
        self->trace->calls[call->number].first_port = tracer_know_node(self, result->node);
}

static void end_call(tracer *self, const amp_function *function, const amp_list *outputs)
{
    step *call = &self->steps->steps[self->steps->step_count - 1];
    traced_call *traced = &self->trace->calls[call->number];
    operand *inputs = call->operands;
    call->operands = NULL;
    if (!tracer_check(self,
                      step_resize(call, call->input_count, (int32_t)outputs->count) == AMP_OK)) {
        call->operands = inputs;
        return;
    }
    for (int32_t i = 0; i < call->input_count; i++)
        if ((call->operands[i] = inputs[i]).buffer >= 0)
            self->buffers[inputs[i].buffer].is_call_input = false;
    free(inputs);
    snprintf(call->name, sizeof call->name, "%s", function->name);
    traced->first_port = NO_PORT;
    for (int32_t i = 0; i < call->output_count; i++)
        take_result(self, call, outputs->entries[i].tensor, &step_outputs(call)[i]);
    keep_function(self, traced, function);
    tracer_start_section(self);
}

static void call_ended(const amp_function *function, const amp_list *outputs)
{
    tracer *self = tracer_current();
    self->call_depth--;
    if (!tracer_is_listening(self))
        return;
    if (outputs)
        end_call(self, function, outputs);
    else
        self->status = AMP_ERR_CALLBACK;
}

/* ---- Checkpoints ---- */

static void cross_checkpoint_edge(int32_t change)
{
    tracer *self = listener();
    if (!self)
        return;
    tracer_end_section(self);
    self->checkpoint_depth += change;
    tracer_start_section(self);
}

static void checkpoint_starts(amp_tensor *const *inputs, int32_t count)
{
    if (listener())
        lend(listener(), inputs, count, false);
    cross_checkpoint_edge(1);
}

static void checkpoint_ended(void)
{
    cross_checkpoint_edge(-1);
}

const witness tracer_witness = {
    .aliased = aliased,
    .destroyed = destroyed,
    .constant = constant,
    .queried = queried,
    .reached = reached,
    .grad_keeper = grad_keeper,
    .drew = drew,
    .depends_on = depends_on,
    .attached = attached,
    .call_starts = call_starts,
    .call_ended = call_ended,
    .checkpoint_starts = checkpoint_starts,
    .checkpoint_ended = checkpoint_ended,
    .obstacle = obstacle,
};
