/* The samples in the ops' descriptors, as calls on any device. Each function needs a scope, in
 * which its failures stick. */
#ifndef AMPKIT_TESTS_OPS_SAMPLES_H
#define AMPKIT_TESTS_OPS_SAMPLES_H

#include "dispatch/op.h"

/* Counts through all families. NULL past the last. */
const op_def *op_number(int32_t number);

/* A call on random float64 values on the CPU. `inputs` has room for OP_MAX_INPUTS. */
op_call sample_call(const op_def *op, const op_sample *sample, amp_tensor **inputs);

typedef struct setting {
    const char *device;
    amp_dtype dtype;
    bool scattered;
} setting;

/* The same call on copies of its inputs, which require gradients. */
op_call call_in(const op_call *sample, setting where, amp_tensor **inputs);

/* How far a sample's results in `dtype` may be from float64's, as a share of 1 + their size. */
double sample_tolerance(amp_dtype dtype);

/* Float64 on the CPU, with values that both 16-bit formats hold exactly. */
amp_tensor *random_floats(const tensor_shape *shape);

/* The same values with no stride of 1, and not at the start of their memory. */
amp_tensor *scattered(amp_tensor *tensor);

/* Weighs the result unevenly, so that a misplaced gradient cannot cancel. */
amp_tensor *weighted_sum(amp_tensor *result, amp_tensor *weights);

amp_tensor *grad_or_zeros(amp_tensor *input);

static inline bool is_floating(const amp_tensor *tensor)
{
    return amp_dtype_is_floating(tensor->dtype);
}

#endif
