/* A subgraph is the ops between two points at which a call needed values. The ops as they were
 * recorded are its key, so it is reused only where a call has asked for the very same work. */
#ifndef AMPKIT_GRAPH_SUBGRAPH_H
#define AMPKIT_GRAPH_SUBGRAPH_H

#include "graph/tables.h"

/* It never changes, so threads may share it. */
typedef struct subgraph {
    object object;
    ir_graph key;
    ir_graph prepared; /* with the key's buffers, and then those of its tables */
} subgraph;

/* A reference that no scope owns. It is optimised unless `tables` is NULL. */
subgraph *subgraph_new(const ir_graph *recorded, table_cache *tables);

typedef struct timeline_entry {
    subgraph *part;        /* retained */
    uint64_t *storage_ids; /* of the key's buffers, by which a printout links the parts */
} timeline_entry;

/* The subgraphs that one forward or backward pass ran, in order. */
typedef struct timeline {
    object object;
    timeline_entry *entries;
    int64_t count, capacity;
    struct timeline *forward; /* of a backward pass: its own forward pass, retained */
    int32_t argument_count;
    uint64_t argument_ids[];
} timeline;

/* A reference that no scope owns. */
timeline *timeline_new(amp_tensor *const *arguments, int32_t count);

/* Takes over both parts of the entry, even if it fails. Either is NULL after an earlier failure. */
amp_status timeline_append(timeline *self, timeline_entry entry);

/* Whether they ran different ops. If so, `why` gets REASON_BYTES of text, unless it is NULL. */
bool timelines_differ(const timeline *then, const timeline *now, char *why);

/* The passes that earlier calls made. It only grows, so it is read without a lock. */
typedef struct timeline_set {
    timeline **items;
    _Atomic int32_t count;
} timeline_set;

/* The index of the one that ran the same ops, or -1. */
int32_t timeline_set_find(const timeline_set *self, const timeline *wanted);

/* Borrowed: the subgraph for `recorded` that one of them has at `position`, or NULL. */
subgraph *timeline_set_find_part(const timeline_set *self, int64_t position,
                                 const ir_graph *recorded);

#endif
