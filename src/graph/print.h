#ifndef AMPKIT_GRAPH_PRINT_H
#define AMPKIT_GRAPH_PRINT_H

#include "graph/trace.h"

#include <ampkit/graph.h>

/* As amp_graph_print(), with checked arguments. */
int64_t trace_print(const trace *self, const char *name, amp_graph_format format, char *text,
                    size_t room);

#endif
