#include "graph/ir.h"

#include "base/memory.h"

#include <string.h>

int32_t ir_graph_add_buffer(ir_graph *self, device *where, int64_t bytes)
{
    if (RESERVE(self->buffers, self->buffer_capacity, self->buffer_count + 1) != AMP_OK)
        return ABSENT;
    self->buffers[self->buffer_count] = (buffer_def){where, bytes};
    return (int32_t)self->buffer_count++;
}

amp_status ir_node_resize(ir_node *self, int32_t inputs, int32_t outputs)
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

ir_node *ir_graph_add_node(ir_graph *self, ir_node_kind kind, const char *name, int32_t inputs,
                           int32_t outputs)
{
    if (RESERVE(self->nodes, self->node_capacity, self->node_count + 1) != AMP_OK)
        return NULL;
    ir_node *added = &self->nodes[self->node_count];
    *added = (ir_node){.kind = kind};
    if (ir_node_resize(added, inputs, outputs) != AMP_OK)
        return NULL;
    memcpy(added->name, name, strnlen(name, sizeof added->name - 1));
    self->node_count++;
    return added;
}

amp_status ir_node_set_attributes(ir_node *self, const void *attributes)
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

static amp_status copy_node(ir_graph *self, const ir_node *original)
{
    ir_node *copy =
        ir_graph_add_node(self, original->kind, "", original->input_count, original->output_count);
    if (!copy)
        return AMP_ERR_MEMORY;
    operand *operands = copy->operands;
    *copy = *original;
    copy->operands = memcpy(operands, original->operands,
                            (size_t)ir_node_operand_count(original) * sizeof *operands);
    amp_retain(copy->table);
    copy->program = NULL;
    TRY(ir_node_set_attributes(copy, original->call.attributes));
    if (!original->program)
        return AMP_OK;
    if (!(copy->program = memory_new(1, sizeof(program))))
        return AMP_ERR_MEMORY;
    *copy->program = *original->program;
    return AMP_OK;
}

amp_status ir_graph_copy(ir_graph *self, const ir_graph *original)
{
    for (int64_t i = 0; i < original->buffer_count; i++)
        if (ir_graph_add_buffer(self, original->buffers[i].device, original->buffers[i].bytes) ==
            ABSENT)
            return AMP_ERR_MEMORY;
    for (int64_t i = 0; i < original->node_count; i++)
        TRY(copy_node(self, &original->nodes[i]));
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

static bool nodes_are_equal(const ir_graph *a, const ir_graph *b, int64_t index)
{
    const ir_node *first = &a->nodes[index], *second = &b->nodes[index];
    if (first->kind != second->kind || first->call.op != second->call.op ||
        first->input_count != second->input_count || first->output_count != second->output_count ||
        first->in_place != second->in_place)
        return false;
    for (int32_t i = 0; i < ir_node_operand_count(first); i++) {
        const operand *x = &first->operands[i], *y = &second->operands[i];
        if (x->buffer != y->buffer || x->dtype != y->dtype || x->is_number != y->is_number ||
            !layouts_are_equal(&x->layout, &y->layout) ||
            (x->buffer != ABSENT && (a->buffers[x->buffer].device != b->buffers[y->buffer].device ||
                                     a->buffers[x->buffer].bytes != b->buffers[y->buffer].bytes)))
            return false;
    }
    return first->kind != IR_PROGRAM || (first->call.compute == second->call.compute &&
                                         programs_are_equal(first->program, second->program));
}

int64_t ir_graph_first_difference(const ir_graph *a, const ir_graph *b)
{
    int64_t same = 0;
    while (same < a->node_count && same < b->node_count && nodes_are_equal(a, b, same))
        same++;
    return same == a->node_count && same == b->node_count && a->buffer_count == b->buffer_count
               ? -1
               : same;
}

void ir_node_remove(ir_node *self)
{
    free(self->operands);
    free((void *)self->call.attributes);
    free(self->program);
    amp_release(self->table);
    *self = (ir_node){.kind = IR_REMOVED};
}

typedef struct ranked_node {
    int64_t rank, index;
} ranked_node;

static int by_rank(const void *first, const void *second)
{
    const ranked_node *a = first, *b = second;
    int64_t difference = a->rank != b->rank ? a->rank - b->rank : a->index - b->index;
    return (difference > 0) - (difference < 0);
}

amp_status ir_graph_sort(ir_graph *self, const int64_t *ranks)
{
    int64_t kept = 0;
    ranked_node *order = memory_new((size_t)self->node_count, sizeof *order);
    for (int64_t i = 0; order && i < self->node_count; i++)
        if (self->nodes[i].kind != IR_REMOVED)
            order[kept++] = (ranked_node){ranks[i], i};
    ir_node *sorted = order ? memory_new((size_t)kept, sizeof *sorted) : NULL;
    if (sorted) {
        qsort(order, (size_t)kept, sizeof *order, by_rank);
        for (int64_t i = 0; i < kept; i++)
            sorted[i] = self->nodes[order[i].index];
        free(self->nodes);
        self->nodes = sorted;
        self->node_count = self->node_capacity = kept;
    }
    free(order);
    return sorted ? AMP_OK : AMP_ERR_MEMORY;
}

void ir_graph_destroy(ir_graph *self)
{
    for (int64_t i = 0; i < self->node_count; i++)
        ir_node_remove(&self->nodes[i]);
    free(self->nodes);
    free(self->buffers);
    *self = (ir_graph){0};
}

bool operand_covers_buffer(const ir_graph *owner, const operand *self)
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
