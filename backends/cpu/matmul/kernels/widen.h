/* Reading any operand type as fp32. `dtype` should be a constant. */
#ifndef AMPKIT_CPU_MATMUL_WIDEN_H
#define AMPKIT_CPU_MATMUL_WIDEN_H

#include "cpu/matmul/kernels/blocking.h"
#include "cpu/simd/float8.h"

#include <string.h>

static ALWAYS_INLINE vf widen_vector(const char *src, amp_dtype dtype)
{
    switch (dtype) {
    case AMP_BFLOAT16: return vf_load_bf16((const uint16_t *)src);
    case AMP_FLOAT16: return vf_load_f16((const uint16_t *)src);
    case AMP_FLOAT32: return vf_load((const float *)src);
    default: return vf_load_float8((const uint8_t *)src, dtype);
    }
}

static ALWAYS_INLINE void widen_element(float *dst, const char *src, amp_dtype dtype)
{
    switch (dtype) {
    case AMP_BFLOAT16: *dst = bf16_to_float(*(const uint16_t *)src); break;
    case AMP_FLOAT16: *dst = f16_to_float(*(const uint16_t *)src); break;
    case AMP_FLOAT32: memcpy(dst, src, sizeof *dst); break;
    default: *dst = float8_to_float(*(const uint8_t *)src, float8_format_of(dtype));
    }
}

#endif
