#include "tensor/shape.h"

#include "base/error.h"
#include "base/integer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *shape_format(char *text, const tensor_shape *shape)
{
    int used = snprintf(text, SHAPE_TEXT_BYTES, "[");
    for (int32_t d = 0; d < shape->ndim; d++)
        used += snprintf(text + used, (size_t)(SHAPE_TEXT_BYTES - used), "%s%" PRId64,
                         d ? ", " : "", shape->dims[d]);
    snprintf(text + used, (size_t)(SHAPE_TEXT_BYTES - used), "]");
    return text;
}

amp_status shape_read(const char *call, tensor_shape *shape, const int64_t *dims, int32_t ndim)
{
    if (ndim < 0 || ndim > AMP_MAX_DIMS)
        return FAIL(AMP_ERR_SHAPE, "%s: a tensor has 0 to %d dimensions, not %d", call,
                    AMP_MAX_DIMS, ndim);
    if (ndim > 0)
        TRY(require_pointer(dims, call, "the shape"));
    *shape = (tensor_shape){.ndim = ndim};
    for (int32_t d = 0; d < ndim; d++)
        shape->dims[d] = dims[d];
    return AMP_OK;
}

amp_status shape_check(const char *call, const tensor_shape *shape)
{
    /* Sizes of 0 are skipped, so that no partial product can overflow later. */
    int64_t bytes = sizeof(double);
    for (int32_t d = 0; d < shape->ndim; d++) {
        if (shape->dims[d] < 0)
            return FAIL(AMP_ERR_SHAPE, "%s: shape %s has a negative size", call, SHAPE_TEXT(shape));
        if (__builtin_mul_overflow(bytes, max_int(shape->dims[d], 1), &bytes))
            return FAIL(AMP_ERR_SHAPE, "%s: the size of shape %s overflows", call,
                        SHAPE_TEXT(shape));
    }
    return AMP_OK;
}

int64_t shape_numel(const tensor_shape *shape)
{
    int64_t numel = 1;
    for (int32_t d = 0; d < shape->ndim; d++)
        numel *= shape->dims[d];
    return numel;
}

bool shape_equal(const tensor_shape *a, const tensor_shape *b)
{
    bool equal = a->ndim == b->ndim;
    for (int32_t d = 0; equal && d < a->ndim; d++)
        equal = a->dims[d] == b->dims[d];
    return equal;
}

bool shape_broadcast(tensor_shape *shape, const tensor_shape *other)
{
    tensor_shape joined = {.ndim = shape->ndim > other->ndim ? shape->ndim : other->ndim};
    for (int32_t back = 1; back <= joined.ndim; back++) {
        int64_t a = back <= shape->ndim ? shape->dims[shape->ndim - back] : 1;
        int64_t b = back <= other->ndim ? other->dims[other->ndim - back] : 1;
        if (a != b && a != 1 && b != 1)
            return false;
        joined.dims[joined.ndim - back] = a == 1 ? b : a;
    }
    *shape = joined;
    return true;
}

bool shape_expands_to(const tensor_shape *from, const tensor_shape *to)
{
    tensor_shape joined = *to;
    return shape_broadcast(&joined, from) && shape_equal(&joined, to);
}

tensor_shape shape_reduced(const tensor_shape *shape, dim_set set, bool keepdim)
{
    tensor_shape reduced = {0};
    for (int32_t d = 0; d < shape->ndim; d++)
        if (keepdim || !dim_set_has(set, d))
            reduced.dims[reduced.ndim++] = dim_set_has(set, d) ? 1 : shape->dims[d];
    return reduced;
}

tensor_shape shape_as_rows(const tensor_shape *shape)
{
    if (shape->ndim == 0)
        return (tensor_shape){2, {1, 1}};
    tensor_shape leading = *shape;
    leading.ndim--;
    return (tensor_shape){2, {shape_numel(&leading), shape->dims[leading.ndim]}};
}

amp_status shape_find_dim(const char *call, const tensor_shape *shape, int64_t dim, int32_t *found)
{
    int64_t count = max_int(shape->ndim, 1);
    if (dim < -count || dim >= count)
        return FAIL(AMP_ERR_INDEX, "%s: dimension %" PRId64 " is out of range for shape %s", call,
                    dim, SHAPE_TEXT(shape));
    *found = (int32_t)(dim < 0 ? dim + count : dim);
    return AMP_OK;
}

tensor_layout layout_dense(const tensor_shape *shape)
{
    tensor_layout layout = {.shape = *shape};
    int64_t stride = 1;
    for (int32_t d = shape->ndim - 1; d >= 0; d--) {
        layout.strides[d] = stride;
        stride *= max_int(shape->dims[d], 1);
    }
    return layout;
}

static bool is_dense_in_order(const tensor_layout *layout, const int32_t *order)
{
    int64_t expected = 1;
    for (int32_t i = layout->shape.ndim - 1; i >= 0; i--) {
        int32_t d = order ? order[i] : i;
        if (layout->shape.dims[d] != 1 && layout->strides[d] != expected)
            return shape_numel(&layout->shape) == 0;
        expected *= layout->shape.dims[d];
    }
    return true;
}

bool layout_is_contiguous(const tensor_layout *layout)
{
    return is_dense_in_order(layout, NULL);
}

void layout_order(const tensor_layout *layout, int32_t order[AMP_MAX_DIMS])
{
    for (int32_t d = 0; d < layout->shape.ndim; d++) {
        int32_t at = d;
        for (; at > 0 && llabs(layout->strides[order[at - 1]]) < llabs(layout->strides[d]); at--)
            order[at] = order[at - 1];
        order[at] = d;
    }
}

tensor_layout layout_channels_last(const tensor_shape *shape)
{
    tensor_layout layout = {.shape = *shape, .strides[1] = 1};
    int64_t stride = max_int(shape->dims[1], 1);
    for (int32_t d = shape->ndim - 1; d > 1; d--) {
        layout.strides[d] = stride;
        stride *= max_int(shape->dims[d], 1);
    }
    layout.strides[0] = stride;
    return layout;
}

bool layout_is_channels_last(const tensor_layout *layout)
{
    if (layout->shape.ndim != 4 || layout_is_contiguous(layout))
        return false;
    tensor_layout pixels = layout_transposed(layout, 1, 2);
    pixels = layout_transposed(&pixels, 2, 3);
    return layout_is_contiguous(&pixels);
}

bool layout_strides_agree(const tensor_layout *a, const tensor_layout *b)
{
    for (int32_t d = 0; d < a->shape.ndim; d++)
        if (a->shape.dims[d] > 1 && a->strides[d] != b->strides[d])
            return shape_numel(&a->shape) == 0;
    return true;
}

bool layout_is_gapless(const tensor_layout *layout)
{
    int32_t order[AMP_MAX_DIMS] = {0};
    layout_order(layout, order);
    return is_dense_in_order(layout, order);
}

int64_t layout_span(const tensor_layout *layout)
{
    int64_t span = 1;
    for (int32_t d = 0; d < layout->shape.ndim; d++)
        span += (layout->shape.dims[d] - 1) * layout->strides[d];
    return shape_numel(&layout->shape) > 0 ? span : 0;
}

bool layout_overlaps_itself(const tensor_layout *layout)
{
    int32_t order[AMP_MAX_DIMS] = {0};
    layout_order(layout, order);
    int64_t reach = 1;
    for (int32_t i = layout->shape.ndim - 1; i >= 0; i--) {
        int64_t length = layout->shape.dims[order[i]], stride = llabs(layout->strides[order[i]]);
        if (length > 1 && stride < reach)
            return shape_numel(&layout->shape) > 0;
        reach += max_int(length - 1, 0) * stride;
    }
    return false;
}

/* Works from the innermost dimension out. `left` elements of a contiguous run are still to be
 * assigned, `stride` apart; a new dimension may join old ones only if they continue that run. */
bool layout_reshape(tensor_layout *layout, const tensor_shape *shape)
{
    tensor_layout result = layout_dense(shape);
    result.offset = layout->offset;
    int32_t old = layout_is_contiguous(layout) ? -1 : layout->shape.ndim - 1;
    int64_t left = 1, stride = 1;
    for (int32_t d = old < 0 ? -1 : shape->ndim - 1; d >= 0; d--) {
        for (; left % shape->dims[d] != 0; old--) {
            if (layout->shape.dims[old] == 1)
                continue;
            if (left == 1)
                stride = layout->strides[old];
            else if (layout->strides[old] != left * stride)
                return false;
            left *= layout->shape.dims[old];
        }
        result.strides[d] = stride;
        stride *= shape->dims[d];
        left /= shape->dims[d];
    }
    *layout = result;
    return true;
}

tensor_layout layout_expanded(const tensor_layout *layout, const tensor_shape *shape)
{
    tensor_layout expanded = {.shape = *shape, .offset = layout->offset};
    int32_t added = shape->ndim - layout->shape.ndim;
    for (int32_t d = 0; d < layout->shape.ndim; d++)
        if (layout->shape.dims[d] == shape->dims[added + d])
            expanded.strides[added + d] = layout->strides[d];
    return expanded;
}

tensor_layout layout_transposed(const tensor_layout *layout, int32_t dim0, int32_t dim1)
{
    tensor_layout swapped = *layout;
    swapped.shape.dims[dim0] = layout->shape.dims[dim1];
    swapped.shape.dims[dim1] = layout->shape.dims[dim0];
    swapped.strides[dim0] = layout->strides[dim1];
    swapped.strides[dim1] = layout->strides[dim0];
    return swapped;
}

tensor_layout layout_narrowed(const tensor_layout *layout, int32_t dim, int64_t start,
                              int64_t length)
{
    tensor_layout narrowed = *layout;
    narrowed.shape.dims[dim] = length;
    if (shape_numel(&narrowed.shape) > 0)
        narrowed.offset += start * layout->strides[dim];
    return narrowed;
}
