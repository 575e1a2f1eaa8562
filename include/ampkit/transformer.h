/* Softmax, layer norms, SwiGLU, RoPE and attention. The rules at the top of ops.h hold here too.
 * All take floating-point operands, work in fp32 or wider, and round only their result. */
#ifndef AMPKIT_TRANSFORMER_H
#define AMPKIT_TRANSFORMER_H

#include <ampkit/nn.h>
#include <ampkit/raw_attention.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Softmax ---- */

/* Along `dim`. x is first converted to `dtype`; with AMP_DTYPE_DEFAULT, x and autocast decide. */
AMP_API amp_tensor *amp_softmax(amp_tensor *x, int64_t dim, amp_dtype dtype);
AMP_API amp_tensor *amp_log_softmax(amp_tensor *x, int64_t dim, amp_dtype dtype);

/* ---- Norms ----
 *
 * Over x's last dimensions, which must be `shape`. `weight` and `bias` have that shape, or are
 * amp_none(). They have x's type, or float32 if that is a 16-bit one. AMP_ERR_ARGUMENT for an
 * `eps` that is negative or NaN. */

/* (x - mean) / sqrt(variance + eps) * weight + bias */
AMP_API amp_tensor *amp_layer_norm(amp_tensor *x, const int64_t *shape, int32_t ndim,
                                   amp_tensor *weight, amp_tensor *bias, double eps);

/* x / sqrt(mean(x * x) + eps) * weight */
AMP_API amp_tensor *amp_rms_norm(amp_tensor *x, const int64_t *shape, int32_t ndim,
                                 amp_tensor *weight, double eps);

/* ---- SwiGLU and rotary position embeddings ---- */

/* silu(gate) * up in one pass, for operands of one shape. Backward keeps only those two,
 * and computes the result again for the next layer's gradient. */
AMP_API amp_tensor *amp_swiglu(amp_tensor *gate, amp_tensor *up);

/* x * cos + rotate_half(x) * sin, where rotate_half() turns a head's halves (a, b) into (-b, a).
 * x is [batch, heads, tokens, head_dim] with any strides, and head_dim is even. `cos` and `sin`
 * broadcast to that, as [tokens, head_dim] does, and are best float32. The result has x's type and
 * order in memory. The gradient of x keeps only `cos` and `sin`. */
AMP_API amp_tensor *amp_rope(amp_tensor *x, amp_tensor *cos, amp_tensor *sin);

/* ---- Attention ---- */

typedef struct amp_attention_options {
    size_t size;
    /* Broadcasts to [..., queries, keys]. Bool, true where a query may see a key; or float32 or
     * the queries' type, added to the scores. Default: amp_none(). */
    amp_tensor *mask;
    double scale;    /* of the scores; the default, NaN, stands for 1 / sqrt(head_dim) */
    bool causal;     /* query i sees keys 0 to i, less those that a mask hides */
    bool enable_gqa; /* each head (dimension -3) of k and v serves a group of q's heads */
    double dropout;  /* as amp_dropout() on the weights, from the default generator; default 0 */
    amp_causal_variant causal_variant; /* may align `causal` to the last key instead */
    /* int64 [batch or 1, queries], where batch is the first dimension: each query sees no key
     * before this one. It may be negative. With `causal` it gives sliding windows, and packed
     * examples, between which not even NaN passes. A GPU waits to read it. Default: amp_none(). */
    amp_tensor *first_key;
} amp_attention_options;

/* Fills in the defaults. */
AMP_API void amp_attention_options_init(amp_attention_options *options, size_t size);

/* softmax(scale * q k^T + mask) v, for q [..., queries, head_dim], k [..., keys, head_dim] and v
 * [..., keys, n] of one type, whose leading dimensions broadcast. `options` may be NULL. A query
 * that sees no key gets zeros.
 *
 * Memory is linear in the lengths, and views need no copy. If q is a transposed view of [batch,
 * queries, heads, head_dim], so is the result. */
AMP_API amp_tensor *amp_scaled_dot_product_attention(amp_tensor *q, amp_tensor *k, amp_tensor *v,
                                                     const amp_attention_options *options);

/* ---- Layers, as in nn.h. They fail as their ops do. ---- */

/* Each applies the op of its name along `dim`. */
AMP_API amp_module *amp_nn_softmax(int64_t dim);
AMP_API amp_module *amp_nn_log_softmax(int64_t dim);

/* These have a "weight" of ones and, if asked, a "bias" of zeros. */
AMP_API amp_module *amp_nn_layer_norm(const int64_t *shape, int32_t ndim, double eps, bool bias);
AMP_API amp_module *amp_nn_rms_norm(const int64_t *shape, int32_t ndim, double eps);

#ifdef __cplusplus
}
#endif

#endif
