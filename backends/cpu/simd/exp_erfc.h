/* exp and erfc for every vector instruction set, which supplies two primitives beyond scalar.h's:
 *
 *     vf_sub_mul(a, b, c)               a - b * c, rounded once
 *     vf_times_power_of_two(a, biased)  a * 2^n, where `biased` is n + EXPONENT_BIAS. It is rounded
 *                                       once, and reaches the subnormals and infinity.
 */
#ifndef AMPKIT_CPU_SIMD_EXP_ERFC_H
#define AMPKIT_CPU_SIMD_EXP_ERFC_H

static inline vf vf_polynomial(vf x, const float *falling_coefficients, int count)
{
    vf sum = vf_splat(falling_coefficients[0]);
    for (int i = 1; i < count; i++)
        sum = vf_mul_add(sum, x, vf_splat(falling_coefficients[i]));
    return sum;
}

/* Softmax, gelu and the losses depend on its speed, and a call of SLEEF's costs twice as much. It
 * is 2^n exp(r), with |r| <= ln(2) / 2 and a minimax fit for exp(r); the error is about one ulp. */
static inline vf vf_exp(vf a)
{
    static const float fit[] = {
        0.00138145592F, 0.00836873613F, 0.041668389F, 0.166665211F, 0.49999994F, 1, 1};
    const vf rounder = vf_splat(EXPONENT_BIAS);
    a = vf_max(vf_splat(-176), vf_min(vf_splat(89), a));
    vf biased = vf_mul_add(a, vf_splat(1.44269504F), rounder), n = vf_sub(biased, rounder);
    vf r = vf_mul_add(n, vf_splat(-0x1.62e4p-1F), a); /* ln(2), in two parts */
    r = vf_mul_add(n, vf_splat(-0x1.7f7d1cp-20F), r);
    return vf_times_power_of_two(vf_polynomial(r, fit, 7), biased);
}

/* SLEEF's erf and erfc are several times slower. For z >= 0 this is exp(-z^2) t P(t), with
 * t = 1 / (1 + 0.4 z) and P a minimax fit whose relative error is below 2^-23. */
static inline vf vf_erfc(vf a)
{
    static const float fit[] = {0.0414353758F, -0.141212925F, 0.0858495459F,
                                0.0858152509F, 0.0812545493F, 0.192749172F,
                                0.20205389F,   0.226419583F,  0.225635618F};
    vf z = vf_min(vf_splat(11), vf_abs(a)), minus_square = vf_mul(z, vf_neg(z));
    vf bell = vf_exp(minus_square);
    vf t = vf_div(vf_splat(1), vf_mul_add(z, vf_splat(0.4F), vf_splat(1)));
    vf sum = vf_polynomial(t, fit, 9);
    /* The exponential magnifies what rounding took from z^2, so that is given back. */
    vf factor = vf_mul(t, vf_sub_mul(sum, sum, vf_mul_add(z, z, minus_square)));
    vf tail = vf_mul(bell, factor);
    return vf_select(vf_less(a, vf_splat(0)), vf_sub(vf_splat(2), tail), tail);
}

#endif
