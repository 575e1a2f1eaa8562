/* Running a subgraph on the memory of the call that recorded it. */
#ifndef AMPKIT_GRAPH_EXECUTE_H
#define AMPKIT_GRAPH_EXECUTE_H

#include "graph/routine.h"

/* The memory behind one buffer. */
typedef struct binding {
    storage *memory; /* from storage_hold(); NULL once it is let go */
    int64_t base;    /* where operands' offsets count from */
} binding;

/* Runs `steps`, which were prepared from a routine equal to `recorded`. Ops get the attributes
 * and settings that are in `recorded`, and so this call's random numbers. `bindings` has an entry
 * for each buffer of `steps`, and each is let go after its last use. Needs an open scope. */
amp_status routine_execute(const routine *steps, const routine *recorded, binding *bindings);

#endif
