/* Writing down ops, which the tracer hears of as the dispatcher's observer. */
#include "base/memory.h"
#include "graph/tracer.h"

#include <string.h>

static int32_t state_count(const op_def *op)
{
    int32_t count = 0;
    while (count < OP_MAX_STATE && op->traits.state[count])
        count++;
    return count;
}

/* NULL if there is none. */
static amp_tensor *state_of(const op_call *call, int32_t index)
{
    const char *place = (const char *)call->attributes + call->op->traits.state[index] - 1;
    amp_tensor *tensor = *(amp_tensor *const *)place;
    return amp_is_none(tensor) ? NULL : tensor;
}

static uint64_t sum_state_versions(const op_call *call)
{
    uint64_t sum = 0;
    for (int32_t i = 0; i < state_count(call->op); i++)
        sum += state_of(call, i) ? tensor_stamp_of(state_of(call, i)).version : 0;
    return sum;
}

/* A constant must be kept as it is before the op changes it. */
static void op_starts(op_observer *observer, const op_call *given)
{
    tracer *self = (tracer *)observer;
    for (int32_t i = 0; i < given->input_count; i++)
        tracer_check_hidden_use(self, given->inputs[i]);
    if (tracer_is_listening(self)) {
        tracer_writable_operand(self, given->into);
        for (int32_t i = 0; i < state_count(given->op); i++)
            tracer_writable_operand(self, state_of(given, i));
        self->state_versions = sum_state_versions(given);
    }
    self->op_depth++;
}

static void op_failed(op_observer *observer)
{
    tracer *self = (tracer *)observer;
    self->op_depth--;
    if (tracer_is_listening(self))
        self->status = AMP_ERR_CALLBACK;
}

/* ---- Operands ---- */

static operand new_result(tracer *self, const amp_tensor *tensor)
{
    return tracer_new_buffer(self, tensor, FROM_STEP,
                             tensor_numel(tensor) * dtype_bytes(tensor->dtype));
}

static const char *name_of_copy(const amp_tensor *from, const amp_tensor *to)
{
    if (tensor_device(from) != tensor_device(to))
        return "move";
    return from->dtype != to->dtype ? "cast" : "copy";
}

/* What the dispatcher converted becomes a step, even if it came from autocast's cache. */
static operand input_operand(tracer *self, const amp_tensor *given, const amp_tensor *ran)
{
    operand copy[] = {tracer_operand(self, given), {0}};
    if (given == ran || copy[0].buffer < 0)
        return copy[0];
    copy[1] = new_result(self, ran);
    step *added = tracer_add_step(self, STEP_COPY, name_of_copy(given, ran), copy, 1, 1);
    int32_t input = self->buffers[copy[0].buffer].input;
    if (added && input != ABSENT && self->inputs[input].tensor == given) {
        added->number = input;
        added->is_cached = given->requires_grad && !given->node && dtype_is_low(ran->dtype) &&
                           tensor_device(given) == tensor_device(ran) &&
                           amp_is_autocast_cache_enabled();
    }
    return copy[1];
}

static operand output_operand(tracer *self, const op_event *event, int32_t index)
{
    const op_def *op = event->ran->op;
    const amp_tensor *output = event->outputs[index];
    if (event->in_place)
        return tracer_writable_operand(self, output);
    if (!op->launch && !op->formula) {
        operand whole = tracer_buffer_operand(self, event->given->inputs[0]);
        tracer_know(self, output, whole.buffer);
        return tracer_operand(self, output);
    }
    operand result = new_result(self, output);
    tracer_know(self, output, result.buffer);
    return result;
}

static void note_write(tracer *self, const operand *written)
{
    if (written->buffer < 0)
        return;
    traced_buffer *root = &self->buffers[self->buffers[written->buffer].root];
    root->last_write = self->steps->step_count - 1;
    if (root->origin == FROM_INPUT && self->trace)
        self->trace->guards.tensors[root->input].is_written = true;
}

/* ---- Steps ---- */

/* Plain numbers become constants of the program, and so never travel to a device. */
static step *add_program(tracer *self, const op_call *ran, const operand *inputs,
                         const operand *output)
{
    operand operands[OP_MAX_INPUTS + 1];
    value_id values[AMP_MAX_PROGRAM_VALUES] = {0};
    int32_t count = 0;
    for (int32_t i = 0; i < ran->input_count; i++) {
        if (inputs[i].buffer == LITERAL)
            continue;
        operands[count] = inputs[i];
        operands[count].layout = layout_expanded(&inputs[i].layout, &output->layout.shape);
        values[i] = count++;
    }
    operands[count] = *output;
    step *added = tracer_add_step(self, STEP_PROGRAM, ran->op->name, operands, count, 1);
    if (!added || !tracer_check(self, (added->program = memory_new(1, sizeof(program))) != NULL))
        return NULL;
    program formula;
    program_begin(&formula, ran->input_count);
    value_id result = ran->op->formula(&formula, ran->attributes);
    program_begin(added->program, count);
    for (int32_t i = 0; i < ran->input_count; i++)
        if (inputs[i].buffer == LITERAL)
            values[i] = emit_constant(added->program, inputs[i].literal);
    program_append(added->program, &formula, values);
    program_output(added->program, values[result]);
    added->call.compute = ran->compute;
    return added;
}

/* The number of the draw in an op's attributes. */
static int32_t find_draw(tracer *self, const op_call *ran)
{
    const random_stretch *used =
        (const random_stretch *)((const char *)ran->attributes + ran->op->traits.stretch - 1);
    if (!self->trace)
        return (int32_t)used->seed;
    if (!self->has_unused_draw || memcmp(used, &self->last_draw, sizeof *used) != 0)
        tracer_refuse(self, "it uses random numbers that were drawn before");
    self->has_unused_draw = false;
    return self->trace->draw_count - 1;
}

static step *add_op(tracer *self, const op_call *ran, const operand *operands)
{
    const op_def *op = ran->op;
    int32_t states = state_count(op), draw = op->traits.stretch ? find_draw(self, ran) : 0;
    step *added = tracer_add_step(self, STEP_OP, op->name, operands, ran->input_count + states,
                                  1 + op->extra_outputs);
    if (!added)
        return NULL;
    added->number = draw;
    added->call = *ran;
    added->call.inputs = NULL;
    added->call.into = NULL;
    if (!tracer_check(self, step_set_attributes(added, ran->attributes) == AMP_OK))
        return NULL;
    added->writes_state = sum_state_versions(ran) != self->state_versions;
    for (int32_t i = 0; i < states; i++) {
        if (state_of(ran, i)) /* each run brings its own */
            *(amp_tensor **)((char *)added->call.attributes + op->traits.state[i] - 1) = NULL;
        if (added->writes_state)
            note_write(self, &operands[ran->input_count + i]);
    }
    return added;
}

/* NULL for a view. */
static step *add_step(tracer *self, const op_event *event, const operand *operands)
{
    const op_call *ran = event->ran;
    if (ran->op->formula)
        return add_program(self, ran, operands, &operands[ran->input_count]);
    if (ran->op->traits.kind == OP_COPY)
        return tracer_add_step(self, STEP_COPY, name_of_copy(ran->inputs[0], event->outputs[0]),
                               operands, 1, 1);
    return ran->op->launch ? add_op(self, ran, operands) : NULL;
}

/* `operands` has room for the inputs, the state and the outputs. */
static void write_down(tracer *self, const op_event *event, operand *operands)
{
    const op_call *ran = event->ran;
    int32_t states = state_count(ran->op), outputs = 1 + ran->op->extra_outputs;
    operand *state = operands + ran->input_count, *results = state + states;
    for (int32_t i = 0; i < ran->input_count; i++)
        operands[i] = input_operand(self, event->given->inputs[i], ran->inputs[i]);
    for (int32_t i = 0; i < states; i++)
        state[i] = tracer_operand(self, state_of(ran, i));
    for (int32_t i = 0; i < outputs; i++)
        results[i] = output_operand(self, event, i);
    step *added = self->status == AMP_OK ? add_step(self, event, operands) : NULL;
    if (added && event->in_place) {
        added->in_place = true;
        note_write(self, results);
    }
    if (event->in_place || !event->outputs[0]->node)
        return;
    memmove(state, results, (size_t)outputs * sizeof *results); /* as the node's slots are */
    traced_node *recorded = tracer_add_node(self, event->outputs[0]->node, operands);
    if (recorded && added && ran->op->traits.stretch) {
        recorded->stretch = ran->op->traits.stretch;
        recorded->draw = added->number;
    }
}

static void op_ran(op_observer *observer, const op_event *event)
{
    tracer *self = (tracer *)observer;
    self->op_depth--;
    if (tracer_is_listening(self) && observer_has_other(observer))
        tracer_refuse(self, "it switches a monitor on");
    if (!tracer_is_listening(self))
        return;
    const op_call *ran = event->ran;
    self->op_count++;
    self->last_op = ran->op->name;
    operand *operands =
        memory_new((size_t)ran->input_count + OP_MAX_STATE + OP_MAX_OUTPUTS, sizeof *operands);
    if (tracer_check(self, operands != NULL))
        write_down(self, event, operands);
    free(operands);
}

op_observer tracer_observer(void)
{
    return (op_observer){.op_starts = op_starts, .op_ran = op_ran, .op_failed = op_failed};
}
