/* Smooth unary functions, as parts of pointwise programs. */
#ifndef AMPKIT_OPS_UNARY_H
#define AMPKIT_OPS_UNARY_H

#include "device/program.h"

#include <ampkit/tensor.h>

/* The derivatives are written in terms of `at`: the input, or the result where that will do. */
typedef struct unary_function {
    value_id (*value)(program *p, value_id x);
    value_id (*chain)(program *p, value_id grad, value_id at); /* grad times the derivative */
    /* The derivative's own derivative with respect to `at`, written in ops. */
    amp_tensor *(*second_derivative)(amp_tensor *at);
} unary_function;

/* For these, `at` is the input. */
extern const unary_function silu_function, gelu_function, gelu_tanh_function;

#endif
