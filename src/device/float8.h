/* Float8's arithmetic on any device. The pieces of programs give the same bits whether or not it
 * fuses multiplications with additions. */
#ifndef AMPKIT_DEVICE_FLOAT8_H
#define AMPKIT_DEVICE_FLOAT8_H

#include "device/program.h"

/* Converts `count` dense elements of any type, as amp_raw_float8_cast() does. */
amp_status device_float8_cast(device *self, amp_buffer dst, amp_buffer src, int64_t count,
                              bool saturate);

/* Prepares x, so that storing it as `dtype` saturates, or does not, whatever the format's
 * default. */
value_id emit_float8_overflow(program *p, value_id x, amp_dtype dtype, bool saturate);

/* The nearest value of `dtype` to an x within its range, in a float32 program. */
value_id emit_float8_rounding(program *p, value_id x, amp_dtype dtype);

/* float8_scale_for(), in a program that computes in `compute`. */
value_id emit_float8_scale(program *p, amp_dtype compute, value_id amax, amp_dtype dtype,
                           bool power_of_two);

#endif
