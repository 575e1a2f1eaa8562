/* Recomputes a cheap op's result in backward from that op's inputs, which its own node saves
 * anyway. */
#ifndef AMPKIT_DISPATCH_RECOMPUTE_H
#define AMPKIT_DISPATCH_RECOMPUTE_H

#include "dispatch/op.h"

/* As node_save() for input `index` of `grad_fn`. If an op that `is_cheap` made the tensor, backward
 * computes it again. Needs an open scope. */
amp_status save_input(node *grad_fn, int32_t index, const amp_tensor *tensor);

#endif
