/* Passes over a tensor that treat each channel, its dimension 1, by itself. They follow the rules
 * of tensor/launch.h, and use a back end's fused primitives where it has them. */
#ifndef AMPKIT_OPS_CHANNELS_H
#define AMPKIT_OPS_CHANNELS_H

#include "ops/rules.h"

/* `tensor` as contiguous [outer, channels, inner], copied only if it is not yet in that order. */
amp_tensor *by_channel(amp_tensor *tensor, bool channels_last);

/* Room for a number per channel of `x`, in the type that x is computed in. */
amp_tensor *per_channel_new(const amp_tensor *x);

/* As in amp_channel_launch: `x` and `grad` are from by_channel(), the others from
 * per_channel_new(). What is optional there may be NULL. */
typedef struct channel_operands {
    amp_tensor *x, *grad;
    amp_tensor *center, *scale, *shift, *grad_scale;
} channel_operands;

amp_status channel_sums(const channel_operands *operands, amp_tensor *sums, amp_tensor *products);
amp_status channel_affine(const channel_operands *operands, amp_tensor *y);

#endif
