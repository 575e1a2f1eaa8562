/* The matmul of two quantized operands. */
#ifndef AMPKIT_QUANT_SCALED_MATMUL_H
#define AMPKIT_QUANT_SCALED_MATMUL_H

#include "dispatch/op.h"

/* It stands for values / scales. One that was left as it is has amp_none() for its scales. */
typedef struct scaled_tensor {
    amp_tensor *values, *scales;
} scaled_tensor;

/* The first inputs of an op that multiplies so. */
enum { LEFT, LEFT_SCALES, RIGHT, RIGHT_SCALES, MATMUL_INPUTS };

/* Writes the result of such a call to contiguous `out`, rounded to `precision`: out's type, or a
 * 16-bit one if that is float32. */
amp_status scaled_matmul_into(const op_call *call, amp_tensor *out, amp_dtype precision);

/* The op "scaled_matmul", rounded to `precision` and stored as `dtype`. */
amp_tensor *scaled_matmul(scaled_tensor a, scaled_tensor b, amp_dtype precision, amp_dtype dtype,
                          amp_matmul_mode mode, amp_matmul_role role);

#endif
