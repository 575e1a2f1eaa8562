/* The float8 formats, and one value at a time between them and float32. The vector kernels give
 * the same values: round to nearest even, subnormals kept. */
#ifndef AMPKIT_FORMATS_FLOAT8_H
#define AMPKIT_FORMATS_FLOAT8_H

#include "formats/half.h"

#include <ampkit/dtype.h>

/* The least magnitude that a dynamic scale is taken from, so that zeros get a finite one. */
#define FLOAT8_LEAST_AMAX 1e-12

#define EACH_FLOAT8_DTYPE(X)                                                                       \
    X(AMP_FLOAT8_E4M3FN) X(AMP_FLOAT8_E5M2) X(AMP_FLOAT8_E4M3FNUZ) X(AMP_FLOAT8_E5M2FNUZ)

enum { FLOAT8_SIGN = 0x80, FLOAT8_MAGNITUDE = 0x7F, FLOAT8_INFINITY = 0x7C };

typedef struct float8_format {
    int32_t mantissa_bits, bias;
    float max;
    /* A cast limits magnitudes to this. Unless it is `max`, its code is that of inf or NaN. */
    float limit;
    bool has_infinity;
    bool unsigned_zero; /* the code of -0 is the only NaN */
} float8_format;

/* One that has a fraction, and that matmuls take: e8m0 does not count. */
static inline bool dtype_is_float8(amp_dtype dtype)
{
    return dtype >= AMP_FLOAT8_E4M3FN && dtype <= AMP_FLOAT8_E5M2FNUZ;
}

static inline float8_format float8_format_of(amp_dtype dtype)
{
    static const float8_format formats[] = {
        [AMP_FLOAT8_E4M3FN] = {3, 7, 448, 448, false, false},
        [AMP_FLOAT8_E5M2] = {2, 15, 57344, 65536, true, false},
        [AMP_FLOAT8_E4M3FNUZ] = {3, 8, 240, 256, false, true},
        [AMP_FLOAT8_E5M2FNUZ] = {2, 16, 57344, 65536, false, true},
    };
    return formats[dtype_is_float8(dtype) ? dtype : AMP_DTYPE_DEFAULT];
}

static inline float float8_min_normal(float8_format format)
{
    return float_from_bits((uint32_t)(128 - format.bias) << 23);
}

/* The format, for a cast that saturates or does not, whatever a plain one does. */
static inline float8_format float8_format_with(amp_dtype dtype, bool saturate)
{
    float8_format format = float8_format_of(dtype);
    uint32_t step = saturate ? 0 : 1U << (23 - format.mantissa_bits);
    format.limit = float_from_bits(float_bits(format.max) + step);
    return format;
}

static inline float float8_to_float(uint8_t code, float8_format format)
{
    uint32_t magnitude = code & FLOAT8_MAGNITUDE, sign = (uint32_t)(code & FLOAT8_SIGN) << 24;
    float value = float_from_bits((magnitude << (23 - format.mantissa_bits)) +
                                  ((uint32_t)(127 - format.bias) << 23));
    if (value < float8_min_normal(format)) /* it was read with a leading 1 that it lacks */
        value = 2 * value - float8_min_normal(format);
    if (format.unsigned_zero ? code == FLOAT8_SIGN : value > format.max)
        value = magnitude == FLOAT8_INFINITY ? INFINITY : NAN;
    return float_from_bits(sign | float_bits(value));
}

static inline uint8_t float8_from_float(float value, float8_format format)
{
    uint32_t sign = float_bits(value) >> 24 & FLOAT8_SIGN, dropped = 23 - format.mantissa_bits;
    if (isnan(value))
        return (uint8_t)(format.unsigned_zero ? FLOAT8_SIGN : sign | FLOAT8_MAGNITUDE);
    float magnitude = fabsf(value) < format.limit ? fabsf(value) : format.limit;
    uint32_t least = float_bits(float8_min_normal(format));
    uint32_t binade = float_bits(magnitude) < least ? least : float_bits(magnitude) & 0x7F800000;
    /* Adding this rounds to the binade's step, and leaves the count of steps in the low bits. */
    uint32_t rounder = binade + (dropped << 23);
    uint32_t steps = float_bits(magnitude + float_from_bits(rounder)) - rounder;
    uint32_t code = steps + ((binade - least) >> dropped);
    return (uint8_t)(format.unsigned_zero && code == 0 ? 0 : sign | code);
}

/* What takes `amax` to the top of the format. NaN stays NaN, and inf gives 0. */
static inline float float8_scale_for(float amax, float8_format format, bool power_of_two)
{
    float scale = (float)(format.max / (amax < FLOAT8_LEAST_AMAX ? FLOAT8_LEAST_AMAX : amax));
    return power_of_two && !isnan(scale) ? float_from_bits(float_bits(scale) & 0x7F800000) : scale;
}

#endif
