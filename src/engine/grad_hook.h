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
    /* A pass will reach one of its leaves. Hooks begin and end in the order of their making. */
    void (*begin)(grad_hook *self, const backward_plan *plan);
    /* The pass has added to the leaf's gradient. After an inner backward more may come, so that is
     * never `complete`; and one may yet add to a gradient that the outer took for complete. */
    void (*ready)(grad_hook *self, amp_tensor *leaf, bool complete);
    /* Follows every begin, whether or not an error sticks. */
    void (*end)(grad_hook *self);
    /* For the scaler: makes `overflow` true if it is so for any copy of these leaves. */
    void (*share_verdict)(grad_hook *self, const char *call, double scale, bool *overflow);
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

/* Bracket a sweep of `plan` into its leaves. Both need an open scope. */
void grad_hooks_enter(const backward_plan *plan);
void grad_hooks_leave(void);

/* Tells the leaf's hook, if it has one, that the sweep has added to its gradient. */
void grad_hooks_notify(amp_tensor *leaf);

#endif
