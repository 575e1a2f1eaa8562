/* What the descriptors' tests leave: the formulas themselves, layouts, and what is kept. */
#include "ops/values.h"

static amp_tensor *noise(const int64_t *shape, int32_t ndim)
{
    return amp_randn(shape, ndim, AMP_FLOAT32, "cpu");
}

TEST(rope_is_its_formula_and_keeps_a_transposed_layout)
{
    amp_tensor *x = amp_transpose(noise(AMP_DIMS(2, 5, 3, 40)), 1, 2);
    amp_tensor *cos = noise(AMP_DIMS(2, 1, 5, 40)), *sin = noise(AMP_DIMS(5, 40));
    amp_tensor *halves[] = {amp_neg(amp_narrow(x, -1, 20, 20)), amp_narrow(x, -1, 0, 20)};
    amp_tensor *y = amp_rope(x, cos, sin);
    assert_close(y, amp_add(amp_mul(x, cos), amp_mul(amp_cat(halves, 2, -1), sin)),
                 32 * FLOAT_ROUNDOFF);
    assert_memory_equal(amp_tensor_strides(y), amp_tensor_strides(x), 4 * sizeof(int64_t));
}

TEST(rope_under_autocast_leaves_its_factors_in_float32)
{
    amp_tensor *x = amp_cast(noise(AMP_DIMS(1, 2, 5, 32)), AMP_BFLOAT16);
    amp_tensor *cos = noise(AMP_DIMS(5, 32)), *sin = noise(AMP_DIMS(5, 32));
    amp_tensor *expected = amp_cast(amp_rope(amp_cast(x, AMP_FLOAT32), cos, sin), AMP_BFLOAT16);
    amp_autocast_begin("cpu", AMP_BFLOAT16);
    assert_close(amp_rope(x, cos, sin), expected, 0);
    amp_autocast_end();
}

/* It is large enough for the activation to be looked up. */
TEST(swiglu_is_its_formula_rounded_once)
{
    amp_tensor *low[2], *wide[2];
    for (int32_t i = 0; i < 2; i++) {
        low[i] = amp_cast(noise(AMP_DIMS(400, 1000)), AMP_BFLOAT16);
        wide[i] = trainable(amp_cast(low[i], AMP_FLOAT32));
        trainable(low[i]);
    }
    amp_tensor *y = amp_swiglu(low[0], low[1]), *expected = amp_mul(amp_silu(wide[0]), wide[1]);
    assert_int_equal(amp_tensor_dtype(y), AMP_BFLOAT16);
    assert_close(y, expected, 0x1p-8);
    assert_ok(amp_backward(amp_add(amp_sum(y), amp_sum(expected))));
    for (int32_t i = 0; i < 2; i++)
        assert_close(amp_get_grad(low[i]), amp_get_grad(wide[i]), 0x1p-8);
}

TEST(bad_input_is_refused)
{
    amp_tensor *x = noise(AMP_DIMS(1, 2, 3, 4)), *row = noise(AMP_DIMS(4));
    assert_fails_null(amp_rope(row, row, row), AMP_ERR_SHAPE, "[batch, heads, tokens, head_dim]");
    assert_fails_null(amp_rope(amp_narrow(x, -1, 0, 3), row, row), AMP_ERR_SHAPE, "even");
    assert_fails_null(amp_rope(x, row, noise(AMP_DIMS(3, 2))), AMP_ERR_SHAPE, "sin has shape");
    assert_fails_null(amp_rope(x, amp_cast(row, AMP_INT64), row), AMP_ERR_DTYPE, "cos");
    assert_fails_null(amp_swiglu(x, row), AMP_ERR_SHAPE, "the same");
    assert_fails_null(amp_swiglu(row, amp_cast(row, AMP_INT64)), AMP_ERR_DTYPE, "up");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(rope_is_its_formula_and_keeps_a_transposed_layout),
        SCOPED(rope_under_autocast_leaves_its_factors_in_float32),
        SCOPED(swiglu_is_its_formula_rounded_once),
        SCOPED(bad_input_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
