/* Convolution on the caller's own buffers. Part of raw.h, whose rules hold here.
 *
 * The first argument of each call is its result, which it overwrites. The operands that it reads
 * have one type: float32, bfloat16, float16 or float64. But beside 16-bit images the weight may be
 * float32, and is then rounded to their type as it is read. Sums are fp32 or wider. Operands that
 * do not fit each other are AMP_ERR_SHAPE or AMP_ERR_DTYPE. AMP_ERR_ARGUMENT is for an option out
 * of range, a pointer that is NULL or misaligned, and a result that overlaps itself or the memory
 * that another operand spans.
 */
#ifndef AMPKIT_RAW_CONV_H
#define AMPKIT_RAW_CONV_H

#include <ampkit/raw_matmul.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Images [batch, channels, height, width], or a weight [out, in / groups, height, width]. Strides
 * count elements, and an input's may be 0 or negative. The struct's layout is fixed. */
typedef struct amp_images {
    void *data;
    amp_dtype dtype;
    int64_t shape[4], strides[4];
} amp_images;

/* Dense images with the channels before the pixels in memory, or after them. The kernels work on
 * either in place. */
AMP_API amp_images amp_images_nchw(const void *data, amp_dtype dtype, int64_t batch,
                                   int64_t channels, int64_t height, int64_t width);
AMP_API amp_images amp_images_nhwc(const void *data, amp_dtype dtype, int64_t batch,
                                   int64_t channels, int64_t height, int64_t width);

/* A pair of numbers is height, then width. Give the gradients the options of the forward call. */
typedef struct amp_raw_conv2d_options {
    size_t size;
    int64_t stride[2];   /* 1 */
    int64_t padding[2];  /* 0: zeros on both sides */
    int64_t dilation[2]; /* 1 */
    int64_t groups;      /* 1 */
    bool same_padding;   /* false; true pads to keep the size at stride 1, ignoring `padding` */
    amp_matmul_mode mode;
    bool keep_float32_grad; /* false; see amp_raw_conv2d_grad_weight() */
} amp_raw_conv2d_options;

/* Fills in the defaults. */
AMP_API void amp_raw_conv2d_options_init(amp_raw_conv2d_options *options, size_t size);

/* y = the convolution of x with `weight`, plus `bias`, which is NULL or [out] in the weight's type.
 * y has x's type, and the height (height + 2 * padding - dilation * (the weight's height - 1) - 1)
 * / stride + 1; likewise the width. */
AMP_API amp_status amp_raw_conv2d(amp_images y, amp_images x, amp_images weight, const void *bias,
                                  const amp_raw_conv2d_options *options);

/* The gradient of x from that of y, in the same type. */
AMP_API amp_status amp_raw_conv2d_grad_input(amp_images grad_x, amp_images grad_y,
                                             amp_images weight,
                                             const amp_raw_conv2d_options *options);

/* The gradients of the weight and, unless `grad_bias` is NULL, of the bias [out], both in
 * grad_weight's type. That is x's, or float32 for a 16-bit x: the weight's gradient is then
 * rounded to x's type before it is stored, as under autocast, unless `keep_float32_grad` is set. */
AMP_API amp_status amp_raw_conv2d_grad_weight(amp_images grad_weight, void *grad_bias,
                                              amp_images grad_y, amp_images x,
                                              const amp_raw_conv2d_options *options);

#ifdef __cplusplus
}
#endif

#endif
