/* A model's last linear layer and its cross-entropy, fused, on the caller's own buffers. Part of
 * raw.h, whose rules hold here.
 *
 * The logits are x [rows, in] times the transpose of weight [classes, in], plus a bias. They are
 * computed a chunk of rows at a time, so they never all exist. x, the weight and the bias have one
 * type: float32, bfloat16, float16 or float64. What is called float32 below is float64 if they are.
 *
 * Operands that do not fit each other are AMP_ERR_SHAPE or AMP_ERR_DTYPE, and a label out of range
 * is AMP_ERR_INDEX. AMP_ERR_ARGUMENT is for an option out of range, a pointer that is NULL or
 * misaligned, and a result that overlaps itself or the memory that another operand spans.
 */
#ifndef AMPKIT_RAW_LOSS_H
#define AMPKIT_RAW_LOSS_H

#include <ampkit/raw_matmul.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How the losses of elements or rows are combined. */
typedef enum amp_reduction {
    AMP_REDUCTION_MEAN = 0,
    AMP_REDUCTION_SUM = 1,
    AMP_REDUCTION_NONE = 2
} amp_reduction;

typedef struct amp_raw_linear_cross_entropy_options {
    size_t size;
    amp_reduction reduction; /* the mean */
    amp_matmul_mode mode;
    int64_t ignore_index;   /* -100: such a label gives no loss, and the mean leaves it out */
    double label_smoothing; /* 0: the fraction of the target, up to 1, spread over all classes */
    int64_t chunk_rows;     /* 0, for ampkit to choose; or the most rows in a chunk */
    const void *bias;       /* NULL; or [classes] */
} amp_raw_linear_cross_entropy_options;

/* Fills in the defaults. */
AMP_API void
amp_raw_linear_cross_entropy_options_init(amp_raw_linear_cross_entropy_options *options,
                                          size_t size);

/* Writes `loss`: one float32, or one for each row with AMP_REDUCTION_NONE. `labels` is [rows]. */
AMP_API amp_status
amp_raw_linear_cross_entropy(void *loss, amp_matrix x, amp_matrix weight, const int64_t *labels,
                             const amp_raw_linear_cross_entropy_options *options);

/* Where the gradients go. One whose pointer is NULL is not computed. The struct's layout is
 * fixed. */
typedef struct amp_linear_grads {
    amp_matrix x;      /* float32, or x's type */
    amp_matrix weight; /* float32 */
    void *bias;        /* float32 [classes] */
    bool accumulate;   /* add to the last two, rather than overwrite them */
} amp_linear_grads;

/* Writes the gradients of the sum of `grad_loss` times the loss. `grad_loss` has the loss's type
 * and size, and is where a loss scale goes. It needs no forward call: unless `loss` is NULL it
 * writes that too, at no further cost. */
AMP_API amp_status amp_raw_linear_cross_entropy_backward(
    void *loss, amp_linear_grads grads, const void *grad_loss, amp_matrix x, amp_matrix weight,
    const int64_t *labels, const amp_raw_linear_cross_entropy_options *options);

#ifdef __cplusplus
}
#endif

#endif
