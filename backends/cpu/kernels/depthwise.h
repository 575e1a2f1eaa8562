/* Convolution with one channel in and one out for each group, which matmul has no tile for. The
 * launches have their strides set. */
#ifndef AMPKIT_CPU_KERNELS_DEPTHWISE_H
#define AMPKIT_CPU_KERNELS_DEPTHWISE_H

#include "cpu/kernels/kernels.h"

#define depthwise_forward SIMD_NAME(depthwise_forward)
#define depthwise_filter_grad SIMD_NAME(depthwise_filter_grad)

amp_status depthwise_forward(const amp_conv2d_launch *launch);
amp_status depthwise_filter_grad(const amp_conv2d_launch *launch);

#endif
