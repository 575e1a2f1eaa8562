/* The one hook by which higher layers see every op of a thread, forward and backward. */
#ifndef AMPKIT_DISPATCH_OBSERVER_H
#define AMPKIT_DISPATCH_OBSERVER_H

#include "dispatch/op.h"

/* An op that has run and been recorded. All of it is borrowed. */
typedef struct op_event {
    const op_call *given;       /* with the caller's inputs */
    const op_call *ran;         /* with what it ran on: autocast's casts, and its chosen types */
    amp_tensor *const *outputs; /* 1 + op->extra_outputs; outputs[0]->node is its node, if any */
    const node *backward_of;    /* the node whose backward is running; NULL in a forward pass */
    bool in_place;              /* outputs[0] is an older tensor, perhaps one of the inputs */
} op_event;

/* The start of an observer's own struct. Any function may be NULL. They run in the op's scope,
 * so an error that they record fails the op. Ops that they call are seen by no observer. */
typedef struct op_observer {
    void (*op_starts)(struct op_observer *self, const op_call *given); /* not yet validated */
    void (*op_ran)(struct op_observer *self, const op_event *event);
    void (*op_failed)(struct op_observer *self); /* in place of op_ran */
    /* For each result of a user's function or its backward, which ops may not have made. */
    void (*function_ran)(struct op_observer *self, const op_event *event);
    bool ignores_values; /* it looks only at `given`, and at which tensors the outputs are */
    struct op_observer *next;
} op_observer;

/* For the calling thread, in any order. Removing one that is not there does nothing. */
void observer_add(op_observer *observer);
void observer_remove(op_observer *observer);

/* Whether one of them needs the values that each op reads and writes. */
bool observer_is_watching(void);

/* For the engine: sets the node whose backward is running, and returns the previous one. */
const node *observer_set_backward(const node *grad_fn);

/* For the engine too. `call` has a user's op, and the function's inputs. */
void observer_tell_function(const op_call *call, amp_tensor *const *results, int64_t count);

/* For the dispatcher. */
void observer_tell_start(const op_call *given);
void observer_tell_ran(op_event *event);
void observer_tell_failed(void);

#endif
