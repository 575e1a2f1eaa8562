/* Splitting a convolution's output pixels into boxes, whose operands fit a cache. */
#ifndef AMPKIT_CPU_KERNELS_BOXES_H
#define AMPKIT_CPU_KERNELS_BOXES_H

#include "cpu/kernels/window.h"

/* The dimensions of images and of the filter, in the order of a launch's strides. */
enum { DIM_BATCH, DIM_ROWS, DIM_COLS, DIM_CHANNELS };
enum { TAP_ROWS, TAP_COLS, FILTER_IN, FILTER_GROUPS, FILTER_OUT, FILTER_DIMS };

typedef struct pixel_box {
    int64_t first[DIM_CHANNELS], count[DIM_CHANNELS];
} pixel_box;

/* All the boxes. The last along each dimension may be shorter than `sides`. */
typedef struct box_grid {
    int64_t extents[DIM_CHANNELS], sides[DIM_CHANNELS];
} box_grid;

static inline int64_t box_pixels(const pixel_box *box)
{
    return box->count[DIM_BATCH] * box->count[DIM_ROWS] * box->count[DIM_COLS];
}

/* With no sides yet. */
static inline box_grid grid_of_outputs(const amp_conv2d_launch *launch)
{
    const amp_window_axis *axes = launch->window.axes;
    return (box_grid){.extents = {launch->batch, axes[0].outputs, axes[1].outputs}};
}

/* Splits a dimension into equal parts, of as near to `side` as can be. */
static inline void grid_cut(box_grid *grid, int32_t dim, int64_t side)
{
    side = max_int(side, 1);
    int64_t parts = max_int(1, (grid->extents[dim] + side / 2) / side);
    grid->sides[dim] = ceil_div(grid->extents[dim], parts);
}

static inline int64_t grid_boxes(const box_grid *grid)
{
    int64_t count = 1;
    for (int32_t d = DIM_BATCH; d <= DIM_COLS; d++)
        count *= ceil_div(grid->extents[d], grid->sides[d]);
    return count;
}

static inline pixel_box grid_box(const box_grid *grid, int64_t index)
{
    pixel_box box;
    for (int32_t d = DIM_COLS; d >= DIM_BATCH; d--) {
        int64_t along = ceil_div(grid->extents[d], grid->sides[d]);
        box.first[d] = index % along * grid->sides[d];
        box.count[d] = min_int(grid->sides[d], grid->extents[d] - box.first[d]);
        index /= along;
    }
    return box;
}

/* An axis of the window, for the box's outputs alone. */
static inline amp_window_axis box_axis(const amp_window *window, const pixel_box *box, int32_t dim)
{
    amp_window_axis axis = window->axes[dim - DIM_ROWS];
    axis.padding -= box->first[dim] * axis.stride;
    axis.outputs = box->count[dim];
    return axis;
}

static inline amp_buffer advanced(amp_buffer buffer, int64_t elements)
{
    buffer.offset += buffer.handle ? elements * dtype_bytes(buffer.dtype) : 0;
    return buffer;
}

#endif
