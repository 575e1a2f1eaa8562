#include "tape/grad_scale.h"

#include "tensor/launch.h"

#include <inttypes.h>

/* Zeros are right at any scale. */
static bool has_nonzero_grad(amp_tensor *leaf)
{
    amp_tensor *grad = leaf->grad;
    if (!grad || tensor_numel(grad) == 0)
        return false;
    amp_scope scope = amp_scope_begin();
    amp_tensor *nonzero = tensor_copy_as(grad, tensor_device(grad), AMP_BOOL);
    amp_tensor *any = tensor_new_cell(tensor_device(grad), AMP_FLOAT32);
    bool found =
        tensor_reduce(any, nonzero, AMP_REDUCE_MAX, ALL_DIMS, 1) == AMP_OK && amp_item(any) != 0;
    return scope_close(scope) == AMP_OK && found;
}

bool grad_is_scaled(amp_tensor *leaf)
{
    return leaf->grad_scale >= SCALE_MIXED && has_nonzero_grad(leaf);
}

amp_status grad_check_ready(const char *call, amp_tensor *leaf, int64_t index)
{
    if (!leaf->grad)
        return AMP_OK;
    if (tensor_stamp_of(leaf->grad).version == leaf->grad_version && grad_is_scaled(leaf))
        return FAIL(AMP_ERR_STATE,
                    "%s: the gradient of parameter %" PRId64 " is still scaled; step through the "
                    "scaler, or have it unscale the optimizer first",
                    call, index);
    return tensor_check_current(leaf->grad, call);
}

bool grad_has_other_scale(amp_tensor *leaf, scale_id current)
{
    return leaf->grad_scale != SCALE_NONE && leaf->grad_scale != current && has_nonzero_grad(leaf);
}

amp_status grad_scale_note(amp_tensor *leaf, scale_id scale)
{
    if (scale == leaf->grad_scale)
        return AMP_OK;
    if (!grad_is_scaled(leaf))
        leaf->grad_scale = scale;
    else if (scale != SCALE_NONE) /* which may be the second half of a scaled backward */
        leaf->grad_scale = SCALE_MIXED;
    return error_stuck();
}
