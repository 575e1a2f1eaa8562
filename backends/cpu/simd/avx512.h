/* The SIMD primitives on AVX-512 F, BW, DQ and VL. */
#ifndef AMPKIT_CPU_SIMD_AVX512_H
#define AMPKIT_CPU_SIMD_AVX512_H

#include <immintrin.h>
#include <sleef.h>
#include <stdint.h>

#define SIMD_NAME(name) name##_avx512
#define VF_LANES 16
#define SIMD_HAS_INTEGERS

typedef __m512 vf;
typedef __mmask16 vmask;
typedef __m512i vi;

static inline vf vf_splat(float value)
{
    return _mm512_set1_ps(value);
}

static inline vf vf_load(const float *src)
{
    return _mm512_loadu_ps(src);
}

static inline void vf_store(float *dst, vf a)
{
    _mm512_storeu_ps(dst, a);
}

static inline vf vf_load_bf16(const uint16_t *src)
{
    __m512i codes = _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)src));
    return _mm512_castsi512_ps(_mm512_slli_epi32(codes, 16));
}

static inline vf vf_load_f16(const uint16_t *src)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)src));
}

static inline vmask vf_is_nan(vf a)
{
    return _mm512_cmp_ps_mask(a, a, _CMP_UNORD_Q);
}

static inline vf vf_select(vmask mask, vf if_true, vf if_false)
{
    return _mm512_mask_blend_ps(mask, if_false, if_true);
}

static inline vf vf_round_bf16(vf a)
{
    __m512i bits = _mm512_castps_si512(a);
    __m512i odd = _mm512_and_si512(_mm512_srli_epi32(bits, 16), _mm512_set1_epi32(1));
    __m512i rounded = _mm512_add_epi32(bits, _mm512_add_epi32(odd, _mm512_set1_epi32(0x7FFF)));
    __m512i chosen = _mm512_mask_or_epi32(rounded, vf_is_nan(a), bits, _mm512_set1_epi32(0x400000));
    return _mm512_castsi512_ps(_mm512_and_si512(chosen, _mm512_set1_epi32(-0x10000)));
}

static inline vf vf_round_f16(vf a)
{
    return _mm512_cvtph_ps(_mm512_maskz_cvtps_ph(0xFFFF, a, _MM_FROUND_TO_NEAREST_INT));
}

static inline void vf_store_bf16(uint16_t *dst, vf a)
{
    __m512i codes = _mm512_srli_epi32(_mm512_castps_si512(vf_round_bf16(a)), 16);
    _mm256_storeu_si256((__m256i *)dst, _mm512_cvtepi32_epi16(codes));
}

static inline void vf_store_f16(uint16_t *dst, vf a)
{
    _mm256_storeu_si256((__m256i *)dst,
                        _mm512_maskz_cvtps_ph(0xFFFF, a, _MM_FROUND_TO_NEAREST_INT));
}

static inline vf vf_add(vf a, vf b)
{
    return _mm512_add_ps(a, b);
}

static inline vf vf_sub(vf a, vf b)
{
    return _mm512_sub_ps(a, b);
}

static inline vf vf_mul(vf a, vf b)
{
    return _mm512_mul_ps(a, b);
}

static inline vf vf_max(vf a, vf b)
{
    return _mm512_max_ps(a, b);
}

static inline vf vf_min(vf a, vf b)
{
    return _mm512_min_ps(a, b);
}

static inline vf vf_mul_add(vf a, vf b, vf c)
{
    return _mm512_fmadd_ps(a, b, c);
}

static inline vf vf_sub_mul(vf a, vf b, vf c)
{
    return _mm512_fnmadd_ps(b, c, a);
}

static inline vf vf_div(vf a, vf b)
{
    return _mm512_div_ps(a, b);
}

static inline vf vf_neg(vf a)
{
    return _mm512_xor_ps(a, _mm512_set1_ps(-0.0F));
}

static inline vf vf_abs(vf a)
{
    return _mm512_abs_ps(a);
}

static inline vf vf_sqrt(vf a)
{
    return _mm512_sqrt_ps(a);
}

static inline vf vf_log(vf a)
{
    return Sleef_logf16_u10avx512f(a);
}

static inline vf vf_sin(vf a)
{
    return Sleef_sinf16_u10avx512f(a);
}

static inline vf vf_cos(vf a)
{
    return Sleef_cosf16_u10avx512f(a);
}

static inline vf vf_pow(vf a, vf b)
{
    return Sleef_powf16_u10avx512f(a, b);
}

static inline vf vf_tanh(vf a)
{
    return Sleef_tanhf16_u35avx512f(a);
}

static inline vf vf_log1p(vf a)
{
    return Sleef_log1pf16_u10avx512f(a);
}

static inline vmask vf_equal(vf a, vf b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

static inline vmask vf_less(vf a, vf b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

static inline vmask vf_less_equal(vf a, vf b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

static inline vmask vmask_or(vmask a, vmask b)
{
    return (vmask)(a | b);
}

static inline vf vf_times_power_of_two(vf a, vf biased)
{
    return _mm512_scalef_ps(a, vf_sub(biased, vf_splat(EXPONENT_BIAS)));
}

static inline float vf_sum_lanes(vf a)
{
    return _mm512_reduce_add_ps(a);
}

static inline float vf_max_lanes(vf a)
{
    return _mm512_reduce_max_ps(a);
}

static inline void vf_transpose(vf rows[VF_LANES])
{
    /* Each round interleaves the first half of the rows with the second. */
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        vf mixed[16];
        for (int64_t i = 0; i < 8; i++) {
            mixed[2 * i] = _mm512_permutex2var_ps(rows[i], low, rows[i + 8]);
            mixed[2 * i + 1] = _mm512_permutex2var_ps(rows[i], high, rows[i + 8]);
        }
        for (int i = 0; i < 16; i++)
            rows[i] = mixed[i];
    }
}

static inline vi vi_from_float(vf a)
{
    return _mm512_cvtps_epi32(a);
}

static inline vf vi_to_float(vi a)
{
    return _mm512_cvtepi32_ps(a);
}

#endif
