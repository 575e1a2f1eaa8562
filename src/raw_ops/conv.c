/* raw_conv.h. */
#include "ops/conv.h"

#include "base/options.h"
#include "ops/convolution.h"
#include "raw/matmul_mode.h"
#include "raw_ops/raw_call.h"

#include <string.h>

static const amp_raw_conv2d_options defaults = {.stride = {1, 1}, .dilation = {1, 1}, .groups = 1};

void amp_raw_conv2d_options_init(amp_raw_conv2d_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

/* `order` lists the dimensions from the innermost. A size that wraps here is refused on use. */
static amp_images with_dense_strides(amp_images images, const int32_t order[4])
{
    uint64_t stride = 1;
    for (int32_t i = 0; i < 4; i++) {
        images.strides[order[i]] = (int64_t)stride;
        stride *= (uint64_t)images.shape[order[i]];
    }
    return images;
}

amp_images amp_images_nchw(const void *data, amp_dtype dtype, int64_t batch, int64_t channels,
                           int64_t height, int64_t width)
{
    static const int32_t order[] = {IMAGE_COLS, IMAGE_ROWS, IMAGE_CHANNELS, IMAGE_BATCH};
    return with_dense_strides(
        (amp_images){(void *)data, dtype, .shape = {batch, channels, height, width}}, order);
}

amp_images amp_images_nhwc(const void *data, amp_dtype dtype, int64_t batch, int64_t channels,
                           int64_t height, int64_t width)
{
    static const int32_t order[] = {IMAGE_CHANNELS, IMAGE_COLS, IMAGE_ROWS, IMAGE_BATCH};
    return with_dense_strides(amp_images_nchw(data, dtype, batch, channels, height, width), order);
}

/* ---- What the three calls share ---- */

typedef struct conv_call {
    raw_call raw;
    amp_conv2d_options geometry;
    convolution conv;
    bool keep_float32_grad;
} conv_call;

static amp_status read_options(conv_call *call, const amp_raw_conv2d_options *theirs)
{
    amp_raw_conv2d_options options = defaults;
    TRY(sized_read(call->raw.name, &options, sizeof options, theirs));
    TRY(matmul_mode_check(call->raw.name, options.mode));
    call->conv =
        (convolution){&call->geometry, matmul_mode_resolve(options.mode, AMP_MATMUL_EXACT)};
    call->keep_float32_grad = options.keep_float32_grad;
    amp_conv2d_options geometry = {
        .size = sizeof geometry, .groups = options.groups, .same_padding = options.same_padding};
    memcpy(geometry.stride, options.stride, sizeof geometry.stride);
    memcpy(geometry.padding, options.padding, sizeof geometry.padding);
    memcpy(geometry.dilation, options.dilation, sizeof geometry.dilation);
    return conv_options_read(call->raw.name, &call->geometry, &geometry);
}

static void begin(conv_call *call, const char *name, const amp_raw_conv2d_options *options)
{
    raw_call_begin(&call->raw, name);
    read_options(call, options);
}

static raw_operand images_named(const char *name, const amp_images *images)
{
    const int64_t *dims = images->shape;
    return (raw_operand){name,
                         images->data,
                         images->dtype,
                         {4, {dims[0], dims[1], dims[2], dims[3]}},
                         images->strides};
}

static raw_operand bias_named(const char *name, const void *data, const amp_images *weight)
{
    return (raw_operand){name, data, weight->dtype, {1, {weight->shape[0]}}, NULL};
}

/* Of the three or their gradients. */
static amp_status check_operands(const conv_call *call, const amp_tensor *x,
                                 const amp_tensor *weight, const amp_tensor *y)
{
    TRY(raw_call_require_float(&call->raw, x));
    TRY(raw_call_require_dtype(&call->raw, weight, x, RAW_SAME_OR_UPCAST));
    TRY(raw_call_require_dtype(&call->raw, y, x, RAW_SAME));
    tensor_shape expected;
    TRY(conv_result_shape(call->raw.name, &call->geometry, tensor_shape_of(x),
                          tensor_shape_of(weight), &expected));
    return raw_call_require_shape(&call->raw, y, &expected);
}

/* ---- The calls ---- */

amp_status amp_raw_conv2d(amp_images y, amp_images x, amp_images weight, const void *bias,
                          const amp_raw_conv2d_options *options)
{
    conv_call call;
    begin(&call, "raw_conv2d", options);
    amp_tensor *input = raw_call_input(&call.raw, images_named("x", &x));
    amp_tensor *filter = raw_call_input(&call.raw, images_named("the weight", &weight));
    amp_tensor *offsets =
        bias ? raw_call_input(&call.raw, bias_named("the bias", bias, &weight)) : NULL;
    amp_tensor *result = raw_call_result(&call.raw, images_named("y", &y));
    if (check_operands(&call, input, filter, result) == AMP_OK)
        conv_forward(call.conv, result, input, filter, offsets);
    return raw_call_end(&call.raw);
}

amp_status amp_raw_conv2d_grad_input(amp_images grad_x, amp_images grad_y, amp_images weight,
                                     const amp_raw_conv2d_options *options)
{
    conv_call call;
    begin(&call, "raw_conv2d_grad_input", options);
    amp_tensor *grad = raw_call_input(&call.raw, images_named("grad_y", &grad_y));
    amp_tensor *filter = raw_call_input(&call.raw, images_named("the weight", &weight));
    amp_tensor *result = raw_call_result(&call.raw, images_named("grad_x", &grad_x));
    if (check_operands(&call, result, filter, grad) == AMP_OK)
        conv_grad_input(call.conv, result, grad, filter);
    return raw_call_end(&call.raw);
}

static amp_status grad_weight_into(const conv_call *call, amp_tensor *grad_weight,
                                   amp_tensor *grad_y, amp_tensor *x)
{
    if (call->keep_float32_grad || grad_weight->dtype == x->dtype)
        return conv_grad_weight(call->conv, grad_weight, grad_y, x);
    amp_tensor *rounded = tensor_new(tensor_device(x), tensor_shape_of(grad_weight), x->dtype);
    TRY(error_stuck());
    TRY(conv_grad_weight(call->conv, rounded, grad_y, x));
    return tensor_copy(grad_weight, rounded);
}

amp_status amp_raw_conv2d_grad_weight(amp_images grad_weight, void *grad_bias, amp_images grad_y,
                                      amp_images x, const amp_raw_conv2d_options *options)
{
    conv_call call;
    begin(&call, "raw_conv2d_grad_weight", options);
    amp_tensor *grad = raw_call_input(&call.raw, images_named("grad_y", &grad_y));
    amp_tensor *input = raw_call_input(&call.raw, images_named("x", &x));
    amp_tensor *result = raw_call_result(&call.raw, images_named("grad_weight", &grad_weight));
    amp_tensor *sums =
        grad_bias ? raw_call_result(&call.raw, bias_named("grad_bias", grad_bias, &grad_weight))
                  : NULL;
    if (check_operands(&call, input, result, grad) == AMP_OK &&
        grad_weight_into(&call, result, grad, input) == AMP_OK && sums)
        conv_grad_bias(sums, grad);
    return raw_call_end(&call.raw);
}
