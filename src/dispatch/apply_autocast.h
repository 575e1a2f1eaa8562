#ifndef AMPKIT_DISPATCH_APPLY_AUTOCAST_H
#define AMPKIT_DISPATCH_APPLY_AUTOCAST_H

#include "autocast/override.h"
#include "dispatch/op.h"

/* Rewrites a validated call as its policy says. The casts belong to the open scope. */
amp_status apply_autocast(op_call *call);

/* The policy in force for `op`, on a device type whose autocast is on. */
autocast_decision decide_for(const op_def *op, const device_type *type);

/* Casts the inputs on `type` that autocast may cast. */
amp_status cast_eligible_inputs(op_call *call, const device_type *type, amp_dtype dtype);

/* False for views, copies and float8's own ops, which no policy or override reaches. */
bool autocast_applies_to(const op_def *op);

/* The mode that a lowered matmul runs in, where `mode` is asked for. */
amp_matmul_mode lowered_matmul_mode(amp_matmul_mode mode);

#endif
