/* Autocast's casts, and the thread's cache of cast weights. */
#ifndef AMPKIT_AUTOCAST_CAST_H
#define AMPKIT_AUTOCAST_CAST_H

#include "tensor/tensor.h"

/* `tensor` as `dtype`, valid until the open scope ends. The copy is plain data with no history:
 * the op that uses it sends its gradient straight to `tensor`, so the gradients of a weight's
 * many uses are summed in float32. */
amp_tensor *autocast_cast(amp_tensor *tensor, amp_dtype dtype);

#endif
