/* What the attention op shares with its composed form. */
#ifndef AMPKIT_OPS_ATTENTION_H
#define AMPKIT_OPS_ATTENTION_H

#include "tensor/generator.h"
#include "tensor/tensor.h"

typedef struct attention_attributes {
    double scale, dropout;
    random_stretch stretch; /* dropout's draws, laid out as amp_attention_launch says */
    int64_t group;          /* above 1, the heads of q that share one of k and v */
    amp_causal_variant causal_variant;
    bool causal;
    bool wants_mask_grad; /* set for the backward op */
} attention_attributes;

/* The tensors of an amp_attention_launch, with its leading dimensions and NULL if absent. The
 * two statistics are [..., queries, 1]. There is a key, and `out` has elements. */
typedef struct attention_problem {
    attention_attributes how;
    int64_t diagonal;
    amp_tensor *q, *k, *v, *mask;
    amp_tensor *out, *row_max, *inverse_sum;
    amp_tensor *grad_out, *grad_q, *grad_k, *grad_v, *grad_mask;
} attention_problem;

amp_status attention_compose_forward(const attention_problem *problem);
amp_status attention_compose_backward(const attention_problem *problem);

#endif
