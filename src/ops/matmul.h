/* The launch of `linear`, for ops that get their weight in another way. */
#ifndef AMPKIT_OPS_MATMUL_H
#define AMPKIT_OPS_MATMUL_H

#include "dispatch/op.h"

/* out = a [..., k] times b [k, n] plus `bias`, which may be NULL, in the call's mode and role. It
 * is rounded to the type of the call's first input. */
amp_status multiply_rows(const op_call *call, amp_tensor *out, amp_tensor *a, const amp_tensor *b,
                         const amp_tensor *bias);

#endif
