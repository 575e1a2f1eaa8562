/* What the attention op shares with its composed form. */
#ifndef AMPKIT_OPS_ATTENTION_H
#define AMPKIT_OPS_ATTENTION_H

#include "tensor/generator.h"
#include "tensor/tensor.h"

typedef struct attention_attributes {
    double scale, dropout;
    random_range rng_range; /* dropout's draws, laid out as amp_attention_launch says */
    int64_t group;          /* above 1, the heads of q that share one of k and v */
    amp_causal_variant causal_variant;
    bool causal;
    bool wants_mask_grad; /* set for the backward op */
} attention_attributes;

/* The tensors of an amp_attention_launch, with its leading dimensions and NULL if absent. The
 * two statistics are [..., queries, 1]. There is a key, and `out` has elements. */
typedef struct attention_problem {
    attention_attributes how;
    amp_matmul_mode mode;
    int64_t diagonal;
    amp_tensor *q, *k, *v, *mask;
    amp_tensor *first_key; /* as the user gave it; in a segment, [queries, 1] for the whole stack */
    amp_tensor *out, *row_max, *inverse_sum;
    amp_tensor *grad_out, *grad_q, *grad_k, *grad_v, *grad_mask;
} attention_problem;

/* Gives a problem its two statistics, one after the other, from `offset` elements into `room`. */
amp_status attention_place_statistics(attention_problem *problem, const amp_tensor *room,
                                      int64_t offset);

typedef amp_status (*attention_run)(const attention_problem *problem);

/* For a problem with first keys: runs each part that shares no key with the rest. */
amp_status attention_run_segments(const attention_problem *problem, attention_run run);

amp_status attention_compose_forward(const attention_problem *problem);
amp_status attention_compose_backward(const attention_problem *problem);

#endif
