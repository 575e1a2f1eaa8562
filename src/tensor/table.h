/* Tables for AMP_OP_LOOKUP. */
#ifndef AMPKIT_TENSOR_TABLE_H
#define AMPKIT_TENSOR_TABLE_H

#include "device/program.h"
#include "tensor/tensor.h"

enum { TABLE_ENTRIES = 1 << 16 };

/* The float32 results of a program of one input, for every value of a 16-bit type, in the order of
 * their bits. It follows the rules of tensor/launch.h. */
amp_tensor *table_of(const program *function, amp_dtype domain, device *where);

#endif
