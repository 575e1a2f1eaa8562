/* Every op, by family. The tests walk these lists, so an op is tested by being in one. */
#ifndef AMPKIT_OPS_FAMILIES_H
#define AMPKIT_OPS_FAMILIES_H

#include "dispatch/op.h"

/* Each list ends with NULL. */
#define EACH_OP_FAMILY(X)                                                                          \
    X(activation_ops)                                                                              \
    X(arithmetic_ops)                                                                              \
    X(attention_ops)                                                                               \
    X(batch_norm_ops)                                                                              \
    X(binary_cross_entropy_ops)                                                                    \
    X(compare_ops)                                                                                 \
    X(conv_ops)                                                                                    \
    X(copy_ops)                                                                                    \
    X(cross_entropy_ops)                                                                           \
    X(unary_ops)                                                                                   \
    X(dropout_ops)                                                                                 \
    X(embedding_ops)                                                                               \
    X(gather_ops)                                                                                  \
    X(index_ops)                                                                                   \
    X(concat_ops)                                                                                  \
    X(layer_norm_ops)                                                                              \
    X(linear_cross_entropy_ops)                                                                    \
    X(mse_ops)                                                                                     \
    X(multinomial_ops)                                                                             \
    X(pool_ops)                                                                                    \
    X(power_ops)                                                                                   \
    X(matmul_ops)                                                                                  \
    X(reduction_ops)                                                                               \
    X(rope_ops)                                                                                    \
    X(softmax_ops)                                                                                 \
    X(swiglu_ops)                                                                                  \
    X(top_ops)                                                                                     \
    X(view_ops)

#define DECLARE_OP_FAMILY(family) extern const op_def *const(family)[];
EACH_OP_FAMILY(DECLARE_OP_FAMILY)

#define LIST_OP_FAMILY(family) family,
#define OP_FAMILIES                                                                                \
    {                                                                                              \
        EACH_OP_FAMILY(LIST_OP_FAMILY)                                                             \
    }

#endif
