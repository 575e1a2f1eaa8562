/* Where a window's taps fall in an image. */
#ifndef AMPKIT_CPU_KERNELS_WINDOW_H
#define AMPKIT_CPU_KERNELS_WINDOW_H

#include "cpu/kernels/kernels.h"

/* One output's taps along an axis. Tap 0 is at `start`; those from `first` to before `end` fall
 * inside the input. */
typedef struct tap_range {
    int64_t start, first, end;
} tap_range;

static inline int64_t taps_before(const amp_window_axis *axis, int64_t distance)
{
    distance = max_int(distance, 0);
    return min_int(axis->taps, axis->dilation == 1 ? distance : ceil_div(distance, axis->dilation));
}

static inline tap_range taps_inside(const amp_window_axis *axis, int64_t output)
{
    int64_t start = output * axis->stride - axis->padding;
    return (tap_range){start, taps_before(axis, -start), taps_before(axis, axis->inputs - start)};
}

/* The reverse: `count` outputs from `first` on have a tap inside, and the first reads `input`. */
typedef struct output_range {
    int64_t first, count, input;
} output_range;

static inline int64_t outputs_before(const amp_window_axis *axis, int64_t distance)
{
    distance = max_int(distance, 0);
    return min_int(axis->outputs, axis->stride == 1 ? distance : ceil_div(distance, axis->stride));
}

static inline output_range outputs_inside(const amp_window_axis *axis, int64_t tap)
{
    int64_t start = tap * axis->dilation - axis->padding, first = outputs_before(axis, -start);
    return (output_range){first, outputs_before(axis, axis->inputs - start) - first,
                          start + first * axis->stride};
}

static inline int64_t input_pixels(const amp_window *window)
{
    return window->axes[0].inputs * window->axes[1].inputs;
}

static inline int64_t output_pixels(const amp_window *window)
{
    return window->axes[0].outputs * window->axes[1].outputs;
}

static inline int64_t tap_count(const amp_window *window)
{
    return window->axes[0].taps * window->axes[1].taps;
}

#endif
