/* Sending a gradient back through a plan. */
#ifndef AMPKIT_ENGINE_SWEEP_H
#define AMPKIT_ENGINE_SWEEP_H

#include "engine/plan.h"

typedef struct sweep_options {
    bool retain_graph;
    /* Gets each target leaf's gradient as soon as it is complete. It may take the reference.
     * Without it, the targets' gradients stay in the plan. */
    amp_status (*leaf_is_ready)(amp_tensor *leaf, amp_tensor **grad);
} sweep_options;

/* For a plan whose targets are marked. Whatever can be checked is checked before any node runs.
 * Needs an open scope. */
amp_status sweep(backward_plan *plan, const edge *root, amp_tensor *seed, sweep_options options);

#endif
