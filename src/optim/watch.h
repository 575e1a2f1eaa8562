/* The hook by which a higher layer sees each update of this thread's optimizers. */
#ifndef AMPKIT_OPTIM_WATCH_H
#define AMPKIT_OPTIM_WATCH_H

#include "tensor/tensor.h"

typedef struct pending_update pending_update;

typedef struct update_event {
    amp_tensor *weight; /* not yet changed */
    amp_tensor *skip;   /* NULL, or one float32: unless it is 0, the step will not be applied */
    bool is_stochastic;
    const pending_update *update;
} update_event;

/* The start of a watcher's own struct. It must leave no error stuck, since other parameters may
 * have changed already. */
typedef struct update_watcher {
    void (*will_update)(struct update_watcher *self, const update_event *event);
} update_watcher;

/* For the calling thread. NULL for none. */
void optimizer_set_watcher(update_watcher *watcher);

/* Works out what the update will add to the weight before any rounding, and what the weight will
 * be, into tensors of its shape. Changes nothing else. Needs an open scope. */
amp_status update_preview(const update_event *event, amp_tensor *change, amp_tensor *next);

#endif
