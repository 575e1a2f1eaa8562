/* The optimisation passes on an IR graph. No pass changes a bit of any result: each rounds where
 * the ops did. */
#ifndef AMPKIT_GRAPH_PASSES_H
#define AMPKIT_GRAPH_PASSES_H

#include "graph/tables.h"

/* Makes a traced IR graph ready to run. It is optimised unless `tables` is NULL. */
amp_status ir_graph_prepare(ir_graph *self, table_cache *tables);

/* ---- For the passes themselves ---- */

typedef struct buffer_facts {
    int64_t producer; /* a node's index, as is the next */
    int64_t last_reader;
    int32_t readers;    /* operands, not nodes */
    bool needs_float32; /* a reader needs it in float32 */
} buffer_facts;

/* The use-def information for a pass. A pass must update whatever part of it it goes on to use. */
typedef struct analysis {
    ir_graph *graph;
    buffer_facts *of;
    int64_t *ranks; /* the nodes' order afterwards: twice their index, to begin with */
} analysis;

typedef amp_status pass(analysis *self);

pass downcast_matmul_outputs, fold_into_producers; /* fold.c */
pass fuse_programs, attach_epilogues;              /* fuse.c */

/* Whether a graph may compute with it in float32 and round to it. */
static inline bool dtype_is_fusible(amp_dtype dtype)
{
    return dtype == AMP_FLOAT32 || dtype_is_low(dtype);
}

#endif
