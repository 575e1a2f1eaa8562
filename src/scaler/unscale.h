/* Unscaling and checking the gradients of many parameters. */
#ifndef AMPKIT_SCALER_UNSCALE_H
#define AMPKIT_SCALER_UNSCALE_H

#include "tensor/tensor.h"

/* Divides each parameter's gradient by `scale` and marks it unscaled, or only checks it if `scale`
 * is NULL. Sets `overflow` to 1 if any is then inf or NaN. Both are one float32, and all is on one
 * device. Needs an open scope. */
amp_status unscale_gradients(amp_tensor *const *parameters, int64_t count, amp_tensor *scale,
                             amp_tensor *overflow);

/* overflow = overflow or other, for found_inf flags on one device. Allocates nothing. */
amp_status merge_overflow(amp_tensor *overflow, amp_tensor *other);

#endif
