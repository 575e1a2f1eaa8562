/* Convolution with one channel in and one out for each group, which matmul has no tile for. */
#ifndef AMPKIT_CPU_KERNELS_DEPTHWISE_H
#define AMPKIT_CPU_KERNELS_DEPTHWISE_H

#include "cpu/kernels/kernels.h"

#define depthwise_forward SIMD_NAME(depthwise_forward)
#define depthwise_filter_grads SIMD_NAME(depthwise_filter_grads)

amp_status depthwise_forward(const amp_conv2d_launch *launch);

/* Here `launch->filter` has room for a gradient from each image. */
amp_status depthwise_filter_grads(const amp_conv2d_launch *launch);

#endif
