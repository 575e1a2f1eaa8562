/* The trace hooks of a thread that is in a compiled call, or in the backward of one. */
#ifndef AMPKIT_GRAPH_TRACER_H
#define AMPKIT_GRAPH_TRACER_H

#include "graph/recorder.h"
#include "graph/script.h"

/* How a compiled function reports a graph break. */
typedef struct break_policy {
    const char *name;
    bool is_error;
    atomic_bool has_warned;
} break_policy;

/* Warns that the function `does` something, unless that has been done; or fails, if it must. */
amp_status report_break(break_policy *policy, const char *does, const char *cause);

/* A forward pass sets the first three fields as it needs. The rest start zeroed. */
typedef struct tracer {
    break_policy *policy;  /* NULL: reading a value is no break */
    node_group *group;     /* for the nodes that it makes */
    script_writer *writer; /* NULL unless a script is being written */

    recorder *recorder;
    uint64_t latest_old_storage;
    int32_t custom_depth;
    int64_t op_count;
    const char *last_op;
    char break_reason[REASON_BYTES]; /* its first graph break, or empty */
} tracer;

/* This thread's, or NULL. */
tracer *tracer_current(void);

/* Whether no tracer may begin: this thread is already tracing, or a monitor needs the values of
 * each. */
bool tracer_is_blocked(void);

/* The arguments are recorder_new()'s. If it succeeds, tracer_end() must follow. */
amp_status tracer_begin(tracer *self, timeline *into, const timeline_set *known,
                        table_cache *tables);
amp_status tracer_end(tracer *self);

/* Runs what is pending, and reports `cause`, as in "it reads a value", if it is the first. */
amp_status tracer_break(tracer *self, const char *cause);

#endif
