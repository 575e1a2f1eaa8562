#include "device/attention.h"

#include "base/error.h"

#include <math.h>

amp_status attention_check_options(const char *call, double dropout, amp_causal_variant variant)
{
    if (!(dropout >= 0 && dropout <= 1))
        return FAIL(AMP_ERR_ARGUMENT, "%s: dropout is %g; it must be from 0 to 1", call, dropout);
    if ((uint32_t)variant > AMP_CAUSAL_LOWER_RIGHT)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %d is not a causal variant", call, (int)variant);
    return AMP_OK;
}

double attention_scale(double scale, int64_t head_dim)
{
    return isnan(scale) ? 1 / sqrt(fmax(1, (double)head_dim)) : scale;
}

/* Zeroes what has no effect, and tells whether anything is left for general_attention. */
static bool simplify(amp_attention_launch *launch)
{
    if (launch->group == 1)
        launch->group = 0;
    if (!launch->causal)
        launch->diagonal = 0;
    if (launch->dropout == 0)
        launch->seed = launch->position = 0;
    return launch->group != 0 || launch->diagonal != 0 || launch->dropout != 0;
}

amp_status device_attention(device *self, amp_attention_launch launch)
{
    bool is_general = simplify(&launch);
    if (launch.grad_out.buffer.handle)
        return is_general ? DEVICE_CALL_FUSED(self, general_attention_backward, &launch)
                          : DEVICE_CALL_FUSED(self, attention_backward, &launch);
    return is_general ? DEVICE_CALL_FUSED(self, general_attention, &launch)
                      : DEVICE_CALL_FUSED(self, attention, &launch);
}
