/* cat and stack, and split, which undoes them. */
#include "base/memory.h"
#include "ops/rules.h"

#include <string.h>

typedef struct concat_dim {
    int32_t dim, parts;
    bool is_new; /* the parts lack `dim`, and are one entry of it each */
} concat_dim;

static int64_t length_of(const tensor_shape *part, const concat_dim *along)
{
    return along->is_new ? 1 : part->dims[along->dim];
}

/* The shape of `part` with `length` entries along the concatenated dimension. */
static tensor_shape with_length(const tensor_shape *part, const concat_dim *along, int64_t length)
{
    tensor_shape shape = *part;
    if (along->is_new)
        for (int32_t d = shape.ndim++; d > along->dim; d--)
            shape.dims[d] = shape.dims[d - 1];
    shape.dims[along->dim] = length;
    return shape;
}

static bool parts_fit(const tensor_shape *first, const tensor_shape *other, const concat_dim *along)
{
    if (first->ndim != other->ndim)
        return false;
    tensor_shape a = with_length(first, along, 0), b = with_length(other, along, 0);
    return shape_equal(&a, &b);
}

/* Images that all have their channels last keep them so. A stack is laid out as the cat along the
 * same dimension is. */
static tensor_layout like_parts(const op_call *given, const tensor_shape *shape)
{
    const concat_dim *along = given->attributes;
    bool are_images = along->dim < given->inputs[0]->layout.shape.ndim;
    for (int32_t i = 0; are_images && i < given->input_count; i++)
        are_images = torch_layout_is_channels_last(given->inputs[i]);
    if (!are_images)
        return layout_dense(shape);
    tensor_shape concatenated = along->is_new ? *tensor_shape_of(given->inputs[0]) : *shape;
    concatenated.dims[along->dim] *= along->is_new ? given->input_count : 1;
    tensor_layout layout = layout_channels_last(&concatenated);
    layout_reshape(&layout, shape);
    return layout;
}

static amp_status concat_infer(const op_call *call, op_output *output)
{
    const concat_dim *along = call->attributes;
    const tensor_shape *first = tensor_shape_of(call->inputs[0]);
    int64_t total = 0;
    for (int32_t i = 0; i < call->input_count; i++) {
        const tensor_shape *shape = tensor_shape_of(call->inputs[i]);
        if (!parts_fit(first, shape, along))
            return FAIL(AMP_ERR_SHAPE,
                        "%s: tensor %d has shape %s and the first %s; they cannot be joined along "
                        "dimension %d",
                        call->op->name, i, SHAPE_TEXT(shape), SHAPE_TEXT(first), along->dim);
        if (__builtin_add_overflow(total, length_of(shape, along), &total))
            return FAIL(AMP_ERR_SHAPE, "%s: the size of the result overflows", call->op->name);
        output->dtype = dtype_promote(call->inputs[i]->dtype, output->dtype);
    }
    output->layout.shape = with_length(first, along, total);
    output->torch_layout = like_parts;
    return AMP_OK;
}

static tensor_layout room_for(const void *attributes, const tensor_layout *result,
                              const tensor_shape *part, int64_t *start)
{
    const concat_dim *along = attributes;
    tensor_layout room = layout_narrowed(result, along->dim, *start, length_of(part, along));
    *start += length_of(part, along);
    layout_reshape(&room, part); /* at most it drops a dimension of size 1 */
    return room;
}

static amp_status concat_launch(const op_call *call, amp_tensor *const *outputs)
{
    int64_t start = 0;
    for (int32_t i = 0; i < call->input_count; i++) {
        const tensor_shape *shape = tensor_shape_of(call->inputs[i]);
        tensor_layout room = room_for(call->attributes, &outputs[0]->layout, shape, &start);
        TRY(tensor_copy(tensor_alias(outputs[0], &room), call->inputs[i]));
    }
    return AMP_OK;
}

static void concat_backward(const backward_call *call)
{
    const concat_dim *along = call->attributes;
    amp_tensor *grad = call->grad_outputs[0];
    int64_t start = 0;
    for (int32_t i = 0; i < along->parts; i++) {
        const tensor_shape *shape = &call->edges[i].shape;
        int64_t length = length_of(shape, along);
        if (wants_grad(call, i))
            call->grads[i] = reshape_to(amp_narrow(grad, along->dim, start, length), shape);
        start += length;
    }
}

static const op_def cat_op = {
    .name = "cat",
    .attribute_bytes = sizeof(concat_dim),
    .infer = concat_infer,
    .launch = concat_launch,
    .traits.kind = OP_PURE,
    .allows_float8 = true,
    .backward = concat_backward,
    .samples = SAMPLES({"2x3 2x0 2x4", &(const concat_dim){1, 3, false}},
                       {"3", &(const concat_dim){0, 1, false}}),
};

static const op_def stack_op = {
    .name = "stack",
    .attribute_bytes = sizeof(concat_dim),
    .infer = concat_infer,
    .launch = concat_launch,
    .traits.kind = OP_PURE,
    .allows_float8 = true,
    .backward = concat_backward,
    .samples = SAMPLES({"2x3 2x3 2x3", &(const concat_dim){1, 3, true}},
                       {". .", &(const concat_dim){0, 2, true}}),
};

const op_def *const concat_ops[] = {&cat_op, &stack_op, NULL};

static amp_status find_concat_dim(const char *call, amp_tensor *const *tensors, int32_t count,
                                  int64_t dim, concat_dim *along)
{
    if (count < 1 || !tensors)
        return FAIL(AMP_ERR_ARGUMENT, "%s: it needs a list of at least one tensor", call);
    TRY(tensor_require(tensors[0], call, "an operand"));
    tensor_shape shape = *tensor_shape_of(tensors[0]);
    if (shape.ndim == (along->is_new ? AMP_MAX_DIMS : 0))
        return FAIL(AMP_ERR_SHAPE, "%s: tensors of %d dimensions cannot be joined so", call,
                    shape.ndim);
    if (along->is_new)
        shape = with_length(&shape, along, count);
    return shape_find_dim(call, &shape, dim, &along->dim);
}

static amp_tensor *concat(const op_def *op, amp_tensor *const *tensors, int32_t count, int64_t dim)
{
    concat_dim along = {.parts = count, .is_new = op == &stack_op};
    if (find_concat_dim(op->name, tensors, count, dim, &along) != AMP_OK)
        return NULL;
    return dispatch(&(op_call){op, (amp_tensor **)tensors, &along, .input_count = count});
}

amp_tensor *amp_cat(amp_tensor *const *tensors, int32_t count, int64_t dim)
{
    return concat(&cat_op, tensors, count, dim);
}

amp_tensor *amp_stack(amp_tensor *const *tensors, int32_t count, int64_t dim)
{
    return concat(&stack_op, tensors, count, dim);
}

/* ---- split. The parts are narrows that share one node, so that their gradients are concatenated
 * in one pass, where each narrow's own would be padded to the full size and added. ---- */

typedef struct split_lengths {
    int32_t dim, count;
    int64_t lengths[];
} split_lengths;

static amp_tensor *zeros_for_part(const edge *whole, const split_lengths *made, int32_t part)
{
    tensor_shape shape = whole->shape;
    shape.dims[made->dim] = made->lengths[part];
    return amp_expand(tensor_zeros(whole->device, &(tensor_shape){0}, whole->dtype), shape.dims,
                      shape.ndim);
}

static void split_backward(const backward_call *call)
{
    const split_lengths *made = call->attributes;
    amp_tensor **grads = (amp_tensor **)memory_new((size_t)made->count, sizeof(amp_tensor *));
    if (!grads)
        return;
    for (int32_t i = 0; i < made->count; i++)
        grads[i] =
            call->grad_outputs[i] ? call->grad_outputs[i] : zeros_for_part(call->edges, made, i);
    call->grads[0] = amp_cat(grads, made->count, made->dim);
    free((void *)grads);
}

static amp_status share_one_node(amp_tensor *x, const split_lengths *made, size_t bytes,
                                 amp_tensor **parts)
{
    node *grad_fn = node_new("split", &x, 1, (node_sizes){made->count, 0, bytes}, made);
    if (!grad_fn)
        return error_last();
    grad_fn->backward = split_backward;
    for (int32_t i = 0; i < made->count; i++)
        node_attach(grad_fn, i, parts[i]);
    return AMP_OK;
}

static amp_status split_parts(amp_tensor *x, const int64_t *lengths, int32_t count, int32_t dim,
                              amp_tensor **parts)
{
    for (int64_t i = 0, start = 0; i < count; start += lengths[i++])
        parts[i] = amp_retain(amp_narrow(x, dim, start, lengths[i]));
    TRY(error_stuck());
    if (!parts[0]->requires_grad)
        return AMP_OK;
    size_t bytes = sizeof(split_lengths) + (size_t)count * sizeof(int64_t);
    split_lengths *made = memory_new(1, bytes);
    if (!made)
        return AMP_ERR_MEMORY;
    *made = (split_lengths){dim, count};
    memcpy(made->lengths, lengths, (size_t)count * sizeof(int64_t));
    amp_status status = share_one_node(x, made, bytes, parts);
    free(made);
    return status;
}

static amp_status check_split(const amp_tensor *x, const int64_t *lengths, int32_t count,
                              int64_t dim, int32_t *found)
{
    TRY(tensor_require(x, "split", "x"));
    TRY(require_pointer(lengths, "split", "the list of lengths"));
    const tensor_shape *shape = tensor_shape_of(x);
    TRY(shape_find_dim("split", shape, dim, found));
    int64_t left = shape->ndim > 0 ? shape->dims[*found] : -1;
    for (int32_t i = 0; i < count && left >= 0; i++)
        left = lengths[i] < 0 ? -1 : left - lengths[i];
    if (left != 0)
        return FAIL(
            AMP_ERR_SHAPE,
            "split: the lengths must add up to dimension %d of shape %s, with none negative",
            *found, SHAPE_TEXT(shape));
    return AMP_OK;
}

amp_status amp_split(amp_tensor *x, const int64_t *lengths, int32_t count, int64_t dim,
                     amp_tensor **parts)
{
    if (count < 1 || !parts)
        return FAIL(AMP_ERR_ARGUMENT, "split: it needs room for at least one part");
    memset((void *)parts, 0, (size_t)count * sizeof(amp_tensor *));
    int32_t found = 0;
    TRY(check_split(x, lengths, count, dim, &found));
    amp_scope scope = amp_scope_begin();
    split_parts(x, lengths, count, found, parts);
    amp_status status = scope_close(scope);
    for (int32_t i = 0; i < count; i++)
        if (status == AMP_OK)
            scope_adopt(parts[i]);
        else
            tensor_assign(&parts[i], NULL);
    return status;
}
