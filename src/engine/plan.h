/* The part of a graph that one backward pass goes through, and its pending gradients. Nothing is
 * recursive, so a graph may be of any depth. */
#ifndef AMPKIT_ENGINE_PLAN_H
#define AMPKIT_ENGINE_PLAN_H

#include "base/pointer_map.h"
#include "tape/node.h"

/* A node or a leaf that gradients flow to. */
typedef struct plan_entry {
    node *node;
    amp_tensor *leaf;
    int64_t first_grad;    /* in the plan's `grads`: one for each output, or for the leaf */
    int64_t pending_edges; /* whose gradients have not yet arrived */
    bool is_target;        /* the caller wants its gradients */
    bool runs;             /* it is a node, and leads to a target */
} plan_entry;

typedef struct backward_plan {
    const edge *root;
    pointer_map by_target;
    plan_entry *entries;
    int64_t entry_count, entry_capacity;
    amp_tensor **grads; /* retained sums so far; NULL where none has come */
    int64_t grad_count;
    node **order; /* each node before all that it depends on */
    int64_t node_count;
    int32_t most_inputs, most_saved;
} backward_plan;

/* Fills in a zeroed plan with all that `root` leads to. The caller keeps `root` alive. */
amp_status plan_build(backward_plan *plan, const edge *root);
void plan_destroy(backward_plan *plan);

/* Once the targets are marked, works out which nodes run. */
void plan_prune(backward_plan *plan);

/* Whether a gradient sent along `link` is of any use. */
bool plan_needs(const backward_plan *plan, const edge *link);

/* NULL if the plan does not reach it. */
plan_entry *plan_entry_at(const backward_plan *plan, const void *node_or_leaf);

static inline const void *edge_target(const edge *link)
{
    return link->producer ? (const void *)link->producer : link->leaf;
}

#endif
