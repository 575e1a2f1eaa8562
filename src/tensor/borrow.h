/* Tensors over host memory that a caller describes. */
#ifndef AMPKIT_TENSOR_BORROW_H
#define AMPKIT_TENSOR_BORROW_H

#include "tensor/tensor.h"

/* tensor_over_foreign(), once the type, the shape, the strides and the pointer are found valid.
 * `strides` NULL means dense. `name` is the operand's, in messages. */
amp_tensor *tensor_borrow(const char *call, const char *name, foreign_memory memory,
                          amp_dtype dtype, const tensor_shape *shape, const int64_t *strides);

#endif
