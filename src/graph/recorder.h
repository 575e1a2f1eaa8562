/* Records the deferred launches of one forward or backward pass, and runs them as a subgraph when a
 * value is needed. The rest of an op has already happened as in eager mode: its checks, autocast's
 * choices, its random numbers and its autograd node. */
#ifndef AMPKIT_GRAPH_RECORDER_H
#define AMPKIT_GRAPH_RECORDER_H

#include "graph/execute.h"
#include "graph/subgraph.h"
#include "tensor/deferred.h"

/* Ops as they were asked for, and the memory that they name. */
typedef struct recording {
    ir_graph ops;
    binding *bindings; /* one for each buffer */
    int64_t binding_capacity;
} recording;

typedef struct recorder {
    launch_queue queue;
    recording pending;
    timeline *done;            /* retained */
    const timeline_set *known; /* where to look for a subgraph that is already made */
    table_cache *tables;       /* NULL if a new one is not to be optimised */
    amp_status status;         /* the first failure to run a subgraph */
} recorder;

/* A reference that no scope owns, or NULL. All three must outlast recorder_finish(), which must
 * be called. */
recorder *recorder_new(timeline *into, const timeline_set *known, table_cache *tables);

/* Runs what is pending. Fails if any subgraph did, even where the function went on. */
amp_status recorder_finish(recorder *self);

/* Whether the op can be deferred with no visible effect. */
bool op_can_defer(const op_call *call);

/* Adds a launch to those that are pending. With deferred outputs that is all; with others the
 * caller launches it, and it goes straight into the timeline. `call` has no op for a cast. */
amp_status recorder_add(recorder *self, const op_call *call, amp_tensor *const *outputs);

#endif
