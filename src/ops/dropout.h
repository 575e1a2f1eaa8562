#ifndef AMPKIT_OPS_DROPOUT_H
#define AMPKIT_OPS_DROPOUT_H

#include "tensor/generator.h"

typedef struct dropout {
    double p;
    random_range rng_range;
} dropout;

amp_status dropout_check_probability(const char *call, double p);

/* y = dropout(x), plus `residual` unless that is NULL. It follows the rules of tensor/launch.h. */
amp_status dropout_run(const dropout *how, amp_tensor *y, amp_tensor *x, amp_tensor *residual);

#endif
