#ifndef AMPKIT_DEVICE_ROUNDING_H
#define AMPKIT_DEVICE_ROUNDING_H

#include "device/program.h"

/* One of the two values of `dtype` around x, the nearer one more often, so that the mean is x.
 * `dtype` is narrower than float32, which the program computes in. `key` is the same for all
 * elements, and each key gives other noise. */
value_id emit_stochastic_rounding(program *p, value_id x, amp_dtype dtype, value_id key);

#endif
