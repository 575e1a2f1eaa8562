/* What the attention op shares with its composed form. */
#ifndef AMPKIT_OPS_ATTENTION_H
#define AMPKIT_OPS_ATTENTION_H

#include "tensor/tensor.h"

typedef struct attention_attributes {
    double scale;
    bool causal;
    bool wants_mask_grad; /* set for the backward op */
} attention_attributes;

/* The tensors of an amp_attention_launch, all with the same leading dimensions and NULL if
 * absent. The two statistics are [..., queries, 1]. There is a key, and `out` has elements. */
typedef struct attention_problem {
    attention_attributes how;
    amp_tensor *q, *k, *v, *mask;
    amp_tensor *out, *row_max, *inverse_sum;
    amp_tensor *grad_out, *grad_q, *grad_k, *grad_v, *grad_mask;
} attention_problem;

amp_status attention_compose_forward(const attention_problem *problem);
amp_status attention_compose_backward(const attention_problem *problem);

#endif
