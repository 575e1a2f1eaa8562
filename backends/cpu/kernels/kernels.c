#include "cpu/kernels/kernels.h"

static void fill_in(amp_backend *backend)
{
    backend->copy = cpu_copy;
    backend->pointwise = cpu_pointwise;
    backend->reduce = cpu_reduce;
    backend->gather = cpu_gather;
    backend->scatter_add = cpu_scatter_add;
    backend->softmax = cpu_softmax;
    backend->softmax_backward = cpu_softmax_backward;
    backend->layer_norm = cpu_layer_norm;
    backend->layer_norm_backward = cpu_layer_norm_backward;
    backend->unscale = cpu_unscale;
    backend->cross_entropy = cpu_cross_entropy;
    backend->cross_entropy_backward = cpu_cross_entropy_backward;
}

const cpu_kernels SIMD_NAME(cpu_kernels) = {fill_in};
