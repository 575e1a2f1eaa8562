/* A trace is one way in which a compiled function has run, with what has been optimised for it. */
#ifndef AMPKIT_GRAPH_TRACE_H
#define AMPKIT_GRAPH_TRACE_H

#include "graph/script.h"
#include "graph/subgraph.h"

/* One forward has several backwards: for other gradients, or ones that are added to earlier ones.
 */
enum { MAX_BACKWARDS = 8 };

typedef struct trace {
    object object;
    char reason[REASON_BYTES];
    char break_reason[REASON_BYTES]; /* empty if there is none */
    _Atomic int64_t replays;

    /* All retained. */
    conditions *conditions; /* of the call that made it */
    timeline *forward;
    script *script;      /* NULL unless the function may be skipped */
    table_cache *tables; /* NULL if it is not optimised */
    timeline_set backwards;
    timeline *backward_items[MAX_BACKWARDS];
} trace;

/* What the autograd nodes of one call share, so that their backward is a graph too. */
typedef struct traced_call {
    node_group group;
    timeline *forward; /* retained */
    trace *trace;      /* retained once the call has ended; NULL leaves backward eager */
} traced_call;

/* References that no scope owns. */
trace *trace_new(conditions *start, timeline *forward, table_cache *tables);
traced_call *traced_call_new(amp_tensor *const *arguments, int32_t count);

#endif
