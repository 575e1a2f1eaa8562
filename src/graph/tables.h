/* A function of one 16-bit value has 65536 results. A graph works them out once, with the device's
 * own arithmetic, and from then on looks them up. */
#ifndef AMPKIT_GRAPH_TABLES_H
#define AMPKIT_GRAPH_TABLES_H

#include "graph/routine.h"

/* The tables of one graph, which its routines share. Threads may too. */
typedef struct table_shelf table_shelf;

/* A reference that no scope owns. */
table_shelf *table_shelf_new(void);

/* Rewrites the programs that gain by it, and appends their tables as constants. */
amp_status routine_use_tables(routine *self, table_shelf *shelf);

#endif
