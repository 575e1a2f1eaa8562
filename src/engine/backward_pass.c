#include "engine/backward_pass.h"

#include "base/memory.h"
#include "dispatch/observer.h"

#include <ampkit/autograd.h>
#include <ampkit/ops.h>

#include <string.h>

typedef struct backward_pass {
    backward_plan *plan;
    backward_pass_options options;
    /* Room for any one node's */
    edge *edges;
    amp_tensor **grads, **sums, **saved;
} backward_pass;

/* ---- Delivering gradients ---- */

/* Undoes the broadcasting that took `shape` to that of `grad`. */
static amp_tensor *sum_to_shape(amp_tensor *grad, const tensor_shape *shape)
{
    const tensor_shape *wide = tensor_shape_of(grad);
    if (shape_equal(wide, shape))
        return grad;
    int64_t dims[AMP_MAX_DIMS];
    int32_t count = 0, added = wide->ndim - shape->ndim;
    for (int32_t d = 0; d < wide->ndim; d++)
        if (wide->dims[d] != (d < added ? 1 : shape->dims[d - added]))
            dims[count++] = d;
    if (count > 0)
        grad = amp_sum_dims(grad, dims, count, true, AMP_DTYPE_DEFAULT);
    return amp_reshape(grad, shape->dims, shape->ndim);
}

static amp_tensor *conform(amp_tensor *grad, const edge *link)
{
    grad = sum_to_shape(grad, &link->shape);
    if (grad && tensor_device(grad) != link->device)
        grad = amp_to_device(grad, link->device->name);
    return grad && grad->dtype != link->dtype ? amp_cast(grad, link->dtype) : grad;
}

/* Adds `grad`, which may be NULL for "none", to the pending gradient of `link`'s target. */
static void deliver(backward_plan *plan, const edge *link, amp_tensor *grad)
{
    plan_entry *target = plan_entry_at(plan, edge_target(link));
    if (!target)
        return;
    target->pending_edges--;
    if (!grad)
        return;
    amp_tensor **sum = &plan->grads[target->first_grad + (link->producer ? link->output : 0)];
    grad = conform(grad, link);
    tensor_assign(sum, *sum ? amp_add(*sum, grad) : grad);
}

static amp_status finish_leaf(const backward_pass *self, const edge *link)
{
    const plan_entry *target = link->leaf ? plan_entry_at(self->plan, link->leaf) : NULL;
    if (!target || target->pending_edges > 0 || !self->options.leaf_is_ready)
        return AMP_OK;
    amp_tensor **sum = &self->plan->grads[target->first_grad];
    amp_status status = *sum ? self->options.leaf_is_ready(link->leaf, sum) : AMP_OK;
    tensor_assign(sum, NULL);
    return status;
}

/* ---- Running the nodes ---- */

/* A leaf's pending gradient, if backward may add to it in place. */
static amp_tensor *writable_sum(const backward_plan *plan, const edge *link)
{
    const plan_entry *target = link->leaf ? plan_entry_at(plan, link->leaf) : NULL;
    amp_tensor *sum = target ? plan->grads[target->first_grad] : NULL;
    bool is_private = sum && object_is_unique(sum) && storage_is_unique(sum->storage) &&
                      !tensor_can_change_unseen(sum) && !tensor_why_unwritable(sum);
    return is_private && layout_is_contiguous(&sum->layout) && !amp_is_grad_enabled() &&
                   !thread_trace_hooks && !observer_is_watching()
               ? sum
               : NULL;
}

/* The node sees only the edges that matter, so it computes no more than is wanted. */
static void call_backward(const backward_pass *self, node *grad_fn, amp_tensor *const *grad_outputs)
{
    for (int32_t i = 0; i < grad_fn->input_count; i++) {
        self->grads[i] = NULL;
        self->edges[i] = grad_fn->edges[i];
        if (!plan_needs(self->plan, &grad_fn->edges[i])) {
            self->edges[i].producer = NULL;
            self->edges[i].leaf = NULL;
        }
        self->sums[i] = writable_sum(self->plan, &self->edges[i]);
    }
    bool reached = false;
    for (int32_t i = 0; i < grad_fn->output_count; i++)
        reached = reached || grad_outputs[i];
    if (reached && node_unpack(grad_fn, self->saved) == AMP_OK)
        grad_fn->backward(&(backward_call){.node = grad_fn,
                                           .attributes = grad_fn->attributes,
                                           .matmul = grad_fn->matmul,
                                           .edges = self->edges,
                                           .inputs = self->saved,
                                           .outputs = self->saved + grad_fn->input_count,
                                           .grad_outputs = grad_outputs,
                                           .grads = self->grads,
                                           .sums = self->sums,
                                           .is_last = !self->options.retain_graph});
}

static amp_status run_node(const backward_pass *self, const plan_entry *here)
{
    node *grad_fn = here->node;
    amp_tensor **grad_outputs = &self->plan->grads[here->first_grad];
    amp_scope scope = amp_scope_begin();
    const node *outer = observer_set_backward(grad_fn);
    call_backward(self, grad_fn, grad_outputs);
    for (int32_t i = 0; i < grad_fn->input_count && error_stuck() == AMP_OK; i++)
        if (edge_wants_grad(&self->edges[i]))
            deliver(self->plan, &self->edges[i], self->grads[i]);
    observer_set_backward(outer);
    TRY(scope_close(scope));

    for (int32_t i = 0; i < grad_fn->output_count && !here->is_target; i++)
        tensor_assign(&grad_outputs[i], NULL);
    if (!self->options.retain_graph)
        node_free_saved(grad_fn);
    for (int32_t i = 0; i < grad_fn->input_count; i++)
        TRY(finish_leaf(self, &self->edges[i]));
    return AMP_OK;
}

static amp_status check_node(const node *grad_fn)
{
    if (!grad_fn->backward)
        return FAIL(AMP_ERR_UNSUPPORTED, "backward: %s has no derivative%s", grad_fn->name,
                    strstr(grad_fn->name, "_backward") ? ", so its op has no second one" : "");
    for (int32_t i = 0; i < grad_fn->input_count; i++) {
        const edge *link = &grad_fn->edges[i];
        if (link->leaf &&
            (link->leaf->dtype != link->dtype || tensor_device(link->leaf) != link->device))
            return FAIL(AMP_ERR_STATE,
                        "backward: a parameter of %s was moved or converted after the forward pass",
                        grad_fn->name);
    }
    return node_check_saved(grad_fn);
}

/* The nodes from `next` on that belong to one group, or to none. */
typedef struct node_run {
    const backward_pass *backward_pass;
    int64_t next;
    const node_group *group;
} node_run;

static amp_status run_group(void *nodes)
{
    node_run *run = nodes;
    backward_plan *plan = run->backward_pass->plan;
    for (; run->next < plan->node_count; run->next++) {
        const plan_entry *here = plan_entry_at(plan, plan->order[run->next]);
        if (!here || !here->runs)
            continue;
        if (here->node->group != run->group)
            break;
        TRY(run_node(run->backward_pass, here));
    }
    return AMP_OK;
}

static amp_status run_nodes(const backward_pass *self, const edge *root, amp_tensor *seed)
{
    backward_plan *plan = self->plan;
    for (const plan_entry *next = plan->entries; next < plan->entries + plan->entry_count; next++)
        if (next->runs)
            TRY(check_node(next->node));
    deliver(plan, root, seed);
    TRY(error_stuck());
    TRY(finish_leaf(self, root));
    for (node_run run = {self, 0, NULL}; run.next < plan->node_count;) {
        node_group *group = plan->order[run.next]->group;
        run.group = group;
        TRY(group ? group->run_backward(group, run_group, &run) : run_group(&run));
    }
    return AMP_OK;
}

amp_status run_backward_pass(backward_plan *plan, const edge *root, amp_tensor *seed,
                             backward_pass_options options)
{
    plan_prune(plan);
    size_t inputs = (size_t)plan->most_inputs;
    backward_pass self = {plan,
                          options,
                          memory_new(inputs, sizeof(edge)),
                          memory_new(inputs, sizeof(amp_tensor *)),
                          memory_new(inputs, sizeof(amp_tensor *)),
                          memory_new(inputs + (size_t)plan->most_saved, sizeof(amp_tensor *))};
    amp_status status = self.edges && self.grads && self.sums && self.saved
                            ? run_nodes(&self, root, seed)
                            : AMP_ERR_MEMORY;
    free(self.edges);
    free((void *)self.grads);
    free((void *)self.sums);
    free((void *)self.saved);
    return status;
}
