/* The vocabulary's float8 words, written once for all instruction sets on the compiler's own
 * vectors. formats/float8.h explains the arithmetic. `dtype` should be a constant. */
#ifndef AMPKIT_CPU_SIMD_FLOAT8_H
#define AMPKIT_CPU_SIMD_FLOAT8_H

#include "cpu/simd/simd.h"
#include "formats/float8.h"

#include <string.h>

#define FLOAT8_WORD __attribute__((always_inline)) static inline

#if VF_LANES == 1

FLOAT8_WORD vf vf_load_float8(const uint8_t *src, amp_dtype dtype)
{
    return float8_to_float(*src, float8_format_of(dtype));
}

FLOAT8_WORD void vf_store_float8(uint8_t *dst, vf a, amp_dtype dtype)
{
    *dst = float8_from_float(a, float8_format_of(dtype));
}

#else

/* A comparison of these gives all ones where it holds. */
typedef int32_t vbits __attribute__((vector_size(sizeof(vf))));
typedef uint32_t vunsigned __attribute__((vector_size(sizeof(vf))));

/* Bytes are signed here. */
FLOAT8_WORD vbits vbits_load_bytes(const uint8_t *src)
{
#if defined(SIMD_AVX512)
    return (vbits)_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)src));
#elif defined(SIMD_NEON)
    int32_t word;
    memcpy(&word, src, sizeof word);
    return vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(word)))));
#else
    return (vbits)_mm256_cvtepi8_epi32(_mm_loadu_si64(src));
#endif
}

/* The low byte of each lane. */
FLOAT8_WORD void vbits_store_bytes(uint8_t *dst, vbits a)
{
#if defined(SIMD_AVX512)
    _mm_storeu_si128((__m128i *)dst, _mm512_cvtepi32_epi8((__m512i)a));
#elif defined(SIMD_NEON)
    int16x4_t halves = vmovn_s32(a);
    int32_t word = vget_lane_s32(vreinterpret_s32_s8(vmovn_s16(vcombine_s16(halves, halves))), 0);
    memcpy(dst, &word, sizeof word);
#else
    __m256i halves = _mm256_shuffle_epi8((__m256i)a, _mm256_set1_epi32(0x0C080400));
    _mm_storeu_si64(dst, _mm_unpacklo_epi32(_mm256_castsi256_si128(halves),
                                            _mm256_extracti128_si256(halves, 1)));
#endif
}

FLOAT8_WORD vf vf_load_float8(const uint8_t *src, amp_dtype dtype)
{
    const float8_format format = float8_format_of(dtype);
    vbits code = vbits_load_bytes(src), magnitude = code & FLOAT8_MAGNITUDE;
    vf as_normal = (vf)((magnitude << (23 - format.mantissa_bits)) + ((127 - format.bias) << 23));
    vf as_subnormal = vf_mul_add(as_normal, vf_splat(2), vf_splat(-float8_min_normal(format)));
    vbits bits = (vbits)vf_min(as_normal, as_subnormal) | (code & INT32_MIN);
    if (format.has_infinity)
        return (vf)(bits | ((magnitude >= FLOAT8_INFINITY) & 0x7F800000));
    return (vf)(bits | (format.unsigned_zero ? code == INT8_MIN : magnitude == FLOAT8_MAGNITUDE));
}

FLOAT8_WORD void vf_store_float8(uint8_t *dst, vf a, amp_dtype dtype)
{
    const float8_format format = float8_format_of(dtype);
    const int32_t dropped = 23 - format.mantissa_bits;
    const float least = float8_min_normal(format);
    /* NaN becomes the limit. */
    vf magnitude = vf_min((vf)((vbits)a & INT32_MAX), vf_splat(format.limit));
    vbits binade = (vbits)vf_max(magnitude, vf_splat(least)) & 0x7F800000;
    /* Only the sum's low byte is kept, so the rounder can bring the bias along. */
    const int32_t offset = -(int32_t)(float_bits(least) >> dropped) & 0xFF;
    vf rounder = (vf)(binade + ((dropped << 23) + offset));
    vbits code = (vbits)vf_add(magnitude, rounder) + (binade >> dropped);
    vbits sign = (vbits)((vunsigned)a >> 31 << 7);
    if (format.unsigned_zero)
        sign &= (code & 0xFF) != 0;
    else
        code |= (vbits)((vunsigned)(a != a) >> 25);
    vbits_store_bytes(dst, code | sign);
}

#endif

#endif
