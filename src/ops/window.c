#include "ops/window.h"

#include "base/integer.h"

#include <inttypes.h>

amp_status window_check_pair(const char *call, const char *name, const int64_t pair[2],
                             int64_t least)
{
    if (min_int(pair[0], pair[1]) < least || max_int(pair[0], pair[1]) > INT32_MAX)
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: the %s is (%" PRId64 ", %" PRId64 "); both must be from %" PRId64 " to %d",
                    call, name, pair[0], pair[1], least, INT32_MAX);
    return AMP_OK;
}

amp_status window_check_images(const char *call, const tensor_shape *x)
{
    if (x->ndim != 4 || x->dims[IMAGE_CHANNELS] == 0 || x->dims[IMAGE_ROWS] == 0 ||
        x->dims[IMAGE_COLS] == 0)
        return FAIL(AMP_ERR_SHAPE,
                    "%s: x has shape %s; it must be [batch, channels, height, width] or "
                    "[channels, height, width], and only the batch may be empty",
                    call, SHAPE_TEXT(x));
    return AMP_OK;
}

amp_status window_check_fits(const char *call, const amp_window *window)
{
    const amp_window_axis *rows = &window->axes[0], *cols = &window->axes[1];
    if (rows->outputs < 1 || cols->outputs < 1)
        return FAIL(AMP_ERR_SHAPE,
                    "%s: the kernel spans %" PRId64 "x%" PRId64 ", but the image is only %" PRId64
                    "x%" PRId64 " with its padding",
                    call, axis_span(rows), axis_span(cols), rows->inputs + 2 * rows->padding,
                    cols->inputs + 2 * cols->padding);
    return AMP_OK;
}

static tensor_layout like_images_or_filter(const op_call *given, const tensor_shape *shape)
{
    return given->input_count > 1 && torch_layout_is_channels_last(given->inputs[1])
               ? layout_channels_last(shape)
               : like_images(given, shape);
}

amp_status describe_images(const op_call *call, op_output *output, tensor_shape shape)
{
    TRY(shape_check(call->op->name, &shape));
    output->dtype = call->inputs[0]->dtype;
    output->layout = layout_channels_last(&shape);
    output->has_strides = true;
    output->torch_layout = like_images_or_filter;
    return AMP_OK;
}

amp_tensor *pixels_of(const amp_tensor *images)
{
    if (!images)
        return NULL;
    tensor_layout layout = layout_transposed(&images->layout, 1, 2);
    layout = layout_transposed(&layout, 2, 3);
    return tensor_alias(images, &layout);
}

amp_tensor *dispatch_on_images(op_call call)
{
    if (!call.inputs[0] || call.inputs[0]->layout.shape.ndim != 3)
        return dispatch(&call);
    const int64_t *dims = call.inputs[0]->layout.shape.dims;
    amp_scope scope = amp_scope_begin();
    call.inputs[0] = amp_reshape(call.inputs[0], AMP_DIMS(1, dims[0], dims[1], dims[2]));
    amp_tensor *batch = dispatch(&call);
    return scope_return(scope, batch ? amp_reshape(batch, batch->layout.shape.dims + 1, 3) : NULL);
}

static bool align_axis(const amp_window_axis *axis, int64_t tap, int32_t dim, tensor_layout *inputs,
                       tensor_layout *outputs)
{
    int64_t shift = tap * axis->dilation - axis->padding;
    int64_t first = ceil_div(max_int(-shift, 0), axis->stride);
    int64_t end = min_int(axis->outputs, ceil_div(max_int(axis->inputs - shift, 0), axis->stride));
    if (first >= end)
        return false;
    *outputs = layout_narrowed(outputs, dim, first, end - first);
    *inputs = layout_narrowed(inputs, dim, first * axis->stride + shift, end - first);
    inputs->strides[dim] *= end - first > 1 ? axis->stride : 1;
    return true;
}

bool window_align_tap(const amp_window *window, int64_t tap, tensor_layout *inputs,
                      tensor_layout *outputs)
{
    int64_t per_row = window->axes[1].taps;
    return align_axis(&window->axes[0], tap / per_row, 1, inputs, outputs) &&
           align_axis(&window->axes[1], tap % per_row, 2, inputs, outputs);
}
