/* The SIMD primitives in plain C, one lane wide: the reference for the others. */
#ifndef AMPKIT_CPU_SIMD_SCALAR_H
#define AMPKIT_CPU_SIMD_SCALAR_H

#include "formats/half.h"

#include <math.h>
#include <stdbool.h>

#define SIMD_NAME(name) name##_scalar
#define VF_LANES 1

typedef float vf;
typedef bool vmask;

static inline vf vf_splat(float value)
{
    return value;
}

static inline vf vf_load(const float *src)
{
    return *src;
}

static inline void vf_store(float *dst, vf a)
{
    *dst = a;
}

static inline vf vf_load_bf16(const uint16_t *src)
{
    return bf16_to_float(*src);
}

static inline vf vf_load_f16(const uint16_t *src)
{
    return f16_to_float(*src);
}

/* The nearest value of the 16-bit format, still as float32. */
static inline vf vf_round_bf16(vf a)
{
    return bf16_to_float(bf16_from_float(a));
}

static inline vf vf_round_f16(vf a)
{
    return f16_to_float(f16_from_float(a));
}

static inline void vf_store_bf16(uint16_t *dst, vf a)
{
    *dst = bf16_from_float(a);
}

static inline void vf_store_f16(uint16_t *dst, vf a)
{
    *dst = f16_from_float(a);
}

static inline vf vf_add(vf a, vf b)
{
    return a + b;
}

static inline vf vf_sub(vf a, vf b)
{
    return a - b;
}

static inline vf vf_mul(vf a, vf b)
{
    return a * b;
}

static inline vf vf_div(vf a, vf b)
{
    return a / b;
}

/* Fused where the instruction set can. */
static inline vf vf_mul_add(vf a, vf b, vf c)
{
    return a * b + c;
}

static inline vf vf_neg(vf a)
{
    return -a;
}

static inline vf vf_abs(vf a)
{
    return fabsf(a);
}

/* These two give b if either is NaN. */
static inline vf vf_max(vf a, vf b)
{
    return a > b ? a : b;
}

static inline vf vf_min(vf a, vf b)
{
    return a < b ? a : b;
}

static inline vf vf_sqrt(vf a)
{
    return sqrtf(a);
}

static inline vf vf_exp(vf a)
{
    return expf(a);
}

static inline vf vf_log(vf a)
{
    return logf(a);
}

static inline vf vf_sin(vf a)
{
    return sinf(a);
}

static inline vf vf_cos(vf a)
{
    return cosf(a);
}

static inline vf vf_pow(vf a, vf b)
{
    return powf(a, b);
}

static inline vf vf_tanh(vf a)
{
    return tanhf(a);
}

static inline vf vf_erfc(vf a)
{
    return erfcf(a);
}

static inline vf vf_log1p(vf a)
{
    return log1pf(a);
}

static inline vmask vf_equal(vf a, vf b)
{
    return a == b;
}

static inline vmask vf_less(vf a, vf b)
{
    return a < b;
}

static inline vmask vf_less_equal(vf a, vf b)
{
    return a <= b;
}

static inline vmask vf_is_nan(vf a)
{
    return isnan(a);
}

static inline vmask vmask_or(vmask a, vmask b)
{
    return a || b;
}

static inline vf vf_select(vmask mask, vf if_true, vf if_false)
{
    return mask ? if_true : if_false;
}

static inline float vf_sum_lanes(vf a)
{
    return a;
}

/* For lanes that hold no NaN. */
static inline float vf_max_lanes(vf a)
{
    return a;
}

/* Lane j of rows[i] changes places with lane i of rows[j]. Bits are moved untouched. */
static inline void vf_transpose(const vf rows[VF_LANES])
{
    (void)rows;
}

#endif
