/* What autocast and backward tell the matmul: its role, what to round, and what to keep packed. */
#include "matrices.h"

enum { SIDE = 256, COUNT = SIDE * SIDE, LOW_BYTES = 2 * COUNT };

static amp_tensor *gaussian(bool requires_grad)
{
    amp_tensor *x = amp_randn((int64_t[]){SIDE, SIDE}, 2, AMP_FLOAT32, "cpu");
    assert_ok(amp_set_requires_grad(x, requires_grad));
    return x;
}

static void assert_same_values(amp_tensor *first, amp_tensor *second)
{
    static float values[2][COUNT];
    assert_ok(amp_tensor_read(first, values[0], AMP_FLOAT32, COUNT));
    assert_ok(amp_tensor_read(second, values[1], AMP_FLOAT32, COUNT));
    assert_memory_equal(values[0], values[1], sizeof values[0]);
}

static amp_memory_stats memory_now(void)
{
    amp_memory_stats stats;
    assert_ok(amp_memory_get_stats("cpu", &stats, sizeof stats));
    return stats;
}

static amp_tensor *linear_of_casts(amp_tensor *x, amp_tensor *weight)
{
    return amp_linear(amp_cast(x, AMP_FLOAT16), amp_cast(weight, AMP_FLOAT16), amp_none());
}

static int open_region(void **state)
{
    static amp_scope scope;
    scope = amp_scope_begin();
    *state = &scope;
    return amp_autocast_begin("cpu", AMP_FLOAT16);
}

static int close_region(void **state)
{
    amp_status status = amp_autocast_end();
    return status || amp_scope_end(*(amp_scope *)*state);
}

TEST(factors_that_nothing_keeps_are_rounded_with_no_copy)
{
    amp_tensor *x = gaussian(false), *weight = gaussian(false);
    int64_t before = memory_now().bytes_in_use;
    assert_ok(amp_memory_reset_peak("cpu"));
    amp_tensor *y = amp_linear(x, weight, amp_none());
    assert_int_equal(memory_now().peak_bytes_in_use - before, LOW_BYTES);
    assert_int_equal(amp_tensor_dtype(y), AMP_FLOAT16);
    assert_same_values(y, linear_of_casts(x, weight));
}

TEST(a_factor_that_backward_needs_is_still_a_copy)
{
    amp_tensor *x = gaussian(true), *weight = gaussian(false), *twin = amp_detach(x);
    assert_ok(amp_set_requires_grad(twin, true));
    amp_tensor *y = amp_linear(x, weight, amp_none()), *expected = linear_of_casts(twin, weight);
    assert_ok(amp_fill(weight, 0));
    assert_ok(amp_backward(amp_sum(y)));
    assert_ok(amp_backward(amp_sum(expected)));
    assert_same_values(amp_get_grad(x), amp_get_grad(twin));
}

TEST(a_weight_is_packed_on_its_second_use_and_is_never_stale)
{
    amp_tensor *x = gaussian(false), *weight = gaussian(true);
    assert_ok(amp_no_grad_begin());
    for (int use = 0; use < 6; use++) {
        if (use == 3)
            assert_ok(amp_add_inplace(weight, x));
        int64_t before = memory_now().bytes_in_use;
        amp_tensor *y = amp_linear(x, weight, amp_none());
        int64_t kept = memory_now().bytes_in_use - before - LOW_BYTES;
        assert_int_equal(kept > LOW_BYTES, use % 3 == 1);
        assert_same_values(y, linear_of_casts(x, weight));
    }
    assert_same_values(amp_matmul(x, weight), linear_of_casts(x, amp_transpose(weight, 0, 1)));
    assert_ok(amp_no_grad_end());
}

/* Both factors of this weight's gradient are mostly zeros, which only a gradient's role allows. */
static double fast_share_of_backward(bool create_graph)
{
    amp_tensor *one = amp_scalar(1), *weight = gaussian(true);
    amp_tensor *y = amp_linear(amp_relu(amp_sub(gaussian(false), one)), weight, amp_none());
    amp_tensor *loss = amp_sum(amp_mul(y, amp_relu(amp_sub(gaussian(false), one))));
    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.create_graph = create_graph;
    amp_matmul_stats before = stats_now();
    amp_list *inputs = amp_list_new();
    assert_ok(amp_list_append(inputs, "weight", weight));
    assert_non_null(amp_grad(loss, inputs, &options));
    return (double)stats_since(before).fast / (COUNT * SIDE);
}

TEST(backward_has_a_gradients_role_unless_it_is_recorded)
{
    assert_int_equal(fast_share_of_backward(false) > 0.9, has_fast_kernel());
    assert_true(fast_share_of_backward(true) < 0.5);
}

#define IN_REGION(test) cmocka_unit_test_setup_teardown(test, open_region, close_region)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_REGION(factors_that_nothing_keeps_are_rounded_with_no_copy),
        IN_REGION(a_factor_that_backward_needs_is_still_a_copy),
        IN_REGION(a_weight_is_packed_on_its_second_use_and_is_never_stale),
        IN_REGION(backward_has_a_gradients_role_unless_it_is_recorded),
    };
    amp_manual_seed(0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
