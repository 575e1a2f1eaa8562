/* What a transformer does between its matmuls, on the caller's own buffers: norms, activations,
 * dropout and rotary embeddings. Part of raw.h, whose rules hold here.
 *
 * Each array is float32, bfloat16 or float16, in any mix, and may have any strides unless a call
 * says otherwise. The arithmetic is fp32, and a result is rounded once. No bit of it depends on the
 * thread count. A matrix's batch_stride is not read.
 *
 * Arrays that do not fit each other are AMP_ERR_SHAPE, and other types AMP_ERR_DTYPE.
 * AMP_ERR_ARGUMENT is for an option out of range, a pointer that is NULL or misaligned, and a
 * result that overlaps itself or the memory that another operand spans.
 */
#ifndef AMPKIT_RAW_LAYERS_H
#define AMPKIT_RAW_LAYERS_H

#include <ampkit/raw_attention.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Layer and RMS norms ---- */

typedef struct amp_raw_norm_options {
    size_t size;
    const float *weight; /* NULL, for ones; or [cols] */
    const float *bias;   /* NULL, for zeros; or [cols] */
    double eps;          /* 1e-5; it is added to the variance */
    bool centered;       /* true; false for an RMS norm, which takes the mean to be 0 */
} amp_raw_norm_options;

/* Fills in the defaults. */
AMP_API void amp_raw_norm_options_init(amp_raw_norm_options *options, size_t size);

/* y = (x - mean) * inverse_std * weight + bias, for each row. `y` is dense. `statistics` is NULL,
 * or dense [2, rows] that is written for backward: the means, then each inverse_std. */
AMP_API amp_status amp_raw_norm(amp_matrix y, float *statistics, amp_matrix x,
                                const amp_raw_norm_options *options);

/* Writes the gradients, given forward's statistics, `x` and options. `grad_x` is dense. The other
 * two are [cols], or NULL if they are not wanted. */
AMP_API amp_status amp_raw_norm_backward(amp_matrix grad_x, float *grad_weight, float *grad_bias,
                                         amp_matrix grad_y, const float *statistics, amp_matrix x,
                                         const amp_raw_norm_options *options);

/* ---- Activations, plain or gated ---- */

typedef enum amp_activation {
    AMP_ACTIVATION_SILU = 0,
    AMP_ACTIVATION_GELU = 1,
    AMP_ACTIVATION_GELU_TANH = 2 /* GELU's approximation by tanh */
} amp_activation;

/* y = activation(x), times `up` unless that is NULL. With it, this is SwiGLU or GeGLU. */
AMP_API amp_status amp_raw_activation(amp_matrix y, amp_matrix x, const amp_matrix *up,
                                      amp_activation activation);

/* Writes the gradients in one pass. `grad_up` is NULL if and only if `up` is. */
AMP_API amp_status amp_raw_activation_backward(amp_matrix grad_x, const amp_matrix *grad_up,
                                               amp_matrix grad_y, amp_matrix x,
                                               const amp_matrix *up, amp_activation activation);

/* ---- Dropout ---- */

/* y = dropout(x), plus `residual` unless that is NULL. An element is dropped with probability `p`,
 * from 0 to 1, and the rest are divided by 1 - p. Which ones depends only on `seed` and their
 * row-major positions. So give each forward call a new seed; backward is the same call on the
 * gradient. */
AMP_API amp_status amp_raw_dropout(amp_matrix y, amp_matrix x, const amp_matrix *residual, double p,
                                   uint64_t seed);

/* ---- Rotary position embeddings ---- */

/* y = x * cos + rotate_half(x) * sin, where rotate_half() turns a head's halves (a, b) into
 * (-b, a). head_dim is even, and its stride is 1 in all four. `cos` and `sin` have x's shape, but a
 * side of 1 among the first three is repeated. */
AMP_API amp_status amp_raw_rope(amp_heads y, amp_heads x, amp_heads cos, amp_heads sin);

/* Writes the gradient of `x`, on the same terms. */
AMP_API amp_status amp_raw_rope_backward(amp_heads grad_x, amp_heads grad_y, amp_heads cos,
                                         amp_heads sin);

#ifdef __cplusplus
}
#endif

#endif
