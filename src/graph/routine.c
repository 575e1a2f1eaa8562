#include "graph/routine.h"

#include "base/memory.h"

#include <string.h>

int32_t routine_add_buffer(routine *self, device *where, int64_t bytes)
{
    if (RESERVE(self->buffers, self->buffer_capacity, self->buffer_count + 1) != AMP_OK)
        return ABSENT;
    self->buffers[self->buffer_count] = (buffer_def){where, bytes};
    return (int32_t)self->buffer_count++;
}

amp_status step_resize(step *self, int32_t inputs, int32_t outputs)
{
    operand *operands = memory_new((size_t)inputs + (size_t)outputs, sizeof *operands);
    if (!operands)
        return AMP_ERR_MEMORY;
    for (int32_t i = 0; i < inputs + outputs; i++)
        operands[i].buffer = ABSENT;
    free(self->operands);
    self->operands = operands;
    self->input_count = inputs;
    self->output_count = outputs;
    return AMP_OK;
}

step *routine_add_step(routine *self, step_kind kind, const char *name, int32_t inputs,
                       int32_t outputs)
{
    if (RESERVE(self->steps, self->step_capacity, self->step_count + 1) != AMP_OK)
        return NULL;
    step *added = &self->steps[self->step_count];
    *added = (step){.kind = kind};
    if (step_resize(added, inputs, outputs) != AMP_OK)
        return NULL;
    memcpy(added->name, name, strnlen(name, sizeof added->name - 1));
    self->step_count++;
    return added;
}

amp_status step_set_attributes(step *self, const void *attributes)
{
    size_t bytes = attributes ? self->call.op->attribute_bytes : 0;
    self->call.attributes = NULL;
    if (bytes == 0)
        return AMP_OK;
    void *copy = memory_new(1, bytes);
    if (!copy)
        return AMP_ERR_MEMORY;
    self->call.attributes = memcpy(copy, attributes, bytes);
    return AMP_OK;
}

static amp_status copy_step(routine *self, const step *original)
{
    step *copy =
        routine_add_step(self, original->kind, "", original->input_count, original->output_count);
    if (!copy)
        return AMP_ERR_MEMORY;
    operand *operands = copy->operands;
    *copy = *original;
    copy->operands = memcpy(operands, original->operands,
                            (size_t)step_operand_count(original) * sizeof *operands);
    amp_retain(copy->table);
    copy->program = NULL;
    TRY(step_set_attributes(copy, original->call.attributes));
    if (!original->program)
        return AMP_OK;
    if (!(copy->program = memory_new(1, sizeof(program))))
        return AMP_ERR_MEMORY;
    *copy->program = *original->program;
    return AMP_OK;
}

amp_status routine_copy(routine *self, const routine *original)
{
    for (int64_t i = 0; i < original->buffer_count; i++)
        if (routine_add_buffer(self, original->buffers[i].device, original->buffers[i].bytes) ==
            ABSENT)
            return AMP_ERR_MEMORY;
    for (int64_t i = 0; i < original->step_count; i++)
        TRY(copy_step(self, &original->steps[i]));
    return AMP_OK;
}

/* Unlike layouts_agree(), in every stride, since a kernel may choose its method by any. */
static bool layouts_are_equal(const tensor_layout *a, const tensor_layout *b)
{
    return a->offset == b->offset && shape_equal(&a->shape, &b->shape) &&
           memcmp(a->strides, b->strides, (size_t)a->shape.ndim * sizeof(int64_t)) == 0;
}

bool programs_are_equal(const program *a, const program *b)
{
    return a->input_count == b->input_count && a->instruction_count == b->instruction_count &&
           a->output_count == b->output_count &&
           memcmp(a->results, b->results, (size_t)a->output_count * sizeof(value_id)) == 0 &&
           memcmp(a->instructions, b->instructions,
                  (size_t)a->instruction_count * sizeof(amp_instruction)) == 0;
}

static bool steps_are_equal(const routine *a, const routine *b, int64_t index)
{
    const step *first = &a->steps[index], *second = &b->steps[index];
    if (first->kind != second->kind || first->call.op != second->call.op ||
        first->input_count != second->input_count || first->output_count != second->output_count ||
        first->in_place != second->in_place)
        return false;
    for (int32_t i = 0; i < step_operand_count(first); i++) {
        const operand *x = &first->operands[i], *y = &second->operands[i];
        if (x->buffer != y->buffer || x->dtype != y->dtype || x->is_number != y->is_number ||
            !layouts_are_equal(&x->layout, &y->layout) ||
            (x->buffer != ABSENT && (a->buffers[x->buffer].device != b->buffers[y->buffer].device ||
                                     a->buffers[x->buffer].bytes != b->buffers[y->buffer].bytes)))
            return false;
    }
    return first->kind != STEP_PROGRAM || (first->call.compute == second->call.compute &&
                                           programs_are_equal(first->program, second->program));
}

int64_t routine_first_difference(const routine *a, const routine *b)
{
    int64_t same = 0;
    while (same < a->step_count && same < b->step_count && steps_are_equal(a, b, same))
        same++;
    return same == a->step_count && same == b->step_count && a->buffer_count == b->buffer_count
               ? -1
               : same;
}

void step_remove(step *self)
{
    free(self->operands);
    free((void *)self->call.attributes);
    free(self->program);
    amp_release(self->table);
    *self = (step){.kind = STEP_REMOVED};
}

typedef struct ranked_step {
    int64_t rank, index;
} ranked_step;

static int by_rank(const void *first, const void *second)
{
    const ranked_step *a = first, *b = second;
    int64_t difference = a->rank != b->rank ? a->rank - b->rank : a->index - b->index;
    return (difference > 0) - (difference < 0);
}

amp_status routine_sort(routine *self, const int64_t *ranks)
{
    int64_t kept = 0;
    ranked_step *order = memory_new((size_t)self->step_count, sizeof *order);
    for (int64_t i = 0; order && i < self->step_count; i++)
        if (self->steps[i].kind != STEP_REMOVED)
            order[kept++] = (ranked_step){ranks[i], i};
    step *sorted = order ? memory_new((size_t)kept, sizeof *sorted) : NULL;
    if (sorted) {
        qsort(order, (size_t)kept, sizeof *order, by_rank);
        for (int64_t i = 0; i < kept; i++)
            sorted[i] = self->steps[order[i].index];
        free(self->steps);
        self->steps = sorted;
        self->step_count = self->step_capacity = kept;
    }
    free(order);
    return sorted ? AMP_OK : AMP_ERR_MEMORY;
}

void routine_destroy(routine *self)
{
    for (int64_t i = 0; i < self->step_count; i++)
        step_remove(&self->steps[i]);
    free(self->steps);
    free(self->buffers);
    *self = (routine){0};
}

bool operand_covers_buffer(const routine *owner, const operand *self)
{
    return self->buffer >= 0 && self->layout.offset == 0 && operand_bytes(self) > 0 &&
           operand_bytes(self) == owner->buffers[self->buffer].bytes &&
           layout_is_gapless(&self->layout);
}

bool layouts_agree(const tensor_layout *a, const tensor_layout *b)
{
    if (!shape_equal(&a->shape, &b->shape))
        return false;
    for (int32_t d = 0; d < a->shape.ndim; d++)
        if (a->shape.dims[d] != 1 && a->strides[d] != b->strides[d])
            return false;
    return true;
}

bool operands_are_same(const operand *a, const operand *b)
{
    return a->buffer == b->buffer && a->dtype == b->dtype && a->layout.offset == b->layout.offset &&
           layouts_agree(&a->layout, &b->layout);
}

bool program_depends_on_position(const program *p)
{
    for (int32_t i = 0; i < p->instruction_count; i++)
        if (p->instructions[i].opcode == AMP_OP_INDEX ||
            p->instructions[i].opcode > AMP_OP_TO_FLOAT16)
            return true;
    return false;
}

void program_append(program *self, const program *part, value_id values[AMP_MAX_PROGRAM_VALUES])
{
    for (int32_t i = 0; i < part->instruction_count; i++) {
        amp_instruction next = part->instructions[i];
        values[part->input_count + i] =
            next.opcode == AMP_OP_CONSTANT
                ? emit_constant(self, next.constant)
                : emit(self, next.opcode, values[next.a], values[next.b], values[next.c]);
    }
}
