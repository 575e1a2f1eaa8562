#include "monitor/probe.h"

#include "autocast/state.h"
#include "base/integer.h"
#include "dispatch/dispatch.h"
#include "formats/limits.h"
#include "tensor/launch.h"

#include <ampkit/autograd.h>

#include <math.h>
#include <string.h>

/* ---- Samples ---- */

static bool are_coprime(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

int64_t sampling_stride(int64_t total, int64_t wanted)
{
    /* The plain quotient is often a row's length, and one more than that walks the diagonal. So it
     * is stretched by a factor that is near no simple fraction. */
    const double stretch = 1.0901699; /* the golden ratio to the fifth, less 10 */
    int64_t stride = total > wanted ? (int64_t)ceil(stretch * (double)total / (double)wanted) : 1;
    while (!are_coprime(total, stride))
        stride++;
    return stride;
}

/* In the order of a gapless tensor's memory. */
static sample sample_memory(amp_tensor *tensor)
{
    if (error_stuck() != AMP_OK || tensor_numel(tensor) == 0)
        return (sample){0};
    int64_t total = tensor_numel(tensor), stride = sampling_stride(total, SAMPLE_SIZE);
    int64_t count = (total - 1) / stride + 1;
    tensor_layout spaced = {{1, {count}}, {stride}, tensor->layout.offset};
    amp_tensor *copy = tensor_copy_as(tensor_alias(tensor, &spaced), device_host(), AMP_FLOAT32);
    if (!copy)
        return (sample){0};
    return (sample){copy->storage->handle, count, (double)total / (double)count};
}

void samples_of(amp_tensor *const *tensors, int32_t count, sample *samples)
{
    bool lie_alike = error_stuck() == AMP_OK && layout_is_gapless(&tensors[0]->layout);
    for (int32_t i = 1; i < count && lie_alike; i++)
        lie_alike = memcmp(tensors[i]->layout.strides, tensors[0]->layout.strides,
                           (size_t)tensors[0]->layout.shape.ndim * sizeof(int64_t)) == 0;
    for (int32_t i = 0; i < count; i++)
        samples[i] = sample_memory(lie_alike ? tensors[i] : tensor_contiguous(tensors[i]));
    for (int32_t i = 0; i < count && error_stuck() != AMP_OK; i++)
        samples[i].count = 0;
}

sample sample_of(amp_tensor *tensor)
{
    sample taken;
    samples_of(&tensor, 1, &taken);
    return taken;
}

amp_tensor *some_rows(const amp_tensor *matrix)
{
    enum { ROWS = 64 };
    tensor_layout layout = matrix->layout;
    int64_t stride = sampling_stride(layout.shape.dims[0], ROWS);
    layout.shape.dims[0] = ceil_div(layout.shape.dims[0], stride);
    layout.strides[0] *= stride;
    return tensor_alias(matrix, &layout);
}

/* ---- Extents ---- */

static amp_tensor *like(const amp_tensor *tensor, amp_dtype dtype)
{
    tensor_layout layout = tensor_layout_for_cast(tensor);
    return tensor_new_strided(tensor_device(tensor), &layout, dtype);
}

/* NaN if any is. `values` is gapless. */
static double largest_of(amp_tensor *values)
{
    if (error_stuck() != AMP_OK)
        return 0;
    tensor_layout flat = {{1, {tensor_numel(values)}}, {1}, values->layout.offset};
    return amp_item(tensor_reduced(tensor_alias(values, &flat), AMP_REDUCE_MAX, ALL_DIMS, 1));
}

static extent extent_with_nonfinite(amp_tensor *tensor, amp_tensor *sizes)
{
    amp_tensor *kinds = like(tensor, sizes->dtype);
    program p;
    program_begin(&p, 1);
    value_id zero = emit_constant(&p, 0), is_flawed = emit_sub(&p, 0, 0); /* 0, or NaN */
    value_id infinity =
        emit_select(&p, emit_binary(&p, AMP_OP_LESS, 0, zero), emit_constant(&p, MINUS_INFINITY),
                    emit_constant(&p, PLUS_INFINITY));
    value_id kind = emit_select(&p, emit_binary(&p, AMP_OP_EQUAL, 0, 0), infinity,
                                emit_constant(&p, NOT_A_NUMBER));
    program_output(&p, emit_select(&p, is_flawed, zero, emit_unary(&p, AMP_OP_ABS, 0)));
    program_output(&p, emit_select(&p, is_flawed, kind, zero));
    tensor_run(&p, dtype_compute(tensor->dtype), &tensor, TENSORS(sizes, kinds));
    double largest = largest_of(sizes), worst = largest_of(kinds);
    return error_stuck() == AMP_OK ? (extent){largest, (nonfinite_kind)worst} : (extent){0};
}

static extent extent_on_device(amp_tensor *tensor)
{
    amp_tensor *sizes = like(tensor, dtype_bytes(tensor->dtype) > 1 ? tensor->dtype : AMP_BFLOAT16);
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_unary(&p, AMP_OP_ABS, 0));
    tensor_run(&p, dtype_compute(tensor->dtype), &tensor, &sizes);
    double largest = largest_of(sizes);
    return isfinite(largest) ? (extent){largest, ALL_FINITE} : extent_with_nonfinite(tensor, sizes);
}

extent extent_of(amp_tensor *tensor)
{
    if (error_stuck() != AMP_OK || tensor_numel(tensor) == 0)
        return (extent){0};
    amp_scope scope = amp_scope_begin();
    extent found = extent_on_device(tensor);
    scope_close(scope);
    return found;
}

/* ---- Running again ---- */

static amp_tensor *upcast_input(amp_tensor *input, bool clamped)
{
    if (!is_floating_tensor(input) || input->is_number ||
        !(clamped || dtype_is_below_float32(input->dtype)))
        return input;
    amp_tensor *wide = like(input, dtype_compute(input->dtype));
    program p;
    program_begin(&p, 1);
    value_id value = 0;
    if (clamped)
        value = emit_binary(&p, AMP_OP_MAX, emit_binary(&p, AMP_OP_MIN, 0, emit_constant(&p, 1)),
                            emit_constant(&p, -1));
    program_output(&p, value);
    tensor_run(&p, dtype_compute(input->dtype), &input, &wide);
    return wide;
}

amp_status rerun_in_float32(const op_call *call, bool clamped, amp_tensor **outputs)
{
    amp_tensor *inputs[OP_MAX_INPUTS];
    op_call wide = {call->op, inputs, call->attributes, .matmul = call->matmul, .role = call->role};
    for (int32_t i = 0; i < call->op->input_count; i++)
        inputs[i] = upcast_input(call->inputs[i], clamped);
    bool grad_was_enabled = amp_is_grad_enabled();
    uint32_t suspended = autocast_suspend();
    amp_set_grad_enabled(false);
    dispatch_all(&wide, outputs);
    amp_set_grad_enabled(grad_was_enabled);
    autocast_resume(suspended);
    return error_stuck();
}
