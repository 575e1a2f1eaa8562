/* The SIMD primitives on AVX2, with FMA and F16C. */
#ifndef AMPKIT_CPU_SIMD_AVX2_H
#define AMPKIT_CPU_SIMD_AVX2_H

#include <immintrin.h>
#include <sleef.h>
#include <stdint.h>

#define SIMD_NAME(name) name##_avx2
#define VF_LANES 8
#define SIMD_HAS_INTEGERS

typedef __m256 vf;
typedef __m256 vmask;

static inline vf vf_splat(float value)
{
    return _mm256_set1_ps(value);
}

static inline vf vf_load(const float *src)
{
    return _mm256_loadu_ps(src);
}

static inline void vf_store(float *dst, vf a)
{
    _mm256_storeu_ps(dst, a);
}

static inline vf vf_load_bf16(const uint16_t *src)
{
    __m256i codes = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)src));
    return _mm256_castsi256_ps(_mm256_slli_epi32(codes, 16));
}

static inline vf vf_load_f16(const uint16_t *src)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)src));
}

static inline vf vf_round_bf16(vf a)
{
    __m256i bits = _mm256_castps_si256(a);
    __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
    __m256i rounded = _mm256_add_epi32(bits, _mm256_add_epi32(odd, _mm256_set1_epi32(0x7FFF)));
    __m256i quiet = _mm256_or_si256(bits, _mm256_set1_epi32(0x400000));
    vf chosen = _mm256_blendv_ps(_mm256_castsi256_ps(rounded), _mm256_castsi256_ps(quiet),
                                 _mm256_cmp_ps(a, a, _CMP_UNORD_Q));
    return _mm256_and_ps(chosen, _mm256_castsi256_ps(_mm256_set1_epi32(-0x10000)));
}

static inline vf vf_round_f16(vf a)
{
    return _mm256_cvtph_ps(_mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}

static inline void vf_store_bf16(uint16_t *dst, vf a)
{
    __m256i codes = _mm256_srli_epi32(_mm256_castps_si256(vf_round_bf16(a)), 16);
    _mm_storeu_si128((__m128i *)dst, _mm_packus_epi32(_mm256_castsi256_si128(codes),
                                                      _mm256_extracti128_si256(codes, 1)));
}

static inline void vf_store_f16(uint16_t *dst, vf a)
{
    _mm_storeu_si128((__m128i *)dst, _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}

static inline vf vf_add(vf a, vf b)
{
    return _mm256_add_ps(a, b);
}

static inline vf vf_sub(vf a, vf b)
{
    return _mm256_sub_ps(a, b);
}

static inline vf vf_mul(vf a, vf b)
{
    return _mm256_mul_ps(a, b);
}

static inline vf vf_div(vf a, vf b)
{
    return _mm256_div_ps(a, b);
}

static inline vf vf_mul_add(vf a, vf b, vf c)
{
    return _mm256_fmadd_ps(a, b, c);
}

static inline vf vf_neg(vf a)
{
    return _mm256_xor_ps(a, _mm256_set1_ps(-0.0F));
}

static inline vf vf_abs(vf a)
{
    return _mm256_andnot_ps(_mm256_set1_ps(-0.0F), a);
}

static inline vf vf_max(vf a, vf b)
{
    return _mm256_max_ps(a, b);
}

static inline vf vf_min(vf a, vf b)
{
    return _mm256_min_ps(a, b);
}

static inline vf vf_sqrt(vf a)
{
    return _mm256_sqrt_ps(a);
}

static inline vf vf_sub_mul(vf a, vf b, vf c)
{
    return _mm256_fnmadd_ps(b, c, a);
}

static inline vf vf_times_power_of_two(vf a, vf biased)
{
    __m256i whole = _mm256_castps_si256(biased), half = _mm256_srli_epi32(whole, 1);
    vf first = _mm256_castsi256_ps(_mm256_slli_epi32(half, 23));
    vf second = _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_sub_epi32(whole, half), 23));
    return vf_mul(vf_mul(a, first), second);
}

static inline vf vf_log(vf a)
{
    return Sleef_logf8_u10avx2(a);
}

static inline vf vf_sin(vf a)
{
    return Sleef_sinf8_u10avx2(a);
}

static inline vf vf_cos(vf a)
{
    return Sleef_cosf8_u10avx2(a);
}

static inline vf vf_pow(vf a, vf b)
{
    return Sleef_powf8_u10avx2(a, b);
}

static inline vf vf_tanh(vf a)
{
    return Sleef_tanhf8_u35avx2(a);
}

static inline vf vf_log1p(vf a)
{
    return Sleef_log1pf8_u10avx2(a);
}

static inline vmask vf_equal(vf a, vf b)
{
    return _mm256_cmp_ps(a, b, _CMP_EQ_OQ);
}

static inline vmask vf_less(vf a, vf b)
{
    return _mm256_cmp_ps(a, b, _CMP_LT_OQ);
}

static inline vmask vf_less_equal(vf a, vf b)
{
    return _mm256_cmp_ps(a, b, _CMP_LE_OQ);
}

static inline vmask vf_is_nan(vf a)
{
    return _mm256_cmp_ps(a, a, _CMP_UNORD_Q);
}

static inline vmask vmask_or(vmask a, vmask b)
{
    return _mm256_or_ps(a, b);
}

static inline vf vf_select(vmask mask, vf if_true, vf if_false)
{
    return _mm256_blendv_ps(if_false, if_true, mask);
}

static inline float vf_sum_lanes(vf a)
{
    __m128 half = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    half = _mm_add_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_add_ss(half, _mm_movehdup_ps(half)));
}

static inline float vf_max_lanes(vf a)
{
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_max_ss(half, _mm_movehdup_ps(half)));
}

static inline void vf_transpose(vf rows[VF_LANES])
{
    vf pairs[8], quads[8];
    for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < 8; i += 4) {
        quads[i] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0xEE);
        quads[i + 2] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0x44);
        quads[i + 3] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0xEE);
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

/* ---- Integers, which only x86 has. A lane of `vi` is an int32,
 * or a pair of int16. ---- */

typedef __m256i vi;

/* To the nearest integer. */
static inline vi vi_from_float(vf a)
{
    return _mm256_cvtps_epi32(a);
}

static inline vf vi_to_float(vi a)
{
    return _mm256_cvtepi32_ps(a);
}

#endif
