/* Maps the caller's matmul mode to the one in the launch. The default maps to exact. */
#ifndef AMPKIT_DEVICE_MATMUL_MODE_H
#define AMPKIT_DEVICE_MATMUL_MODE_H

#include "device/device.h"

/* Exact or fast: for what has no int8 form, as attention and convolution. */
static inline amp_matmul_mode matmul_mode_without_int8(amp_matmul_mode mode)
{
    return mode == AMP_MATMUL_DEFAULT || mode == AMP_MATMUL_EXACT ? AMP_MATMUL_EXACT
                                                                  : AMP_MATMUL_FAST;
}

/* Exact, fast or int8: for a matmul. */
static inline amp_matmul_mode matmul_mode_on(const device *where, amp_matmul_mode mode,
                                             amp_matmul_role role)
{
    bool asks_for_int8 =
        mode == AMP_MATMUL_INT8 || (mode == AMP_MATMUL_INT8_BACKWARD && role != AMP_MATMUL_FORWARD);
    return asks_for_int8 && where == device_host() ? AMP_MATMUL_INT8
                                                   : matmul_mode_without_int8(mode);
}

#endif
