/* Saving a cheap op's result by keeping that op's inputs, which its own node keeps anyway. */
#ifndef AMPKIT_DISPATCH_REMAKE_H
#define AMPKIT_DISPATCH_REMAKE_H

#include "dispatch/op.h"

/* As node_save() for input `index` of `step`. If an op that `is_cheap` made the tensor, backward
 * computes it again. Needs an open scope. */
amp_status save_input(node *step, int32_t index, const amp_tensor *tensor);

#endif
