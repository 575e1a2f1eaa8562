#include "ops/convolution.h"

#include "ops/channels.h"
#include "ops/conv_launch.h"

#include <inttypes.h>

static amp_window window_of(const amp_conv2d_options *options, const tensor_shape *x,
                            const tensor_shape *weight)
{
    amp_window window;
    for (int32_t d = 0; d < 2; d++) {
        amp_window_axis axis = {.inputs = x->dims[IMAGE_ROWS + d],
                                .taps = weight->dims[IMAGE_ROWS + d],
                                .stride = options->stride[d],
                                .dilation = options->dilation[d],
                                .padding = options->padding[d]};
        int64_t room = axis.inputs + 2 * axis.padding - axis_span(&axis);
        axis.outputs = room < 0 ? 0 : room / axis.stride + 1;
        if (options->same_padding) {
            axis.outputs = axis.inputs;
            axis.padding = (axis_span(&axis) - 1) / 2;
        }
        window.axes[d] = axis;
    }
    return window;
}

/* A weight [out, in, rows, cols], seen as [rows, cols, in, groups, out / groups]. */
static amp_tensor *filter_of(const conv_params *how, const amp_tensor *weight)
{
    tensor_layout layout = layout_transposed(&weight->layout, 0, 3);
    layout = layout_transposed(&layout, 1, 2);
    layout = layout_transposed(&layout, 0, 1);
    layout.shape.ndim = 5;
    layout.shape.dims[4] = layout.shape.dims[3] / how->groups;
    layout.shape.dims[3] = how->groups;
    layout.strides[4] = layout.strides[3];
    layout.strides[3] *= how->groups > 1 ? layout.shape.dims[4] : 0;
    return tensor_alias(weight, &layout);
}

static conv_params conv_params_of(convolution conv, const amp_tensor *x, const amp_tensor *weight)
{
    return (conv_params){window_of(conv.options, tensor_shape_of(x), tensor_shape_of(weight)),
                         conv.options->groups, conv.mode, AMP_MATMUL_FORWARD};
}

static amp_status check_shapes(const char *call, int64_t groups, const tensor_shape *x,
                               const tensor_shape *weight)
{
    TRY(window_check_images(call, x));
    if (weight->ndim != 4 || shape_numel(weight) == 0 || weight->dims[0] % groups != 0 ||
        x->dims[IMAGE_CHANNELS] % groups != 0 ||
        weight->dims[1] != x->dims[IMAGE_CHANNELS] / groups)
        return FAIL(AMP_ERR_SHAPE,
                    "%s: x has %" PRId64 " channels and the weight shape %s; it must be "
                    "[out, channels / groups, height, width], not empty, where %" PRId64
                    " groups divide both",
                    call, x->dims[IMAGE_CHANNELS], SHAPE_TEXT(weight), groups);
    return window_check_pair(call, "kernel's size", &weight->dims[IMAGE_ROWS], 1);
}

amp_status conv_result_shape(const char *call, const amp_conv2d_options *options,
                             const tensor_shape *x, const tensor_shape *weight, tensor_shape *y)
{
    TRY(check_shapes(call, options->groups, x, weight));
    amp_window window = window_of(options, x, weight);
    *y = (tensor_shape){
        4, {x->dims[IMAGE_BATCH], weight->dims[0], window.axes[0].outputs, window.axes[1].outputs}};
    return window_check_fits(call, &window);
}

amp_status conv_forward(convolution conv, amp_tensor *y, amp_tensor *x, amp_tensor *weight,
                        amp_tensor *bias)
{
    conv_params how = conv_params_of(conv, x, weight);
    return launch_conv(&how, pixels_of(y), pixels_of(x), filter_of(&how, weight), bias);
}

amp_status conv_grad_input(convolution conv, amp_tensor *grad_x, amp_tensor *grad_y,
                           amp_tensor *weight)
{
    conv_params how = conv_params_of(conv, grad_x, weight);
    return launch_conv_x_grad(&how, pixels_of(grad_x), pixels_of(grad_y), filter_of(&how, weight));
}

amp_status conv_grad_weight(convolution conv, amp_tensor *grad_weight, amp_tensor *grad_y,
                            amp_tensor *x)
{
    conv_params how = conv_params_of(conv, x, grad_weight);
    return launch_conv_filter_grad(&how, filter_of(&how, grad_weight), pixels_of(x),
                                   pixels_of(grad_y));
}

amp_status conv_grad_bias(amp_tensor *grad_bias, amp_tensor *grad_y)
{
    /* channel_sums() would keep a sum for each pixel of each channel. */
    if (!layout_is_channels_last(&grad_y->layout))
        return tensor_reduce(grad_bias, grad_y, AMP_REDUCE_SUM, ~((dim_set)1 << IMAGE_CHANNELS), 1);
    amp_tensor *grad = by_channel(grad_y, true);
    amp_tensor *sums = per_channel_new(grad);
    TRY(channel_sums(&(channel_operands){.x = grad}, sums, NULL));
    return tensor_copy(grad_bias, sums);
}
