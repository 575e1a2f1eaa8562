/* Operations on tensors. Names, broadcasting and type promotion are PyTorch's.
 *
 * Unless it says otherwise, an op returns a new reference, follows autocast and
 * is differentiable. It returns NULL with AMP_ERR_SHAPE, AMP_ERR_DTYPE or
 * AMP_ERR_DEVICE when its operands do not fit, and with AMP_ERR_INDEX for a
 * dimension out of range. A negative dimension counts from the end.
 */
#ifndef AMPKIT_OPS_H
#define AMPKIT_OPS_H

#include <ampkit/raw_loss.h>
#include <ampkit/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Arithmetic ---- */

/* Element by element. amp_scalar() makes a number an operand. */
AMP_API amp_tensor *amp_add(amp_tensor *a, amp_tensor *b);
AMP_API amp_tensor *amp_sub(amp_tensor *a, amp_tensor *b);
AMP_API amp_tensor *amp_mul(amp_tensor *a, amp_tensor *b);
AMP_API amp_tensor *amp_div(amp_tensor *a, amp_tensor *b); /* integers give float32 */
AMP_API amp_tensor *amp_neg(amp_tensor *x);
AMP_API amp_tensor *amp_abs(amp_tensor *x);

/* a + alpha * b in the type of a + b, rounded once. Integers need a whole `alpha` (AMP_ERR_DTYPE).
 */
AMP_API amp_tensor *amp_add_scaled(amp_tensor *a, amp_tensor *b, double alpha);

/* a[i] * b[j] for two vectors. It is autocast as amp_mul() is. */
AMP_API amp_tensor *amp_outer(amp_tensor *a, amp_tensor *b);

/* With amp_scalar() as the exponent, 0.5 is a square root and 2, 3 and 4 are multiplications, as
 * are their negatives. Two integer operands need such a number, and not a negative one. */
AMP_API amp_tensor *amp_pow(amp_tensor *base, amp_tensor *exponent);

/* ---- Functions of one value. Integers give float32, except in relu. ---- */

AMP_API amp_tensor *amp_exp(amp_tensor *x);
AMP_API amp_tensor *amp_log(amp_tensor *x);
AMP_API amp_tensor *amp_sqrt(amp_tensor *x);
AMP_API amp_tensor *amp_sin(amp_tensor *x);
AMP_API amp_tensor *amp_cos(amp_tensor *x);
AMP_API amp_tensor *amp_tanh(amp_tensor *x);
AMP_API amp_tensor *amp_sigmoid(amp_tensor *x);
AMP_API amp_tensor *amp_relu(amp_tensor *x);
AMP_API amp_tensor *amp_silu(amp_tensor *x);
AMP_API amp_tensor *amp_gelu(amp_tensor *x);
AMP_API amp_tensor *amp_gelu_tanh(amp_tensor *x); /* the approximation that GPT-2 uses */

/* ---- Comparing and choosing ---- */

/* ==, !=, <, <=, > and >=, as bool. */
AMP_API amp_tensor *amp_eq(amp_tensor *a, amp_tensor *b);
AMP_API amp_tensor *amp_ne(amp_tensor *a, amp_tensor *b);
AMP_API amp_tensor *amp_lt(amp_tensor *a, amp_tensor *b);
AMP_API amp_tensor *amp_le(amp_tensor *a, amp_tensor *b);
AMP_API amp_tensor *amp_gt(amp_tensor *a, amp_tensor *b);
AMP_API amp_tensor *amp_ge(amp_tensor *a, amp_tensor *b);

/* `condition` is bool. */
AMP_API amp_tensor *amp_where(amp_tensor *condition, amp_tensor *if_true, amp_tensor *if_false);

/* x with `value`, converted to x's type, where the bool `mask` is true. AMP_ERR_DTYPE for a plain
 * number beyond that type's range. */
AMP_API amp_tensor *amp_masked_fill(amp_tensor *x, amp_tensor *mask, amp_tensor *value);

/* NaN if either operand is NaN. A tie's gradient is shared evenly. */
AMP_API amp_tensor *amp_maximum(amp_tensor *a, amp_tensor *b);
AMP_API amp_tensor *amp_minimum(amp_tensor *a, amp_tensor *b);

/* ---- Matrix multiplication. Both operands have one floating-point type, after autocast. ---- */

/* The matrix product of vectors, matrices, or batches of matrices that broadcast. */
AMP_API amp_tensor *amp_matmul(amp_tensor *a, amp_tensor *b);

/* The same, for [batch, m, k] and [batch, k, n] only. */
AMP_API amp_tensor *amp_bmm(amp_tensor *a, amp_tensor *b);

/* x [..., in] times the transpose of weight [out, in], plus bias [out] or amp_none(). */
AMP_API amp_tensor *amp_linear(amp_tensor *x, amp_tensor *weight, amp_tensor *bias);

/* ---- Reductions. 16-bit values are summed in fp32; bool sums to int64. ---- */

/* Over all elements. A mean needs a floating-point type. */
AMP_API amp_tensor *amp_sum(amp_tensor *x);
AMP_API amp_tensor *amp_mean(amp_tensor *x);

/* Over `count` dimensions, or all if `count` is 0. `keepdim` leaves them with size 1.
 * `dtype` is the result's; with AMP_DTYPE_DEFAULT, x and autocast decide. */
AMP_API amp_tensor *amp_sum_dims(amp_tensor *x, const int64_t *dims, int32_t count, bool keepdim,
                                 amp_dtype dtype);
AMP_API amp_tensor *amp_mean_dims(amp_tensor *x, const int64_t *dims, int32_t count, bool keepdim,
                                  amp_dtype dtype);

/* The largest value, or NaN if any is. Values that tie share the gradient evenly.
 * AMP_ERR_INDEX if there are none to choose from. */
AMP_API amp_tensor *amp_max(amp_tensor *x);
AMP_API amp_tensor *amp_max_dims(amp_tensor *x, const int64_t *dims, int32_t count, bool keepdim);

/* The largest along `dim`, with the gradient going to the first that ties. `indices`, if it
 * is not NULL, gets a new reference to what amp_argmax() gives, or NULL on failure. */
AMP_API amp_tensor *amp_max_with_indices(amp_tensor *x, int64_t dim, bool keepdim,
                                         amp_tensor **indices);

/* The int64 position of the first largest value along `dim`; NaN is the largest. */
AMP_API amp_tensor *amp_argmax(amp_tensor *x, int64_t dim, bool keepdim);

/* The `k` largest or smallest values along `dim`, in order. NaN is the largest, and ties keep their
 * order. `indices` is as for amp_max_with_indices(). It waits for the device. */
AMP_API amp_tensor *amp_topk(amp_tensor *x, int64_t k, int64_t dim, bool largest,
                             amp_tensor **indices);

/* ---- Losses. Computed in fp32 or wider, whatever the operands. ---- */

typedef struct amp_loss_options {
    size_t size;
    amp_reduction reduction; /* the mean */
    /* These are for cross-entropy with labels only. */
    int64_t ignore_index;   /* -100: such a label gives no loss, and the mean leaves it out */
    double label_smoothing; /* 0: the fraction of the target, up to 1, spread over all classes */
} amp_loss_options;

/* Fills in the defaults. */
AMP_API void amp_loss_options_init(amp_loss_options *options, size_t size);

/* The squared difference. Shapes that differ are broadcast, with a warning. */
AMP_API amp_tensor *amp_mse_loss(amp_tensor *x, amp_tensor *target);
AMP_API amp_tensor *amp_mse_loss_with(amp_tensor *x, amp_tensor *target,
                                      const amp_loss_options *options);

/* For logits [classes], [batch, classes] or [batch, classes, ...], and integer labels
 * of that shape less `classes`. A label out of range is AMP_ERR_INDEX: at once on the CPU, and
 * on a device that cannot tell without waiting, at the next wait. */
AMP_API amp_tensor *amp_cross_entropy(amp_tensor *logits, amp_tensor *labels);
AMP_API amp_tensor *amp_cross_entropy_with(amp_tensor *logits, amp_tensor *labels,
                                           const amp_loss_options *options);

/* With `class_weight` [classes], or amp_none(): each loss is multiplied by its label's weight, and
 * the mean divides by the sum of those. */
AMP_API amp_tensor *amp_cross_entropy_weighted(amp_tensor *logits, amp_tensor *labels,
                                               amp_tensor *class_weight,
                                               const amp_loss_options *options);

typedef struct amp_linear_cross_entropy_options {
    size_t size;
    amp_reduction reduction; /* these three as in amp_loss_options */
    int64_t ignore_index;
    double label_smoothing;
    int64_t chunk_rows; /* 0, for ampkit to choose; or the most rows in a chunk */
    /* amp_none(), or [classes]: each row's loss is multiplied by its label's, and the mean divides
     * by the sum of those. Borrowed for the call. AMP_ERR_UNSUPPORTED with label smoothing. */
    amp_tensor *class_weight;
} amp_linear_cross_entropy_options;

/* Fills in the defaults. */
AMP_API void amp_linear_cross_entropy_options_init(amp_linear_cross_entropy_options *options,
                                                   size_t size);

/* The cross-entropy of amp_linear(x, weight, bias), for x [..., in] and int64 labels [...]. The
 * logits are computed a chunk of rows at a time, so they never all exist. Under autocast the
 * matmuls are in the low dtype and the loss is float32. A mean or a sum that requires gradients
 * computes them in the same pass, so evaluate with gradients off. `options` may be NULL. */
AMP_API amp_tensor *amp_linear_cross_entropy(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                                             amp_tensor *labels,
                                             const amp_linear_cross_entropy_options *options);

/* For probabilities x, or for logits, and a floating-point target of the same shape.
 * `options` may be NULL. The first is refused under autocast on cuda and xpu
 * (AMP_ERR_STATE), and for values outside 0 to 1 (AMP_ERR_ARGUMENT), which it waits to see. */
AMP_API amp_tensor *amp_binary_cross_entropy(amp_tensor *x, amp_tensor *target,
                                             const amp_loss_options *options);
AMP_API amp_tensor *amp_binary_cross_entropy_with_logits(amp_tensor *x, amp_tensor *target,
                                                         const amp_loss_options *options);

/* `weight` multiplies each element's loss, and `pos_weight` the part of it that is due to a
 * positive target. Each broadcasts to x's shape, or is amp_none(). A mean divides by the count. */
AMP_API amp_tensor *amp_binary_cross_entropy_weighted(amp_tensor *x, amp_tensor *target,
                                                      amp_tensor *weight,
                                                      const amp_loss_options *options);
AMP_API amp_tensor *amp_binary_cross_entropy_with_logits_weighted(amp_tensor *x, amp_tensor *target,
                                                                  amp_tensor *weight,
                                                                  amp_tensor *pos_weight,
                                                                  const amp_loss_options *options);

/* ---- Copies. Where there is nothing to do, the result is x itself. ---- */

/* A cast to float4 halves the last dimension, which must be even, and one from it doubles that.
 * Neither has a gradient. */
AMP_API amp_tensor *amp_cast(amp_tensor *x, amp_dtype dtype);

AMP_API amp_tensor *amp_to_device(amp_tensor *x, const char *device);
AMP_API amp_tensor *amp_contiguous(amp_tensor *x);
AMP_API amp_tensor *amp_clone(amp_tensor *x); /* always a copy, contiguous */

/* ---- Concatenation and indexing ---- */

/* Concatenate `count` tensors, at least one, along an existing dimension, or stack them along a new
 * one. */
AMP_API amp_tensor *amp_cat(amp_tensor *const *tensors, int32_t count, int64_t dim);
AMP_API amp_tensor *amp_stack(amp_tensor *const *tensors, int32_t count, int64_t dim);

/* The row of weight [rows, width] for each int64 index. An index out of range is
 * AMP_ERR_INDEX: on a GPU, from the next call that waits for it. */
AMP_API amp_tensor *amp_embedding(amp_tensor *indices, amp_tensor *weight);

/* The same, but row `padding_index`, which may count from the end, gets no gradient. */
AMP_API amp_tensor *amp_embedding_padded(amp_tensor *indices, amp_tensor *weight,
                                         int64_t padding_index);

/* The next two wait for the indices' device, and an index out of range is AMP_ERR_INDEX on any. */

/* For dim 1, result[i][j][k] = x[i][indices[i][j][k]][k]. The indices are int64 and not negative.
 * They have as many dimensions as x, and are no longer than x in any but `dim`. */
AMP_API amp_tensor *amp_gather(amp_tensor *x, int64_t dim, amp_tensor *indices);

/* A copy of x[indices[0], indices[1], ...], by NumPy's rules. An index is int64, and counts from
 * the end if negative; or a bool mask over as many dimensions as it has; or amp_none() for a whole
 * dimension. At least one is a tensor, on any device. */
AMP_API amp_tensor *amp_index(amp_tensor *x, amp_tensor *const *indices, int32_t count);

/* ---- Views, which share x's memory ---- */

/* One size may be -1, for "the rest". Copies if x's strides allow no view. */
AMP_API amp_tensor *amp_reshape(amp_tensor *x, const int64_t *shape, int32_t ndim);

/* The same, for a caller who relies on shared memory. If it has to copy, then a write to the copy
 * while x's memory lives, and any use of the copy after that memory changes, is AMP_ERR_STATE. */
AMP_API amp_tensor *amp_view(amp_tensor *x, const int64_t *shape, int32_t ndim);

/* Swaps two dimensions. */
AMP_API amp_tensor *amp_transpose(amp_tensor *x, int64_t dim0, int64_t dim1);

/* Dimension i of the result is dimension dims[i] of x. Each must be named once. */
AMP_API amp_tensor *amp_permute(amp_tensor *x, const int64_t *dims, int32_t ndim);

/* Repeats dimensions of size 1 and adds leading ones. -1 keeps a size. */
AMP_API amp_tensor *amp_expand(amp_tensor *x, const int64_t *shape, int32_t ndim);

/* `length` entries of `dim` from `start`: a batch out of a data set, for instance. */
AMP_API amp_tensor *amp_narrow(amp_tensor *x, int64_t dim, int64_t start, int64_t length);

/* Python's x[start:stop:step] on `dim`: a negative bound counts from the end, and one
 * out of range is clamped. AMP_ERR_ARGUMENT unless the step is positive. */
AMP_API amp_tensor *amp_slice(amp_tensor *x, int64_t dim, int64_t start, int64_t stop,
                              int64_t step);

/* Splits `dim` into `count` pieces of those lengths, and stores a new reference to each in `parts`,
 * or NULL on failure. Backward costs less than that of as many narrows. */
AMP_API amp_status amp_split(amp_tensor *x, const int64_t *lengths, int32_t count, int64_t dim,
                             amp_tensor **parts);

/* ---- In place ----
 *
 * These change `x` and are never autocast. `other` is broadcast to x's shape.
 * Where gradients are being recorded, x may be neither a leaf that requires them
 * nor a view (AMP_ERR_STATE). Backward fails if it needed the values they replace.
 * A plain number beyond the range of x's type cannot be stored (AMP_ERR_DTYPE). */

AMP_API amp_status amp_copy(amp_tensor *x, amp_tensor *other); /* across dtypes and devices too */
AMP_API amp_status amp_fill(amp_tensor *x, double value);
AMP_API amp_status amp_add_inplace(amp_tensor *x, amp_tensor *other);
AMP_API amp_status amp_sub_inplace(amp_tensor *x, amp_tensor *other);
AMP_API amp_status amp_mul_inplace(amp_tensor *x, amp_tensor *other);
AMP_API amp_status amp_div_inplace(amp_tensor *x, amp_tensor *other);
AMP_API amp_status amp_add_scaled_inplace(amp_tensor *x, amp_tensor *other, double alpha);

/* Writes `values`, broadcast and converted, to what amp_index() would read. Where an index repeats,
 * the last value stays. It takes time in proportion to all of x. */
AMP_API amp_status amp_index_put(amp_tensor *x, amp_tensor *const *indices, int32_t count,
                                 amp_tensor *values);

#ifdef __cplusplus
}
#endif

#endif
