/* One value at a time between float32 and the 16-bit formats. The vector kernels give the
 * same bits: round to nearest even, and a NaN keeps its sign and top payload bits. */
#ifndef AMPKIT_FORMATS_HALF_H
#define AMPKIT_FORMATS_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* bits / 2^shift, to the nearest integer with ties to even. */
static inline uint32_t shift_rounding(uint32_t bits, uint32_t shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

static inline float bf16_to_float(uint16_t code)
{
    return float_from_bits((uint32_t)code << 16);
}

static inline uint16_t bf16_from_float(float value)
{
    uint32_t bits = float_bits(value);
    return (uint16_t)(isnan(value) ? bits >> 16 | 0x40 : shift_rounding(bits, 16));
}

static inline float f16_to_float(uint16_t code)
{
    uint32_t sign = (uint32_t)(code & 0x8000) << 16;
    uint32_t magnitude = code & 0x7FFFU;
    if (magnitude < 0x0400)
        return float_from_bits(sign | float_bits((float)magnitude * 0x1p-24F));
    if (magnitude < 0x7C00)
        return float_from_bits(sign | ((magnitude << 13) + ((127U - 15) << 23)));
    uint32_t quiet = magnitude > 0x7C00 ? 0x400000 : 0;
    return float_from_bits(sign | 0x7F800000 | magnitude << 13 | quiet);
}

static inline uint16_t f16_from_float(float value)
{
    uint32_t sign = float_bits(value) >> 16 & 0x8000;
    uint32_t magnitude = float_bits(value) & 0x7FFFFFFF;
    uint32_t exponent = magnitude >> 23;
    uint32_t code = 0;
    if (isnan(value))
        code = 0x7E00 | (magnitude >> 13 & 0x3FF);
    else if (exponent > 127 + 15)
        code = 0x7C00;
    else if (exponent >= 127 - 14) /* a carry out of the mantissa raises the exponent */
        code = shift_rounding(magnitude - ((127U - 15) << 23), 13);
    else if (exponent >= 127 - 25)
        code = shift_rounding((magnitude & 0x7FFFFF) | 0x800000, 126 - exponent);
    return (uint16_t)(sign | code);
}

/* Downcasts so that a second rounding, to 16 bits, gives what a single one would. */
static inline float float_round_to_odd(double value)
{
    float nearest = (float)value;
    if ((double)nearest == value || !isfinite(nearest))
        return nearest;
    uint32_t toward_zero = float_bits(nearest) - (fabs((double)nearest) > fabs(value));
    return float_from_bits(toward_zero | 1);
}

#endif
