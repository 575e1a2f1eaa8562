/* Running a subgraph on the memory of the call that recorded it. */
#ifndef AMPKIT_GRAPH_EXECUTE_H
#define AMPKIT_GRAPH_EXECUTE_H

#include "graph/ir.h"

/* The memory behind one buffer. */
typedef struct binding {
    storage *memory; /* from storage_hold(); NULL once released */
    int64_t base;    /* where operands' offsets count from */
} binding;

/* Runs `graph`, which was prepared from a graph equal to `recorded`. Ops take their attributes and
 * settings from `recorded`, and so use this call's random numbers. `bindings` has an entry for each
 * buffer of `graph`, which is released after its last use. Needs an open scope. */
amp_status ir_graph_execute(const ir_graph *graph, const ir_graph *recorded, binding *bindings);

#endif
