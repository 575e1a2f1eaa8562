/* Every op, by family. The tests walk these lists, so an op is tested by being in one. */
#ifndef AMPKIT_OPS_FAMILIES_H
#define AMPKIT_OPS_FAMILIES_H

#include "dispatch/op.h"

/* Each list ends with NULL. */
extern const op_def *const arithmetic_ops[],
    *const activation_ops[], *const product_ops[], *const reduction_ops[],
                                                       *const mse_ops[], *const cross_entropy_ops[],
                                                                             *const copy_ops[],
                                                                                 *const view_ops[];

#define OP_FAMILIES                                                                                \
    {                                                                                              \
        arithmetic_ops, activation_ops, product_ops, reduction_ops, mse_ops, cross_entropy_ops,    \
            copy_ops, view_ops                                                                     \
    }

#endif
