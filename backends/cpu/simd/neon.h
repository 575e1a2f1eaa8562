/* The SIMD primitives on 64-bit Arm's NEON. */
#ifndef AMPKIT_CPU_SIMD_NEON_H
#define AMPKIT_CPU_SIMD_NEON_H

#include <arm_neon.h>
#include <sleef.h>
#include <stdint.h>

#define SIMD_NAME(name) name##_neon
#define VF_LANES 4

typedef float32x4_t vf;
typedef uint32x4_t vmask;

static inline vf vf_splat(float value)
{
    return vdupq_n_f32(value);
}

static inline vf vf_load(const float *src)
{
    return vld1q_f32(src);
}

static inline void vf_store(float *dst, vf a)
{
    vst1q_f32(dst, a);
}

static inline vmask vf_equal(vf a, vf b)
{
    return vceqq_f32(a, b);
}

static inline vmask vf_less(vf a, vf b)
{
    return vcltq_f32(a, b);
}

static inline vmask vf_less_equal(vf a, vf b)
{
    return vcleq_f32(a, b);
}

static inline vmask vf_is_nan(vf a)
{
    return vmvnq_u32(vceqq_f32(a, a));
}

static inline vmask vmask_or(vmask a, vmask b)
{
    return vorrq_u32(a, b);
}

static inline vf vf_select(vmask mask, vf if_true, vf if_false)
{
    return vbslq_f32(mask, if_true, if_false);
}

static inline vf vf_load_bf16(const uint16_t *src)
{
    return vreinterpretq_f32_u32(vshll_n_u16(vld1_u16(src), 16));
}

static inline vf vf_load_f16(const uint16_t *src)
{
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(src)));
}

static inline uint16x4_t bf16_codes(vf a)
{
    uint32x4_t bits = vreinterpretq_u32_f32(a);
    uint32x4_t odd = vandq_u32(vshrq_n_u32(bits, 16), vdupq_n_u32(1));
    uint32x4_t rounded = vaddq_u32(bits, vaddq_u32(odd, vdupq_n_u32(0x7FFF)));
    uint32x4_t quiet = vorrq_u32(bits, vdupq_n_u32(0x400000));
    return vshrn_n_u32(vbslq_u32(vceqq_f32(a, a), rounded, quiet), 16);
}

static inline vf vf_round_bf16(vf a)
{
    return vreinterpretq_f32_u32(vshll_n_u16(bf16_codes(a), 16));
}

static inline vf vf_round_f16(vf a)
{
    return vcvt_f32_f16(vcvt_f16_f32(a));
}

static inline void vf_store_bf16(uint16_t *dst, vf a)
{
    vst1_u16(dst, bf16_codes(a));
}

static inline void vf_store_f16(uint16_t *dst, vf a)
{
    vst1_u16(dst, vreinterpret_u16_f16(vcvt_f16_f32(a)));
}

static inline vf vf_add(vf a, vf b)
{
    return vaddq_f32(a, b);
}

static inline vf vf_sub(vf a, vf b)
{
    return vsubq_f32(a, b);
}

static inline vf vf_mul(vf a, vf b)
{
    return vmulq_f32(a, b);
}

static inline vf vf_div(vf a, vf b)
{
    return vdivq_f32(a, b);
}

static inline vf vf_mul_add(vf a, vf b, vf c)
{
    return vfmaq_f32(c, a, b);
}

static inline vf vf_sub_mul(vf a, vf b, vf c)
{
    return vfmsq_f32(a, b, c);
}

static inline vf vf_neg(vf a)
{
    return vnegq_f32(a);
}

static inline vf vf_abs(vf a)
{
    return vabsq_f32(a);
}

static inline vf vf_sqrt(vf a)
{
    return vsqrtq_f32(a);
}

/* Not NEON's own maximum and minimum, which treat NaN and the zeros otherwise. */
static inline vf vf_max(vf a, vf b)
{
    return vf_select(vf_less(b, a), a, b);
}

static inline vf vf_min(vf a, vf b)
{
    return vf_select(vf_less(a, b), a, b);
}

static inline vf vf_times_power_of_two(vf a, vf biased)
{
    uint32x4_t whole = vreinterpretq_u32_f32(biased), half = vshrq_n_u32(whole, 1);
    vf first = vreinterpretq_f32_u32(vshlq_n_u32(half, 23));
    vf second = vreinterpretq_f32_u32(vshlq_n_u32(vsubq_u32(whole, half), 23));
    return vf_mul(vf_mul(a, first), second);
}

static inline vf vf_log(vf a)
{
    return Sleef_logf4_u10advsimd(a);
}

static inline vf vf_sin(vf a)
{
    return Sleef_sinf4_u10advsimd(a);
}

static inline vf vf_cos(vf a)
{
    return Sleef_cosf4_u10advsimd(a);
}

static inline vf vf_tanh(vf a)
{
    return Sleef_tanhf4_u35advsimd(a);
}

static inline vf vf_log1p(vf a)
{
    return Sleef_log1pf4_u10advsimd(a);
}

static inline vf vf_pow(vf a, vf b)
{
    return Sleef_powf4_u10advsimd(a, b);
}

static inline float vf_sum_lanes(vf a)
{
    return vaddvq_f32(a);
}

static inline float vf_max_lanes(vf a)
{
    return vmaxvq_f32(a);
}

static inline void vf_transpose(vf rows[VF_LANES])
{
    float32x4x2_t even = vzipq_f32(rows[0], rows[2]), odd = vzipq_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(even.val[0], odd.val[0]);
    rows[1] = vzip2q_f32(even.val[0], odd.val[0]);
    rows[2] = vzip1q_f32(even.val[1], odd.val[1]);
    rows[3] = vzip2q_f32(even.val[1], odd.val[1]);
}

#endif
