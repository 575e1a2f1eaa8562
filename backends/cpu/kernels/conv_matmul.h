/* Convolution on the matmul driver, for launches that have their strides set. */
#ifndef AMPKIT_CPU_KERNELS_CONV_MATMUL_H
#define AMPKIT_CPU_KERNELS_CONV_MATMUL_H

#include "cpu/kernels/kernels.h"

#define conv_matmul_forward SIMD_NAME(conv_matmul_forward)
#define conv_matmul_filter_grad SIMD_NAME(conv_matmul_filter_grad)

amp_status conv_matmul_forward(const amp_conv2d_launch *launch);
amp_status conv_matmul_filter_grad(const amp_conv2d_launch *launch);

#endif
