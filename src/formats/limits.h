/* The range and precision of the types that are no wider than float32. */
#ifndef AMPKIT_FORMATS_LIMITS_H
#define AMPKIT_FORMATS_LIMITS_H

#include "formats/dtype.h"

#include <float.h>

typedef struct float_limits {
    int32_t fraction_bits;
    double min_normal, max;
} float_limits;

/* Any other type gives float32's. */
static inline float_limits float_limits_of(amp_dtype dtype)
{
    if (dtype_is_float8(dtype)) {
        float8_format format = float8_format_of(dtype);
        return (float_limits){format.mantissa_bits, float8_min_normal(format), format.max};
    }
    if (dtype == AMP_FLOAT16)
        return (float_limits){10, 0x1p-14, 65504};
    if (dtype == AMP_BFLOAT16)
        return (float_limits){7, FLT_MIN, 0x1.FEp127};
    return (float_limits){23, FLT_MIN, FLT_MAX};
}

static inline double float_min_subnormal(float_limits limits)
{
    return limits.min_normal / (double)(1 << limits.fraction_bits);
}

static inline bool dtype_is_below_float32(amp_dtype dtype)
{
    return amp_dtype_is_floating(dtype) && amp_dtype_size(dtype) < sizeof(float);
}

#endif
