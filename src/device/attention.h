/* What the attention op and its raw form share: the options' meaning, and the choice of kernel. */
#ifndef AMPKIT_DEVICE_ATTENTION_H
#define AMPKIT_DEVICE_ATTENTION_H

#include "device/device.h"

amp_status attention_check_options(const char *call, double dropout, amp_causal_variant variant);

/* `scale`, or the default if that is NaN. */
double attention_scale(double scale, int64_t head_dim);

/* The `diagonal` of a causal launch. */
static inline int64_t attention_diagonal(amp_causal_variant variant, int64_t queries, int64_t keys)
{
    return variant == AMP_CAUSAL_LOWER_RIGHT ? keys - queries : 0;
}

/* What dropout multiplies the weights that it keeps by. */
static inline double attention_kept_factor(double dropout)
{
    return dropout < 1 ? 1 / (1 - dropout) : 0;
}

/* Launches forward, or backward if there is a grad_out, with the back end's function that supports
 * all of the launch's options. AMP_ERR_UNSUPPORTED, with no error, means "compose it". */
amp_status device_attention(device *self, amp_attention_launch launch);

/* The same in host memory, where query i of each matrix sees no key before first_key[i], which is
 * not negative. Only the CPU has such a kernel. */
amp_status cpu_windowed_attention(const amp_attention_launch *launch, const int64_t *first_key);

#endif
