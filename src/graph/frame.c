#include "graph/frame.h"

#include "autocast/cast.h"
#include "base/memory.h"
#include "tensor/launch.h"

#include <string.h>

typedef struct binding {
    storage *memory; /* retained */
    int64_t base;    /* where operands' offsets count from */
} binding;

/* ---- Buffers ---- */

void frame_bind(const frame *self, const operand *which, const amp_tensor *tensor)
{
    if (tensor)
        self->bindings[which->buffer] =
            (binding){amp_retain(tensor->storage), tensor->layout.offset - which->layout.offset};
}

/* Its handle is static, so it costs no allocation, and a launch may retain it to no effect. */
static amp_tensor view_of(const frame *self, const operand *which)
{
    const binding *bound = &self->bindings[which->buffer];
    amp_tensor view = {.storage = bound->memory,
                       .layout = which->layout,
                       .dtype = which->dtype,
                       .is_number = which->is_number};
    view.layout.offset += bound->base;
    return view;
}

amp_tensor *frame_tensor(const frame *self, const operand *which)
{
    if (which->buffer == ABSENT)
        return amp_none();
    if (which->buffer == LITERAL)
        return which->dtype == AMP_INT64 ? amp_scalar_int((int64_t)which->literal)
                                         : amp_scalar(which->literal);
    amp_tensor view = view_of(self, which);
    return tensor_alias(&view, NULL);
}

/* Only now can it be known that nobody else holds the memory. */
static storage *donated_memory(const frame *self, const step *user, const operand *output)
{
    if (!output->donor)
        return NULL;
    const binding *donor = &self->bindings[user->operands[output->donor - 1].buffer];
    bool is_free = object_is_unique(donor->memory) && donor->base == 0 && donor->memory->block &&
                   donor->memory->block->bytes == operand_bytes(output);
    return is_free ? amp_retain(donor->memory) : NULL;
}

static amp_status allocate_outputs(const frame *self, const step *user)
{
    for (const operand *next = step_outputs(user); next < step_outputs(user) + user->output_count;
         next++) {
        const buffer_def *wanted = &self->routine->buffers[next->buffer];
        storage **memory = &self->bindings[next->buffer].memory;
        if (!*memory && !(*memory = donated_memory(self, user, next)) &&
            !(*memory = storage_new(wanted->device, wanted->bytes)))
            return error_last();
    }
    return AMP_OK;
}

static void release_last_uses(const frame *self, const step *user)
{
    for (int32_t i = 0; i < step_operand_count(user); i++) {
        if (!user->operands[i].is_last_use)
            continue;
        binding *bound = &self->bindings[user->operands[i].buffer];
        amp_release(bound->memory);
        bound->memory = NULL;
    }
}

/* Allocates the outputs, and lists all operands from entry `first` of the frame's room. */
static amp_tensor **prepare(const frame *self, const step *user, int32_t first)
{
    if (allocate_outputs(self, user) != AMP_OK)
        return NULL;
    amp_tensor **tensors = self->operands + first;
    for (int32_t i = 0; i < step_operand_count(user); i++) {
        const operand *which = &user->operands[i];
        tensors[i] = which->buffer >= 0 ? &self->views[first + i] : frame_tensor(self, which);
        if (which->buffer >= 0)
            *tensors[i] = view_of(self, which);
    }
    if (user->in_place)
        tensor_mark_changed(tensors[user->input_count]);
    return error_stuck() == AMP_OK ? tensors : NULL;
}

/* ---- Steps ---- */

/* A copy of an op's attributes, with this run's random numbers and state. */
static void *renew_attributes(const frame *self, const step *user, amp_tensor *const *state)
{
    const op_def *op = user->call.op;
    char *renewed = memory_new(1, op->attribute_bytes);
    if (!renewed)
        return NULL;
    memcpy(renewed, user->call.attributes, op->attribute_bytes);
    if (op->traits.stretch)
        *(random_stretch *)(renewed + op->traits.stretch - 1) = self->draws[user->number];
    for (int32_t i = 0; i < user->input_count - user->call.input_count; i++)
        if (!amp_is_none(state[i]))
            *(amp_tensor **)(renewed + op->traits.state[i] - 1) = state[i];
    return renewed;
}

static void run_op(const frame *self, const step *user, amp_tensor **tensors)
{
    op_call call = user->call;
    call.inputs = tensors;
    op_epilogue epilogue;
    if (user->has_epilogue) {
        const step *then = user + 1;
        amp_tensor **operands = prepare(self, then, step_operand_count(user));
        if (!operands)
            return;
        epilogue = (op_epilogue){then->program, then->call.compute, operands,
                                 operands + then->input_count};
        call.epilogue = &epilogue;
    }
    void *renewed = NULL;
    if (call.op->traits.stretch || call.op->traits.state[0])
        call.attributes = renewed = renew_attributes(self, user, tensors + call.input_count);
    if (error_stuck() == AMP_OK)
        call.op->launch(&call, tensors + user->input_count);
    free(renewed);
}

static void launch(const frame *self, const step *user)
{
    amp_tensor **tensors = prepare(self, user, 0);
    if (!tensors)
        return;
    if (user->kind == STEP_OP)
        run_op(self, user, tensors);
    else if (user->kind == STEP_COPY)
        tensor_copy(tensors[1], tensors[0]);
    else
        tensor_run(user->program, user->call.compute, tensors, tensors + user->input_count);
}

static void run_step(const frame *self, const step *user)
{
    const operand *output = step_outputs(user);
    amp_tensor *held = user->held;
    if (user->kind == STEP_DRAW)
        self->draws[user->number] = generator_take(user->held, user->words);
    else if (user->kind == STEP_CONSTANT)
        frame_bind(self, output,
                   user->is_private ? tensor_copy_as(held, tensor_device(held), held->dtype)
                                    : held);
    else if (user->is_cached)
        frame_bind(self, output, autocast_cast(self->inputs[user->number], output->dtype));
    else if (!user->is_epilogue)
        launch(self, user);
}

/* ---- The run ---- */

void frame_begin(frame *self, const routine *steps, amp_tensor *const *inputs,
                 random_stretch *draws)
{
    size_t most = (size_t)steps->most_operands;
    amp_tensor *room = memory_new(1, most * (sizeof(amp_tensor) + sizeof(amp_tensor *)) +
                                         (size_t)steps->buffer_count * sizeof(binding));
    *self = (frame){steps, inputs, draws, steps->steps, .views = room};
    if (!room)
        return;
    self->operands = (amp_tensor **)(room + most);
    self->bindings = (binding *)(self->operands + most);
    for (; self->next->kind == STEP_INPUT; self->next++)
        frame_bind(self, self->next->operands, inputs[self->next->number]);
}

const step *frame_advance(frame *self)
{
    if (self->yielded)
        release_last_uses(self, self->yielded);
    const step *end = self->routine->steps + self->routine->step_count;
    while (self->next < end && error_stuck() == AMP_OK) {
        const step *user = self->next++;
        if (user->kind >= STEP_SAVE)
            return self->yielded = user;
        amp_scope scope = amp_scope_begin();
        run_step(self, user);
        scope_close(scope);
        release_last_uses(self, user);
    }
    return self->yielded = NULL;
}

void frame_end(frame *self)
{
    for (int64_t i = 0; self->bindings && i < self->routine->buffer_count; i++)
        amp_release(self->bindings[i].memory);
    free(self->views);
}

amp_status frame_finish(frame *self, amp_tensor **results)
{
    const step *last = frame_advance(self);
    for (int32_t i = 0; last && i < last->input_count; i++)
        results[i] = frame_tensor(self, &last->operands[i]);
    frame_end(self);
    return error_stuck();
}
