/* The cross-entropy of a linear layer, and its gradients, a chunk of rows at a time: for the op and
 * for raw.h. It follows the rules of tensor/launch.h. */
#ifndef AMPKIT_OPS_LINEAR_LOSS_H
#define AMPKIT_OPS_LINEAR_LOSS_H

#include "ops/loss_rows.h"

typedef struct linear_loss_options {
    amp_loss_options loss;
    int64_t chunk_rows; /* 0 for the default */
    bool is_frozen;     /* the weight is not being trained, whether gradients are on or off */
} linear_loss_options;

/* Refuses what is out of range. */
amp_status linear_loss_check_options(const char *call, const linear_loss_options *options);

/* AMP_ERR_SHAPE or AMP_ERR_DTYPE unless they are [..., in], [classes, in], [classes] or
 * amp_none(), and int64 [...], with at least one class. */
amp_status linear_loss_check_operands(const char *call, const amp_tensor *x,
                                      const amp_tensor *weight, const amp_tensor *bias,
                                      const amp_tensor *labels);

typedef struct linear_loss {
    const char *call;
    const linear_loss_options *options;
    amp_matmul_mode mode;
    amp_tensor *x, *weight, *bias, *labels; /* x is a matrix; the bias may be NULL */
} linear_loss;

/* What to compute. Any of the four may be NULL. */
typedef struct linear_loss_results {
    amp_tensor *loss;
    /* These two are summed across chunks, so they have the type that x is computed in. */
    amp_tensor *grad_weight, *grad_bias;
    amp_tensor *grad_x;
    bool accumulate; /* add to grad_weight and grad_bias */
    /* The gradient of each row's loss; or NULL, and all have `row_grad`. */
    amp_tensor *row_grads;
    double row_grad;
} linear_loss_results;

amp_status linear_loss_run(const linear_loss *self, linear_loss_results results);

#endif
