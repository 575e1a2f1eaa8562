/* Changing a tensor in place: the one mechanism behind every such op. */
#ifndef AMPKIT_OPS_ASSIGN_H
#define AMPKIT_OPS_ASSIGN_H

#include "dispatch/op.h"

/* x = op(x, other) for an elementwise op with its attributes, or x = other if `how` is NULL. */
amp_status assign(const char *call, amp_tensor *x, const op_call *how, amp_tensor *other);

/* AMP_ERR_DTYPE for a plain number beyond the range of `dtype`. */
amp_status check_value_fits(const char *call, const amp_tensor *value, amp_dtype dtype);

/* `value`, so checked, in x's type and on its device. Needs an open scope. */
amp_tensor *converted_for(const char *call, const amp_tensor *x, amp_tensor *value);

/* An error unless `x` may be overwritten now, with a value that does or does not need gradients. */
amp_status assign_check(const char *call, const amp_tensor *x, bool value_requires_grad);

#endif
