/* Tensors that backward will need. Inside a checkpoint they are dropped, and recomputed. */
#ifndef AMPKIT_TAPE_SAVED_H
#define AMPKIT_TAPE_SAVED_H

#include "tensor/fingerprint.h"

typedef struct recomputation recomputation;

/* All zero while it is empty. */
typedef struct saved_tensor {
    amp_tensor *value; /* an alias, which has no history and so cannot keep its own node alive */
    uint64_t version;
    write_watch watch;
    recomputation *source; /* retained, in place of a value that was dropped */
    int64_t index;         /* among those that `source` dropped */
} saved_tensor;

static inline bool saved_is_empty(const saved_tensor *self)
{
    return !self->value && !self->source;
}

/* These two need an open scope, which owns what is unpacked: a new alias. `user` is for messages.
 */
amp_status saved_pack(saved_tensor *self, const amp_tensor *tensor);
amp_tensor *saved_unpack(saved_tensor *self, const char *user, const char *what);

/* As saved_pack(), but no checkpoint drops it or counts it. */
amp_status saved_keep(saved_tensor *self, const amp_tensor *tensor);

/* AMP_ERR_STATE if a value that it holds has changed. */
amp_status saved_check(const saved_tensor *self, const char *user, const char *what);

void saved_clear(saved_tensor *self);

/* ---- For checkpointing ---- */

/* The start of a checkpoint's own object, zeroed but for the first three fields. */
struct recomputation {
    object object;
    const char *name;
    /* Runs the checkpointed function again, inside an open scope. */
    amp_status (*run)(recomputation *self);

    struct dropped_tensor *dropped;
    int64_t dropped_count, dropped_capacity;
    struct watched_leaf *watched;
    int64_t watched_count, watched_capacity;
    int64_t recovered; /* so far in the present run */
    bool in_first_run;
};

typedef struct saving_mode {
    recomputation *owner;
    bool recovers;
} saving_mode;

/* Until saving_restore(), what this thread saves is dropped and left to `self`. */
saving_mode saving_drop_into(recomputation *self);
void saving_restore(saving_mode before);

/* Whether this thread is in either run of a checkpoint. */
bool saving_is_checkpointed(void);

/* Makes the running checkpoint's recomputation, if any, fail if `leaf` has changed by then. */
amp_status saving_watch(amp_tensor *leaf);

void recomputation_destroy(recomputation *self);

/* Whether this thread is running a checkpoint again, so that side effects must be left out. */
bool tape_is_recomputing(void);

#endif
