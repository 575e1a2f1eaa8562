/* The parts of clipping by norm, for an optimizer that clips as it steps. Each needs an open scope.
 */
#ifndef AMPKIT_OPTIM_CLIP_H
#define AMPKIT_OPTIM_CLIP_H

#include "tensor/tensor.h"

/* The norm of the parameters' gradients. An error if `max_norm` is finite and they are scaled. */
amp_tensor *clip_measure(const char *call, const amp_list *parameters, double max_norm,
                         double norm_type);

/* Writes what the gradients are to be multiplied by to `factor`, and returns that; or NULL if it is
 * known to be 1. Allocates nothing. */
amp_tensor *clip_factor(amp_tensor *factor, amp_tensor *norm, double max_norm);

/* Does nothing if `skip`, which may be NULL, is not 0. Allocates nothing. */
amp_status clip_apply(amp_tensor *grad, amp_tensor *factor, const amp_tensor *skip);

#endif
