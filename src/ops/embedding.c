/* Picking rows of a table, and its backward, which adds rows into one. */
#include "ops/rules.h"

#include <ampkit/autograd.h>

#include <inttypes.h>
#include <string.h>

static const op_def embedding_backward_op;

static amp_rows_launch describe_launch(const amp_tensor *table, const amp_tensor *indices,
                                       const amp_tensor *picked)
{
    return (amp_rows_launch){.size = sizeof(amp_rows_launch),
                             .rows = table->layout.shape.dims[0],
                             .width = table->layout.shape.dims[1],
                             .count = tensor_numel(indices),
                             .table = tensor_buffer(table),
                             .indices = tensor_buffer(indices),
                             .picked = tensor_buffer(picked)};
}

static amp_status embedding_infer(const op_call *call, op_output *output)
{
    const amp_tensor *indices = call->inputs[0], *weight = call->inputs[1];
    if (indices->dtype != AMP_INT64)
        return FAIL(AMP_ERR_DTYPE, "embedding: the indices must be integers such as int64, not %s",
                    amp_dtype_name(indices->dtype));
    tensor_shape *shape = &output->layout.shape;
    *shape = *tensor_shape_of(indices);
    if (weight->layout.shape.ndim != 2 || shape->ndim == AMP_MAX_DIMS)
        return FAIL(AMP_ERR_SHAPE,
                    "embedding: the indices have shape %s and the weight %s; they must have fewer "
                    "than %d dimensions, and it must be [rows, width]",
                    SHAPE_TEXT(shape), SHAPE_TEXT(tensor_shape_of(weight)), AMP_MAX_DIMS);
    shape->dims[shape->ndim++] = weight->layout.shape.dims[1];
    output->dtype = weight->dtype;
    return AMP_OK;
}

static amp_status pick_rows(device *where, amp_tensor *const *inputs, const amp_tensor *picked)
{
    const amp_tensor *indices = tensor_contiguous(tensor_on(inputs[0], where));
    const amp_tensor *weight = tensor_contiguous(tensor_on(inputs[1], where));
    TRY(error_stuck());
    amp_rows_launch launch = describe_launch(weight, indices, picked);
    return tensor_numel(picked) > 0 ? DEVICE_CALL(where, gather, &launch) : AMP_OK;
}

static amp_status embedding_launch(const op_call *call, amp_tensor *const *outputs)
{
    if (device_reads(call->device, outputs[0]->dtype))
        return pick_rows(call->device, call->inputs, outputs[0]);
    amp_tensor *on_host = tensor_new(device_host(), tensor_shape_of(outputs[0]), outputs[0]->dtype);
    TRY(pick_rows(device_host(), call->inputs, on_host));
    return tensor_copy(outputs[0], on_host);
}

/* Gives each index the number of its row among those `reached`, and returns how many those are. */
static int64_t number_rows(amp_tensor *numbers, amp_tensor *reached, amp_tensor *indices,
                           int64_t rows)
{
    const int64_t *index = tensor_host_elements(indices, AMP_INT64);
    int64_t *number = tensor_host_elements(numbers, AMP_INT64);
    int64_t *row = tensor_host_elements(reached, AMP_INT64), count = 0;
    int64_t *seen = tensor_host_elements(
        tensor_zeros(device_host(), &(tensor_shape){1, {rows}}, AMP_INT64), AMP_INT64);
    for (int64_t i = 0; error_stuck() == AMP_OK && i < tensor_numel(indices); i++) {
        if (index[i] < 0 || index[i] >= rows) {
            error_record(AMP_ERR_INDEX, "embedding: index %" PRId64 " is out of range", index[i]);
            break;
        }
        if (!seen[index[i]]) {
            row[count] = index[i];
            seen[index[i]] = ++count;
        }
        number[i] = seen[index[i]] - 1;
    }
    return count;
}

/* Adds the gradient to a contiguous `table` on the CPU, with the bits that adding the dense one
 * would give. A batch reaches few of a vocabulary's rows, and only those are touched. */
static amp_status add_to_rows(amp_tensor *table, amp_tensor *indices, amp_tensor *grad)
{
    device *host = device_host();
    const tensor_shape list = {1, {tensor_numel(indices)}};
    amp_tensor *numbers = tensor_new(host, &list, AMP_INT64);
    amp_tensor *reached = tensor_new(host, &list, AMP_INT64);
    tensor_shape shape = *tensor_shape_of(table);
    shape.dims[0] = number_rows(numbers, reached, indices, shape.dims[0]);
    amp_tensor *sums = tensor_zeros(host, &shape, dtype_compute(table->dtype));
    amp_tensor *rows = tensor_new(host, &shape, table->dtype);
    grad = tensor_contiguous(grad);
    if (error_stuck() != AMP_OK || tensor_numel(grad) == 0)
        return error_stuck();
    amp_rows_launch launch = describe_launch(sums, numbers, grad);
    TRY(DEVICE_CALL(host, scatter_add, &launch));
    launch = describe_launch(table, reached, rows);
    launch.count = shape.dims[0];
    TRY(DEVICE_CALL(host, gather, &launch));
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_add(&p, 0, 1));
    TRY(tensor_run(&p, sums->dtype, TENSORS(rows, tensor_as(sums, table->dtype)), &rows));
    char *to = tensor_host_elements(table, table->dtype);
    const char *from = tensor_host_elements(rows, table->dtype);
    const int64_t *row = tensor_host_elements(reached, AMP_INT64);
    int64_t bytes = shape.dims[1] * dtype_bytes(table->dtype);
    for (int64_t i = 0; i < shape.dims[0]; i++)
        memcpy(to + row[i] * bytes, from + i * bytes, (size_t)bytes);
    return AMP_OK;
}

static void embedding_backward(const backward_call *call)
{
    /* A tied output layer has left its gradient already. */
    amp_tensor *sum = call->sums[1];
    if (sum && tensor_device(sum) == device_host()) {
        tensor_mark_changed(sum);
        add_to_rows(sum, call->inputs[0], call->grad_outputs[0]);
        return;
    }
    call->grads[1] = DISPATCH(&embedding_backward_op, {call->inputs[0], call->grad_outputs[0]},
                              &call->edges[1].shape);
}

static const op_def embedding_op = {
    .name = "embedding",
    .input_count = 2,
    .infer = embedding_infer,
    .launch = embedding_launch,
    .allows_float8 = true,
    .backward = embedding_backward,
    .saves = {0, INPUT(0)},
    .samples = SAMPLES({"2x4<5 5x11", NULL}, {"0<5 5x3", NULL}),
};

/* ---- The inputs are the indices and a row for each; the attribute is the table's shape. ---- */

static amp_status scatter_infer(const op_call *call, op_output *output)
{
    output->layout.shape = *(const tensor_shape *)call->attributes;
    output->dtype = call->inputs[1]->dtype;
    return AMP_OK;
}

static amp_status scatter_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *sums = outputs[0];
    if (dtype_is_low(sums->dtype) && call->device == device_host()) {
        TRY(tensor_fill(sums, 0));
        return add_to_rows(sums, call->inputs[0], call->inputs[1]);
    }
    if (dtype_is_low(sums->dtype))
        sums = tensor_new(call->device, call->attributes, AMP_FLOAT32);
    const amp_tensor *indices = tensor_contiguous(call->inputs[0]);
    const amp_tensor *rows = tensor_contiguous(call->inputs[1]);
    TRY(tensor_fill(sums, 0));
    amp_rows_launch launch = describe_launch(sums, indices, rows);
    if (tensor_numel(rows) > 0)
        TRY(DEVICE_CALL(call->device, scatter_add, &launch));
    return sums == outputs[0] ? AMP_OK : tensor_copy(outputs[0], sums);
}

static void scatter_backward(const backward_call *call)
{
    call->grads[1] = amp_embedding(call->inputs[0], call->grad_outputs[0]);
}

static const op_def embedding_backward_op = {
    .name = "embedding_backward",
    .input_count = 2,
    .attribute_bytes = sizeof(tensor_shape),
    .infer = scatter_infer,
    .launch = scatter_launch,
    .backward = scatter_backward,
    .saves = {0, INPUT(0)},
    .samples = SAMPLES({"6<4 6x3", &(const tensor_shape){2, {4, 3}}}),
};

const op_def *const embedding_ops[] = {&embedding_op, &embedding_backward_op, NULL};

amp_tensor *amp_embedding(amp_tensor *indices, amp_tensor *weight)
{
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, DISPATCH(&embedding_op, {as_indices(indices), weight}));
}

amp_tensor *amp_embedding_padded(amp_tensor *indices, amp_tensor *weight, int64_t padding_index)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *picked = amp_embedding(indices, weight);
    if (!picked)
        return scope_return(scope, NULL);
    int64_t rows = weight->layout.shape.dims[0];
    if (padding_index < -rows || padding_index >= rows) {
        error_record(AMP_ERR_INDEX,
                     "embedding: the padding index %" PRId64 " is out of range for %" PRId64
                     " rows",
                     padding_index, rows);
    } else if (picked->requires_grad) {
        tensor_shape column = *tensor_shape_of(picked);
        column.dims[column.ndim - 1] = 1;
        amp_tensor *padding = amp_scalar_int((padding_index + rows) % rows);
        picked =
            amp_where(amp_eq(reshape_to(indices, &column), padding), amp_detach(picked), picked);
    }
    return scope_return(scope, picked);
}
