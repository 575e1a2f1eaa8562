#include "cpu/kernels/opcodes.h"

#include <math.h>

static inline vf vf_from_mask(vmask mask)
{
    return vf_select(mask, vf_splat(1), vf_splat(0));
}

__attribute__((always_inline)) static inline vf apply_float32(amp_opcode opcode, vf a, vf b, vf c)
{
    switch (opcode) {
    case AMP_OP_ADD: return vf_add(a, b);
    case AMP_OP_SUB: return vf_sub(a, b);
    case AMP_OP_MUL: return vf_mul(a, b);
    case AMP_OP_DIV: return vf_div(a, b);
    case AMP_OP_MUL_ADD: return vf_mul_add(a, b, c);
    case AMP_OP_NEG: return vf_neg(a);
    case AMP_OP_ABS: return vf_abs(a);
    case AMP_OP_MAX: return vf_maximum(a, b);
    case AMP_OP_MIN: return vf_minimum(a, b);
    case AMP_OP_EQUAL: return vf_from_mask(vf_equal(a, b));
    case AMP_OP_LESS: return vf_from_mask(vf_less(a, b));
    case AMP_OP_LESS_EQUAL: return vf_from_mask(vf_less_equal(a, b));
    case AMP_OP_SELECT: return vf_select(vf_equal(a, vf_splat(0)), c, b);
    case AMP_OP_SQRT: return vf_sqrt(a);
    case AMP_OP_EXP: return vf_exp(a);
    case AMP_OP_LOG: return vf_log(a);
    case AMP_OP_SIN: return vf_sin(a);
    case AMP_OP_COS: return vf_cos(a);
    case AMP_OP_POW: return vf_pow(a, b);
    case AMP_OP_TANH: return vf_tanh(a);
    case AMP_OP_ERFC: return vf_erfc(a);
    case AMP_OP_LOG1P: return vf_log1p(a);
    case AMP_OP_TO_BFLOAT16: return vf_round_bf16(a);
    case AMP_OP_TO_FLOAT16: return vf_round_f16(a);
    default: return a;
    }
}

static inline double apply_float64(amp_opcode opcode, double a, double b, double c)
{
    switch (opcode) {
    case AMP_OP_ADD: return a + b;
    case AMP_OP_SUB: return a - b;
    case AMP_OP_MUL: return a * b;
    case AMP_OP_DIV: return a / b;
    case AMP_OP_MUL_ADD: return a * b + c;
    case AMP_OP_NEG: return -a;
    case AMP_OP_ABS: return fabs(a);
    case AMP_OP_MAX: return a > b || isnan(a) ? a : b;
    case AMP_OP_MIN: return a < b || isnan(a) ? a : b;
    case AMP_OP_EQUAL: return a == b;
    case AMP_OP_LESS: return a < b;
    case AMP_OP_LESS_EQUAL: return a <= b;
    case AMP_OP_SELECT: return a != 0 ? b : c;
    case AMP_OP_SQRT: return sqrt(a);
    case AMP_OP_EXP: return exp(a);
    case AMP_OP_LOG: return log(a);
    case AMP_OP_SIN: return sin(a);
    case AMP_OP_COS: return cos(a);
    case AMP_OP_POW: return pow(a, b);
    case AMP_OP_TO_FLOAT32: return (float)a;
    case AMP_OP_TANH: return tanh(a);
    case AMP_OP_ERFC: return erfc(a);
    case AMP_OP_LOG1P: return log1p(a);
    default: return a;
    }
}

/* Overflow wraps. */
static inline int64_t apply_int64(amp_opcode opcode, int64_t a, int64_t b, int64_t c)
{
    switch (opcode) {
    case AMP_OP_ADD: return (int64_t)((uint64_t)a + (uint64_t)b);
    case AMP_OP_SUB: return (int64_t)((uint64_t)a - (uint64_t)b);
    case AMP_OP_MUL: return (int64_t)((uint64_t)a * (uint64_t)b);
    case AMP_OP_MUL_ADD: return (int64_t)((uint64_t)a * (uint64_t)b + (uint64_t)c);
    case AMP_OP_NEG: return (int64_t)(0 - (uint64_t)a);
    case AMP_OP_ABS: return a < 0 ? (int64_t)(0 - (uint64_t)a) : a;
    case AMP_OP_MAX: return max_int(a, b);
    case AMP_OP_MIN: return min_int(a, b);
    case AMP_OP_EQUAL: return a == b;
    case AMP_OP_LESS: return a < b;
    case AMP_OP_LESS_EQUAL: return a <= b;
    case AMP_OP_SELECT: return a != 0 ? b : c;
    default: return a;
    }
}

#define AT(type, value, i) ((const type *)(value).data + ((i) & (value).mask))

__attribute__((always_inline)) static inline void loop_float32(amp_opcode opcode, float *dst,
                                                               block_value a, block_value b,
                                                               block_value c, int64_t count)
{
    int64_t i = 0;
    for (; i + UNIFORM_FLOATS <= count; i += UNIFORM_FLOATS)
#pragma GCC unroll 4
        for (int64_t j = 0; j < UNIFORM_FLOATS; j += VF_LANES)
            vf_store(dst + i + j,
                     apply_float32(opcode, vf_load(AT(float, a, i) + j),
                                   vf_load(AT(float, b, i) + j), vf_load(AT(float, c, i) + j)));
    for (; i < count; i += VF_LANES)
        vf_store(dst + i, apply_float32(opcode, vf_load(AT(float, a, i)), vf_load(AT(float, b, i)),
                                        vf_load(AT(float, c, i))));
}

#define OWN_LOOP(constant_opcode)                                                                  \
    case constant_opcode: loop_float32(constant_opcode, dst, a, b, c, count); break

/* Cheap and common opcodes each get a loop with no switch in it. For the others the switch is
 * negligible. */
static void run_float32(amp_opcode opcode, float *dst, block_value a, block_value b, block_value c,
                        int64_t count)
{
    switch (opcode) {
        OWN_LOOP(AMP_OP_ADD);
        OWN_LOOP(AMP_OP_SUB);
        OWN_LOOP(AMP_OP_MUL);
        OWN_LOOP(AMP_OP_DIV);
        OWN_LOOP(AMP_OP_MUL_ADD);
        OWN_LOOP(AMP_OP_NEG);
        OWN_LOOP(AMP_OP_ABS);
        OWN_LOOP(AMP_OP_MAX);
        OWN_LOOP(AMP_OP_MIN);
        OWN_LOOP(AMP_OP_EQUAL);
        OWN_LOOP(AMP_OP_LESS);
        OWN_LOOP(AMP_OP_LESS_EQUAL);
        OWN_LOOP(AMP_OP_SELECT);
        OWN_LOOP(AMP_OP_SQRT);
        OWN_LOOP(AMP_OP_EXP);
        OWN_LOOP(AMP_OP_ERFC);
        OWN_LOOP(AMP_OP_TO_BFLOAT16);
        OWN_LOOP(AMP_OP_TO_FLOAT16);
    default: loop_float32(opcode, dst, a, b, c, count);
    }
}

void run_opcode(amp_opcode opcode, amp_dtype compute, void *dst, block_value a, block_value b,
                block_value c, int64_t count)
{
    if (compute == AMP_FLOAT32)
        run_float32(opcode, dst, a, b, c, count);
    else if (compute == AMP_FLOAT64)
        for (int64_t i = 0; i < count; i++)
            ((double *)dst)[i] =
                apply_float64(opcode, *AT(double, a, i), *AT(double, b, i), *AT(double, c, i));
    else
        for (int64_t i = 0; i < count; i++)
            ((int64_t *)dst)[i] =
                apply_int64(opcode, *AT(int64_t, a, i), *AT(int64_t, b, i), *AT(int64_t, c, i));
}
