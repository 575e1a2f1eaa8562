/* AVX-512's intrinsics on AVX2: SIMDe's, and those that its version 0.7 lacks. */
#ifndef AMPKIT_TESTS_AVX512_ON_SIMDE_H
#define AMPKIT_TESTS_AVX512_ON_SIMDE_H

#pragma GCC system_header

#include <immintrin.h>
#include <math.h>
#include <sleef.h>
#include <stdint.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

typedef union simde_lanes {
    simde__m512 floats;
    simde__m512i integers;
    __m256 float_halves[2];
    __m256i integer_halves[2];
    __m128i code_halves[2];
    float f32[16];
    int32_t i32[16];
    uint16_t u16[16];
    int8_t i8[16];
} simde_lanes;

/* Defines a conversion of `count` parts, from `in` to `out`. */
#define BY_PARTS(name, result, to, argument, from, count, part)                                    \
    static inline result name(argument value)                                                      \
    {                                                                                              \
        simde_lanes in = {.from = value}, out;                                                     \
        for (int i = 0; i < (count); i++)                                                          \
            part;                                                                                  \
        return out.to;                                                                             \
    }

BY_PARTS(widen_bytes, simde__m512i, integers, __m128i, code_halves[0], 16, out.i32[i] = in.i8[i])
BY_PARTS(widen_codes, simde__m512i, integers, __m256i, integer_halves[0], 16,
         out.i32[i] = in.u16[i])
BY_PARTS(narrow_bytes, __m128i, code_halves[0], simde__m512i, integers, 16,
         out.i8[i] = (int8_t)in.i32[i])
BY_PARTS(narrow_codes, __m256i, integer_halves[0], simde__m512i, integers, 16,
         out.u16[i] = (uint16_t)in.i32[i])
BY_PARTS(integers_to_floats, simde__m512, floats, simde__m512i, integers, 2,
         out.float_halves[i] = _mm256_cvtepi32_ps(in.integer_halves[i]))
BY_PARTS(floats_to_integers, simde__m512i, integers, simde__m512, floats, 2,
         out.integer_halves[i] = _mm256_cvtps_epi32(in.float_halves[i]))
BY_PARTS(halves_to_floats, simde__m512, floats, __m256i, integer_halves[0], 2,
         out.float_halves[i] = _mm256_cvtph_ps(in.code_halves[i]))
BY_PARTS(floats_to_halves, __m256i, integer_halves[0], simde__m512, floats, 2,
         out.code_halves[i] = _mm256_cvtps_ph(in.float_halves[i], _MM_FROUND_TO_NEAREST_INT))

/* SLEEF's functions give the same bits at either width. */
#define BY_HALVES(name, half)                                                                      \
    BY_PARTS(name, simde__m512, floats, simde__m512, floats, 2,                                    \
             out.float_halves[i] = half(in.float_halves[i]))

BY_HALVES(Sleef_logf16_u10avx512f, Sleef_logf8_u10avx2)
BY_HALVES(Sleef_sinf16_u10avx512f, Sleef_sinf8_u10avx2)
BY_HALVES(Sleef_cosf16_u10avx512f, Sleef_cosf8_u10avx2)
BY_HALVES(Sleef_tanhf16_u35avx512f, Sleef_tanhf8_u35avx2)
BY_HALVES(Sleef_log1pf16_u10avx512f, Sleef_log1pf8_u10avx2)

static inline simde__m512 Sleef_powf16_u10avx512f(simde__m512 base, simde__m512 exponent)
{
    simde_lanes a = {.floats = base}, b = {.floats = exponent};
    for (int i = 0; i < 2; i++)
        a.float_halves[i] = Sleef_powf8_u10avx2(a.float_halves[i], b.float_halves[i]);
    return a.floats;
}

/* SIMDe's multiplies by 2^n, which can overflow where the result does not. */
static inline simde__m512 emulated_scalef(simde__m512 value, simde__m512 exponent)
{
    simde_lanes a = {.floats = value}, n = {.floats = exponent};
    for (int i = 0; i < 16; i++)
        a.f32[i] = isnan(n.f32[i]) ? n.f32[i] : ldexpf(a.f32[i], (int)n.f32[i]);
    return a.floats;
}

static inline float reduce_lanes(simde__m512 value, int largest)
{
    simde_lanes all = {.floats = value};
    for (int width = 8; width > 0; width /= 2)
        for (int i = 0; i < width; i++) {
            float a = all.f32[i], b = all.f32[i + width];
            all.f32[i] = largest ? (a > b ? a : b) : a + b;
        }
    return all.f32[0];
}

#undef _mm512_madd_epi16 /* its alias takes a mask by mistake */
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#undef _mm512_maskz_cvtps_ph
#define _mm512_maskz_cvtps_ph(all, a, to_nearest) floats_to_halves(a)
#undef _mm512_scalef_ps
#define _mm512_scalef_ps emulated_scalef
#undef _mm512_cvtepi8_epi32
#define _mm512_cvtepi8_epi32 widen_bytes
#define _mm512_cvtepi32_epi8 narrow_bytes
#define _mm512_cvtph_ps halves_to_floats
#define _mm512_cvtepu16_epi32 widen_codes
#define _mm512_cvtepi32_epi16 narrow_codes
#define _mm512_cvtepi32_ps integers_to_floats
#define _mm512_cvtps_epi32 floats_to_integers
#define _mm512_reduce_add_ps(a) reduce_lanes(a, 0)
#define _mm512_reduce_max_ps(a) reduce_lanes(a, 1)

#endif
