/* The primitives in this folder. All of it is compiled once per instruction set, so every
 * name that crosses files gets that set's suffix. */
#ifndef AMPKIT_CPU_KERNELS_KERNELS_H
#define AMPKIT_CPU_KERNELS_KERNELS_H

#include "base/integer.h"
#include "base/parallel.h"
#include "cpu/memory.h"
#include "cpu/primitives.h"
#include "cpu/simd/simd.h"
#include "formats/dtype.h"

#define cpu_copy SIMD_NAME(cpu_copy)
#define cpu_pointwise SIMD_NAME(cpu_pointwise)
#define cpu_reduce SIMD_NAME(cpu_reduce)
#define cpu_random SIMD_NAME(cpu_random)
#define rope_kernel SIMD_NAME(rope_kernel)
#define dequantize_kernel SIMD_NAME(dequantize_kernel)
#define cpu_gather SIMD_NAME(cpu_gather)
#define cpu_scatter_add SIMD_NAME(cpu_scatter_add)
#define cpu_softmax SIMD_NAME(cpu_softmax)
#define cpu_softmax_backward SIMD_NAME(cpu_softmax_backward)
#define cpu_layer_norm SIMD_NAME(cpu_layer_norm)
#define cpu_layer_norm_backward SIMD_NAME(cpu_layer_norm_backward)
#define cpu_unscale SIMD_NAME(cpu_unscale)
#define cpu_adamw SIMD_NAME(cpu_adamw)
#define cpu_float8_cast SIMD_NAME(cpu_float8_cast)
#define cpu_quantize SIMD_NAME(cpu_quantize)
#define cpu_conv2d SIMD_NAME(cpu_conv2d)
#define cpu_conv2d_filter_grad SIMD_NAME(cpu_conv2d_filter_grad)
#define cpu_general_conv2d SIMD_NAME(cpu_general_conv2d)
#define cpu_general_conv2d_filter_grad SIMD_NAME(cpu_general_conv2d_filter_grad)
#define cpu_pool2d SIMD_NAME(cpu_pool2d)
#define cpu_pool2d_backward SIMD_NAME(cpu_pool2d_backward)
#define cpu_channel_sums SIMD_NAME(cpu_channel_sums)
#define cpu_channel_affine SIMD_NAME(cpu_channel_affine)
#define cpu_cross_entropy SIMD_NAME(cpu_cross_entropy)
#define cpu_cross_entropy_backward SIMD_NAME(cpu_cross_entropy_backward)

amp_status cpu_copy(amp_backend_device device, const amp_copy_launch *launch);
amp_status cpu_pointwise(amp_backend_device device, const amp_pointwise_launch *launch);
amp_status cpu_reduce(amp_backend_device device, const amp_reduce_launch *launch);
amp_status cpu_random(amp_backend_device device, const amp_random_launch *launch);
void rope_kernel(const rope_launch *launch);
void dequantize_kernel(const dequantize_launch *launch);
amp_status cpu_gather(amp_backend_device device, const amp_rows_launch *launch);
amp_status cpu_scatter_add(amp_backend_device device, const amp_rows_launch *launch);
amp_status cpu_softmax(amp_backend_device device, const amp_softmax_launch *launch);
amp_status cpu_softmax_backward(amp_backend_device device, const amp_softmax_launch *launch);
amp_status cpu_layer_norm(amp_backend_device device, const amp_layer_norm_launch *launch);
amp_status cpu_layer_norm_backward(amp_backend_device device, const amp_layer_norm_launch *launch);
amp_status cpu_unscale(amp_backend_device device, const amp_unscale_launch *launch);
amp_status cpu_adamw(amp_backend_device device, const amp_adamw_launch *launch);
amp_status cpu_float8_cast(amp_backend_device device, const amp_float8_cast_launch *launch);
amp_status cpu_quantize(amp_backend_device device, const amp_quantize_launch *launch);
amp_status cpu_conv2d(amp_backend_device device, const amp_conv2d_launch *launch);
amp_status cpu_conv2d_filter_grad(amp_backend_device device, const amp_conv2d_launch *launch);
amp_status cpu_general_conv2d(amp_backend_device device, const amp_conv2d_launch *launch);
amp_status cpu_general_conv2d_filter_grad(amp_backend_device device,
                                          const amp_conv2d_launch *launch);
amp_status cpu_pool2d(amp_backend_device device, const amp_pool2d_launch *launch);
amp_status cpu_pool2d_backward(amp_backend_device device, const amp_pool2d_launch *launch);
amp_status cpu_channel_sums(amp_backend_device device, const amp_channel_launch *launch);
amp_status cpu_channel_affine(amp_backend_device device, const amp_channel_launch *launch);
amp_status cpu_cross_entropy(amp_backend_device device, const amp_cross_entropy_launch *launch);
amp_status cpu_cross_entropy_backward(amp_backend_device device,
                                      const amp_cross_entropy_launch *launch);

#endif
