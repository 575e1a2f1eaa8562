/* SIMD primitives for float8, written once for all instruction sets on the compiler's own vectors.
 * formats/float8.h explains the arithmetic. `dtype` should be a constant. */
#ifndef AMPKIT_CPU_SIMD_FLOAT8_H
#define AMPKIT_CPU_SIMD_FLOAT8_H

#include "cpu/simd/simd.h"
#include "formats/float8.h"

#include <string.h>

#define FLOAT8_INLINE __attribute__((always_inline)) static inline

#if VF_LANES == 1

FLOAT8_INLINE vf vf_load_float8(const uint8_t *src, amp_dtype dtype)
{
    return float8_to_float(*src, float8_format_of(dtype));
}

FLOAT8_INLINE void store_float8_vector(uint8_t *dst, vf a, float8_format format)
{
    *dst = float8_from_float(a, format);
}

#else

/* A comparison of these gives all ones where it holds. */
typedef int32_t vbits __attribute__((vector_size(sizeof(vf))));
typedef uint32_t vunsigned __attribute__((vector_size(sizeof(vf))));

/* Bytes are signed here. */
FLOAT8_INLINE vbits vbits_load_bytes(const uint8_t *src)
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
FLOAT8_INLINE void vbits_store_bytes(uint8_t *dst, vbits a)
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

FLOAT8_INLINE vf vf_load_float8(const uint8_t *src, amp_dtype dtype)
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

FLOAT8_INLINE void store_float8_vector(uint8_t *dst, vf a, float8_format format)
{
    const int32_t dropped = 23 - format.mantissa_bits;
    const float least = float8_min_normal(format);
    /* NaN becomes the limit. */
    vf magnitude = vf_min((vf)((vbits)a & INT32_MAX), vf_splat(format.limit));
    vbits binade = (vbits)vf_max(magnitude, vf_splat(least)) & 0x7F800000;
    /* Only the sum's low byte is kept, so the rounder can bring the bias along. */
    const int32_t offset = -(int32_t)(float_bits(least) >> dropped) & 0xFF;
    vf rounder = (vf)(binade + ((dropped << 23) + offset));
    vbits code = (vbits)vf_add(magnitude, rounder) + (binade >> dropped);
    vbits sign = (vbits)((vunsigned)a >> 31 << 7), is_nan = ((vbits)a & INT32_MAX) > 0x7F800000;
    if (format.unsigned_zero)
        code = ((code | (sign & ((code & 0xFF) != 0))) & ~is_nan) | (is_nan & FLOAT8_SIGN);
    else
        code |= sign | (is_nan & FLOAT8_MAGNITUDE);
    vbits_store_bytes(dst, code);
}

#endif

/* ---- vf_store_float8() stores this many vectors, which fill one with bytes. ---- */

enum { FLOAT8_VECTORS = 4 };

FLOAT8_INLINE void store_float8_vectors(uint8_t *dst, const vf *group, float8_format format)
{
#pragma GCC unroll 4
    for (int64_t v = 0; v < FLOAT8_VECTORS; v++)
        store_float8_vector(dst + v * VF_LANES, group[v], format);
}

#if defined(SIMD_AVX2)

/* To keep up with memory, all but the rounding itself is done on packed lanes. */
typedef struct float8_encoder {
    float8_format format;
    vf least, to_rounder;
    __m256i weights, to_code, limit;
} float8_encoder;

FLOAT8_INLINE float8_encoder float8_encoder_for(float8_format format)
{
    /* A rounded sum has the exponent from bit 7 of its high half, and the steps in its low half,
     * from which the rounder has already taken the code of the least exponent. */
    const int32_t bits = format.mantissa_bits, dropped = 23 - bits;
    const int32_t least_code = (128 - format.bias + dropped) << bits;
    return (float8_encoder){
        .format = format,
        .least = vf_splat(float8_min_normal(format)),
        .to_rounder = vf_splat(float_from_bits((127 + dropped) << 23 | (0x10000 - least_code))),
        .weights = _mm256_set1_epi32(1 << 16 | 1 << (7 - bits)),
        .to_code = _mm256_set1_epi16((int16_t)(1 << (9 + bits))),
        .limit = _mm256_set1_epi8((char)float8_from_float(format.limit, format))};
}

/* The code of each magnitude, times 2^(7 - mantissa bits), with no upper limit. */
FLOAT8_INLINE __m256i widened_codes(vf a, const float8_encoder *encoder)
{
    vf binade = (vf)_mm256_max_epi32((__m256i)((vbits)a & 0x7F800000), (__m256i)encoder->least);
    vf sum = vf_mul_add(binade, encoder->to_rounder, vf_abs(a));
    return _mm256_madd_epi16((__m256i)sum, encoder->weights);
}

FLOAT8_INLINE __m256i codes_of_pair(const vf *pair, const float8_encoder *encoder)
{
    __m256i widened =
        _mm256_packs_epi32(widened_codes(pair[0], encoder), widened_codes(pair[1], encoder));
    return _mm256_mulhi_epi16(widened, encoder->to_code);
}

FLOAT8_INLINE void vf_store_float8(uint8_t *dst, const vf *group, const float8_encoder *encoder)
{
    vmask is_nan = vmask_or(_mm256_cmp_ps(group[0], group[1], _CMP_UNORD_Q),
                            _mm256_cmp_ps(group[2], group[3], _CMP_UNORD_Q));
    if (__builtin_expect(_mm256_movemask_ps(is_nan), 0)) {
        store_float8_vectors(dst, group, encoder->format);
        return;
    }
    __m256i codes = _mm256_min_epu8(
        _mm256_packus_epi16(codes_of_pair(group, encoder), codes_of_pair(group + 2, encoder)),
        encoder->limit);
    /* Packing saturates, and so keeps each sign. */
    __m256i signs = _mm256_packs_epi16(_mm256_packs_epi32((__m256i)group[0], (__m256i)group[1]),
                                       _mm256_packs_epi32((__m256i)group[2], (__m256i)group[3]));
    signs &= _mm256_set1_epi8(INT8_MIN);
    if (encoder->format.unsigned_zero)
        signs &= ~_mm256_cmpeq_epi8(codes, _mm256_setzero_si256());
    const __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_storeu_si256((__m256i *)dst, _mm256_permutevar8x32_epi32(codes | signs, in_order));
}

#else

typedef float8_format float8_encoder;

FLOAT8_INLINE float8_encoder float8_encoder_for(float8_format format)
{
    return format;
}

FLOAT8_INLINE void vf_store_float8(uint8_t *dst, const vf *group, const float8_encoder *encoder)
{
    store_float8_vectors(dst, group, *encoder);
}

#endif

#endif
