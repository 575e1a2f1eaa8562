/* SIMD primitives on a float's bits and on bytes, for every instruction set. The types are the
 * compiler's own vectors, even of one lane, so C's integer operators work on them. */
#ifndef AMPKIT_CPU_SIMD_BITS_H
#define AMPKIT_CPU_SIMD_BITS_H

#include "cpu/simd/float8.h"

typedef int32_t vsigned __attribute__((vector_size(sizeof(vf))));
typedef float vfloats __attribute__((vector_size(sizeof(vf))));

static inline vu vf_bits(vf a)
{
    vu bits;
    memcpy(&bits, &a, sizeof bits);
    return bits;
}

static inline vf vf_from_bits(vu bits)
{
    vf a;
    memcpy(&a, &bits, sizeof a);
    return a;
}

/* The lanes are taken as signed. */
static inline vf vf_from_integers(vu a)
{
    return vf_from_bits((vu) __builtin_convertvector((vsigned)a, vfloats));
}

/* 0, 1, 2 and so on. */
static inline vu vu_counting(void)
{
    static const uint32_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vu lanes;
    memcpy(&lanes, counting, sizeof lanes);
    return lanes;
}

/* Extends each byte's sign. */
static inline vu vu_load_bytes(const void *src)
{
#if VF_LANES == 1
    return (vu)(vsigned){*(const int8_t *)src};
#else
    return (vu)vbits_load_bytes(src);
#endif
}

/* The low byte of each lane. */
static inline void vu_store_bytes(void *dst, vu a)
{
#if VF_LANES == 1
    *(uint8_t *)dst = (uint8_t)a[0];
#else
    vbits_store_bytes(dst, (vbits)a);
#endif
}

/* Rounds four vectors to the nearest int8 or uint8. The results must fit, except that a negative
 * one gives 0 as a uint8. */
static inline void vf_store_four_as_bytes(char *dst, const vf a[4], bool is_signed)
{
#if defined(SIMD_AVX2)
    vi low = _mm256_packs_epi32(vi_from_float(a[0]), vi_from_float(a[1]));
    vi high = _mm256_packs_epi32(vi_from_float(a[2]), vi_from_float(a[3]));
    vi bytes = is_signed ? _mm256_packs_epi16(low, high) : _mm256_packus_epi16(low, high);
    _mm256_storeu_si256(
        (vi *)dst, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
#else
    for (int64_t i = 0; i < 4; i++) {
        vf value = is_signed ? a[i] : vf_max(a[i], vf_splat(0));
        /* The sum is rounded to an integer, which is in its low bits. */
        vu_store_bytes(dst + i * VF_LANES, vf_bits(vf_add(value, vf_splat(0x1.8p23F))));
    }
#endif
}

/* Lanes that are below 2^16. */
static inline void vu_store_halves(uint16_t *dst, vu a)
{
#if defined(SIMD_AVX512)
    _mm256_storeu_si256((__m256i *)dst, _mm512_cvtepi32_epi16((__m512i)a));
#elif defined(SIMD_AVX2)
    _mm_storeu_si128((__m128i *)dst, _mm_packus_epi32(_mm256_castsi256_si128((__m256i)a),
                                                      _mm256_extracti128_si256((__m256i)a, 1)));
#elif defined(SIMD_NEON)
    vst1_u16(dst, vmovn_u32(a));
#else
    *dst = (uint16_t)a[0];
#endif
}

#endif
