#include "cpu/kernels/kernels.h"

static void fill_in(amp_backend *backend)
{
    backend->copy = cpu_copy;
    backend->pointwise = cpu_pointwise;
    backend->reduce = cpu_reduce;
    backend->random = cpu_random;
    backend->gather = cpu_gather;
    backend->scatter_add = cpu_scatter_add;
    backend->softmax = cpu_softmax;
    backend->softmax_backward = cpu_softmax_backward;
    backend->layer_norm = cpu_layer_norm;
    backend->layer_norm_backward = cpu_layer_norm_backward;
    backend->unscale = cpu_unscale;
    backend->adamw = cpu_adamw;
    backend->float8_cast = cpu_float8_cast;
    backend->quantize = cpu_quantize;
    backend->conv2d = cpu_conv2d;
    backend->conv2d_filter_grad = cpu_conv2d_filter_grad;
    backend->general_conv2d = cpu_general_conv2d;
    backend->general_conv2d_filter_grad = cpu_general_conv2d_filter_grad;
    backend->pool2d = cpu_pool2d;
    backend->pool2d_backward = cpu_pool2d_backward;
    backend->channel_sums = cpu_channel_sums;
    backend->channel_affine = cpu_channel_affine;
    backend->cross_entropy = cpu_cross_entropy;
    backend->cross_entropy_backward = cpu_cross_entropy_backward;
}

const cpu_kernels SIMD_NAME(cpu_kernels) = {fill_in, cpu_pointwise, rope_kernel, dequantize_kernel};
