/* SIMD primitives for x86's dot products. A lane of `vf` serves here as 32 bits: an int32, a pair
 * of int16 or of bfloat16, or four bytes. */
#ifndef AMPKIT_CPU_SIMD_INTEGERS_H
#define AMPKIT_CPU_SIMD_INTEGERS_H

#include "cpu/simd/simd.h"

/* The low halves of the lanes, as pairs. */
static inline vf vf_pair_low_halves(vi first, vi second)
{
    return (vf)(((vu)first & 0xFFFF) | (vu)second << 16);
}

/* Their high halves, which are all of a value that bfloat16 holds. */
static inline vf vf_pair_high_halves(vf first, vf second)
{
    return (vf)((vu)first >> 16 | ((vu)second & 0xFFFF0000));
}

static inline vf vf_first_bf16(vf pairs)
{
    return (vf)((vu)pairs << 16);
}

static inline vf vf_second_bf16(vf pairs)
{
    return (vf)((vu)pairs & 0xFFFF0000);
}

/* The largest power of two that is not above a positive, normal value. */
static inline vf vf_floor_power_of_two(vf a)
{
    return (vf)((vu)a & 0x7F800000);
}

#if defined(SIMD_AVX512)

/* A bit for each lane. */
static inline uint32_t vmask_bits(vmask mask)
{
    return mask;
}

static inline vmask vmask_from_bits(uint32_t bits)
{
    return (vmask)bits;
}

static inline vf vf_abs_int16(vf pairs)
{
    return (vf)_mm512_abs_epi16((vi)pairs);
}

/* sum + the dot product of each lane's pairs. These are in assembly, and on one type, because
 * compilers otherwise move sums between registers and spill a tile that needs them all. */
static inline vf vf_dot_add_int16(vf a, vf b, vf sum)
{
#if defined(__AVX512F__)
    vf products;
    __asm__ volatile("vpmaddwd %2, %3, %1\n\tvpaddd %1, %0, %0"
                     : "+v"(sum), "=v"(products)
                     : "v"(a), "v"(b));
    return sum;
#else /* emulated */
    return (vf)_mm512_add_epi32((vi)sum, _mm512_madd_epi16((vi)a, (vi)b));
#endif
}

/* The same in one instruction, if isa_has_vnni(). */
static inline vf vf_dot_add_vnni(vf a, vf b, vf sum)
{
#if defined(__AVX512F__)
    __asm__ volatile("vpdpwssd %1, %2, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else /* emulated */
    return (vf)_mm512_dpwssd_epi32((vi)sum, (vi)a, (vi)b);
#endif
}

/* sum + the dot product of a's unsigned bytes and b's signed ones, if isa_has_vnni(). */
static inline vf vf_dot_add_bytes(vf a, vf b, vf sum)
{
#if defined(__AVX512F__)
    __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else /* emulated */
    return (vf)_mm512_dpbusd_epi32((vi)sum, (vi)a, (vi)b);
#endif
}

/* The same in each int16, for its two bytes. Their dot product saturates, and the sum wraps. */
static inline vf vf_dot_add_byte_pairs(vf a, vf b, vf sum)
{
#if defined(__AVX512F__)
    vf products;
    __asm__ volatile("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
                     : "+v"(sum), "=v"(products)
                     : "v"(a), "v"(b));
    return sum;
#else /* emulated */
    return (vf)_mm512_add_epi16((vi)sum, _mm512_maddubs_epi16((vi)a, (vi)b));
#endif
}

/* A bit for each bfloat16 that is subnormal, in the order of memory. */
static inline uint32_t vf_subnormal_bf16_bits(vf pairs)
{
    vi doubled = _mm512_add_epi16((vi)pairs, (vi)pairs); /* without the sign */
    return _mm512_cmple_epu16_mask(_mm512_sub_epi16(doubled, _mm512_set1_epi16(1)),
                                   _mm512_set1_epi16(0xFE));
}

/* sum + the dot product of each lane's pairs, if isa_has_bf16(). It treats subnormals as 0. */
static inline vf vf_dot_add_bf16(vf a, vf b, vf sum)
{
#if defined(__AVX512F__)
    __asm__ volatile("vdpbf16ps %1, %2, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else /* emulated */
    sum = vf_mul_add(vf_second_bf16(a), vf_second_bf16(b), sum);
    return vf_mul_add(vf_first_bf16(a), vf_first_bf16(b), sum);
#endif
}

#else

static inline uint32_t vmask_bits(vmask mask)
{
    return (uint32_t)_mm256_movemask_ps(mask);
}

static inline vmask vmask_from_bits(uint32_t bits)
{
    const vu lanes = {1, 2, 4, 8, 16, 32, 64, 128};
    return (vmask)((lanes & bits) != 0);
}

static inline vf vf_abs_int16(vf pairs)
{
    return (vf)_mm256_abs_epi16((vi)pairs);
}

static inline vf vf_dot_add_int16(vf a, vf b, vf sum)
{
    vf products;
    __asm__ volatile("vpmaddwd %2, %3, %1\n\tvpaddd %1, %0, %0"
                     : "+x"(sum), "=x"(products)
                     : "x"(a), "x"(b));
    return sum;
}

static inline vf vf_dot_add_vnni(vf a, vf b, vf sum)
{
    __asm__ volatile("%{vex%} vpdpwssd %1, %2, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
}

static inline vf vf_dot_add_bytes(vf a, vf b, vf sum)
{
    __asm__ volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
}

static inline vf vf_dot_add_byte_pairs(vf a, vf b, vf sum)
{
    vf products;
    __asm__ volatile("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
                     : "+x"(sum), "=x"(products)
                     : "x"(a), "x"(b));
    return sum;
}

#endif

#endif
