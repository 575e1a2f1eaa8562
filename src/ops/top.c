/* topk. The host chooses the positions, and the values are gathered on their device. */
#include "ops/top.h"

#include "ops/indexing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

int64_t order_key(double value)
{
    if (isnan(value))
        return INT64_MAX;
    double size = fabs(value);
    int64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    return value < 0 ? -bits : bits;
}

static bool comes_after(const int64_t *keys, int64_t a, int64_t b)
{
    return keys[a] < keys[b] || (keys[a] == keys[b] && a > b);
}

/* Puts `position` at `slot` or below, in a heap whose root comes last in the order. */
static void sift_down(int64_t *heap, int64_t size, const int64_t *keys, int64_t slot,
                      int64_t position)
{
    for (int64_t child = 2 * slot + 1; child < size; slot = child, child = 2 * slot + 1) {
        child += child + 1 < size && comes_after(keys, heap[child + 1], heap[child]);
        if (!comes_after(keys, heap[child], position))
            break;
        heap[slot] = heap[child];
    }
    heap[slot] = position;
}

void top_positions(int64_t *positions, int64_t count, const int64_t *keys, int64_t length)
{
    for (int64_t i = count - 1; i >= 0; i--)
        sift_down(positions, count, keys, i, i);
    for (int64_t i = count; count > 0 && i < length; i++)
        if (comes_after(keys, positions[0], i))
            sift_down(positions, count, keys, 0, i);
    for (int64_t size = count - 1; size > 0; size--) {
        int64_t last = positions[0];
        sift_down(positions, size, keys, 0, positions[size]);
        positions[size] = last;
    }
}

/* ---- The op gives the positions along the last dimension ---- */

typedef struct top {
    int64_t count;
    int64_t flip; /* all ones for the smallest, since a key's complement reverses the order */
} top;

static amp_status top_infer(const op_call *call, op_output *output)
{
    tensor_shape *shape = &output->layout.shape;
    *shape = *tensor_shape_of(call->inputs[0]);
    int64_t count = ((const top *)call->attributes)->count;
    int64_t length = size_along(shape, shape->ndim - 1);
    if (count < (shape->ndim == 0) || count > length)
        return FAIL(AMP_ERR_SHAPE, "topk: %" PRId64 " values cannot be chosen from %" PRId64, count,
                    length);
    if (shape->ndim > 0)
        shape->dims[shape->ndim - 1] = count;
    output->dtype = AMP_INT64;
    return AMP_OK;
}

static amp_status top_launch(const op_call *call, amp_tensor *const *outputs)
{
    const top *wanted = call->attributes;
    amp_tensor *x = call->inputs[0];
    tensor_shape rows = shape_as_rows(tensor_shape_of(x));
    int64_t length = rows.dims[1];
    bool floating = amp_dtype_is_floating(x->dtype);
    const void *values = tensor_host_elements(x, floating ? AMP_FLOAT64 : AMP_INT64);
    amp_tensor *on_host = tensor_new(device_host(), tensor_shape_of(outputs[0]), AMP_INT64);
    int64_t *positions = tensor_host_elements(on_host, AMP_INT64);
    int64_t *keys = tensor_host_elements(
        tensor_new(device_host(), &(tensor_shape){1, {length}}, AMP_INT64), AMP_INT64);
    TRY(error_stuck());
    for (int64_t row = 0; wanted->count > 0 && row < rows.dims[0]; row++) {
        for (int64_t i = 0, at = row * length; i < length; i++, at++)
            keys[i] = wanted->flip ^ (floating ? order_key(((const double *)values)[at])
                                               : ((const int64_t *)values)[at]);
        top_positions(positions + row * wanted->count, wanted->count, keys, length);
    }
    return tensor_copy(outputs[0], on_host);
}

static const op_def top_op = {
    .name = "topk",
    .input_count = 1,
    .attribute_bytes = sizeof(top),
    .infer = top_infer,
    .launch = top_launch,
    .allows_float8 = true,
    .samples = SAMPLES({"3x19", &(const top){5, 0}}, {"2x7<4", &(const top){7, -1}}),
};

const op_def *const top_ops[] = {&top_op, NULL};

amp_tensor *amp_topk(amp_tensor *x, int64_t k, int64_t dim, bool largest, amp_tensor **indices)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *positions = NULL;
    int32_t found = 0;
    if (tensor_require(x, "topk", "x") == AMP_OK &&
        shape_find_dim("topk", tensor_shape_of(x), dim, &found) == AMP_OK) {
        positions = DISPATCH(&top_op, {amp_transpose(x, found, -1)}, &(top){k, largest ? 0 : -1});
        positions = amp_contiguous(amp_transpose(positions, found, -1));
    }
    return return_with_indices(scope, take_along(x, found, positions), positions, indices);
}
