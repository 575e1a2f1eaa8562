/* The options of the ops in <ampkit/conv.h>, which their modules check too. Each function lays
 * `theirs`, which may be NULL, over the defaults, and refuses what is out of range. */
#ifndef AMPKIT_OPS_CONV_H
#define AMPKIT_OPS_CONV_H

#include <ampkit/conv.h>

amp_status conv_options_read(const char *call, amp_conv2d_options *ours,
                             const amp_conv2d_options *theirs);

typedef struct pooling {
    bool average;
    int64_t kernel[2];
    amp_pool2d_options options;
} pooling;

/* `ours` has its kind and its kernel set. */
amp_status pool_options_read(const char *call, pooling *ours, const amp_pool2d_options *theirs);

amp_status batch_norm_options_read(const char *call, amp_batch_norm_options *ours,
                                   const amp_batch_norm_options *theirs);

#endif
