/* The range and precision of the types that are no wider than float32. */
#ifndef AMPKIT_FORMATS_LIMITS_H
#define AMPKIT_FORMATS_LIMITS_H

#include "formats/dtype.h"

typedef struct float_limits {
    int32_t fraction_bits;
    double min_normal, max;
} float_limits;

/* A 16-bit or float8 type, such as autocast and stochastic rounding give. */
static inline bool dtype_is_below_float32(amp_dtype dtype)
{
    return dtype_is_low(dtype) || dtype_is_float8(dtype);
}

/* A type that is not below float32 gives float32's. */
static inline float_limits float_limits_of(amp_dtype dtype)
{
    const dtype_traits *traits =
        dtype_traits_of(dtype_is_below_float32(dtype) ? dtype : AMP_FLOAT32);
    return (float_limits){traits->fraction_bits, traits->min_normal, traits->max};
}

static inline double float_min_subnormal(float_limits limits)
{
    return limits.min_normal / (double)(1 << limits.fraction_bits);
}

#endif
