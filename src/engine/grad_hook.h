/* The gradient-ready hook: how a layer above learns, while backward still runs, that a leaf's
 * gradient is complete. A leaf names its hook in `grad_hook`, and holds no reference to it.
 *
 * A pass is an outermost backward into the leaves, with all that users' functions run inside it. */
#ifndef AMPKIT_ENGINE_GRAD_HOOK_H
#define AMPKIT_ENGINE_GRAD_HOOK_H

#include "engine/plan.h"

typedef struct grad_hook grad_hook;

/* Each runs in an open scope, and reports a failure by recording it there. */
typedef struct grad_hook_calls {
    /* A pass will reach one of its leaves. Hooks begin and end in creation order. */
    void (*begin)(grad_hook *self, const backward_plan *plan);
    /* The pass has accumulated into the leaf's gradient. A nested backward never reports
     * `complete`, since more may follow. It may also add to a gradient that the outer one has
     * reported as complete. */
    void (*ready)(grad_hook *self, amp_tensor *leaf, bool complete);
    /* Follows every begin, even after an error. */
    void (*end)(grad_hook *self);
    /* For the scaler: all-reduces `overflow` over the ranks that have replicas of these leaves. */
    void (*share_found_inf)(grad_hook *self, const char *call, double scale, bool *overflow);
} grad_hook_calls;

/* The start of a reference-counted object. */
struct grad_hook {
    object object;
    const grad_hook_calls *calls;
    uint64_t sequence;
    grad_hook *next; /* in the pass */
    bool has_begun;
};

void grad_hook_init(grad_hook *self, const grad_hook_calls *calls);

/* Call these around a backward pass that accumulates into leaves. Both need an open scope. */
void grad_hooks_enter(const backward_plan *plan);
void grad_hooks_leave(void);

/* Tells the leaf's hook, if it has one, that the backward pass has added to its gradient. */
void grad_hooks_notify(amp_tensor *leaf);

#endif
