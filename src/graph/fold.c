/* Passes that fold a downcast into the op that produces the value. */
#include "base/memory.h"
#include "graph/passes.h"

#include <stdio.h>
#include <string.h>

/* Whether it copies on one device, with each element keeping its place in memory. */
static bool is_plain_copy(const analysis *self, const ir_node *copy)
{
    if (copy->kind != IR_COPY)
        return false;
    const operand *from = &copy->operands[0], *to = &copy->operands[1];
    const buffer_def *buffers = self->graph->buffers;
    return buffers[from->buffer].device == buffers[to->buffer].device &&
           operand_covers_buffer(self->graph, to) && layouts_agree(&from->layout, &to->layout);
}

/* A float32 gradient from a 16-bit matmul has 16-bit values, so it can be stored in 16 bits. */
amp_status downcast_matmul_outputs(analysis *self)
{
    amp_dtype *narrowed = memory_new((size_t)self->graph->buffer_count, sizeof *narrowed);
    for (int64_t i = 0; narrowed && i < self->graph->node_count; i++) {
        ir_node *next = &self->graph->nodes[i];
        const operand *result = ir_node_outputs(next);
        if (next->kind == IR_OP && next->call.op->traits.kind == OP_MATMUL &&
            dtype_is_low(next->operands->dtype) && result->dtype == AMP_FLOAT32 &&
            !self->of[result->buffer].needs_float32) {
            narrowed[result->buffer] = next->operands->dtype;
            self->graph->buffers[result->buffer].bytes /= 2;
        }
        for (operand *used = next->operands; used < next->operands + ir_node_operand_count(next);
             used++)
            if (used->buffer != ABSENT && narrowed[used->buffer] != AMP_DTYPE_DEFAULT)
                used->dtype = narrowed[used->buffer];
    }
    free(narrowed);
    return error_stuck();
}

/* The output that makes all of `used`, if that has no other reader and is an op's. */
static operand *sole_source(const analysis *self, const operand *used, ir_node **producer,
                            uint32_t *bit)
{
    if (!operand_covers_buffer(self->graph, used) || self->of[used->buffer].readers != 1)
        return NULL;
    *producer = &self->graph->nodes[self->of[used->buffer].producer];
    for (int32_t i = 0; (*producer)->kind == IR_OP && i < (*producer)->output_count; i++) {
        *bit = OUTPUT(i);
        if (ir_node_outputs(*producer)[i].buffer == used->buffer)
            return &ir_node_outputs(*producer)[i];
    }
    return NULL;
}

static void add_to_name(ir_node *self, const char *more)
{
    size_t length = strlen(self->name);
    snprintf(self->name + length, sizeof self->name - length, "+%s", more);
}

amp_status fold_into_producers(analysis *self)
{
    for (int64_t i = 0; i < self->graph->node_count; i++) {
        ir_node *copy = &self->graph->nodes[i], *producer = NULL;
        uint32_t bit = 0;
        operand *source =
            is_plain_copy(self, copy) ? sole_source(self, copy->operands, &producer, &bit) : NULL;
        if (!source || !(producer->call.op->traits.converts & bit) ||
            source->dtype != AMP_FLOAT32 || !dtype_is_low(copy->operands[1].dtype))
            continue;
        source->buffer = copy->operands[1].buffer;
        source->dtype = copy->operands[1].dtype;
        add_to_name(producer, "cast");
        self->of[source->buffer].producer = producer - self->graph->nodes;
        ir_node_remove(copy);
    }
    return AMP_OK;
}
