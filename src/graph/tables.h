/* A function of one 16-bit value has 65536 results. A graph computes them once, with the device's
 * own arithmetic, and from then on looks them up. */
#ifndef AMPKIT_GRAPH_TABLES_H
#define AMPKIT_GRAPH_TABLES_H

#include "graph/ir.h"

/* The tables of one graph, which its IR graphs share. Threads may too. */
typedef struct table_cache table_cache;

/* A reference that no scope owns. */
table_cache *table_cache_new(void);

/* Rewrites the programs that gain by it, and appends their tables as constants. */
amp_status ir_graph_use_tables(ir_graph *self, table_cache *cache);

#endif
