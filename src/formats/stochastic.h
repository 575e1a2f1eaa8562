/* AMP_OP_ROUND_STOCHASTIC of backend.h, one value at a time. */
#ifndef AMPKIT_FORMATS_STOCHASTIC_H
#define AMPKIT_FORMATS_STOCHASTIC_H

#include "formats/half.h"

#include <stdbool.h>

/* The finaliser of MurmurHash3. */
static inline uint32_t mix_bits(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    return bits ^ bits >> 16;
}

/* Noise in the bits that are dropped carries into the rest as often as those bits say. */
static inline float round_stochastic(float value, float key, uint32_t fraction_bits, uint32_t index)
{
    uint32_t dropped = 23 - fraction_bits, bits = float_bits(value);
    uint32_t noise = mix_bits(mix_bits(float_bits(key)) + 0x9E3779B9U * index) >> (32 - dropped);
    bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
    return float_from_bits(is_nan ? bits : (bits + noise) >> dropped << dropped);
}

#endif
