/* The backward pass: runs a plan's nodes in order, and propagates their gradients. */
#ifndef AMPKIT_ENGINE_BACKWARD_PASS_H
#define AMPKIT_ENGINE_BACKWARD_PASS_H

#include "engine/plan.h"

typedef struct backward_pass_options {
    bool retain_graph;
    /* Gets each target leaf's gradient as soon as it is complete. It may take the reference.
     * Without it, the targets' gradients stay in the plan. */
    amp_status (*leaf_is_ready)(amp_tensor *leaf, amp_tensor **grad);
} backward_pass_options;

/* For a plan whose targets are marked. Whatever can be checked is checked before any node runs.
 * Needs an open scope. */
amp_status run_backward_pass(backward_plan *plan, const edge *root, amp_tensor *seed,
                             backward_pass_options options);

#endif
