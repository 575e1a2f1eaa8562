/* gather, and the check of indices that it shares with index. */
#include "ops/indexing.h"

#include <inttypes.h>

/* ---- The check is an op, so that a graph repeats it ---- */

typedef struct bounds {
    int64_t dim, lowest, size;
} bounds;

static amp_status check_infer(const op_call *call, op_output *output)
{
    output->dtype = AMP_INT64;
    output->layout.shape = *tensor_shape_of(call->inputs[0]);
    lay_out_like_inputs(output);
    if (!dtype_is_integer(call->inputs[0]->dtype))
        return FAIL(AMP_ERR_DTYPE, "indices must be integers such as int64, not %s",
                    amp_dtype_name(call->inputs[0]->dtype));
    return AMP_OK;
}

static amp_status check_launch(const op_call *call, amp_tensor *const *outputs)
{
    const bounds *range = call->attributes;
    const int64_t *indices = tensor_host_elements(call->inputs[0], AMP_INT64);
    TRY(error_stuck());
    for (int64_t i = 0, count = tensor_numel(outputs[0]); i < count; i++)
        if (indices[i] < range->lowest || indices[i] >= range->size)
            return FAIL(AMP_ERR_INDEX,
                        "index %" PRId64 " is out of range for dimension %" PRId64
                        ", of size %" PRId64,
                        indices[i], range->dim, range->size);
    program p;
    program_begin(&p, 1);
    value_id negative = emit_binary(&p, AMP_OP_LESS, 0, emit_constant(&p, 0));
    program_output(&p, emit_mul_add(&p, negative, emit_constant(&p, (double)range->size), 0));
    return tensor_run(&p, AMP_INT64, call->inputs, outputs);
}

static const op_def check_op = {
    .name = "check_indices",
    .input_count = 1,
    .attribute_bytes = sizeof(bounds),
    .infer = check_infer,
    .launch = check_launch,
    .samples = SAMPLES({"2x4<5", &(const bounds){0, -5, 5}}),
};

const op_def *const gather_ops[] = {&check_op, NULL};

amp_tensor *checked_indices(amp_tensor *indices, const tensor_shape *shape, int32_t dim, bool wraps)
{
    int64_t size = size_along(shape, dim);
    return DISPATCH(&check_op, {indices}, &(bounds){dim, wraps ? -size : 0, size});
}

/* ---- gather ---- */

/* The position along `dim` of each element of `shape`, to be broadcast. */
static amp_tensor *coordinates(device *where, const tensor_shape *shape, int32_t dim)
{
    tensor_shape line = shape_reduced(shape, ~((dim_set)1 << dim), true);
    return reshape_to(tensor_counting(where, shape->dims[dim]), &line);
}

/* Elements are picked as rows of one, so that the gradient is embedding's. */
amp_tensor *take_along(amp_tensor *x, int32_t dim, amp_tensor *indices)
{
    if (error_stuck() != AMP_OK)
        return NULL;
    const tensor_shape *shape = tensor_shape_of(indices);
    tensor_layout dense = layout_dense(tensor_shape_of(x));
    amp_tensor *elements = amp_mul(indices, amp_scalar_int(dense.strides[dim]));
    for (int32_t d = 0; d < shape->ndim; d++)
        if (d != dim && shape->dims[d] != 1)
            elements = amp_add(elements, amp_mul(coordinates(tensor_device(indices), shape, d),
                                                 amp_scalar_int(dense.strides[d])));
    amp_tensor *taken = amp_embedding(amp_reshape(elements, AMP_DIMS(shape_numel(shape))),
                                      amp_reshape(x, AMP_DIMS(tensor_numel(x), 1)));
    return reshape_to(taken, shape);
}

amp_tensor *return_with_indices(amp_scope scope, amp_tensor *values, amp_tensor *positions,
                                amp_tensor **indices)
{
    amp_retain(positions);
    values = scope_return(scope, values);
    if (indices)
        *indices = values ? scope_adopt(amp_retain(positions)) : NULL;
    amp_release(positions);
    return values;
}

static amp_status check_gather_shapes(const tensor_shape *x, int32_t dim,
                                      const tensor_shape *indices)
{
    bool fit = x->ndim == indices->ndim || (x->ndim <= 1 && indices->ndim <= 1);
    for (int32_t d = 0; fit && d < x->ndim; d++)
        fit = d == dim || indices->dims[d] <= x->dims[d];
    if (!fit)
        return FAIL(AMP_ERR_SHAPE,
                    "gather: the indices have shape %s and x %s; they need as many dimensions, "
                    "and may be longer only in dimension %d",
                    SHAPE_TEXT(indices), SHAPE_TEXT(x), dim);
    return AMP_OK;
}

amp_tensor *amp_gather(amp_tensor *x, int64_t dim, amp_tensor *indices)
{
    int32_t found = 0;
    if (tensor_require(x, "gather", "x") != AMP_OK ||
        tensor_require(indices, "gather", "the indices") != AMP_OK ||
        shape_find_dim("gather", tensor_shape_of(x), dim, &found) != AMP_OK ||
        check_gather_shapes(tensor_shape_of(x), found, tensor_shape_of(indices)) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    amp_tensor *checked = checked_indices(indices, tensor_shape_of(x), found, false);
    return scope_return(scope, take_along(x, found, checked));
}
