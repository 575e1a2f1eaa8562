/* The SIMD primitives. A kernel includes this header and is compiled once per instruction set, with
 * SIMD_<ISA> defined; SIMD_NAME() keeps the copies' symbols apart.
 *
 * `vf` is VF_LANES floats, and `vmask` a truth value per lane. scalar.h shows what each one means.
 * Loads and stores need no alignment. */
#ifndef AMPKIT_CPU_SIMD_H
#define AMPKIT_CPU_SIMD_H

#include <string.h>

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
#include "cpu/simd/exp_erfc.h"
#endif

/* Loading and storing the first bytes of a vector, fewer than all. The rest load as zeros. */
#if defined(SIMD_AVX512) && defined(__AVX512F__)

static inline vf vf_load_bytes(const void *src, int64_t bytes)
{
    return (vf)_mm512_maskz_loadu_epi8(((__mmask64)1 << bytes) - 1, src);
}

static inline void vf_store_bytes(void *dst, vf a, int64_t bytes)
{
    _mm512_mask_storeu_epi8(dst, ((__mmask64)1 << bytes) - 1, (vi)a);
}

#else

static inline vf vf_load_bytes(const void *src, int64_t bytes)
{
    vf result = vf_splat(0);
    memcpy(&result, src, bytes);
    return result;
}

static inline void vf_store_bytes(void *dst, vf a, int64_t bytes)
{
    memcpy(dst, &a, bytes);
}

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
