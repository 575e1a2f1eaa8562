#include "ops/conv_launch.h"

#include "base/integer.h"
#include "device/matmul_mode.h"

static int64_t channels_of(const amp_tensor *pixels)
{
    return pixels->layout.shape.dims[3];
}

static amp_conv2d_launch describe_launch(const conv_params *how, const amp_tensor *x,
                                         const amp_tensor *filter, const amp_tensor *y,
                                         amp_matmul_stats *counts)
{
    return (amp_conv2d_launch){.size = sizeof(amp_conv2d_launch),
                               .window = how->window,
                               .batch = x->layout.shape.dims[0],
                               .groups = how->groups,
                               .in_channels = channels_of(x) / how->groups,
                               .out_channels = channels_of(y) / how->groups,
                               .x = tensor_buffer(x),
                               .filter = tensor_buffer(filter),
                               .y = tensor_buffer(y),
                               .mode = matmul_mode_without_int8(how->mode),
                               .stats = counts,
                               .role = how->role};
}

/* ---- For back ends with no fused kernel: a batch of matmuls, one for each group ---- */

static int64_t output_pixels(const amp_conv2d_launch *conv)
{
    return conv->batch * conv->window.axes[0].outputs * conv->window.axes[1].outputs;
}

static int64_t patch_length(const amp_conv2d_launch *conv)
{
    return window_taps(&conv->window) * conv->in_channels;
}

/* What each output reads: [batch, rows, cols, groups, taps, channels]. */
static amp_tensor *patches_of(const amp_conv2d_launch *conv, amp_tensor *x)
{
    const amp_window *window = &conv->window;
    const int64_t *dims = x->layout.shape.dims;
    tensor_shape shape = {6,
                          {conv->batch, window->axes[0].outputs, window->axes[1].outputs,
                           conv->groups, window_taps(window), conv->in_channels}};
    amp_tensor *patches = tensor_zeros(tensor_device(x), &shape, x->dtype);
    x = tensor_reshaped(
        x, &(tensor_shape){6, {dims[0], dims[1], dims[2], conv->groups, 1, conv->in_channels}});
    for (int64_t tap = 0; patches && x && tap < window_taps(window); tap++) {
        tensor_layout from = x->layout, to = layout_narrowed(&patches->layout, 4, tap, 1);
        if (window_align_tap(window, tap, &from, &to))
            tensor_copy(tensor_alias(patches, &to), tensor_alias(x, &from));
    }
    return patches;
}

/* A matrix with `cols` columns for each group, side by side. */
static amp_matmul_operand by_group(const amp_conv2d_launch *conv, amp_buffer buffer, int64_t cols)
{
    return (amp_matmul_operand){buffer, conv->groups * cols, 1, cols};
}

static amp_status compose(const amp_conv2d_launch *conv, amp_tensor *x)
{
    amp_tensor *patches = patches_of(conv, x);
    TRY(error_stuck());
    amp_matmul_launch launch = {.size = sizeof launch,
                                .batch = conv->groups,
                                .m = output_pixels(conv),
                                .n = conv->out_channels,
                                .k = patch_length(conv),
                                .out = by_group(conv, conv->y, conv->out_channels),
                                .a = by_group(conv, tensor_buffer(patches), patch_length(conv)),
                                .b = by_group(conv, conv->filter, conv->out_channels),
                                .addend = {conv->bias, 0, 1, conv->out_channels},
                                .alpha = 1,
                                .beta = conv->bias.handle ? 1 : 0,
                                .precision = conv->y.dtype,
                                .mode = conv->mode,
                                .role = conv->role};
    return device_matmul(tensor_device(x), &launch);
}

static amp_status compose_filter_grad(const amp_conv2d_launch *conv, amp_tensor *x)
{
    amp_tensor *patches = patches_of(conv, x);
    TRY(error_stuck());
    int64_t length = patch_length(conv);
    amp_matmul_launch launch = {.size = sizeof launch,
                                .batch = conv->groups,
                                .m = length,
                                .n = conv->out_channels,
                                .k = output_pixels(conv),
                                .out = by_group(conv, conv->filter, conv->out_channels),
                                .a = {tensor_buffer(patches), 1, conv->groups * length, length},
                                .b = by_group(conv, conv->y, conv->out_channels),
                                .alpha = 1,
                                .precision = conv->filter.dtype,
                                .mode = conv->mode,
                                .role = conv->role};
    return device_matmul(tensor_device(x), &launch);
}

/* ---- For back ends whose kernels take only dense operands of one type ---- */

static amp_tensor *dense_as(amp_tensor *tensor, amp_dtype dtype)
{
    if (!tensor || tensor->dtype == dtype)
        return tensor_contiguous(tensor);
    return tensor_copy_as(tensor, tensor_device(tensor), dtype);
}

/* Where a result is computed: in itself if it will do. */
static amp_tensor *dense_room(amp_tensor *result, amp_dtype dtype)
{
    if (result->dtype == dtype && layout_is_contiguous(&result->layout))
        return result;
    return tensor_new(tensor_device(result), tensor_shape_of(result), dtype);
}

static amp_status launch_conv_dense(const conv_params *how, amp_tensor *y, amp_tensor *x,
                                    amp_tensor *filter, amp_tensor *bias)
{
    /* A float32 bias is added as it is, so then all is upcast. */
    amp_dtype dtype = bias ? bias->dtype : x->dtype;
    filter = dense_as(dense_as(filter, x->dtype), dtype);
    x = dense_as(x, dtype);
    amp_tensor *dense = dense_room(y, dtype);
    TRY(error_stuck());
    amp_matmul_stats counts = {.size = sizeof counts};
    amp_conv2d_launch launch = describe_launch(how, x, filter, dense, &counts);
    launch.bias = tensor_buffer(bias);
    amp_status status = DEVICE_CALL_FUSED(tensor_device(x), conv2d, &launch);
    device_count_matmul(&counts);
    TRY(status == AMP_ERR_UNSUPPORTED ? compose(&launch, x) : status);
    return dense == y ? AMP_OK : tensor_copy(y, dense);
}

static amp_status launch_conv_filter_grad_dense(const conv_params *how, amp_tensor *grad_filter,
                                                amp_tensor *x, amp_tensor *grad_y)
{
    x = dense_as(x, grad_filter->dtype);
    grad_y = dense_as(grad_y, grad_filter->dtype);
    amp_tensor *dense = dense_room(grad_filter, grad_filter->dtype);
    TRY(error_stuck());
    amp_matmul_stats counts = {.size = sizeof counts};
    amp_conv2d_launch launch = describe_launch(how, x, dense, grad_y, &counts);
    amp_status status = DEVICE_CALL_FUSED(tensor_device(x), conv2d_filter_grad, &launch);
    device_count_matmul(&counts);
    TRY(status == AMP_ERR_UNSUPPORTED ? compose_filter_grad(&launch, x) : status);
    return dense == grad_filter ? AMP_OK : tensor_copy(grad_filter, dense);
}

/* ---- The result, and the filter's gradient ---- */

static amp_conv2d_launch describe_general_launch(const conv_params *how, const amp_tensor *x,
                                                 const amp_tensor *filter, const amp_tensor *y,
                                                 amp_matmul_stats *counts)
{
    amp_conv2d_launch launch = describe_launch(how, x, filter, y, counts);
    launch.x_strides = x->layout.strides;
    launch.y_strides = y->layout.strides;
    launch.filter_strides = filter->layout.strides;
    return launch;
}

amp_status launch_conv(const conv_params *how, amp_tensor *y, amp_tensor *x, amp_tensor *filter,
                       amp_tensor *bias)
{
    bias = tensor_contiguous(bias);
    TRY(error_stuck());
    if (tensor_numel(y) == 0)
        return AMP_OK;
    amp_matmul_stats counts = {.size = sizeof counts};
    amp_conv2d_launch launch = describe_general_launch(how, x, filter, y, &counts);
    launch.bias = tensor_buffer(bias);
    amp_status status = DEVICE_CALL_FUSED(tensor_device(x), general_conv2d, &launch);
    device_count_matmul(&counts);
    return status == AMP_ERR_UNSUPPORTED ? launch_conv_dense(how, y, x, filter, bias) : status;
}

amp_status launch_conv_filter_grad(const conv_params *how, amp_tensor *grad_filter, amp_tensor *x,
                                   amp_tensor *grad_y)
{
    TRY(error_stuck());
    if (tensor_numel(grad_y) == 0)
        return tensor_fill(grad_filter, 0);
    conv_params back = *how;
    back.role = AMP_MATMUL_GRAD_WEIGHT;
    amp_matmul_stats counts = {.size = sizeof counts};
    amp_conv2d_launch launch = describe_general_launch(&back, x, grad_filter, grad_y, &counts);
    amp_status status = DEVICE_CALL_FUSED(tensor_device(x), general_conv2d_filter_grad, &launch);
    device_count_matmul(&counts);
    if (status == AMP_ERR_UNSUPPORTED)
        return launch_conv_filter_grad_dense(&back, grad_filter, x, grad_y);
    return status;
}

/* ---- The gradient of x ----
 *
 * The inputs that lie a whole number of strides apart form a phase. They are all read by the same
 * taps, so their gradient is itself a convolution, at stride 1, of y's with those taps reversed. */

typedef struct phase {
    int64_t first_input, last_tap, tap_step;
    amp_window_axis axis; /* from y to the phase's inputs; it has no taps if none reads them */
} phase;

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

static phase phase_of(const amp_window_axis *axis, int64_t first_input)
{
    int64_t common = common_divisor(axis->stride, axis->dilation);
    int64_t position = first_input + axis->padding, tap = axis->taps - 1;
    while (tap >= 0 && (position - tap * axis->dilation) % axis->stride != 0)
        tap--;
    int64_t step = axis->stride / common;
    return (phase){first_input,
                   tap,
                   step,
                   {.inputs = axis->outputs,
                    .outputs = ceil_div(axis->inputs - first_input, axis->stride),
                    .taps = ceil_div(tap + 1, step),
                    .stride = 1,
                    .dilation = axis->dilation / common,
                    .padding = (tap * axis->dilation - position) / axis->stride}};
}

static void take_every(tensor_layout *layout, int32_t dim, int64_t first, int64_t step,
                       int64_t count)
{
    *layout = layout_narrowed(layout, dim, first, count);
    layout->strides[dim] *= count > 1 ? step : 1;
}

/* The phases' taps, reversed, with each group's channels in and out changing places. */
static amp_tensor *reversed_filter(const amp_tensor *filter, const phase phases[2])
{
    tensor_layout layout = layout_transposed(&filter->layout, 2, 4);
    for (int32_t d = 0; d < 2; d++)
        take_every(&layout, d, phases[d].last_tap, -phases[d].tap_step, phases[d].axis.taps);
    return tensor_alias(filter, &layout);
}

static amp_status fill_phase(const conv_params *how, const phase phases[2], amp_tensor *grad_x,
                             amp_tensor *grad_y, amp_tensor *filter)
{
    conv_params back = {
        {{phases[0].axis, phases[1].axis}}, how->groups, how->mode, AMP_MATMUL_GRAD_INPUT};
    if (window_taps(&back.window) == 0)
        return AMP_OK;
    tensor_layout layout = grad_x->layout;
    for (int32_t d = 0; d < 2; d++)
        take_every(&layout, 1 + d, phases[d].first_input, how->window.axes[d].stride,
                   phases[d].axis.outputs);
    return launch_conv(&back, tensor_alias(grad_x, &layout), grad_y,
                       reversed_filter(filter, phases), NULL);
}

static bool has_unread_phase(const amp_window_axis *axis)
{
    for (int64_t first = 0; first < min_int(axis->stride, axis->inputs); first++)
        if (phase_of(axis, first).axis.taps == 0)
            return true;
    return false;
}

amp_status launch_conv_x_grad(const conv_params *how, amp_tensor *grad_x, amp_tensor *grad_y,
                              amp_tensor *filter)
{
    TRY(error_stuck());
    const amp_window_axis *rows = &how->window.axes[0], *cols = &how->window.axes[1];
    if (has_unread_phase(rows) || has_unread_phase(cols))
        TRY(tensor_fill(grad_x, 0));
    for (int64_t row = 0; row < min_int(rows->stride, rows->inputs); row++) {
        for (int64_t col = 0; col < min_int(cols->stride, cols->inputs); col++) {
            amp_scope scope = amp_scope_begin();
            fill_phase(how, (phase[]){phase_of(rows, row), phase_of(cols, col)}, grad_x, grad_y,
                       filter);
            TRY(scope_close(scope));
        }
    }
    return AMP_OK;
}
