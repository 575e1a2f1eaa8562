/* A back end's primitives, on tensors. Nothing here is autocast or recorded, and the caller marks
 * as changed whatever was not new. Each call needs an open scope, and fails at once if there is a
 * sticky error, so a NULL operand from a failed call is never touched. */
#ifndef AMPKIT_TENSOR_LAUNCH_H
#define AMPKIT_TENSOR_LAUNCH_H

#include "device/program.h"
#include "tensor/tensor.h"

#define TENSORS(...) ((amp_tensor *const[]){__VA_ARGS__})

/* Runs `p`, with the inputs broadcast to the outputs' one shape. Nothing is written if `skip`,
 * which may be NULL, is not 0. Allocates nothing, unless the device lacks an opcode. */
amp_status tensor_run_unless(const amp_tensor *skip, const program *p, amp_dtype compute,
                             amp_tensor *const *inputs, amp_tensor *const *outputs);

static inline amp_status tensor_run(const program *p, amp_dtype compute, amp_tensor *const *inputs,
                                    amp_tensor *const *outputs)
{
    return tensor_run_unless(NULL, p, compute, inputs, outputs);
}

amp_status tensor_fill(amp_tensor *dst, double value);

/* Broadcasts, converts and crosses devices as needed. */
amp_status tensor_copy(amp_tensor *dst, amp_tensor *src);

/* `dst` is contiguous, with one element for each that remains. ARGMAX takes one dimension. */
amp_status tensor_reduce(amp_tensor *dst, amp_tensor *src, amp_reducer reducer, dim_set dims,
                         double divisor);

/* The same into a new tensor, which keeps `dims` at size 1. This and the next give the type that
 * their first operand is computed in. */
amp_tensor *tensor_reduced(amp_tensor *src, amp_reducer reducer, dim_set dims, double divisor);

/* a * b, with `b` broadcast to a's shape. */
amp_tensor *tensor_times(amp_tensor *a, amp_tensor *b);

amp_tensor *tensor_zeros(device *where, const tensor_shape *shape, amp_dtype dtype);

/* An int64 vector of 0 to count - 1. */
amp_tensor *tensor_counting(device *where, int64_t count);

/* A contiguous copy. */
amp_tensor *tensor_copy_as(amp_tensor *src, device *where, amp_dtype dtype);

/* These give `src` itself, borrowed, if it needs no conversion. */
amp_tensor *tensor_contiguous(amp_tensor *src);
amp_tensor *tensor_as(amp_tensor *src, amp_dtype dtype);
amp_tensor *tensor_on(amp_tensor *src, device *where);

/* The elements in host memory, dense and of that type: the tensor's own, or a copy that the scope
 * holds. NULL after an error. */
void *tensor_host_elements(amp_tensor *src, amp_dtype dtype);

/* A view if the strides allow, else a copy. */
amp_tensor *tensor_reshaped(amp_tensor *src, const tensor_shape *shape);

/* A view of `count` elements of a vector. */
static inline amp_tensor *tensor_slice(const amp_tensor *vector, int64_t first, int64_t count)
{
    if (!vector)
        return NULL;
    tensor_layout layout = layout_narrowed(&vector->layout, 0, first, count);
    return tensor_alias(vector, &layout);
}

/* The layout for a converted copy. It keeps a transposed order, which converts fastest. */
tensor_layout tensor_layout_for_cast(const amp_tensor *src);

#endif
