/* The vector vocabulary. A kernel includes this header and is compiled once per instruction
 * set, with SIMD_<ISA> defined; SIMD_NAME() keeps the copies' symbols apart.
 *
 * `vf` is VF_LANES floats, and `vmask` a truth value per lane. scalar.h shows what each
 * word means. Loads and stores need no alignment. */
#ifndef AMPKIT_CPU_SIMD_H
#define AMPKIT_CPU_SIMD_H

/* Adding this to a float rounds it to an integer n, and leaves n + 2 * 127 in the low bits. */
#define EXPONENT_BIAS (0x1.8p23F + 254)

#if defined(SIMD_AVX512)
#include "cpu/simd/avx512.h"
#elif defined(SIMD_AVX2)
#include "cpu/simd/avx2.h"
#elif defined(SIMD_NEON)
#include "cpu/simd/neon.h"
#else
#include "cpu/simd/scalar.h"
#endif

/* A vf's bits, as unsigned integers. */
typedef uint32_t vu __attribute__((vector_size(sizeof(vf))));

#if VF_LANES > 1
#include "cpu/simd/curves.h"
#endif

/* Unlike vf_max() and vf_min(), these give NaN if either operand is. */
static inline vf vf_maximum(vf a, vf b)
{
    return vf_select(vf_is_nan(a), a, vf_max(a, b));
}

static inline vf vf_minimum(vf a, vf b)
{
    return vf_select(vf_is_nan(a), a, vf_min(a, b));
}

#endif
