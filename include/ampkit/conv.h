/* Convolutional networks: convolution, pooling and batch normalisation, as ops and as modules.
 * The rules at the top of ops.h and nn.h hold here too.
 *
 * Images are [batch, channels, height, width], or one [channels, height, width]. Convolution and
 * pooling take any strides, and lay their results out with the channels last in memory. A pair of
 * numbers is height, then width. Options may be NULL for the defaults; one that is out of range
 * is AMP_ERR_ARGUMENT.
 */
#ifndef AMPKIT_CONV_H
#define AMPKIT_CONV_H

#include <ampkit/nn.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Convolution ---- */

typedef struct amp_conv2d_options {
    size_t size;
    int64_t stride[2];   /* 1 */
    int64_t padding[2];  /* 0: zeros on both sides */
    int64_t dilation[2]; /* 1 */
    int64_t groups;      /* 1 */
    bool same_padding;   /* false; true pads to keep the size at stride 1, ignoring `padding` */
} amp_conv2d_options;

/* Fills in the defaults. */
AMP_API void amp_conv2d_options_init(amp_conv2d_options *options, size_t size);

/* Convolves x with weight [out, in / groups, height, width], and adds bias [out] or amp_none(). All
 * have one floating-point type, after autocast. Sums are fp32 or wider. */
AMP_API amp_tensor *amp_conv2d(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                               const amp_conv2d_options *options);

/* Has "weight" and, if asked, "bias". AMP_ERR_SHAPE if the groups do not divide the channels. */
AMP_API amp_module *amp_nn_conv2d(int64_t in_channels, int64_t out_channels, int64_t kernel_height,
                                  int64_t kernel_width, bool bias,
                                  const amp_conv2d_options *options);

/* ---- Pooling ---- */

typedef struct amp_pool2d_options {
    size_t size;
    int64_t stride[2];        /* 0, which means the kernel's size */
    int64_t padding[2];       /* 0; at most half the kernel's size */
    int64_t dilation[2];      /* 1; average pooling requires 1 */
    int64_t divisor_override; /* 0; if nonzero, an average's divisor instead of the count */
    bool ceil_mode;           /* false; true keeps a last window that hangs over the edge */
    bool count_include_pad;   /* true: an average counts the padding, as zeros */
} amp_pool2d_options;

/* Fills in the defaults. */
AMP_API void amp_pool2d_options_init(amp_pool2d_options *options, size_t size);

/* The maximum of each window; NaN counts as the largest. The gradient goes to the first maximum. */
AMP_API amp_tensor *amp_max_pool2d(amp_tensor *x, int64_t kernel_height, int64_t kernel_width,
                                   const amp_pool2d_options *options);

/* Each window's mean. */
AMP_API amp_tensor *amp_avg_pool2d(amp_tensor *x, int64_t kernel_height, int64_t kernel_width,
                                   const amp_pool2d_options *options);

/* Each applies the op of its name. */
AMP_API amp_module *amp_nn_max_pool2d(int64_t kernel_height, int64_t kernel_width,
                                      const amp_pool2d_options *options);
AMP_API amp_module *amp_nn_avg_pool2d(int64_t kernel_height, int64_t kernel_width,
                                      const amp_pool2d_options *options);

/* Flattens [batch, ...] to [batch, features]. */
AMP_API amp_module *amp_nn_flatten(void);

/* ---- Batch normalisation ---- */

typedef struct amp_batch_norm_options {
    size_t size;
    double momentum; /* 0.1: a batch's weight in the running statistics, from 0 to 1 */
    double eps;      /* 1e-5, added to the variance */
    /* amp_none(), or an int64 with no dimensions that counts the updates. Borrowed for the call. */
    amp_tensor *num_batches_tracked;
    bool cumulative;          /* false; true takes 1 / that count as the momentum */
    bool affine;              /* true: a module has "weight" and "bias" */
    bool track_running_stats; /* true: a module has running statistics and their count */
} amp_batch_norm_options;

/* Fills in the defaults. */
AMP_API void amp_batch_norm_options_init(amp_batch_norm_options *options, size_t size);

/* Normalises each channel of x [batch, channels, ...], in fp32 or wider, then scales and shifts
 * it. The result has x's type. The other tensors are [channels], of any floating-point type, or
 * amp_none().
 *
 * In training it uses the batch's statistics, and updates the running ones in place; otherwise
 * it uses those. A channel whose new statistics would not be finite keeps its old ones, and a
 * checkpointed function's recomputation updates nothing. */
AMP_API amp_tensor *amp_batch_norm(amp_tensor *x, amp_tensor *running_mean, amp_tensor *running_var,
                                   amp_tensor *weight, amp_tensor *bias, bool training,
                                   const amp_batch_norm_options *options);

/* For any number of dimensions. Has "weight" and "bias", and the buffers "running_mean",
 * "running_var" and "num_batches_tracked", which replaces the one in the options. */
AMP_API amp_module *amp_nn_batch_norm(int64_t channels, const amp_batch_norm_options *options);

#ifdef __cplusplus
}
#endif

#endif
