/* Passes that have an op write 16 bits itself. */
#include "base/memory.h"
#include "graph/passes.h"

#include <stdio.h>
#include <string.h>

/* Whether it copies on one device, with each element keeping its place in memory. */
static bool is_plain_copy(const analysis *self, const step *copy)
{
    if (copy->kind != STEP_COPY)
        return false;
    const operand *from = &copy->operands[0], *to = &copy->operands[1];
    const buffer_def *buffers = self->routine->buffers;
    return buffers[from->buffer].device == buffers[to->buffer].device &&
           operand_covers_buffer(self->routine, to) && layouts_agree(&from->layout, &to->layout);
}

/* A float32 gradient that a 16-bit product makes has 16-bit values, and can be stored so. */
amp_status narrow_products(analysis *self)
{
    amp_dtype *narrowed = memory_new((size_t)self->routine->buffer_count, sizeof *narrowed);
    for (int64_t i = 0; narrowed && i < self->routine->step_count; i++) {
        step *next = &self->routine->steps[i];
        const operand *result = step_outputs(next);
        if (next->kind == STEP_OP && next->call.op->traits.kind == OP_PRODUCT &&
            dtype_is_low(next->operands->dtype) && result->dtype == AMP_FLOAT32 &&
            !self->of[result->buffer].needs_width) {
            narrowed[result->buffer] = next->operands->dtype;
            self->routine->buffers[result->buffer].bytes /= 2;
        }
        for (operand *used = next->operands; used < next->operands + step_operand_count(next);
             used++)
            if (used->buffer != ABSENT && narrowed[used->buffer] != AMP_DTYPE_DEFAULT)
                used->dtype = narrowed[used->buffer];
    }
    free(narrowed);
    return error_stuck();
}

/* The output that makes all of `used`, if that has no other reader and is an op's. */
static operand *sole_source(const analysis *self, const operand *used, step **maker, uint32_t *bit)
{
    if (!operand_covers_buffer(self->routine, used) || self->of[used->buffer].readers != 1)
        return NULL;
    *maker = &self->routine->steps[self->of[used->buffer].maker];
    for (int32_t i = 0; (*maker)->kind == STEP_OP && i < (*maker)->output_count; i++) {
        *bit = OUTPUT(i);
        if (step_outputs(*maker)[i].buffer == used->buffer)
            return &step_outputs(*maker)[i];
    }
    return NULL;
}

static void add_to_name(step *self, const char *more)
{
    size_t length = strlen(self->name);
    snprintf(self->name + length, sizeof self->name - length, "+%s", more);
}

amp_status fold_into_makers(analysis *self)
{
    for (int64_t i = 0; i < self->routine->step_count; i++) {
        step *copy = &self->routine->steps[i], *maker = NULL;
        uint32_t bit = 0;
        operand *source =
            is_plain_copy(self, copy) ? sole_source(self, copy->operands, &maker, &bit) : NULL;
        if (!source || !(maker->call.op->traits.converts & bit) || source->dtype != AMP_FLOAT32 ||
            !dtype_is_low(copy->operands[1].dtype))
            continue;
        source->buffer = copy->operands[1].buffer;
        source->dtype = copy->operands[1].dtype;
        add_to_name(maker, "cast");
        self->of[source->buffer].maker = maker - self->routine->steps;
        step_remove(copy);
    }
    return AMP_OK;
}
