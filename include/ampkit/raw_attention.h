/* Attention on the caller's own buffers. Part of raw.h, whose rules hold here: every buffer is
 * the caller's, and nothing is kept from one call to the next. */
#ifndef AMPKIT_RAW_ATTENTION_H
#define AMPKIT_RAW_ATTENTION_H

#include <ampkit/raw_matmul.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Which corner of the scores [queries, keys] a causal mask's diagonal passes through. */
typedef enum amp_causal_variant {
    AMP_CAUSAL_UPPER_LEFT = 0, /* query i sees keys 0 to i */
    AMP_CAUSAL_LOWER_RIGHT = 1 /* the last query sees every key, as it must with a KV cache */
} amp_causal_variant;

/* An array [batch, heads, tokens, head_dim]. Strides count elements, and an input's may be 0 or
 * negative. The struct's layout is fixed. */
typedef struct amp_heads {
    void *data;
    amp_dtype dtype;
    int64_t shape[4], strides[4];
} amp_heads;

/* One that is dense in that order. */
AMP_API amp_heads amp_heads_dense(const void *data, amp_dtype dtype, int64_t batch, int64_t heads,
                                  int64_t tokens, int64_t head_dim);

typedef struct amp_raw_attention_options {
    size_t size;
    /* NULL, or [batch, heads, queries, keys] to add to the scores, in float32 or q's type. A side
     * of 1 is repeated, and -inf hides a key. */
    const amp_heads *mask;
    double scale; /* of the scores; the default, NaN, stands for 1 / sqrt(head_dim) */
    bool causal;
    amp_causal_variant causal_variant;
    /* The probability that a weight is dropped; the rest are divided by 1 - dropout. Which ones are
     * dropped depends only on the shapes and `seed`, so give each forward call a new seed. */
    double dropout;
    uint64_t seed;
    amp_matmul_mode mode;
} amp_raw_attention_options;

/* Fills in the defaults. */
AMP_API void amp_raw_attention_options_init(amp_raw_attention_options *options, size_t size);

/* out = softmax(scale * q k^T + mask) v, with fp32 scores, in memory that is linear in the tokens.
 * A query that sees no key gets zeros. `options` may be NULL.
 *
 *     q [batch, heads, queries, head_dim]    k [batch, kv_heads, keys, head_dim]
 *     out [batch, heads, queries, n]         v [batch, kv_heads, keys, n]
 *
 * All have one type: float32, bfloat16 or float16. kv_heads divides heads, and each serves that
 * many heads in a row. There is at least one key, and n is at least 1.
 *
 * `statistics` is NULL, or dense [2, batch, heads, queries] that is written for backward: each
 * query's row_max, then its inverse_sum. A weight is exp(score - row_max) * inverse_sum.
 *
 * AMP_ERR_SHAPE or AMP_ERR_DTYPE if the arrays do not fit; AMP_ERR_ARGUMENT for a bad option, or
 * if a result overlaps itself or starts where another array does. It must not overlap any. */
AMP_API amp_status amp_raw_attention(amp_heads out, float *statistics, amp_heads q, amp_heads k,
                                     amp_heads v, const amp_raw_attention_options *options);

/* Writes the gradients of q, k and v, in their shapes and type, from that of `out`. The arguments
 * from `out` on are those of the forward call, with its `statistics` and its seed. The heads of a
 * group are summed in fp32. Errors are as above. */
AMP_API amp_status amp_raw_attention_backward(amp_heads grad_q, amp_heads grad_k, amp_heads grad_v,
                                              amp_heads grad_out, amp_heads out,
                                              const float *statistics, amp_heads q, amp_heads k,
                                              amp_heads v,
                                              const amp_raw_attention_options *options);

#ifdef __cplusplus
}
#endif

#endif
