/* The hook by which a higher layer sees each update of this thread's optimizers. */
#ifndef AMPKIT_OPTIM_WATCH_H
#define AMPKIT_OPTIM_WATCH_H

#include "tensor/tensor.h"

/* For some of a weight's elements: what they are, what the update will add before any rounding, and
 * what they will be. */
typedef enum preview_part {
    PREVIEW_BEFORE,
    PREVIEW_CHANGE,
    PREVIEW_AFTER,
    PREVIEW_PARTS
} preview_part;

typedef struct update_event {
    amp_tensor *weight; /* not yet changed */
    amp_tensor *skip;   /* NULL, or one float32: unless it is 0, the step will not be applied */
    bool is_stochastic;
    /* Gives each part as every_nth() does. Changes nothing. Needs an open scope. */
    amp_status (*preview)(const struct update_event *event, int64_t stride, amp_tensor **parts);
    const void *context; /* the preview's */
} update_event;

/* The start of a watcher's own struct. It must leave no error stuck, since other parameters may
 * have changed already. */
typedef struct update_watcher {
    void (*will_update)(struct update_watcher *self, const update_event *event);
} update_watcher;

/* For the calling thread. NULL for none. */
void optimizer_set_watcher(update_watcher *watcher);

/* Tells the thread's watcher, if there is one. */
void announce_update(const update_event *event);

/* A vector of every `stride`th element, in row-major order. Needs an open scope. */
amp_tensor *every_nth(amp_tensor *input, int64_t stride);

#endif
