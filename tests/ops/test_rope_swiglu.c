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

static int64_t bytes_in_use(void)
{
    amp_memory_stats stats;
    assert_ok(amp_memory_get_stats("cpu", &stats, sizeof stats));
    return stats.bytes_in_use;
}

/* The sum of swiglu(gate, up) times a matrix, with the product filled in first unless `fill` is 0.
 */
static amp_tensor *mlp_loss(amp_tensor *gate, amp_tensor *up, amp_tensor *weight, double fill)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *hidden = amp_swiglu(gate, up);
    if (fill != 0)
        amp_fill(amp_detach(hidden), fill);
    return amp_scope_return(scope, amp_sum(amp_linear(hidden, weight, amp_none())));
}

TEST(the_next_layer_does_not_keep_swiglus_result)
{
    amp_tensor *gate = trainable(noise(AMP_DIMS(1, 50))), *up = noise(AMP_DIMS(1, 50));
    amp_tensor *weight = trainable(noise(AMP_DIMS(1, 50)));
    int64_t before = bytes_in_use();
    amp_tensor *loss = mlp_loss(gate, up, weight, 0);
    assert_int_equal(bytes_in_use() - before, sizeof(float));
    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.retain_graph = true;
    for (int32_t passes = 1; passes <= 2; passes++) {
        assert_ok(amp_backward_with(loss, &options));
        assert_close(amp_get_grad(weight), amp_mul(amp_swiglu(gate, up), amp_scalar(passes)), 0);
    }
    amp_fill(up, 1);
    assert_fails(amp_backward(loss), AMP_ERR_STATE, "changed in place");
}

TEST(a_result_of_swiglu_that_was_overwritten_is_kept)
{
    amp_tensor *gate = trainable(noise(AMP_DIMS(1, 2))), *weight = trainable(noise(AMP_DIMS(1, 2)));
    assert_ok(amp_backward(mlp_loss(gate, gate, weight, 3)));
    assert_values(amp_get_grad(weight), 3, 3);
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
        SCOPED(the_next_layer_does_not_keep_swiglus_result),
        SCOPED(a_result_of_swiglu_that_was_overwritten_is_kept),
        SCOPED(bad_input_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
