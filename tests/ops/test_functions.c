/* Functions of one value, and pow. */
#include "ops/values.h"

#include <float.h>
#include <math.h>

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double silu(double x)
{
    return x * sigmoid(x);
}

static double gelu(double x)
{
    return x * erfc(-x / sqrt(2)) / 2;
}

/* x (1 + tanh(u)) / 2, in a form that does not cancel. */
static double gelu_tanh(double x)
{
    double u = sqrt(2 / M_PI) * (x + 0.044715 * x * x * x);
    return x * exp(u) / (2 * cosh(u));
}

static const struct {
    amp_tensor *(*op)(amp_tensor *);
    double (*reference)(double);
    double from, to;
} functions[] = {
    {amp_exp, exp, -80, 80},   {amp_log, log, 0.01, 50},          {amp_sqrt, sqrt, 0.01, 50},
    {amp_tanh, tanh, -12, 12}, {amp_sigmoid, sigmoid, -80, 30},   {amp_silu, silu, -80, 30},
    {amp_gelu, gelu, -12, 12}, {amp_gelu_tanh, gelu_tanh, -9, 9},
};

/* A value may be off by four roundings, and by what two roundings of x would do to it. That
 * holds in the tails too, where the textbook forms cancel to 0. */
TEST(values_and_derivatives_are_accurate_to_a_few_roundings)
{
    enum { POINTS = 20001 };
    const double step = 1e-6;
    for (int32_t f = 0; f < LENGTH(functions); f++) {
        amp_tensor *x = amp_zeros(AMP_DIMS(POINTS), AMP_FLOAT32, "cpu");
        assert_ok(amp_fill_uniform(x, functions[f].from, functions[f].to, amp_default_generator()));
        amp_tensor *y = functions[f].op(trainable(x));
        assert_ok(amp_backward(amp_sum(y)));
        const double *at = values_of(x), *values = values_of(y),
                     *derivatives = values_of(amp_get_grad(x));
        for (int64_t i = 0; i < POINTS; i++) {
            double (*reference)(double) = functions[f].reference, exact = reference(at[i]);
            double derivative = (reference(at[i] + step) - reference(at[i] - step)) / (2 * step);
            assert_near(values[i], exact,
                        FLT_EPSILON * (4 * fabs(exact) + 2 * fabs(at[i] * derivative)));
            assert_near(derivatives[i], derivative, 4 * FLT_EPSILON * (1 + fabs(derivative)));
        }
    }
}

TEST(extremes_saturate_and_nan_goes_through)
{
    amp_tensor *x = FLOATS(-1e4, 0, 1e4, NAN);
    assert_values(amp_exp(x), 0, 1, INFINITY, NAN);
    assert_values(amp_log(FLOATS(-1, 0, 1, INFINITY)), NAN, -INFINITY, 0, INFINITY);
    assert_values(amp_sqrt(x), NAN, 0, 100, NAN);
    assert_values(amp_abs(x), 1e4, 0, 1e4, NAN);
    assert_values(amp_tanh(x), -1, 0, 1, NAN);
    assert_values(amp_sigmoid(x), 0, 0.5, 1, NAN);
    amp_tensor *(*const gates[])(amp_tensor *) = {amp_silu, amp_gelu, amp_gelu_tanh};
    for (int32_t i = 0; i < LENGTH(gates); i++) {
        amp_tensor *leaf = trainable(amp_clone(x)), *y = gates[i](leaf);
        assert_values(y, 0, 0, 1e4, NAN);
        assert_values(gates[i](FLOATS(INFINITY)), INFINITY);
        assert_ok(amp_backward(amp_sum(y)));
        assert_close(amp_get_grad(leaf), FLOATS(0, 0.5, 1, NAN), FLT_EPSILON);
    }
}

TEST(integers_give_floats_where_they_must)
{
    assert_int_equal(amp_tensor_dtype(amp_sqrt(INTEGERS(4))), AMP_FLOAT32);
    assert_int_equal(amp_tensor_dtype(amp_abs(INTEGERS(-4))), AMP_INT64);
    assert_values(amp_pow(INTEGERS(4, 9), amp_scalar(0.5)), 2, 3);
    assert_values(amp_pow(INTEGERS(2), amp_scalar(-1)), 0.5);
    assert_fails_null(amp_abs(amp_cast(INTEGERS(1), AMP_BOOL)), AMP_ERR_DTYPE, "bool");
    assert_fails_null(amp_gelu(amp_none()), AMP_ERR_ARGUMENT, "gelu");
}

TEST(a_square_is_exactly_a_product)
{
    amp_tensor *x = trainable(amp_randn(AMP_DIMS(999), AMP_FLOAT32, "cpu"));
    amp_tensor *square = amp_pow(x, amp_scalar(2));
    assert_close(square, amp_mul(x, x), 0);
    assert_ok(amp_backward(amp_sum(square)));
    assert_close(amp_get_grad(x), amp_add(x, x), 0);
}

TEST(integer_powers_are_exact_or_refused)
{
    amp_tensor *power = amp_pow(INTEGERS(3), amp_scalar_int(39));
    assert_int_equal(*(const int64_t *)amp_tensor_data(power), INT64_C(4052555153018976267));
    assert_values(amp_pow(INTEGERS(-1, 0, 1), amp_scalar_int((1 << 30) - 1)), -1, 0, 1);
    assert_fails_null(amp_pow(INTEGERS(2), amp_scalar_int(-1)), AMP_ERR_DTYPE, "cast an operand");
    assert_fails_null(amp_pow(INTEGERS(2), INTEGERS(2)), AMP_ERR_DTYPE, "plain number");
}

TEST(gradients_at_zero_are_finite_where_the_function_is_flat)
{
    amp_tensor *base = trainable(FLOATS(0, 0, 0)), *exponent = trainable(FLOATS(0, 1, 2));
    amp_tensor *powers = amp_pow(base, exponent);
    assert_values(powers, 1, 0, 0);
    amp_tensor *flat = amp_add(amp_pow(base, amp_scalar(0)), amp_abs(base));
    assert_ok(amp_backward(amp_sum(amp_add(powers, flat))));
    assert_values(amp_get_grad(base), 0, 1, 0);
    assert_values(amp_get_grad(exponent), 0, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(values_and_derivatives_are_accurate_to_a_few_roundings),
        SCOPED(extremes_saturate_and_nan_goes_through),
        SCOPED(integers_give_floats_where_they_must),
        SCOPED(a_square_is_exactly_a_product),
        SCOPED(integer_powers_are_exact_or_refused),
        SCOPED(gradients_at_zero_are_finite_where_the_function_is_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
