/* AdamW on a back end's fused primitive, which 8-bit moments and master weights need. */
#ifndef AMPKIT_OPTIM_FUSED_ADAMW_H
#define AMPKIT_OPTIM_FUSED_ADAMW_H

#include "optim/algorithm.h"

/* The order of the slots. The last two may be empty. */
enum { SLOT_EXP_AVG, SLOT_EXP_AVG_SQ, SLOT_CORRECTION, SLOT_SCALES };

extern const state_slot correction_slot;

amp_status fused_adamw_prepare(optimized_parameter *parameter,
                               const amp_optimizer_options *options);
amp_status fused_adamw_step(const update *self);

#endif
