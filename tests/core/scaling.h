/* Shorthand for the scaler's suites. */
#ifndef AMPKIT_TESTS_CORE_SCALING_H
#define AMPKIT_TESTS_CORE_SCALING_H

#include "core/fixture.h"

static inline amp_scaler *scaler_at(const char *device, double scale)
{
    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.init_scale = scale;
    return amp_scaler_new(device, &options);
}

/* Runs backward on a scaled loss whose true gradient is `gradient` for each element of `weight`. */
static inline amp_status scaled_backward(amp_scaler *scaler, amp_tensor *weight, double gradient)
{
    return amp_backward(amp_scaler_scale(scaler, amp_sum(amp_mul(weight, amp_scalar(gradient)))));
}

#endif
