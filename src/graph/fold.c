/* Passes that do away with casts and copies. */
#include "base/memory.h"
#include "graph/passes.h"

#include <stdio.h>
#include <string.h>

/* Where the elements of a buffer are to be found instead. */
typedef struct redirection {
    bool is_set;
    int32_t buffer;
    amp_dtype dtype;
    int64_t offset;
} redirection;

static redirection *new_redirections(const analysis *self)
{
    return memory_new((size_t)self->routine->buffer_count, sizeof(redirection));
}

static void redirect(step *user, const redirection *table)
{
    for (operand *used = user->operands; used < user->operands + step_operand_count(user); used++) {
        const redirection *to = used->buffer >= 0 ? &table[used->buffer] : NULL;
        if (to && to->is_set) {
            used->buffer = to->buffer;
            used->dtype = to->dtype;
            used->layout.offset += to->offset;
        }
    }
}

static bool is_internal(const buffer_facts *facts)
{
    return !facts->is_written && !facts->is_exposed;
}

/* Whether it copies on one device, with each element keeping its place in memory. */
static bool is_plain_copy(const analysis *self, const step *copy)
{
    if (copy->kind != STEP_COPY || copy->in_place || copy->is_cached || copy->operands->buffer < 0)
        return false;
    const operand *from = &copy->operands[0], *to = &copy->operands[1];
    const buffer_def *buffers = self->routine->buffers;
    return buffers[from->buffer].device == buffers[to->buffer].device &&
           operand_covers_buffer(self->routine, to) && layouts_agree(&from->layout, &to->layout);
}

/* ---- The same cast, made twice ---- */

/* Float8's casts are ops, so those are looked at too. */
static bool may_be_shared(const analysis *self, const step *next)
{
    bool is_pure =
        next->kind == STEP_COPY || (next->kind == STEP_OP && !next->call.op->traits.stretch);
    if (!is_pure || step_changes_memory(next) || next->operands->buffer < 0)
        return false;
    for (int32_t i = 0; i < next->output_count; i++)
        if (!is_internal(&self->of[step_outputs(next)[i].buffer]))
            return false;
    return true;
}

static bool do_the_same(const analysis *self, const step *a, const step *b)
{
    if (a->kind != b->kind || a->call.op != b->call.op || a->input_count != b->input_count ||
        a->call.dtype != b->call.dtype || a->call.matmul != b->call.matmul ||
        a->call.role != b->call.role ||
        (a->call.attributes &&
         memcmp(a->call.attributes, b->call.attributes, a->call.op->attribute_bytes) != 0))
        return false;
    for (int32_t i = 0; i < a->input_count; i++)
        if (!operands_are_same(&a->operands[i], &b->operands[i]))
            return false;
    const operand *first = step_outputs(a), *second = step_outputs(b);
    const buffer_def *buffers = self->routine->buffers;
    return first->dtype == second->dtype && layouts_agree(&first->layout, &second->layout) &&
           buffers[first->buffer].device == buffers[second->buffer].device;
}

/* `earlier` links each step to the one before it that had the same first buffer, counting from 1.
 */
static const step *find_twin(const analysis *self, const int64_t *earlier, int64_t index)
{
    enum { LOOKED_AT = 64 }; /* a loop over slices of one tensor has a long chain */
    const step *steps = self->routine->steps;
    int64_t other = earlier[index] - 1;
    for (int32_t tries = 0; tries < LOOKED_AT && other >= 0; tries++, other = earlier[other] - 1)
        if (self->epochs[other] == self->epochs[index] &&
            do_the_same(self, &steps[other], &steps[index]))
            return &steps[other];
    return NULL;
}

amp_status merge_repeats(analysis *self)
{
    routine *steps = self->routine;
    redirection *table = new_redirections(self);
    int64_t *earlier =
        memory_new((size_t)(steps->step_count + steps->buffer_count), sizeof(int64_t));
    for (int64_t i = 0; table && earlier && i < steps->step_count; i++) {
        step *next = &steps->steps[i];
        redirect(next, table);
        if (!may_be_shared(self, next))
            continue;
        int64_t *latest = &earlier[steps->step_count + next->operands->buffer];
        earlier[i] = *latest;
        const step *twin = find_twin(self, earlier, i);
        for (int32_t output = 0; twin && output < next->output_count; output++) {
            const operand *kept = &step_outputs(twin)[output];
            table[step_outputs(next)[output].buffer] =
                (redirection){true, kept->buffer, kept->dtype, 0};
        }
        if (twin)
            step_remove(next);
        else
            *latest = i + 1;
    }
    free(table);
    free(earlier);
    return error_stuck();
}

/* ---- Casts, into the steps that read them ---- */

/* A float32 gradient that a 16-bit product makes has 16-bit values, and can be stored so. */
amp_status narrow_products(analysis *self)
{
    redirection *table = new_redirections(self);
    for (int64_t i = 0; table && i < self->routine->step_count; i++) {
        step *next = &self->routine->steps[i];
        const operand *result = step_outputs(next);
        if (next->kind == STEP_OP && next->call.op->traits.kind == OP_PRODUCT &&
            dtype_is_low(next->operands->dtype) && result->dtype == AMP_FLOAT32 &&
            !self->of[result->buffer].needs_width && !self->of[result->buffer].is_written) {
            table[result->buffer] = (redirection){true, result->buffer, next->operands->dtype, 0};
            self->routine->buffers[result->buffer].bytes /= 2;
        }
        redirect(next, table);
    }
    free(table);
    return error_stuck();
}

static bool can_be_read_through(const analysis *self, int64_t index)
{
    const step *copy = &self->routine->steps[index];
    if (!is_plain_copy(self, copy))
        return false;
    const operand *from = &copy->operands[0], *to = &copy->operands[1];
    const buffer_facts *facts = &self->of[to->buffer];
    bool widens = dtype_is_low(from->dtype) && to->dtype == AMP_FLOAT32 && !facts->needs_width;
    return (widens || from->dtype == to->dtype) && is_internal(facts) && !facts->is_saved &&
           self->epochs[facts->last_reader] == self->epochs[index];
}

amp_status fold_into_readers(analysis *self)
{
    redirection *table = new_redirections(self);
    for (int64_t i = 0; table && i < self->routine->step_count; i++) {
        step *next = &self->routine->steps[i];
        redirect(next, table);
        if (can_be_read_through(self, i)) {
            const operand *from = next->operands;
            table[from[1].buffer] =
                (redirection){true, from->buffer, from->dtype, from->layout.offset};
            step_remove(next);
        }
    }
    free(table);
    return error_stuck();
}

/* ---- Casts and joins, into the ops that make their inputs ---- */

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

/* Where the dimensions of `made` go, if `seen`, which has them in some order, goes to `room`. */
static bool follow_into(tensor_layout *made, const tensor_layout *seen, const tensor_layout *room)
{
    for (int32_t d = 0; d < made->shape.ndim; d++) {
        int32_t same = 0;
        while (same < seen->shape.ndim && (seen->shape.dims[same] != made->shape.dims[d] ||
                                           seen->strides[same] != made->strides[d]))
            same++;
        if (same == seen->shape.ndim && made->shape.dims[d] != 1)
            return false;
        /* Kernels are fast along a dense last dimension only. */
        if (made->shape.dims[d] != 1 && made->strides[d] == 1 && room->strides[same] != 1)
            return false;
        if (made->shape.dims[d] != 1)
            made->strides[d] = room->strides[same];
    }
    made->offset = room->offset;
    return true;
}

/* With `commits` false it only tells whether each input can be made in its place. */
static bool make_in_place(const analysis *self, const step *join, bool commits)
{
    const operand *result = step_outputs(join);
    int64_t start = 0;
    for (const operand *part = join->operands; part < result; part++) {
        step *maker = NULL;
        uint32_t bit = 0;
        operand *source = sole_source(self, part, &maker, &bit);
        if (!source || !(maker->call.op->traits.any_strides & bit) || part->dtype != result->dtype)
            return false;
        tensor_layout moved = source->layout;
        tensor_layout room = join->call.op->traits.room(join->call.attributes, &result->layout,
                                                        &part->layout.shape, &start);
        if (!follow_into(&moved, &part->layout, &room))
            return false;
        if (commits)
            *source = (operand){result->buffer, result->dtype, .layout = moved};
    }
    return true;
}

/* It comes last, since it leaves buffers that have several makers. */
amp_status fold_joins(analysis *self)
{
    for (int64_t i = 0; i < self->routine->step_count; i++) {
        step *join = &self->routine->steps[i];
        if (join->kind != STEP_OP || !join->call.op->traits.room ||
            !make_in_place(self, join, false))
            continue;
        make_in_place(self, join, true);
        self->of[step_outputs(join)->buffer].readers = 0; /* so that it is no sole source */
        step_remove(join);
    }
    return AMP_OK;
}
