/* The functions of backend.h, on a device that has been entered. */
#ifndef AMPKIT_GPU_HOST_PRIMITIVES_H
#define AMPKIT_GPU_HOST_PRIMITIVES_H

#include "gpu/host/launch.h"

/* Each name in the table, and its launch. */
#define EACH_PRIMITIVE(X)                                                                          \
    X(copy, amp_copy_launch)                                                                       \
    X(pointwise, amp_pointwise_launch)                                                             \
    X(reduce, amp_reduce_launch)                                                                   \
    X(matmul, amp_matmul_launch)                                                                   \
    X(fused_matmul, amp_matmul_launch)                                                             \
    X(random, amp_random_launch)                                                                   \
    X(gather, amp_rows_launch)                                                                     \
    X(scatter_add, amp_rows_launch)                                                                \
    X(unscale, amp_unscale_launch)                                                                 \
    X(quantize, amp_quantize_launch)                                                               \
    X(cross_entropy, amp_cross_entropy_launch)                                                     \
    X(cross_entropy_backward, amp_cross_entropy_launch)                                            \
    X(softmax, amp_softmax_launch)                                                                 \
    X(softmax_backward, amp_softmax_launch)                                                        \
    X(layer_norm, amp_layer_norm_launch)                                                           \
    X(layer_norm_backward, amp_layer_norm_launch)                                                  \
    X(attention, amp_attention_launch)                                                             \
    X(attention_backward, amp_attention_launch)

#define DECLARE_PRIMITIVE(name, launch_type)                                                       \
    amp_status gpu_##name(gpu_device *device, const launch_type *launch);
EACH_PRIMITIVE(DECLARE_PRIMITIVE)

/* Runs a program with one output, which is its last value, in float32 or float64. */
typedef struct gpu_expression {
    const int64_t *shape;
    int32_t ndim, input_count, step_count;
    amp_strided output, inputs[AMP_MAX_PROGRAM_OPERANDS];
    amp_instruction steps[16];
} gpu_expression;

/* These give the number of the new value. All inputs come before the first step. */
int32_t expression_input(gpu_expression *expression, amp_buffer buffer, const int64_t *strides);
int32_t expression_constant(gpu_expression *expression, double constant);
int32_t expression_step(gpu_expression *expression, int opcode, int32_t a, int32_t b, int32_t c);
amp_status expression_run(gpu_device *device, const gpu_expression *expression);

/* The matmul by the driver's library. AMP_ERR_UNSUPPORTED, with no error, if it cannot be. */
amp_status gpu_matmul_by_library(gpu_device *device, const amp_matmul_launch *launch);

#endif
