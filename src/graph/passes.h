/* Rewriting routines. No pass changes a bit of any result: each rounds where the ops did. */
#ifndef AMPKIT_GRAPH_PASSES_H
#define AMPKIT_GRAPH_PASSES_H

#include "graph/tables.h"

/* Makes a traced routine ready to run. It is optimised unless `tables` is NULL. */
amp_status routine_prepare(routine *self, table_shelf *tables);

/* ---- For the passes themselves ---- */

typedef struct buffer_facts {
    int64_t maker; /* a step, as the next is */
    int64_t last_reader;
    int32_t readers;  /* operands, not steps */
    bool needs_width; /* a reader would not take it in 16 bits */
} buffer_facts;

/* What a pass starts from. It keeps up to date whatever of this it goes on to use. */
typedef struct analysis {
    routine *routine;
    buffer_facts *of;
    int64_t *ranks; /* the steps' order afterwards: twice their index, to begin with */
} analysis;

typedef amp_status pass(analysis *self);

pass narrow_products, fold_into_makers; /* fold.c */
pass fuse_programs, attach_epilogues;   /* fuse.c */

/* Whether a graph may compute with it in float32 and round to it. */
static inline bool dtype_is_fusible(amp_dtype dtype)
{
    return dtype == AMP_FLOAT32 || dtype_is_low(dtype);
}

#endif
