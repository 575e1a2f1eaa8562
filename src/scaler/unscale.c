#include "scaler/unscale.h"

#include "base/memory.h"
#include "tensor/launch.h"

static void mark_unscaled(amp_tensor *parameter)
{
    parameter->grad_stage = GRAD_UNSCALED;
    parameter->grad_scale = SCALE_REMOVED;
    tensor_mark_changed(parameter->grad);
}

amp_status merge_overflow(amp_tensor *overflow, amp_tensor *other)
{
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_binary(&p, AMP_OP_MAX, 0, 1));
    return tensor_run(&p, AMP_FLOAT32, TENSORS(overflow, other), &overflow);
}

static amp_status run_fused(amp_tensor *const *parameters, int64_t count, const amp_tensor *scale,
                            const amp_tensor *overflow)
{
    for (int64_t i = 0; i < count; i++)
        if (!layout_is_gapless(&parameters[i]->grad->layout))
            return AMP_ERR_UNSUPPORTED;
    device *where = tensor_device(overflow);
    amp_buffer *arrays = memory_new((size_t)count, sizeof *arrays);
    int64_t *counts = memory_new((size_t)count, sizeof *counts);
    amp_status status = AMP_ERR_MEMORY;
    if (arrays && counts) {
        int64_t filled = 0;
        for (int64_t i = 0; i < count; i++) {
            arrays[filled] = tensor_buffer(parameters[i]->grad);
            counts[filled] = tensor_numel(parameters[i]->grad);
            filled += counts[filled] > 0;
        }
        amp_unscale_launch launch = {
            sizeof launch, arrays, counts, filled, tensor_buffer(scale), tensor_buffer(overflow)};
        status = filled > 0 ? DEVICE_CALL_FUSED(where, unscale, &launch) : AMP_OK;
    }
    free(arrays);
    free(counts);
    for (int64_t i = 0; i < count && scale && status == AMP_OK; i++)
        mark_unscaled(parameters[i]);
    return status;
}

static amp_status compose_unscale(amp_tensor *parameter, amp_tensor *scale)
{
    program p;
    program_begin(&p, 2);
    value_id inverse = emit_unary(&p, AMP_OP_TO_FLOAT32, emit_div(&p, emit_constant(&p, 1), 1));
    program_output(&p, emit_mul(&p, 0, inverse));
    amp_tensor *grad = parameter->grad;
    TRY(tensor_run(&p, dtype_compute(grad->dtype), TENSORS(grad, scale), &grad));
    mark_unscaled(parameter);
    return AMP_OK;
}

static amp_status compose_check(amp_tensor *grad, amp_tensor *overflow)
{
    if (tensor_numel(grad) == 0)
        return AMP_OK;
    amp_scope scope = amp_scope_begin();
    amp_tensor *is_bad = tensor_new(tensor_device(grad), tensor_shape_of(grad), AMP_BOOL);
    amp_tensor *any = tensor_new_cell(tensor_device(grad), AMP_FLOAT32);
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_sub(&p, 0, 0)); /* 0, or NaN, which is true */
    tensor_run(&p, dtype_compute(grad->dtype), &grad, &is_bad);
    tensor_reduce(any, is_bad, AMP_REDUCE_MAX, ALL_DIMS, 1);
    merge_overflow(overflow, any);
    return scope_close(scope);
}

amp_status unscale_gradients(amp_tensor *const *parameters, int64_t count, amp_tensor *scale,
                             amp_tensor *overflow)
{
    TRY(error_stuck());
    amp_status status = count > 0 ? run_fused(parameters, count, scale, overflow) : AMP_OK;
    if (status != AMP_ERR_UNSUPPORTED)
        return status;
    for (int64_t i = 0; i < count; i++) {
        if (scale)
            TRY(compose_unscale(parameters[i], scale));
        TRY(compose_check(parameters[i]->grad, overflow));
    }
    return AMP_OK;
}
