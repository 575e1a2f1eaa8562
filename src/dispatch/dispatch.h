/* The one dispatcher: it validates, applies autocast, allocates, launches and records. */
#ifndef AMPKIT_DISPATCH_DISPATCH_H
#define AMPKIT_DISPATCH_DISPATCH_H

#include "dispatch/op.h"

/* Returns a new reference to the op's result. */
amp_tensor *dispatch(const op_call *call);

/* The same for a backward op that computes several gradients at once: `results` gets a new
 * reference to each of its outputs, or NULLs. */
void dispatch_all(const op_call *call, amp_tensor **results);

/* As in DISPATCH(&narrow_op, {x}, &attributes). */
#define DISPATCH(def, ...) dispatch(&OP_CALL(def, __VA_ARGS__))
#define OP_CALL(def, ...) ((op_call){.op = (def), (amp_tensor *[OP_MAX_INPUTS])__VA_ARGS__})

/* Runs an op into `result`, with no autocast and no record. The caller must ensure that no input
 * partly overlaps `result`, and, unless the op has an expression, that the result fits. */
amp_status dispatch_into(op_call *call, amp_tensor *result);

/* AMP_ERR_SHAPE or AMP_ERR_DTYPE unless a value of that shape and type can be stored in `x`. */
amp_status dispatch_check_fits(const char *call, const amp_tensor *x, const tensor_shape *shape,
                               amp_dtype dtype);

#endif
