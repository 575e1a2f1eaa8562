/* The scale and the smallest element of OCP's microscaling formats, one value at a time. */
#ifndef AMPKIT_FORMATS_MICROSCALING_H
#define AMPKIT_FORMATS_MICROSCALING_H

#include "formats/half.h"

enum { E8M0_NAN = 0xFF, E2M1_SIGN = 0x8, E2M1_MAGNITUDE = 0x7 };

/* 2^(code - 127). There is no zero, no sign and no infinity. */
static inline float e8m0_to_float(uint8_t code)
{
    if (code == E8M0_NAN)
        return NAN;
    return code == 0 ? 0x1p-127F : float_from_bits((uint32_t)code << 23);
}

/* As PyTorch casts: the sign is dropped, ties go up, 0 gives 2^-127, and overflow NaN. */
static inline uint8_t e8m0_from_float(float value)
{
    uint32_t magnitude = float_bits(value) & 0x7FFFFFFF, half = 1U << 22;
    if (!isfinite(value))
        return E8M0_NAN;
    return magnitude == half ? 0 : (uint8_t)((magnitude + half) >> 23);
}

/* Of the low four bits. */
static inline float e2m1_to_float(uint8_t code)
{
    static const float magnitudes[] = {0, 0.5F, 1, 1.5F, 2, 3, 4, 6};
    return code & E2M1_SIGN ? -magnitudes[code & E2M1_MAGNITUDE]
                            : magnitudes[code & E2M1_MAGNITUDE];
}

/* To nearest even, saturating at 6. The format has no NaN, which gives a zero. */
static inline uint8_t e2m1_from_float(float value)
{
    float size = fabsf(value);
    int code = (size > 0.25F) + (size >= 0.75F) + (size > 1.25F) + (size >= 1.75F) + (size > 2.5F) +
               (size >= 3.5F) + (size > 5);
    return (uint8_t)(signbit(value) ? code | E2M1_SIGN : code);
}

#endif
