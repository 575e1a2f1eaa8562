/* Keeping track of the loss scale in a leaf's gradient, so that no gradient is unscaled by a scale
 * that it does not have.
 *
 * Nobody reports that a gradient was zeroed in place. So one that is about to be refused is read
 * first, which waits for its device. A loop that drops its gradients never gets that far. */
#ifndef AMPKIT_TAPE_GRAD_SCALE_H
#define AMPKIT_TAPE_GRAD_SCALE_H

#include "tensor/tensor.h"

/* Before a backward from a loss with that scale adds to the leaf's gradient. */
amp_status grad_scale_note(amp_tensor *leaf, scale_id scale);

/* Whether it has a gradient that is known to be scaled. */
bool grad_is_scaled(amp_tensor *leaf);

/* AMP_ERR_STATE if a plain step would apply a gradient that is scaled, or that stands for memory
 * which has changed. One that the user has written to since backward may have been unscaled. */
amp_status grad_check_ready(const char *call, amp_tensor *leaf, int64_t index);

/* Whether it has a gradient that is known not to carry the scale `current`. */
bool grad_has_other_scale(amp_tensor *leaf, scale_id current);

#endif
