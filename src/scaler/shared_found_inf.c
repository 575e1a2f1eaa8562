#include "scaler/shared_found_inf.h"

#include "engine/grad_hook.h"
#include "raw/reduction.h"
#include "tensor/launch.h"

bool optimizer_is_replicated(const amp_optimizer *optimizer)
{
    for (int64_t i = 0; i < optimizer->parameter_count; i++)
        if (optimizer->parameters[i].tensor->grad_hook)
            return true;
    return false;
}

static amp_status ask_hooks(const char *call, const amp_optimizer *optimizer, double scale,
                            bool *overflow)
{
    const grad_hook *asked = NULL;
    for (int64_t i = 0; i < optimizer->parameter_count && error_stuck() == AMP_OK; i++) {
        grad_hook *hook = optimizer->parameters[i].tensor->grad_hook;
        if (hook && hook != asked) {
            hook->calls->share_found_inf(hook, call, scale, overflow);
            asked = hook;
        }
    }
    return error_stuck();
}

amp_status share_overflow(const char *call, const loss_scale *scale, const inf_check *checks,
                          int64_t count, amp_tensor *overflow)
{
    bool is_shared = scale->options.reduce_overflow != NULL;
    for (int64_t i = 0; i < count && !is_shared; i++)
        is_shared = optimizer_is_replicated(checks[i].optimizer);
    if (!is_shared)
        return AMP_OK;

    amp_scaler_state state;
    TRY(loss_scale_get_state(scale, &state));
    bool found = amp_item(overflow) != 0;
    for (int64_t i = 0; i < count; i++)
        TRY(ask_hooks(call, checks[i].optimizer, state.scale, &found));
    TRY(error_stuck());
    TRY(reduce_overflow(call, &scale->options, &found));
    return tensor_fill(overflow, found);
}
