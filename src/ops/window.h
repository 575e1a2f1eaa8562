/* Windows that slide over images: what convolution and pooling share. */
#ifndef AMPKIT_OPS_WINDOW_H
#define AMPKIT_OPS_WINDOW_H

#include "ops/rules.h"

/* The dimensions of an image as users see it. */
enum { IMAGE_BATCH, IMAGE_CHANNELS, IMAGE_ROWS, IMAGE_COLS };

/* AMP_ERR_ARGUMENT unless both are from `least` to 2^31 - 1, which keeps all sums in range. */
amp_status window_check_pair(const char *call, const char *name, const int64_t pair[2],
                             int64_t least);

/* The positions that a window's taps spread over. */
static inline int64_t axis_span(const amp_window_axis *axis)
{
    return (axis->taps - 1) * axis->dilation + 1;
}

/* AMP_ERR_SHAPE unless x is a batch of images that are not empty. */
amp_status window_check_images(const char *call, const tensor_shape *x);

/* AMP_ERR_SHAPE if the window does not fit in the image. */
amp_status window_check_fits(const char *call, const amp_window *window);

/* Describes a result that is an image, with the channels last in memory. */
amp_status describe_images(const op_call *call, op_output *output, tensor_shape shape);

/* A view of images as "pixels": [batch, rows, cols, channels], the order of the back ends. */
amp_tensor *pixels_of(const amp_tensor *images);

/* Dispatches on inputs[0], which may also be a single image. */
amp_tensor *dispatch_on_images(op_call call);

/* Narrows two layouts of pixels so that each output lines up with the input that its tap number
 * `tap`, in row-major order, reads. False if that tap reads only padding. */
bool window_align_tap(const amp_window *window, int64_t tap, tensor_layout *inputs,
                      tensor_layout *outputs);

static inline int64_t window_taps(const amp_window *window)
{
    return window->axes[0].taps * window->axes[1].taps;
}

#endif
