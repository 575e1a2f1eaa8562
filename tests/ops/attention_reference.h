/* Attention and its gradients in float64, each element with the error that a kernel may make. */
#ifndef AMPKIT_TESTS_OPS_ATTENTION_REFERENCE_H
#define AMPKIT_TESTS_OPS_ATTENTION_REFERENCE_H

#include "ops/values.h"

typedef struct attention_sizes {
    int64_t batch, heads, kv_heads, queries, keys, head_dim, value_dim;
} attention_sizes;

/* Arrays are dense [batch, heads, tokens, head_dim]. */
typedef struct attention_case {
    attention_sizes size;
    const double *q, *k, *v, *grad_out;
    const double *mask; /* NULL, or [batch, heads, queries, keys] */
    amp_raw_attention_options options;
    amp_dtype dtype;
} attention_case;

typedef struct bounded {
    double value, error;
} bounded;

typedef enum attention_result { OUT, GRAD_Q, GRAD_K, GRAD_V, RESULTS } attention_result;

/* Fills in dense results, which last until the scope ends. Their errors leave out the one rounding
 * of each result to the case's type. */
void attention_reference(const attention_case *given, bounded *results[RESULTS]);

/* The largest error of rounding `value` to `dtype`. */
double rounding_error(double value, amp_dtype dtype);

#endif
