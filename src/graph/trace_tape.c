/* Writing down the autograd tape, with ports in place of pointers. */
#include "base/memory.h"
#include "graph/tracer.h"

#include <string.h>

typedef struct known_node {
    uint64_t sequence; /* an address may be used again, and this is not */
    int32_t first_port;
} known_node;

static const known_node *find_node(const tracer *self, const node *made)
{
    int64_t index = pointer_map_find(&self->by_node, made);
    return index >= 0 && self->known_nodes[index].sequence == made->sequence
               ? &self->known_nodes[index]
               : NULL;
}

bool tracer_knows_node(const tracer *self, const node *made)
{
    return find_node(self, made) != NULL;
}

int32_t tracer_know_node(tracer *self, const node *made)
{
    int64_t index = pointer_map_find(&self->by_node, made);
    if (index < 0) {
        index = self->known_node_count;
        if (!tracer_check(self, RESERVE(self->known_nodes, self->known_node_capacity, index + 1) ==
                                        AMP_OK &&
                                    pointer_map_add(&self->by_node, made, index) == AMP_OK))
            return NO_PORT;
        self->known_node_count++;
    }
    self->known_nodes[index] = (known_node){made->sequence, self->trace->port_count};
    self->trace->port_count += made->output_count;
    return self->known_nodes[index].first_port;
}

/* The input that `tensor` is, or ABSENT. */
static int32_t input_that_is(const tracer *self, const amp_tensor *tensor)
{
    const known_tensor *known = tracer_find(self, tensor);
    int32_t input = known ? self->buffers[known->buffer].input : ABSENT;
    return input != ABSENT && self->inputs[input].tensor == tensor ? input : ABSENT;
}

static int32_t port_of(tracer *self, const node *producer, int32_t output, const amp_tensor *leaf)
{
    if (!producer && !leaf)
        return NO_PORT;
    const known_node *made = producer ? find_node(self, producer) : NULL;
    if (made)
        return made->first_port + output;
    int32_t input = leaf ? input_that_is(self, leaf) : ABSENT;
    for (int32_t i = 0; producer && input == ABSENT && i < self->input_count; i++)
        if (self->inputs[i].producer == producer && self->inputs[i].output == output)
            input = i;
    if (input == ABSENT || self->inputs[input].port == NO_PORT) {
        tracer_refuse(self, "a gradient would flow to a tensor that it makes itself");
        return NO_PORT;
    }
    return self->inputs[input].port;
}

static amp_status allocate_parts(traced_node *self)
{
    size_t edge_bytes = (size_t)self->input_count * sizeof(traced_edge);
    size_t slot_bytes = (size_t)self->sizes.saved * sizeof(traced_slot);
    self->edges = memory_new(1, edge_bytes + slot_bytes + self->sizes.attribute_bytes);
    if (!self->edges)
        return AMP_ERR_MEMORY;
    self->slots = (traced_slot *)(self->edges + self->input_count);
    self->attributes = self->slots + self->sizes.saved;
    return AMP_OK;
}

traced_node *tracer_add_node(tracer *self, const node *made, const operand *saved)
{
    if (made->payload || (made->saved_count > 0 && !saved))
        tracer_refuse(self, "it records something for backward that is no op");
    traced_node copy = {
        .name = made->name,
        .backward = made->backward,
        .matmul = made->matmul,
        .sizes = {made->output_count, saved ? made->saved_count : 0, made->attribute_bytes},
        .input_count = made->input_count,
        .next_step = self->steps->step_count};
    if (self->status != AMP_OK || !tracer_check(self, RESERVE(self->nodes, self->node_capacity,
                                                              self->node_count + 1) == AMP_OK &&
                                                          allocate_parts(&copy) == AMP_OK))
        return NULL;
    for (int32_t i = 0; i < copy.input_count; i++) {
        const edge *link = &made->edges[i];
        copy.edges[i] =
            (traced_edge){*link, port_of(self, link->producer, link->output, link->leaf)};
        copy.edges[i].form.producer = NULL;
        copy.edges[i].form.leaf = NULL;
    }
    for (int32_t i = 0; saved && i < copy.sizes.saved; i++)
        copy.slots[i] = saved_is_empty(&made->slots[i].saved)
                            ? (traced_slot){.value.buffer = ABSENT}
                            : (traced_slot){saved[i], made->slots[i].role};
    memcpy(copy.attributes, made->attributes, made->attribute_bytes);
    copy.first_port = tracer_know_node(self, made);
    self->nodes[self->node_count] = copy;
    return &self->nodes[self->node_count++];
}

static handover describe(tracer *self, amp_tensor *const *tensors, int32_t index)
{
    const amp_tensor *tensor = tensors[index];
    handover described = {ABSENT, NO_PORT, ABSENT, tensor->is_view, form_of(tensor).is_outdated};
    if (amp_is_none(tensor))
        return described;
    for (int32_t i = index - 1; i >= 0; i--)
        if (tensors[i] == tensor)
            described.same_as = i;
    tracer_operand(self, tensor); /* which captures it, if it is new to the trace */
    described.input = input_that_is(self, tensor);
    described.port = port_of(self, tensor->node, tensor->output,
                             tensor->requires_grad && !tensor->node ? tensor : NULL);
    return described;
}

handover *tracer_describe(tracer *self, amp_tensor *const *tensors, int32_t count)
{
    handover *list = memory_new((size_t)count, sizeof *list);
    tracer_check(self, list != NULL);
    for (int32_t i = 0; list && i < count; i++)
        list[i] = describe(self, tensors, i);
    return list;
}

void tracer_start_section(tracer *self)
{
    if (tracer_check(self, RESERVE(self->sections, self->section_capacity,
                                   self->section_count + 1) == AMP_OK))
        self->sections[self->section_count++] =
            (section){.first_step = self->steps->step_count,
                      .first_node = self->node_count,
                      .first_draw = self->trace->draw_count,
                      .call_step = ABSENT,
                      .in_checkpoint = self->checkpoint_depth > 0};
}

void tracer_end_section(tracer *self)
{
    tracer_check_draws(self);
    if (!tracer_add_step(self, STEP_SAVE, "save", NULL, 0, 0))
        return;
    section *ended = &self->sections[self->section_count - 1];
    ended->save_step = self->steps->step_count - 1;
    ended->end_node = self->node_count;
    ended->end_draw = self->trace->draw_count;
}
