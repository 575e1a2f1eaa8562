#include "engine/plan.h"

#include "base/memory.h"

static amp_status follow(backward_plan *plan, const edge *link)
{
    int64_t index = pointer_map_find(&plan->by_target, edge_target(link));
    if (index < 0) {
        index = plan->entry_count;
        TRY(RESERVE(plan->entries, plan->entry_capacity, index + 1));
        TRY(pointer_map_add(&plan->by_target, edge_target(link), index));
        plan->entries[plan->entry_count++] = (plan_entry){
            .node = link->producer, .leaf = link->leaf, .first_grad = plan->grad_count};
        plan->grad_count += link->producer ? link->producer->output_count : 1;
    }
    plan->entries[index].pending_edges++;
    return AMP_OK;
}

static int latest_first(const void *a, const void *b)
{
    uint64_t first = (*(node *const *)a)->sequence, second = (*(node *const *)b)->sequence;
    return (first < second) - (first > second);
}

/* The reverse of the forward pass is a valid order, and frees memory as a stack would. */
static amp_status order_nodes(backward_plan *plan)
{
    plan->order = memory_new((size_t)plan->entry_count, sizeof(node *));
    if (!plan->order)
        return AMP_ERR_MEMORY;
    for (int64_t i = 0; i < plan->entry_count; i++)
        if (plan->entries[i].node)
            plan->order[plan->node_count++] = plan->entries[i].node;
    qsort((void *)plan->order, (size_t)plan->node_count, sizeof(node *), latest_first);
    return AMP_OK;
}

amp_status plan_build(backward_plan *plan, const edge *root)
{
    plan->root = root;
    TRY(follow(plan, root));
    for (int64_t i = 0; i < plan->entry_count; i++) {
        const node *next = plan->entries[i].node;
        if (next && next->input_count > plan->most_inputs)
            plan->most_inputs = next->input_count;
        if (next && next->saved_count > plan->most_saved)
            plan->most_saved = next->saved_count;
        for (int32_t input = 0; next && input < next->input_count; input++)
            if (edge_wants_grad(&next->edges[input]))
                TRY(follow(plan, &next->edges[input]));
    }
    plan->grads = memory_new((size_t)plan->grad_count, sizeof(amp_tensor *));
    return plan->grads ? order_nodes(plan) : AMP_ERR_MEMORY;
}

void plan_destroy(backward_plan *plan)
{
    for (int64_t i = 0; plan->grads && i < plan->grad_count; i++)
        amp_release(plan->grads[i]);
    free((void *)plan->grads);
    free((void *)plan->order);
    free(plan->entries);
    pointer_map_clear(&plan->by_target);
}

plan_entry *plan_entry_at(const backward_plan *plan, const void *node_or_leaf)
{
    int64_t index = pointer_map_find(&plan->by_target, node_or_leaf);
    return index >= 0 ? &plan->entries[index] : NULL;
}

bool plan_needs(const backward_plan *plan, const edge *link)
{
    const plan_entry *end = edge_wants_grad(link) ? plan_entry_at(plan, edge_target(link)) : NULL;
    return end && (end->is_target || end->runs);
}

void plan_prune(backward_plan *plan)
{
    for (int64_t i = plan->node_count - 1; i >= 0; i--) {
        const node *grad_fn = plan->order[i];
        plan_entry *here = plan_entry_at(plan, grad_fn);
        for (int32_t input = 0; here && !here->runs && input < grad_fn->input_count; input++)
            here->runs = plan_needs(plan, &grad_fn->edges[input]);
    }
}
