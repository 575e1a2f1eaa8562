/* Changing a tensor in place: the one mechanism behind every such op. */
#ifndef AMPKIT_OPS_ASSIGN_H
#define AMPKIT_OPS_ASSIGN_H

#include "dispatch/op.h"

/* x = op(x, other) for a formula op, or x = other if `op` is NULL. */
amp_status assign(const char *call, amp_tensor *x, const op_def *op, amp_tensor *other);

/* An error unless `x` may be overwritten now, with a value that does or does not need gradients. */
amp_status assign_check(const char *call, const amp_tensor *x, bool value_requires_grad);

#endif
