/* What lib/ampkit/onednn.so exports. It is private, and changes with the library. */
#ifndef AMPKIT_CPU_ONEDNN_MODULE_H
#define AMPKIT_CPU_ONEDNN_MODULE_H

#include "cpu/matmul/problem.h"

#include <ampkit/backend.h>

enum { ONEDNN_MODULE_VERSION = 3 };

typedef struct onednn_module {
    int32_t version;
    /* Called once. False if oneDNN cannot be used. */
    bool (*start)(void);
    /* False if oneDNN has no tuned kernel for the matmul. Ignores its roundings. */
    bool (*multiply)(const matmul_problem *problem);
    /* Likewise for a convolution, or its filter's gradient, in float32 or bfloat16. */
    bool (*convolve)(const amp_conv2d_launch *launch, bool filter_grad);
} onednn_module;

#endif
