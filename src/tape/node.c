#include "tape/node.h"

#include <string.h>

edge edge_to(amp_tensor *tensor)
{
    if (amp_is_none(tensor))
        return (edge){0};
    const tensor_layout *layout = &tensor->layout;
    int32_t last = layout->shape.ndim - 1;
    edge link = {.output = tensor->output,
                 .dtype = tensor->dtype,
                 .device = tensor_device(tensor),
                 .column_major = tensor->node && last > 0 && layout->strides[last - 1] == 1 &&
                                 layout->strides[last] > 1,
                 .shape = layout->shape};
    if (tensor->node)
        link.producer = amp_retain(tensor->node);
    else if (tensor->requires_grad)
        link.leaf = amp_retain(tensor);
    return link;
}

void edge_release(edge *link)
{
    amp_release(link->producer);
    amp_release(link->leaf);
}

static int32_t slot_count(const node *self)
{
    return self->input_count + self->output_count;
}

void node_free_saved(node *self)
{
    for (int32_t slot = 0; slot < slot_count(self); slot++) {
        self->saved_were_freed = self->saved_were_freed || self->saved[slot];
        tensor_assign(&self->saved[slot], NULL);
    }
}

static void destroy_node(void *handle)
{
    node *self = handle;
    node_free_saved(self);
    for (int32_t i = 0; i < self->input_count; i++)
        edge_release(&self->edges[i]);
}

node *node_new(const char *name, amp_tensor *const *inputs, int32_t input_count,
               int32_t output_count, const void *attributes, size_t attribute_bytes)
{
    static _Atomic uint64_t made;
    size_t slots = (size_t)input_count + (size_t)output_count;
    node *self = object_new(sizeof *self + (size_t)input_count * sizeof(edge) +
                                slots * (sizeof(uint64_t) + sizeof(amp_tensor *)) + attribute_bytes,
                            destroy_node);
    if (!self)
        return NULL;
    self->name = name;
    self->sequence = atomic_fetch_add_explicit(&made, 1, memory_order_relaxed);
    self->input_count = input_count;
    self->output_count = output_count;
    self->edges = (edge *)(self + 1);
    self->saved_versions = (uint64_t *)(self->edges + input_count);
    self->saved = (amp_tensor **)(self->saved_versions + slots);
    self->attributes = (void *)(self->saved + slots);
    if (attribute_bytes > 0)
        memcpy(self->attributes, attributes, attribute_bytes);
    for (int32_t i = 0; i < input_count; i++)
        self->edges[i] = edge_to(inputs[i]);
    return scope_adopt(self);
}

amp_status node_save(node *self, int32_t slot, const amp_tensor *tensor)
{
    /* An alias has no history, so a saved result does not keep its own node alive. */
    self->saved[slot] = amp_retain(tensor_alias(tensor, NULL));
    self->saved_versions[slot] = tensor_stamp_of(tensor).version;
    return self->saved[slot] ? AMP_OK : error_last();
}

amp_status node_check_saved(const node *self)
{
    if (self->saved_were_freed)
        return FAIL(AMP_ERR_STATE,
                    "backward: an earlier backward freed what %s saved; to go through a graph "
                    "twice, set retain_graph the first time",
                    self->name);
    for (int32_t slot = 0; slot < slot_count(self); slot++) {
        const amp_tensor *saved = self->saved[slot];
        if (saved && tensor_stamp_of(saved).version != self->saved_versions[slot])
            return FAIL(AMP_ERR_STATE,
                        "backward: %s of %s, of shape %s, was changed in place after the forward "
                        "pass; change a copy, or wait until after backward",
                        slot < self->input_count ? "an input" : "the result", self->name,
                        SHAPE_TEXT(tensor_shape_of(saved)));
    }
    return AMP_OK;
}

void node_attach(node *self, int32_t output, amp_tensor *tensor)
{
    node *before = tensor->node;
    tensor->node = amp_retain(self);
    tensor->output = output;
    tensor->requires_grad = self != NULL;
    amp_release(before);
}
