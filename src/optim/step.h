/* The two halves of a step, between which ranks that share an optimizer communicate. Both need an
 * open scope, the same one. */
#ifndef AMPKIT_OPTIM_STEP_H
#define AMPKIT_OPTIM_STEP_H

#include "optim/algorithm.h"

typedef struct step_plan {
    step_context context;
    amp_tensor *norm;   /* of this rank's gradients; NULL if no group limits it */
    amp_tensor *factor; /* room for what clipping multiplies by */
} step_plan;

/* Allocates all that the step needs, so that once one parameter has changed all do. */
amp_status step_prepare(amp_optimizer *self, device *where, amp_tensor *skip, step_plan *plan);

amp_status step_apply(amp_optimizer *self, amp_tensor *skip, const step_plan *plan);

#endif
