/* The convolution primitives, which choose among oneDNN, the depthwise kernel and the matmul. */
#include "cpu/kernels/boxes.h"
#include "cpu/kernels/conv_matmul.h"
#include "cpu/kernels/depthwise.h"
#include "cpu/onednn/onednn.h"

#include <string.h>

static amp_status run_kernel(const amp_conv2d_launch *launch, bool is_filter_grad)
{
    if (launch->in_channels == 1 && launch->out_channels == 1)
        return is_filter_grad ? depthwise_filter_grad(launch) : depthwise_forward(launch);
    return is_filter_grad ? conv_matmul_filter_grad(launch) : conv_matmul_forward(launch);
}

/* ---- Dense operands of one type ---- */

static amp_status run_dense(const amp_conv2d_launch *launch, bool is_filter_grad)
{
    if (launch->x.dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    if (onednn_conv2d(launch, is_filter_grad))
        return AMP_OK;
    const amp_window_axis *rows = &launch->window.axes[0], *cols = &launch->window.axes[1];
    int64_t in = launch->groups * launch->in_channels, out = launch->groups * launch->out_channels;
    int64_t tap = launch->in_channels * out;
    const int64_t x[] = {rows->inputs * cols->inputs * in, cols->inputs * in, in, 1};
    const int64_t y[] = {rows->outputs * cols->outputs * out, cols->outputs * out, out, 1};
    const int64_t filter[] = {cols->taps * tap, tap, out, launch->out_channels, 1};
    amp_conv2d_launch strided = {.x_strides = x, .y_strides = y, .filter_strides = filter};
    /* A back end that builds on this one may have been compiled with a shorter struct. */
    memcpy(&strided, launch,
           (size_t)min_int((int64_t)launch->size, offsetof(amp_conv2d_launch, x_strides)));
    return run_kernel(&strided, is_filter_grad);
}

amp_status cpu_conv2d(amp_backend_device device, const amp_conv2d_launch *launch)
{
    (void)device;
    return run_dense(launch, false);
}

amp_status cpu_conv2d_filter_grad(amp_backend_device device, const amp_conv2d_launch *launch)
{
    (void)device;
    return run_dense(launch, true);
}

/* ---- Operands with any strides ---- */

/* oneDNN is worth a dense copy of the filter, but of the images only where it has matrix units. */
static bool is_better_dense(const amp_conv2d_launch *launch)
{
    bool needs_no_copy = launch->y_strides[DIM_CHANNELS] == 1;
    return launch->x.dtype == AMP_FLOAT64 ||
           (launch->filter.dtype == launch->x.dtype && onednn_wants_conv2d(launch, needs_no_copy));
}

amp_status cpu_general_conv2d(amp_backend_device device, const amp_conv2d_launch *launch)
{
    (void)device;
    return is_better_dense(launch) ? AMP_ERR_UNSUPPORTED : run_kernel(launch, false);
}

amp_status cpu_general_conv2d_filter_grad(amp_backend_device device,
                                          const amp_conv2d_launch *launch)
{
    (void)device;
    return is_better_dense(launch) ? AMP_ERR_UNSUPPORTED : run_kernel(launch, true);
}
