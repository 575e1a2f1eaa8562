/* --compile: a network and its loss as one graph. */
#ifndef AMPKIT_CLI_COMPILED_H
#define AMPKIT_CLI_COMPILED_H

#include "models/model.h"

/* The open scope owns what these return. The network must outlive the graph's calls. */
amp_graph *compile_loss(const model_def *model, amp_module *network);
amp_tensor *compiled_loss(amp_graph *graph, batch examples);

#endif
