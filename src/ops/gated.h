/* An activation, times a second operand where there is one, as in SwiGLU. These follow the rules of
 * tensor/launch.h. */
#ifndef AMPKIT_OPS_GATED_H
#define AMPKIT_OPS_GATED_H

#include "ops/unary.h"

typedef struct gated {
    const unary_function *activation; /* one whose derivative is written in terms of its input */
    amp_tensor *x, *up;               /* `up` may be NULL */
} gated;

amp_status gated_forward(const gated *self, amp_tensor *y);

/* `grad_up` is written only if there is an `up`. */
amp_status gated_backward(const gated *self, amp_tensor *grad_y, amp_tensor *grad_x,
                          amp_tensor *grad_up);

#endif
