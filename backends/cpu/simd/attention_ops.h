/* SIMD primitives that attention needs beyond those of simd.h. */
#ifndef AMPKIT_CPU_SIMD_ATTENTION_OPS_H
#define AMPKIT_CPU_SIMD_ATTENTION_OPS_H

#include "cpu/simd/simd.h"
#include "formats/philox.h"

/* ---- exp(a) for a <= 0 ---- */

#if VF_LANES > 1

/* It costs little more than half of vf_exp(), since it cannot overflow, gives 0 below 2^-126.5,
 * and reduces its argument in one step. The relative error is below (3 + |a| / 4) * 2^-24. */
static inline vf vf_exp_nonpositive(vf a)
{
    /* A minimax fit of 2^r for |r| <= 1/2, which is exact at 0. */
    static const float fit[] = {0.00132647273F, 0.00967151299F, 0.0555073358F,
                                0.240222424F,   0.693147004F,   1};
    /* Adding this rounds to an integer n, and leaves the exponent field of 2^n in the low bits. */
    const vf rounder = vf_splat(0x1.8p23F + 127), log2_e = vf_splat(1.44269504F);
    a = vf_max(vf_splat(-88), a); /* n = -127, whose field is that of 0 */
    vf biased = vf_mul_add(a, log2_e, rounder);
    vf r = vf_mul_add(a, log2_e, vf_sub(rounder, biased));
    return vf_mul(vf_polynomial(r, fit, 6), (vf)((vu)biased << 23));
}

#else

static inline vf vf_exp_nonpositive(vf a)
{
    return vf_exp(a);
}

#endif

/* ---- Philox: lane i of draws[j] is the top 24 bits of word j at counter + i * step ---- */

#if defined(SIMD_AVX512) || defined(SIMD_AVX2)

typedef uint64_t vu64 __attribute__((vector_size(sizeof(vf))));
typedef int32_t vi32 __attribute__((vector_size(sizeof(vf))));

/* The whole product of each lane's low half. */
static inline vu64 vu64_mul_low(vu64 a, uint32_t factor)
{
#if defined(SIMD_AVX512)
    return (vu64)_mm512_mul_epu32((__m512i)a, _mm512_set1_epi64(factor));
#else
    return (vu64)_mm256_mul_epu32((__m256i)a, _mm256_set1_epi64x(factor));
#endif
}

/* philox() on the low halves of the lanes. The high halves fill with bits that nothing reads. */
static inline void vu64_philox_round(vu64 x[4], uint64_t key, uint64_t round)
{
    vu64 first = vu64_mul_low(x[0], 0xD2511F53), second = vu64_mul_low(x[2], 0xCD9E8D57);
    x[0] = (second >> 32) ^ x[1] ^ (key + round * 0x9E3779B9);
    x[1] = second;
    x[2] = (first >> 32) ^ x[3] ^ ((key >> 32) + round * 0xBB67AE85);
    x[3] = first;
}

static inline void vf_philox(vf draws[4], uint64_t key, uint64_t counter, uint64_t step)
{
    vu64 offsets = {0};
    for (int i = 0; i < VF_LANES / 2; i++)
        offsets[i] = 2 * step * (uint64_t)i;
    vu64 evens = offsets + counter, odds = evens + step;
    vu64 even[4] = {evens, evens >> 32}, odd[4] = {odds, odds >> 32};
#pragma GCC unroll 10
    for (uint64_t round = 0; round < 10; round++) {
        vu64_philox_round(even, key, round);
        vu64_philox_round(odd, key, round);
    }
    for (int j = 0; j < 4; j++) {
        vu words = (vu)((even[j] & UINT32_MAX) | odd[j] << 32);
        draws[j] = __builtin_convertvector((vi32)(words >> 8), vf);
    }
}

#else

static inline void vf_philox(vf draws[4], uint64_t key, uint64_t counter, uint64_t step)
{
    float lanes[4][VF_LANES];
    for (int i = 0; i < VF_LANES; i++) {
        philox_words words = philox(key, counter + step * (uint64_t)i);
        for (int j = 0; j < 4; j++)
            lanes[j][i] = (float)(words.word[j] >> 8);
    }
    for (int j = 0; j < 4; j++)
        draws[j] = vf_load(lanes[j]);
}

#endif

/* ---- Lanes that each hold a pair of bfloat16, if isa_has_bf16() ----
 *
 * They are in assembly, so that the compiler need not be told that it may use the extension. */

#if defined(SIMD_AVX512)
#include "cpu/simd/integers.h"

#define SIMD_HAS_BF16_PAIRS

/* The lanes of `first` and then those of `second`, rounded; neighbours make a pair. */
static inline vf vf_pair_neighbours(vf first, vf second)
{
    vf pairs;
#if defined(__AVX512F__)
    __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(pairs) : "v"(first), "v"(second));
#else /* emulated */
    vf_store_bf16((uint16_t *)&pairs, first);
    vf_store_bf16((uint16_t *)&pairs + VF_LANES, second);
#endif
    return pairs;
}

/* Each lane of `first`, rounded, makes a pair with the same lane of `second`. */
static inline vf vf_pair_lanes(vf first, vf second)
{
    const vu lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vf)_mm512_permutexvar_epi16((__m512i)(lane | (lane + VF_LANES) << 16),
                                        (__m512i)vf_pair_neighbours(first, second));
}

#endif

#endif
