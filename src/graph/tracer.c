#include "graph/tracer.h"

#include "base/memory.h"
#include "tensor/launch.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static _Thread_local tracer *current;

tracer *tracer_current(void)
{
    return current;
}

void tracer_begin(tracer *self, routine *steps, trace *into)
{
    *self = (tracer){.observer = tracer_observer(),
                     .steps = steps,
                     .trace = into,
                     .latest_old_storage = storage_latest_id()};
    self->observer.rehearses = !into;
    observer_add(&self->observer);
    thread_witness = &tracer_witness;
    current = self;
}

amp_status tracer_end(tracer *self)
{
    observer_remove(&self->observer);
    thread_witness = NULL;
    current = NULL;
    return self->status;
}

void tracer_destroy(tracer *self)
{
    for (int64_t i = 0; i < self->node_count; i++)
        free(self->nodes[i].edges);
    pointer_map_clear(&self->by_handle);
    pointer_map_clear(&self->guarded_states);
    pointer_map_clear(&self->by_node);
    free(self->tensors);
    free(self->buffers);
    free(self->inputs);
    free(self->known_nodes);
    free(self->nodes);
    free(self->sections);
}

/* ---- Giving up ---- */

amp_status tracer_refuse(tracer *self, const char *obstacle)
{
    if (self->status != AMP_OK)
        return AMP_OK;
    self->status = AMP_ERR_UNSUPPORTED;
    if (!self->trace)
        return AMP_OK;
    snprintf(self->trace->obstacle, REASON_BYTES, "%s", obstacle);
    return report_eager(self->options, self->trace->obstacle);
}

/* ---- Tensors ---- */

known_tensor *tracer_find(const tracer *self, const amp_tensor *tensor)
{
    int64_t index = pointer_map_find(&self->by_handle, tensor);
    known_tensor *found = index >= 0 ? &self->tensors[index] : NULL;
    /* Another thread may have destroyed the one that had this address. */
    return found && found->handle && found->memory == tensor->storage ? found : NULL;
}

void tracer_know(tracer *self, const amp_tensor *tensor, int32_t buffer)
{
    int64_t index = pointer_map_find(&self->by_handle, tensor);
    if (self->status != AMP_OK)
        return;
    if (index < 0) {
        index = self->tensor_count;
        if (!tracer_check(self,
                          RESERVE(self->tensors, self->tensor_capacity, index + 1) == AMP_OK &&
                              pointer_map_add(&self->by_handle, tensor, index) == AMP_OK))
            return;
        self->tensor_count++;
    }
    self->tensors[index] =
        (known_tensor){tensor, tensor->storage, buffer, tracer_is_listening(self)};
}

static operand operand_in(const tracer *self, const amp_tensor *tensor, int32_t buffer)
{
    if (self->status != AMP_OK)
        return (operand){.buffer = ABSENT};
    operand made = {buffer, tensor->dtype, tensor->layout, .is_number = tensor->is_number};
    made.layout.offset -= self->buffers[buffer].base;
    return made;
}

operand tracer_new_buffer(tracer *self, const amp_tensor *tensor, buffer_origin origin,
                          int64_t bytes)
{
    int32_t buffer = routine_add_buffer(self->steps, tensor_device(tensor), bytes);
    if (tracer_check(self, buffer != ABSENT &&
                               RESERVE(self->buffers, self->buffer_capacity, buffer + 1) == AMP_OK))
        self->buffers[buffer] = (traced_buffer){.origin = origin,
                                                .input = ABSENT,
                                                .root = buffer,
                                                .base = tensor->layout.offset,
                                                .last_write = -1,
                                                .constant_step = -1};
    return operand_in(self, tensor, buffer);
}

step *tracer_add_step(tracer *self, step_kind kind, const char *name, const operand *operands,
                      int32_t inputs, int32_t outputs)
{
    if (self->status != AMP_OK)
        return NULL;
    step *added = routine_add_step(self->steps, kind, name, inputs, outputs);
    if (tracer_check(self, added != NULL) && operands)
        memcpy(added->operands, operands, (size_t)(inputs + outputs) * sizeof *operands);
    return added;
}

void tracer_add_input(tracer *self, amp_tensor *tensor)
{
    int32_t number = (int32_t)self->input_count;
    if (!tracer_check(self, RESERVE(self->inputs, self->input_capacity, number + 1) == AMP_OK))
        return;
    traced_input *input = &self->inputs[self->input_count++];
    *input = (traced_input){.port = NO_PORT};
    if (!tensor || amp_is_none(tensor))
        return;
    *input =
        (traced_input){tensor, NULL, tensor->node, tensor->output,
                       self->trace && tensor->requires_grad ? self->trace->port_count++ : NO_PORT};
    operand whole = tracer_new_buffer(self, tensor, FROM_INPUT, 0);
    step *added = tracer_add_step(self, STEP_INPUT, "input", &whole, 0, 1);
    if (!added)
        return;
    added->number = self->buffers[whole.buffer].input = number;
    tracer_know(self, tensor, whole.buffer);
}

/* One from before the trace, such as a parameter, becomes an input. */
static const known_tensor *capture(tracer *self, const amp_tensor *tensor)
{
    bool is_new = tensor->storage->id > self->latest_old_storage;
    if (is_new)
        tracer_check_draws(self); /* for the better reason */
    if (is_new || !self->trace)
        tracer_refuse(self, "it uses a tensor that no traced op made, such as a scaler's scale, or "
                            "one from another thread or library");
    else if (tracer_check(self, guards_add_captured(&self->trace->guards, (amp_tensor *)tensor) ==
                                    AMP_OK))
        tracer_add_input(self, (amp_tensor *)tensor);
    return self->status == AMP_OK ? tracer_find(self, tensor) : NULL;
}

/* ---- Constants ---- */

static bool read_literal(const amp_tensor *number, operand *literal)
{
    const void *cell = number->storage->handle;
    *literal = (operand){LITERAL, number->dtype, .is_number = true};
    literal->literal =
        number->dtype == AMP_INT64 ? (double)*(const int64_t *)cell : *(const double *)cell;
    return number->dtype != AMP_INT64 || fabs(literal->literal) < 0x1p53;
}

/* A new reference to a tensor of all the constant's memory, or of a copy. */
static amp_tensor *hold(tracer *self, const amp_tensor *part, bool copies)
{
    tensor_shape all = {1, {part->storage->block->bytes / dtype_bytes(part->dtype)}};
    tensor_layout flat = layout_dense(&all);
    self->op_depth++;
    amp_scope scope = amp_scope_begin();
    amp_tensor *held = tensor_alias(part, &flat);
    held = amp_retain(copies ? tensor_copy_as(held, tensor_device(part), part->dtype) : held);
    scope_close(scope);
    self->op_depth--;
    tracer_check(self, held != NULL);
    return held;
}

static void use_constant(tracer *self, const amp_tensor *tensor, int32_t buffer)
{
    traced_buffer *constant = &self->buffers[buffer];
    uint64_t version = tensor_stamp_of(tensor).version;
    bool is_shared =
        constant->constant_step >= 0 && !self->steps->steps[constant->constant_step].is_private;
    if (tensor_can_change_unseen(tensor) || (is_shared && version != constant->version))
        tracer_refuse(self, "it lets the host write to a tensor that ops use");
    if (constant->constant_step >= 0)
        return;
    operand whole = operand_in(self, tensor, buffer);
    step *added = tracer_add_step(self, STEP_CONSTANT, "constant", &whole, 0, 1);
    if (!added || !(added->held = hold(self, tensor, false)))
        return;
    if (tensor_numel(tensor) != tensor_numel(added->held) || !layout_is_gapless(&whole.layout))
        added->operands->layout = ((const amp_tensor *)added->held)->layout;
    constant->constant_step = self->steps->step_count - 1;
    constant->version = version;
}

/* ---- Operands ---- */

static operand find_operand(tracer *self, const amp_tensor *tensor, bool may_be_literal)
{
    operand found = {.buffer = ABSENT};
    if (!tensor || amp_is_none(tensor) || self->status != AMP_OK)
        return found;
    const known_tensor *known = tracer_find(self, tensor);
    if (!known && !(known = capture(self, tensor)))
        return found;
    int32_t buffer = known->buffer;
    if (self->buffers[buffer].origin != FROM_CONSTANT)
        return operand_in(self, tensor, buffer);
    if (may_be_literal && tensor->is_number && self->buffers[buffer].constant_step < 0 &&
        read_literal(tensor, &found))
        return found;
    use_constant(self, tensor, buffer);
    return operand_in(self, tensor, buffer);
}

operand tracer_operand(tracer *self, const amp_tensor *tensor)
{
    return find_operand(self, tensor, true);
}

operand tracer_buffer_operand(tracer *self, const amp_tensor *tensor)
{
    return find_operand(self, tensor, false);
}

operand tracer_writable_operand(tracer *self, const amp_tensor *tensor)
{
    operand found = find_operand(self, tensor, false);
    if (!tensor || found.buffer == ABSENT || self->buffers[found.buffer].origin != FROM_CONSTANT)
        return found;
    step *constant = &self->steps->steps[self->buffers[found.buffer].constant_step];
    if (!constant->is_private) {
        amp_release(constant->held);
        constant->held = hold(self, tensor, true);
        constant->is_private = true;
    }
    return found;
}

step *tracer_hand_over(tracer *self, step_kind kind, const char *name, amp_tensor *const *tensors,
                       int32_t count, int32_t outputs)
{
    operand *operands = memory_new((size_t)count + (size_t)outputs, sizeof *operands);
    if (!tracer_check(self, operands != NULL))
        return NULL;
    for (int32_t i = 0; i < count + outputs; i++)
        operands[i] = tracer_writable_operand(self, i < count ? tensors[i] : NULL);
    step *added = tracer_add_step(self, kind, name, operands, count, outputs);
    free(operands);
    return added;
}

void tracer_check_hidden_use(tracer *self, const amp_tensor *tensor)
{
    const known_tensor *known =
        self->status == AMP_OK && self->call_depth > 0 && tensor && !amp_is_none(tensor)
            ? tracer_find(self, tensor)
            : NULL;
    if (!known)
        return;
    const traced_buffer *used = &self->buffers[known->buffer];
    bool lasts = used->origin == FROM_INPUT ? !self->inputs[used->input].original
                                            : used->origin == FROM_CONSTANT && used->last_write < 0;
    if (!lasts && !used->is_call_input)
        tracer_refuse(self, "a custom function uses a tensor that is not among its inputs");
}
