/* Smooth functions of one value, as parts of pointwise programs. */
#ifndef AMPKIT_OPS_CURVE_H
#define AMPKIT_OPS_CURVE_H

#include "device/program.h"

#include <ampkit/tensor.h>

/* The derivatives are written in terms of `at`: the input, or the result where that will do. */
typedef struct curve {
    value_id (*value)(program *p, value_id x);
    value_id (*chain)(program *p, value_id grad, value_id at); /* grad times the slope */
    amp_tensor *(*bend)(amp_tensor *at); /* the derivative of the slope by `at`, in ops */
} curve;

/* For these, `at` is the input. */
extern const curve silu_curve, gelu_curve, gelu_tanh_curve;

#endif
