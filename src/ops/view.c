#include "base/integer.h"
#include "ops/rules.h"

#include <ampkit/torch_layout.h>

#include <inttypes.h>

#define SHAPE(...)                                                                                 \
    &(const tensor_shape)                                                                          \
    {                                                                                              \
        sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t),                                        \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static amp_status describe_view(const op_call *call, op_output *output, tensor_layout layout)
{
    output->dtype = call->inputs[0]->dtype;
    output->layout = layout;
    return AMP_OK;
}

/* ---- reshape. Its attribute is the new shape, for which there must be strides. ---- */

static amp_status reshape_infer(const op_call *call, op_output *output)
{
    tensor_layout layout = call->inputs[0]->layout;
    if (!layout_reshape(&layout, call->attributes))
        return FAIL(AMP_ERR_SHAPE, "reshape: the strides allow no view of shape %s",
                    SHAPE_TEXT(call->attributes));
    return describe_view(call, output, layout);
}

static void reshape_backward(const backward_call *call)
{
    call->grads[0] = reshape_to(call->grad_outputs[0], &call->edges[0].shape);
}

static const op_def reshape_op = {
    .name = "reshape",
    .input_count = 1,
    .attribute_bytes = sizeof(tensor_shape),
    .infer = reshape_infer,
    .backward = reshape_backward,
    .samples = SAMPLES({"2x6", SHAPE(2, 3, 2)}, {".", SHAPE(1, 1)}),
};

/* Works out a size of -1, and checks that the elements come out even. */
static amp_status complete_shape(tensor_shape *shape, const tensor_shape *from)
{
    tensor_shape given = *shape;
    int32_t open = 0;
    while (open < shape->ndim && shape->dims[open] != -1)
        open++;
    if (open < shape->ndim)
        shape->dims[open] = 1;
    TRY(shape_check("reshape", shape));
    int64_t known = shape_numel(shape);
    if (open < shape->ndim && known > 0)
        shape->dims[open] = shape_numel(from) / known;
    if (shape_numel(shape) != shape_numel(from) || (open < shape->ndim && known == 0))
        return FAIL(AMP_ERR_SHAPE, "reshape: shape %s cannot become %s", SHAPE_TEXT(from),
                    SHAPE_TEXT(&given));
    return AMP_OK;
}

static amp_status read_new_shape(tensor_shape *shape, const amp_tensor *x, const int64_t *dims,
                                 int32_t ndim)
{
    TRY(tensor_require(x, "reshape", "x"));
    TRY(shape_read("reshape", shape, dims, ndim));
    return complete_shape(shape, tensor_shape_of(x));
}

static amp_tensor *reshaped_copy(amp_tensor *x, const tensor_shape *shape)
{
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, DISPATCH(&reshape_op, {amp_clone(x)}, shape));
}

amp_tensor *amp_reshape(amp_tensor *x, const int64_t *dims, int32_t ndim)
{
    tensor_shape shape;
    if (read_new_shape(&shape, x, dims, ndim) != AMP_OK)
        return NULL;
    tensor_layout layout = x->layout;
    return layout_reshape(&layout, &shape) ? DISPATCH(&reshape_op, {x}, &shape)
                                           : reshaped_copy(x, &shape);
}

/* Ends the scope with `result`, tied to x if it is a copy where a view was wanted. */
static amp_tensor *return_as_view(amp_scope scope, amp_tensor *result, const amp_tensor *x)
{
    if (result && result->storage != x->storage) {
        tensor_tie_copy(result, x, false);
        tensor_layout torch_layout = torch_layout_of(x);
        if (layout_reshape(&torch_layout, tensor_shape_of(result)))
            torch_layout_set(result, &torch_layout);
    }
    return scope_return(scope, result);
}

amp_tensor *amp_view(amp_tensor *x, const int64_t *dims, int32_t ndim)
{
    amp_scope scope = amp_scope_begin();
    return return_as_view(scope, amp_reshape(x, dims, ndim), x);
}

amp_tensor *amp_torch_reshape(amp_tensor *x, const int64_t *dims, int32_t ndim)
{
    tensor_shape shape;
    if (read_new_shape(&shape, x, dims, ndim) != AMP_OK)
        return NULL;
    tensor_layout torch_layout = torch_layout_of(x);
    if (!layout_reshape(&torch_layout, &shape))
        return reshaped_copy(x, &shape);
    return x->storage->torch_layout ? amp_view(x, dims, ndim) : DISPATCH(&reshape_op, {x}, &shape);
}

amp_tensor *amp_torch_contiguous(amp_tensor *x)
{
    if (tensor_require(x, "contiguous", "x") != AMP_OK)
        return NULL;
    tensor_layout torch_layout = torch_layout_of(x);
    if (!layout_is_contiguous(&torch_layout))
        return amp_clone(x);
    amp_scope scope = amp_scope_begin();
    return return_as_view(scope, amp_contiguous(x), x);
}

/* ---- transpose ---- */

typedef struct dim_pair {
    int64_t first, second;
} dim_pair;

static amp_status transpose_infer(const op_call *call, op_output *output)
{
    const dim_pair *dims = call->attributes;
    const tensor_layout *layout = &call->inputs[0]->layout;
    int32_t first = 0, second = 0;
    TRY(shape_find_dim("transpose", &layout->shape, dims->first, &first));
    TRY(shape_find_dim("transpose", &layout->shape, dims->second, &second));
    return describe_view(call, output, layout_transposed(layout, first, second));
}

static void transpose_backward(const backward_call *call)
{
    const dim_pair *dims = call->attributes;
    call->grads[0] = amp_transpose(call->grad_outputs[0], dims->first, dims->second);
}

static const op_def transpose_op = {
    .name = "transpose",
    .input_count = 1,
    .attribute_bytes = sizeof(dim_pair),
    .infer = transpose_infer,
    .backward = transpose_backward,
    .samples = SAMPLES({"2x3x4", &(const dim_pair){0, -1}}),
};

amp_tensor *amp_transpose(amp_tensor *x, int64_t dim0, int64_t dim1)
{
    return DISPATCH(&transpose_op, {x}, &(dim_pair){dim0, dim1});
}

/* ---- permute. Its attribute lists the dimensions, in the form of a shape. ---- */

static amp_status permute_infer(const op_call *call, op_output *output)
{
    const tensor_shape *order = call->attributes;
    const tensor_layout *from = &call->inputs[0]->layout;
    tensor_layout layout = *from;
    for (int32_t d = 0; d < order->ndim; d++) {
        layout.shape.dims[d] = from->shape.dims[order->dims[d]];
        layout.strides[d] = from->strides[order->dims[d]];
    }
    return describe_view(call, output, layout);
}

static void permute_backward(const backward_call *call)
{
    const tensor_shape *order = call->attributes;
    int64_t back[AMP_MAX_DIMS];
    for (int32_t d = 0; d < order->ndim; d++)
        back[order->dims[d]] = d;
    call->grads[0] = amp_permute(call->grad_outputs[0], back, order->ndim);
}

static const op_def permute_op = {
    .name = "permute",
    .input_count = 1,
    .attribute_bytes = sizeof(tensor_shape),
    .infer = permute_infer,
    .backward = permute_backward,
    .samples = SAMPLES({"2x3x4", SHAPE(1, 2, 0)}),
};

static amp_status resolve_order(tensor_shape *order, const tensor_shape *shape)
{
    tensor_shape given = *order;
    dim_set named = 0;
    for (int32_t d = 0, dim = 0; d < order->ndim; d++) {
        TRY(shape_find_dim("permute", shape, order->dims[d], &dim));
        order->dims[d] = dim;
        named |= (dim_set)1 << dim;
    }
    if (order->ndim != shape->ndim || named != ((dim_set)1 << shape->ndim) - 1)
        return FAIL(AMP_ERR_ARGUMENT, "permute: %s does not name each dimension of shape %s once",
                    SHAPE_TEXT(&given), SHAPE_TEXT(shape));
    return AMP_OK;
}

amp_tensor *amp_permute(amp_tensor *x, const int64_t *dims, int32_t ndim)
{
    tensor_shape order;
    if (tensor_require(x, "permute", "x") != AMP_OK ||
        shape_read("permute", &order, dims, ndim) != AMP_OK ||
        resolve_order(&order, tensor_shape_of(x)) != AMP_OK)
        return NULL;
    return DISPATCH(&permute_op, {x}, &order);
}

/* ---- expand. Its attribute is the shape as given. ---- */

static amp_status expand_infer(const op_call *call, op_output *output)
{
    const tensor_shape *from = tensor_shape_of(call->inputs[0]);
    tensor_shape shape = *(const tensor_shape *)call->attributes;
    for (int32_t back = 1; back <= from->ndim && back <= shape.ndim; back++)
        if (shape.dims[shape.ndim - back] == -1)
            shape.dims[shape.ndim - back] = from->dims[from->ndim - back];
    if (!shape_expands_to(from, &shape))
        return FAIL(AMP_ERR_SHAPE, "expand: shape %s cannot become %s; only sizes of 1 can grow",
                    SHAPE_TEXT(from), SHAPE_TEXT(&shape));
    return describe_view(call, output, layout_expanded(&call->inputs[0]->layout, &shape));
}

static const op_def expand_op = {
    .name = "expand",
    .input_count = 1,
    .attribute_bytes = sizeof(tensor_shape),
    .infer = expand_infer,
    .backward = pass_grad_through,
    .samples = SAMPLES({"3x1", SHAPE(2, -1, 4)}),
};

amp_tensor *amp_expand(amp_tensor *x, const int64_t *dims, int32_t ndim)
{
    tensor_shape shape;
    if (require_handle(x, "expand", "x") != AMP_OK ||
        shape_read("expand", &shape, dims, ndim) != AMP_OK)
        return NULL;
    return DISPATCH(&expand_op, {x}, &shape);
}

/* ---- narrow and slice, and their backward, which pads with zeros ---- */

typedef struct span {
    int32_t dim;
    int64_t start, length;
    int64_t whole; /* the size of `dim` that it lies in */
    int64_t step;
} span;

static tensor_layout layout_of_span(const tensor_layout *whole, const span *part)
{
    tensor_layout layout = layout_narrowed(whole, part->dim, part->start, part->length);
    if (part->length > 1)
        layout.strides[part->dim] *= part->step;
    return layout;
}

static const op_def narrow_backward_op;

static amp_status narrow_infer(const op_call *call, op_output *output)
{
    return describe_view(call, output, layout_of_span(&call->inputs[0]->layout, call->attributes));
}

static void narrow_backward(const backward_call *call)
{
    call->grads[0] = DISPATCH(&narrow_backward_op, {call->grad_outputs[0]}, call->attributes);
}

static const op_def narrow_op = {
    .name = "narrow",
    .input_count = 1,
    .attribute_bytes = sizeof(span),
    .infer = narrow_infer,
    .backward = narrow_backward,
    .samples =
        SAMPLES({"3x5", &(const span){1, 1, 3, 5, 1}}, {"7x2", &(const span){0, 1, 2, 7, 3}}),
};

static amp_status pad_infer(const op_call *call, op_output *output)
{
    const span *part = call->attributes;
    output->dtype = call->inputs[0]->dtype;
    output->layout.shape = *tensor_shape_of(call->inputs[0]);
    output->layout.shape.dims[part->dim] = part->whole;
    return AMP_OK;
}

static amp_status pad_launch(const op_call *call, amp_tensor *const *outputs)
{
    tensor_layout inside = layout_of_span(&outputs[0]->layout, call->attributes);
    TRY(tensor_fill(outputs[0], 0));
    return tensor_copy(tensor_alias(outputs[0], &inside), call->inputs[0]);
}

static void pad_backward(const backward_call *call)
{
    call->grads[0] = DISPATCH(&narrow_op, {call->grad_outputs[0]}, call->attributes);
}

static const op_def narrow_backward_op = {
    .name = "narrow_backward",
    .input_count = 1,
    .attribute_bytes = sizeof(span),
    .infer = pad_infer,
    .launch = pad_launch,
    .backward = pad_backward,
    .samples = SAMPLES({"3x3", &(const span){1, 1, 3, 7, 2}}),
};

amp_tensor *amp_narrow(amp_tensor *x, int64_t dim, int64_t start, int64_t length)
{
    span part = {.length = length, .step = 1};
    if (tensor_require(x, "narrow", "x") != AMP_OK ||
        shape_find_dim("narrow", tensor_shape_of(x), dim, &part.dim) != AMP_OK)
        return NULL;
    const tensor_shape *shape = tensor_shape_of(x);
    part.whole = shape->ndim > 0 ? shape->dims[part.dim] : -1;
    part.start = start < 0 && part.whole >= 0 ? start + part.whole : start;
    if (part.start < 0 || length < 0 || part.start > part.whole || length > part.whole - part.start)
        return FAIL_NULL(AMP_ERR_INDEX,
                         "narrow: %" PRId64 " entries from %" PRId64
                         " are out of range for dimension %d of shape %s",
                         length, start, part.dim, SHAPE_TEXT(shape));
    return DISPATCH(&narrow_op, {x}, &part);
}

static int64_t clamped_bound(int64_t bound, int64_t whole)
{
    return bound < 0 ? max_int(bound + whole, 0) : min_int(bound, whole);
}

amp_tensor *amp_slice(amp_tensor *x, int64_t dim, int64_t start, int64_t stop, int64_t step)
{
    span part = {.step = step};
    if (tensor_require(x, "slice", "x") != AMP_OK ||
        shape_find_dim("slice", tensor_shape_of(x), dim, &part.dim) != AMP_OK)
        return NULL;
    if (x->layout.shape.ndim == 0)
        return FAIL_NULL(AMP_ERR_INDEX, "slice: x has no dimensions");
    if (step < 1)
        return FAIL_NULL(AMP_ERR_ARGUMENT, "slice: the step must be positive, not %" PRId64, step);
    part.whole = x->layout.shape.dims[part.dim];
    part.start = clamped_bound(start, part.whole);
    part.length = ceil_div(max_int(clamped_bound(stop, part.whole) - part.start, 0), step);
    return DISPATCH(&narrow_op, {x}, &part);
}

const op_def *const view_ops[] = {&reshape_op, &permute_op,         &transpose_op, &expand_op,
                                  &narrow_op,  &narrow_backward_op, NULL};
