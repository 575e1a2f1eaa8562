#include "tape/node.h"

#include <ampkit/autograd.h>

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

void node_free_saved(node *self)
{
    for (int32_t slot = 0; slot < self->saved_count; slot++) {
        self->saved_were_freed =
            self->saved_were_freed || !saved_is_empty(&self->slots[slot].saved);
        saved_clear(&self->slots[slot].saved);
    }
}

static void destroy_node(void *handle)
{
    node *self = handle;
    node_free_saved(self);
    for (int32_t i = 0; i < self->input_count; i++)
        edge_release(&self->edges[i]);
    amp_release(self->payload);
    amp_release(self->group);
}

static _Atomic uint64_t made;

uint64_t node_next_sequence(void)
{
    return atomic_load_explicit(&made, memory_order_relaxed);
}

/* With edges that are still empty. */
static node *allocate_node(const char *name, int32_t input_count, node_sizes sizes)
{
    node *self = object_new(sizeof *self + (size_t)input_count * sizeof(edge) +
                                (size_t)sizes.saved * sizeof(saved_slot) + sizes.attribute_bytes,
                            destroy_node);
    if (!self)
        return NULL;
    self->name = name;
    self->group = thread_trace_hooks ? amp_retain(thread_trace_hooks->node_group()) : NULL;
    self->sequence = atomic_fetch_add_explicit(&made, 1, memory_order_relaxed);
    self->input_count = input_count;
    self->output_count = sizes.outputs;
    self->saved_count = sizes.saved;
    self->attribute_bytes = sizes.attribute_bytes;
    self->edges = (edge *)(self + 1);
    self->slots = (saved_slot *)(self->edges + input_count);
    self->attributes = self->slots + sizes.saved;
    return scope_adopt(self);
}

node *node_new(const char *name, amp_tensor *const *inputs, int32_t input_count, node_sizes sizes,
               const void *attributes)
{
    node *self = allocate_node(name, input_count, sizes);
    if (self && attributes)
        memcpy(self->attributes, attributes, sizes.attribute_bytes);
    for (int32_t i = 0; self && i < input_count; i++) {
        self->edges[i] = edge_to(inputs[i]);
        if (self->edges[i].leaf && saving_watch(inputs[i]) != AMP_OK)
            return NULL;
    }
    return self;
}

amp_status node_save(node *self, int32_t slot, int32_t role, const amp_tensor *tensor)
{
    self->slots[slot].role = role;
    return saved_pack(&self->slots[slot].saved, tensor);
}

static const char *describe_slot(const node *self, const saved_slot *slot)
{
    if (slot->role < 0)
        return "a saved tensor";
    return slot->role < self->input_count ? "an input" : "the result";
}

amp_status node_check_saved(const node *self)
{
    if (self->saved_were_freed)
        return FAIL(AMP_ERR_STATE,
                    "backward: an earlier backward freed what %s saved; to go through a graph "
                    "twice, set retain_graph the first time",
                    self->name);
    for (const saved_slot *slot = self->slots; slot < self->slots + self->saved_count; slot++)
        TRY(saved_check(&slot->saved, self->name, describe_slot(self, slot)));
    return AMP_OK;
}

void pass_grad_through(const backward_call *call)
{
    call->grads[0] = call->grad_outputs[0];
}

/* A saved input may be autocast's copy, so it joins the graph through a node of its own. */
static amp_status restore_history(node *self, int32_t role, amp_tensor *tensor)
{
    if (role < 0 || !amp_dtype_is_floating(tensor->dtype))
        return AMP_OK;
    if (role >= self->input_count) {
        node_attach(self, role - self->input_count, tensor);
    } else if (edge_wants_grad(&self->edges[role])) {
        node *link = allocate_node(self->name, 1, (node_sizes){.outputs = 1});
        if (!link)
            return error_last();
        link->backward = pass_grad_through;
        link->edges[0] = self->edges[role];
        amp_retain(link->edges[0].producer);
        amp_retain(link->edges[0].leaf);
        node_attach(link, 0, tensor);
    }
    return AMP_OK;
}

amp_status node_unpack(node *self, amp_tensor **tensors)
{
    TRY(node_check_saved(self));
    for (int32_t i = 0; i < self->saved_count; i++) {
        saved_slot *slot = &self->slots[i];
        tensors[i] = NULL;
        if (saved_is_empty(&slot->saved))
            continue;
        if (!(tensors[i] = saved_unpack(&slot->saved, self->name, describe_slot(self, slot))))
            return error_last();
        if (amp_is_grad_enabled())
            TRY(restore_history(self, slot->role, tensors[i]));
    }
    return AMP_OK;
}

void node_attach(node *self, int32_t output, amp_tensor *tensor)
{
    node *before = tensor->node;
    tensor->node = amp_retain(self);
    tensor->output = output;
    tensor->requires_grad = self != NULL;
    if (self)
        TRACE_HOOK(graph_break("it gives a tensor a history outside any op"));
    amp_release(before);
}
