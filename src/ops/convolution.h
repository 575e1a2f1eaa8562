/* conv2d and its gradients on images [batch, channels, rows, cols], for the op and for raw.h. These
 * follow the rules of tensor/launch.h. */
#ifndef AMPKIT_OPS_CONVOLUTION_H
#define AMPKIT_OPS_CONVOLUTION_H

#include "ops/window.h"

#include <ampkit/conv.h>

typedef struct convolution {
    const amp_conv2d_options *options;
    amp_matmul_mode mode;
} convolution;

/* Sets `y`, or says why the shapes do not fit. */
amp_status conv_result_shape(const char *call, const amp_conv2d_options *options,
                             const tensor_shape *x, const tensor_shape *weight, tensor_shape *y);

/* Each writes its first tensor. `bias` may be NULL. Beside 16-bit images the parameters may be
 * float32: the weight is rounded as it is read, and its gradient is not rounded. */
amp_status conv_forward(convolution conv, amp_tensor *y, amp_tensor *x, amp_tensor *weight,
                        amp_tensor *bias);
amp_status conv_grad_input(convolution conv, amp_tensor *grad_x, amp_tensor *grad_y,
                           amp_tensor *weight);
amp_status conv_grad_weight(convolution conv, amp_tensor *grad_weight, amp_tensor *grad_y,
                            amp_tensor *x);
amp_status conv_grad_bias(amp_tensor *grad_bias, amp_tensor *grad_y);

#endif
