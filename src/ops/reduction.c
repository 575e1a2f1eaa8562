#include "ops/indexing.h"
#include "tensor/create.h"

typedef struct reduction {
    dim_set dims;
    bool keepdim;
} reduction;

#define REDUCTION_SAMPLES                                                                          \
    SAMPLES({"3x4x5", &(const reduction){ALL_DIMS, false}},                                        \
            {"3x4x5", &(const reduction){1 << 0 | 1 << 2, false}},                                 \
            {"3x4x5", &(const reduction){1 << 1, true}}, {".", &(const reduction){1, false}})

/* How many elements go into each result. */
static int64_t reduced_count(const tensor_shape *shape, const reduction *over)
{
    tensor_shape reduced = shape_reduced(shape, ~over->dims, false);
    return shape_numel(&reduced);
}

static void describe(const op_call *call, op_output *output, amp_dtype dtype)
{
    const reduction *over = call->attributes;
    output->layout.shape =
        shape_reduced(tensor_shape_of(call->inputs[0]), over->dims, over->keepdim);
    output->dtype = dtype;
}

static amp_status sum_infer(const op_call *call, op_output *output)
{
    amp_dtype own =
        amp_dtype_is_floating(call->inputs[0]->dtype) ? call->inputs[0]->dtype : AMP_INT64;
    describe(call, output, call->dtype != AMP_DTYPE_DEFAULT ? call->dtype : own);
    return tensor_check_dtype(call->op->name, call->device, output->dtype);
}

static amp_status sum_divided(const op_call *call, amp_tensor *result, double divisor)
{
    amp_tensor *x = call->inputs[0];
    if (result->dtype == AMP_BOOL)
        x = tensor_as(x, AMP_BOOL);
    else if (amp_dtype_is_floating(x->dtype) != amp_dtype_is_floating(result->dtype))
        x = tensor_copy_as(x, call->device, dtype_compute(result->dtype));
    return tensor_reduce(result, x, AMP_REDUCE_SUM, ((const reduction *)call->attributes)->dims,
                         divisor);
}

static amp_status sum_launch(const op_call *call, amp_tensor *const *outputs)
{
    return sum_divided(call, outputs[0], 1);
}

/* Converts before it expands, while there is little to convert. */
static amp_tensor *spread_grad(const backward_call *call, amp_tensor *grad)
{
    const edge *input = &call->edges[0];
    tensor_shape kept =
        shape_reduced(&input->shape, ((const reduction *)call->attributes)->dims, true);
    return amp_expand(reshape_to(amp_cast(grad, input->dtype), &kept), input->shape.dims,
                      input->shape.ndim);
}

static void sum_backward(const backward_call *call)
{
    call->grads[0] = spread_grad(call, call->grad_outputs[0]);
}

static const op_def sum_op = {
    .name = "sum",
    .input_count = 1,
    .attribute_bytes = sizeof(reduction),
    .infer = sum_infer,
    .launch = sum_launch,
    .traits.kind = OP_PURE,
    .reads_low_precision = true,
    .backward = sum_backward,
    .samples = REDUCTION_SAMPLES,
};

static amp_status mean_infer(const op_call *call, op_output *output)
{
    if (call->dtype == AMP_DTYPE_DEFAULT)
        TRY(require_floating(call, "x", call->inputs[0]->dtype));
    TRY(sum_infer(call, output));
    return require_floating(call, "the result", output->dtype);
}

static amp_status mean_launch(const op_call *call, amp_tensor *const *outputs)
{
    int64_t count = reduced_count(tensor_shape_of(call->inputs[0]), call->attributes);
    return sum_divided(call, outputs[0], (double)count);
}

static void mean_backward(const backward_call *call)
{
    int64_t count = reduced_count(&call->edges[0].shape, call->attributes);
    call->grads[0] = spread_grad(call, amp_div(call->grad_outputs[0], amp_scalar((double)count)));
}

static const op_def mean_op = {
    .name = "mean",
    .input_count = 1,
    .attribute_bytes = sizeof(reduction),
    .infer = mean_infer,
    .launch = mean_launch,
    .traits.kind = OP_PURE,
    .reads_low_precision = true,
    .backward = mean_backward,
    .samples = REDUCTION_SAMPLES,
};

static amp_status max_infer(const op_call *call, op_output *output)
{
    const tensor_shape *shape = tensor_shape_of(call->inputs[0]);
    if (reduced_count(shape, call->attributes) == 0)
        return FAIL(AMP_ERR_INDEX, "%s: that dimension of shape %s is empty", call->op->name,
                    SHAPE_TEXT(shape));
    describe(call, output, call->inputs[0]->dtype);
    return AMP_OK;
}

static amp_status max_launch(const op_call *call, amp_tensor *const *outputs)
{
    return tensor_reduce(outputs[0], call->inputs[0], AMP_REDUCE_MAX,
                         ((const reduction *)call->attributes)->dims, 1);
}

static void max_backward(const backward_call *call)
{
    reduction over = {((const reduction *)call->attributes)->dims, true};
    tensor_shape kept = shape_reduced(&call->edges[0].shape, over.dims, true);
    amp_tensor *grad = reshape_to(call->grad_outputs[0], &kept);
    amp_tensor *ties = amp_cast(amp_eq(call->inputs[0], reshape_to(call->outputs[0], &kept)),
                                call->edges[0].dtype);
    amp_tensor *counts = DISPATCH(&sum_op, {ties}, &over, dtype_compute(call->edges[0].dtype));
    call->grads[0] = amp_mul(ties, amp_cast(amp_div(grad, counts), call->edges[0].dtype));
}

static const op_def max_op = {
    .name = "max",
    .input_count = 1,
    .attribute_bytes = sizeof(reduction),
    .infer = max_infer,
    .launch = max_launch,
    .backward = max_backward,
    .saves = {INPUT(0) | OUTPUT(0)},
    .samples = SAMPLES({"3x4x5!", &(const reduction){ALL_DIMS, false}},
                       {"3x4x5!", &(const reduction){1 << 0 | 1 << 2, true}}),
};

static amp_status argmax_infer(const op_call *call, op_output *output)
{
    TRY(max_infer(call, output));
    output->dtype = AMP_INT64;
    return AMP_OK;
}

static amp_status argmax_launch(const op_call *call, amp_tensor *const *outputs)
{
    return tensor_reduce(outputs[0], call->inputs[0], AMP_REDUCE_ARGMAX,
                         ((const reduction *)call->attributes)->dims, 1);
}

static const op_def argmax_op = {
    .name = "argmax",
    .input_count = 1,
    .attribute_bytes = sizeof(reduction),
    .infer = argmax_infer,
    .launch = argmax_launch,
    .samples = SAMPLES({"3x4x5", &(const reduction){1 << 1, false}}),
};

const op_def *const reduction_ops[] = {&sum_op, &mean_op, &max_op, &argmax_op, NULL};

static amp_status read_dims(const char *call, const amp_tensor *x, const int64_t *dims,
                            int32_t count, dim_set *set)
{
    TRY(tensor_require(x, call, "x"));
    if (count < 0)
        return FAIL(AMP_ERR_ARGUMENT, "%s: the count of dimensions is %d", call, count);
    *set = count == 0 ? ALL_DIMS : 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t dim = 0;
        TRY(require_pointer(dims, call, "the list of dimensions"));
        TRY(shape_find_dim(call, tensor_shape_of(x), dims[i], &dim));
        if (dim_set_has(*set, dim))
            return FAIL(AMP_ERR_ARGUMENT, "%s: dimension %d is listed twice", call, dim);
        *set |= (dim_set)1 << dim;
    }
    return AMP_OK;
}

static amp_tensor *reduce(const op_def *op, amp_tensor *x, const int64_t *dims, int32_t count,
                          bool keepdim, amp_dtype dtype)
{
    reduction over = {.keepdim = keepdim};
    if (read_dims(op->name, x, dims, count, &over.dims) != AMP_OK)
        return NULL;
    return DISPATCH(op, {x}, &over, dtype);
}

amp_tensor *amp_sum_dims(amp_tensor *x, const int64_t *dims, int32_t count, bool keepdim,
                         amp_dtype dtype)
{
    return reduce(&sum_op, x, dims, count, keepdim, dtype);
}

amp_tensor *amp_mean_dims(amp_tensor *x, const int64_t *dims, int32_t count, bool keepdim,
                          amp_dtype dtype)
{
    return reduce(&mean_op, x, dims, count, keepdim, dtype);
}

amp_tensor *amp_sum(amp_tensor *x)
{
    return amp_sum_dims(x, NULL, 0, false, AMP_DTYPE_DEFAULT);
}

amp_tensor *amp_mean(amp_tensor *x)
{
    return amp_mean_dims(x, NULL, 0, false, AMP_DTYPE_DEFAULT);
}

amp_tensor *amp_argmax(amp_tensor *x, int64_t dim, bool keepdim)
{
    return reduce(&argmax_op, x, &dim, 1, keepdim, AMP_DTYPE_DEFAULT);
}

amp_tensor *amp_max_dims(amp_tensor *x, const int64_t *dims, int32_t count, bool keepdim)
{
    return reduce(&max_op, x, dims, count, keepdim, AMP_DTYPE_DEFAULT);
}

amp_tensor *amp_max(amp_tensor *x)
{
    return amp_max_dims(x, NULL, 0, false);
}

amp_tensor *amp_max_with_indices(amp_tensor *x, int64_t dim, bool keepdim, amp_tensor **indices)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *positions = amp_argmax(x, dim, true), *values = NULL;
    int32_t found = 0;
    if (positions && shape_find_dim("max", tensor_shape_of(x), dim, &found) == AMP_OK) {
        tensor_shape shape = shape_reduced(tensor_shape_of(x), (dim_set)1 << found, keepdim);
        values = reshape_to(take_along(x, found, positions), &shape);
        positions = reshape_to(positions, &shape);
    }
    return return_with_indices(scope, values, positions, indices);
}
