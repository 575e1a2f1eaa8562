/* Rotary position embeddings, for the op and for raw.h. It follows the rules of tensor/launch.h. */
#ifndef AMPKIT_OPS_ROPE_H
#define AMPKIT_OPS_ROPE_H

#include "tensor/tensor.h"

/* y = x * cos + rotate_half(x) * sin, or the transpose of that map. x and y are [batch, heads,
 * tokens, head_dim] with head_dim even, and `cos` and `sin` broadcast to that. */
amp_status rope_run(amp_tensor *y, amp_tensor *x, amp_tensor *cos, amp_tensor *sin,
                    bool transposed);

#endif
