/* The one conversion between element types. */
#ifndef AMPKIT_CPU_KERNELS_CONVERT_H
#define AMPKIT_CPU_KERNELS_CONVERT_H

#include "cpu/kernels/kernels.h"
#include "cpu/simd/float8.h"

#define convert_dense SIMD_NAME(convert_dense)
#define load_floats SIMD_NAME(load_floats)

/* Kernels convert this many elements at a time, which stay in the first-level cache. */
enum { BLOCK_ELEMENTS = 1024 };

/* From element `i` on, of a floating-point type other than float64, which should be a constant. */
__attribute__((always_inline)) static inline vf load_vector(const void *src, amp_dtype dtype,
                                                            int64_t i)
{
    if (dtype_is_float8(dtype))
        return vf_load_float8((const uint8_t *)src + i, dtype);
    if (dtype == AMP_FLOAT32)
        return vf_load((const float *)src + i);
    const uint16_t *codes = (const uint16_t *)src + i;
    return dtype == AMP_BFLOAT16 ? vf_load_bf16(codes) : vf_load_f16(codes);
}

/* The same for float32 and the 16-bit types. */
__attribute__((always_inline)) static inline void store_vector(void *dst, amp_dtype dtype,
                                                               int64_t i, vf values)
{
    if (dtype == AMP_FLOAT32)
        vf_store((float *)dst + i, values);
    else if (dtype == AMP_BFLOAT16)
        vf_store_bf16((uint16_t *)dst + i, values);
    else
        vf_store_f16((uint16_t *)dst + i, values);
}

void convert_dense(void *dst, amp_dtype dst_dtype, const void *src, amp_dtype src_dtype,
                   int64_t count);

/* Gives `count` elements as floats that whole vectors can read: `src` itself if it is
 * already so, else `block`, with the last vector filled up with `padding`. */
const float *load_floats(float *block, const void *src, amp_dtype dtype, int64_t count,
                         float padding);

#endif
