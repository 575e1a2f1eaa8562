#ifndef AMPKIT_TENSOR_CREATE_H
#define AMPKIT_TENSOR_CREATE_H

#include "tensor/tensor.h"

/* amp_empty(), with `call` named in its errors. */
amp_tensor *tensor_create(const char *call, const int64_t *dims, int32_t ndim, amp_dtype dtype,
                          const char *device_name);

/* AMP_ERR_DTYPE for a type that is unknown, or that the device cannot compute in. */
amp_status tensor_check_dtype(const char *call, const device *where, amp_dtype dtype);

#endif
