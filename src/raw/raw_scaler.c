#include "base/object.h"
#include "base/options.h"
#include "base/scope.h"
#include "raw/loss_scale.h"
#include "raw/reduction.h"

#include <math.h>

struct amp_raw_scaler {
    object object;
    loss_scale scale;
};

static void destroy_scaler(void *self)
{
    loss_scale_destroy(&((amp_raw_scaler *)self)->scale);
}

static amp_raw_scaler *new_scaler(const amp_scaler_options *options)
{
    device *host = device_host();
    amp_raw_scaler *scaler = host ? object_new(sizeof *scaler, destroy_scaler) : NULL;
    if (scaler && loss_scale_init("raw_scaler_new", &scaler->scale, options) == AMP_OK &&
        (!scaler->scale.options.enabled || loss_scale_place(&scaler->scale, host) == AMP_OK))
        return scope_adopt(scaler);
    amp_release(scaler);
    return NULL;
}

amp_raw_scaler *amp_raw_scaler_new(const amp_scaler_options *options)
{
    amp_status before = error_stuck();
    amp_raw_scaler *scaler = new_scaler(options);
    error_without_sticking(before, AMP_OK);
    return scaler;
}

static amp_status get_state(const amp_raw_scaler *scaler, amp_scaler_state *state, size_t size)
{
    TRY(require_handle(scaler, "raw_scaler_get_state", "the scaler"));
    amp_scaler_state ours;
    TRY(loss_scale_get_state(&scaler->scale, &ours));
    return sized_write("raw_scaler_get_state", state, size, &ours, sizeof ours);
}

amp_status amp_raw_scaler_get_state(const amp_raw_scaler *scaler, amp_scaler_state *state,
                                    size_t size)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, get_state(scaler, state, size));
}

float amp_raw_scaler_get_scale(const amp_raw_scaler *scaler)
{
    amp_scaler_state state = {.scale = NAN};
    amp_raw_scaler_get_state(scaler, &state, sizeof state);
    return (float)state.scale;
}

static amp_status unscale(const amp_raw_scaler *scaler, const amp_array *gradients, int64_t count,
                          bool *overflow)
{
    const char *call = "raw_scaler_unscale";
    TRY(require_pointer(overflow, call, "the overflow flag"));
    *overflow = true;
    TRY(require_handle(scaler, call, "the scaler"));
    *overflow = false;
    if (!scaler->scale.options.enabled)
        return AMP_OK;
    amp_status status =
        amp_raw_unscale(gradients, count, amp_raw_scaler_get_scale(scaler), overflow);
    amp_status reduced = reduce_overflow(call, &scaler->scale.options, overflow);
    return reduced != AMP_OK ? reduced : status;
}

amp_status amp_raw_scaler_unscale(const amp_raw_scaler *scaler, const amp_array *gradients,
                                  int64_t count, bool *overflow)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, unscale(scaler, gradients, count, overflow));
}

static amp_status update(amp_raw_scaler *scaler, bool overflow)
{
    TRY(require_handle(scaler, "raw_scaler_update", "the scaler"));
    if (!scaler->scale.options.enabled)
        return AMP_OK;
    float found_inf = overflow ? 1 : 0;
    TRY(loss_scale_update(&scaler->scale, (amp_buffer){&found_inf, 0, AMP_FLOAT32}));
    return loss_scale_check_floor("raw_scaler_update", &scaler->scale);
}

amp_status amp_raw_scaler_update(amp_raw_scaler *scaler, bool overflow)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, update(scaler, overflow));
}

amp_status amp_raw_scaler_set_state(amp_raw_scaler *scaler, const amp_scaler_state *state)
{
    amp_status before = error_stuck();
    amp_status status = require_handle(scaler, "raw_scaler_set_state", "the scaler");
    if (status == AMP_OK)
        status = loss_scale_set_state("raw_scaler_set_state", &scaler->scale, state);
    return error_without_sticking(before, status);
}
