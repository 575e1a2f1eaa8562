#include "dispatch/apply_autocast.h"

#include "autocast/cast.h"
#include "autocast/state.h"
#include "device/matmul_mode.h"
#include "dispatch/observer.h"
#include "raw/policy.h"

#include <ampkit/autograd.h>

static bool is_eligible(const amp_tensor *input)
{
    return amp_dtype_is_floating(input->dtype) && input->dtype != AMP_FLOAT64 && !input->is_number;
}

/* `left` has the INPUT()s that stay as they are. */
static amp_status cast_inputs_but(op_call *call, const device_type *type, amp_dtype dtype,
                                  uint32_t left)
{
    for (int32_t i = 0; i < call->input_count; i++) {
        amp_tensor **input = &call->inputs[i];
        bool is_left = i < OP_MAX_INPUTS && left & INPUT(i); /* a list can be longer */
        if (!is_left && is_eligible(*input) && tensor_device(*input)->type == type &&
            (*input)->dtype != dtype && !(*input = autocast_cast(*input, dtype)))
            return error_last();
    }
    return AMP_OK;
}

amp_status cast_eligible_inputs(op_call *call, const device_type *type, amp_dtype dtype)
{
    return cast_inputs_but(call, type, dtype, 0);
}

static bool is_saved(const op_call *call, int32_t index)
{
    for (int32_t i = 0; i < call->input_count && amp_is_grad_enabled(); i++)
        if (call->inputs[i]->requires_grad && call->op->saves[i] & INPUT(index))
            return true;
    return false;
}

/* A copy that neither backward nor the cache keeps would be made only to be read once. */
static bool needs_no_copy(const op_call *call, int32_t index, amp_dtype low)
{
    const amp_tensor *input = call->inputs[index];
    return index < 2 && input->dtype == AMP_FLOAT32 && layout_is_gapless(&input->layout) &&
           !autocast_caches(input, low) && !is_saved(call, index);
}

/* Whether the op's operands go straight to a matmul that rounds and packs them itself. */
static bool feeds_packing_matmul(const op_call *call)
{
    for (int32_t i = 0; i < call->input_count; i++)
        if (!amp_is_none(call->inputs[i]) && !is_eligible(call->inputs[i]))
            return false;
    return call->op->traits.kind == OP_MATMUL && device_has(call->device, AMP_BACKEND_PACKING) &&
           !observer_is_watching();
}

static amp_status lower_matmul_operands(op_call *call, amp_dtype low)
{
    const amp_tensor *weight = call->inputs[1];
    uint32_t left = 0; /* found first, since a cast requires no gradient */
    for (int32_t i = 0; i < call->input_count; i++)
        left |= needs_no_copy(call, i, low) ? INPUT(i) : 0;
    TRY(cast_inputs_but(call, call->device->type, low, left));
    call->autocast_dtype = low;
    call->weight = autocast_find_cast(weight, low);
    return AMP_OK;
}

/* The narrowest type that holds all eligible inputs; AMP_DTYPE_DEFAULT if there are none. */
static amp_dtype widest_eligible(const op_call *call)
{
    amp_dtype widest = AMP_DTYPE_DEFAULT;
    for (int32_t i = 0; i < call->input_count; i++)
        if (is_eligible(call->inputs[i]))
            widest = dtype_promote(call->inputs[i]->dtype, widest);
    return widest;
}

static void ask_for_float32(op_call *call, bool applies)
{
    if (applies && call->dtype == AMP_DTYPE_DEFAULT)
        call->dtype = AMP_FLOAT32;
}

bool autocast_applies_to(const op_def *op)
{
    return !op->only_copies && !op->handles_float8 && (op->launch || op->expression);
}

autocast_decision decide_for(const op_def *op, const device_type *type)
{
    /* A module's pin reaches a user's function through the ops inside it, unless a policy of its
     * own hides them. */
    if (op->is_user_function)
        return autocast_decide(op->name, type,
                               policy_of(op->name, type, autocast_dtype(type)) != AMP_POLICY_NONE);
    if (!autocast_applies_to(op))
        return (autocast_decision){AMP_POLICY_NONE, NULL};
    return autocast_decide(op->name, type, true);
}

/* In int8 a row's rounding depends on later rows, which evaluation and generation must not see. */
amp_matmul_mode lowered_matmul_mode(amp_matmul_mode mode)
{
    return amp_is_grad_enabled() && !override_drops_recipe() ? mode
                                                             : matmul_mode_without_int8(mode);
}

amp_status apply_autocast(op_call *call)
{
    const device_type *type = call->device->type;
    if (!autocast_is_enabled(type))
        return AMP_OK;
    amp_dtype low = autocast_dtype(type);
    switch (decide_for(call->op, type).policy) {
    case AMP_POLICY_NONE: break;
    case AMP_POLICY_LOWER:
        call->matmul = lowered_matmul_mode(amp_get_autocast_matmul_mode());
        return feeds_packing_matmul(call) ? lower_matmul_operands(call, low)
                                          : cast_eligible_inputs(call, type, low);
    case AMP_POLICY_FP32:
        if (!call->op->reads_low_precision)
            return cast_eligible_inputs(call, type, AMP_FLOAT32);
        ask_for_float32(call, widest_eligible(call) != AMP_DTYPE_DEFAULT);
        break;
    case AMP_POLICY_FP32_SET_DTYPE:
        if (call->op->is_user_function)
            return cast_eligible_inputs(call, type, AMP_FLOAT32);
        ask_for_float32(call, is_eligible(call->inputs[0]));
        break;
    case AMP_POLICY_PROMOTE: return cast_eligible_inputs(call, type, widest_eligible(call));
    case AMP_POLICY_BANNED:
        return FAIL(AMP_ERR_STATE,
                    "%s is unsafe under autocast on %s; use its form that takes logits, or call "
                    "it in a disabled region",
                    call->op->name, type->name);
    }
    return AMP_OK;
}
