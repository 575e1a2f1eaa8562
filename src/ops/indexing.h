/* Picking elements by position. Each call needs an open scope. */
#ifndef AMPKIT_OPS_INDEXING_H
#define AMPKIT_OPS_INDEXING_H

#include "ops/rules.h"

/* amp_gather() for indices that are known to fit, so that no device is waited for. */
amp_tensor *take_along(amp_tensor *x, int32_t dim, amp_tensor *indices);

/* int64 `indices` into dimension `dim` of `shape`, once the host has found each in range; else
 * AMP_ERR_INDEX. With `wraps`, a negative one counts from the end. */
amp_tensor *checked_indices(amp_tensor *indices, const tensor_shape *shape, int32_t dim,
                            bool wraps);

/* scope_return() of `values`, with a new reference to `positions` in `*indices` if that is given.
 */
amp_tensor *return_with_indices(amp_scope scope, amp_tensor *values, amp_tensor *positions,
                                amp_tensor **indices);

/* The size of a dimension. A shape with none counts as one of size 1. */
static inline int64_t size_along(const tensor_shape *shape, int32_t dim)
{
    return shape->ndim > 0 ? shape->dims[dim] : 1;
}

#endif
