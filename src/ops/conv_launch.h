/* Launches a convolution and its two gradients, by a back end's fused primitives or composed. They
 * follow the rules of tensor/launch.h. `x` and `y` are pixels [batch, rows, cols, channels], and a
 * `filter` is [tap rows, tap cols, channels of x / groups, groups, channels of y / groups], all
 * with any strides. The types are as amp_conv2d_launch has them for general_conv2d. */
#ifndef AMPKIT_OPS_CONV_LAUNCH_H
#define AMPKIT_OPS_CONV_LAUNCH_H

#include "ops/window.h"

typedef struct conv_params {
    amp_window window;
    int64_t groups;
    amp_matmul_mode mode;
    amp_matmul_role role; /* of launch_conv(), which also computes the gradient of x */
} conv_params;

/* Each writes its second argument. `bias` may be NULL. */
amp_status launch_conv(const conv_params *how, amp_tensor *y, amp_tensor *x, amp_tensor *filter,
                       amp_tensor *bias);
amp_status launch_conv_x_grad(const conv_params *how, amp_tensor *grad_x, amp_tensor *grad_y,
                              amp_tensor *filter);
amp_status launch_conv_filter_grad(const conv_params *how, amp_tensor *grad_filter, amp_tensor *x,
                                   amp_tensor *grad_y);

#endif
