/* The back end on the small device of limited_opencl.h. */
#include "gpu/limited_opencl.h"
#include "gpu/twins.h"

TEST(a_tensor_past_the_largest_allocation_is_told_so)
{
    amp_scope scope = amp_scope_begin();
    assert_non_null(amp_empty(AMP_DIMS(LIMITED_ALLOCATION), AMP_BOOL, gpu_name));
    assert_ok(amp_scope_end(scope));
    assert_fails_null(amp_empty(AMP_DIMS(LIMITED_ALLOCATION + 1), AMP_BOOL, gpu_name),
                      AMP_ERR_MEMORY,
                      "4198401 bytes is more than the 4198400 that its driver allows");
}

/* The library would need `a` in float32, which is twice the size. */
TEST(a_matmul_whose_temporaries_would_be_too_large_runs_without_them)
{
    enum { M = 2048, N = 8, K = LIMITED_ALLOCATION / 2 / M };
    twin a = twin_random(AMP_FLOAT16, M * K, 2, 1), b = twin_random(AMP_FLOAT16, K * N, 2, 1);
    twin out = twin_random(AMP_FLOAT32, M * N, 0, 0);
    EACH_SIDE(side)
    {
        amp_matmul_launch launch = {sizeof launch,
                                    1,
                                    M,
                                    N,
                                    K,
                                    {out.on[side], N, 1, 0},
                                    {a.on[side], K, 1, 0},
                                    {b.on[side], N, 1, 0},
                                    .alpha = 1,
                                    .precision = AMP_FLOAT32,
                                    .mode = AMP_MATMUL_EXACT,
                                    .stats = &(amp_matmul_stats){0}};
        assert_ok(CALL(side, matmul, &launch));
    }
    assert_twins_agree(out, 0);
}

TEST(float64_is_refused_by_name)
{
    amp_scope scope = amp_scope_begin();
    amp_sum(amp_to_device(amp_zeros(AMP_DIMS(3), AMP_FLOAT64, "cpu"), gpu_name));
    assert_fails(amp_scope_end(scope), AMP_ERR_DTYPE, "float64");
}

/* The scaler and the bias corrections are in float64 wherever there is one. */
static double loss_after_training(const char *device)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *weight = amp_full(0.5, AMP_DIMS(5000), AMP_FLOAT32, device), *loss = NULL;
    amp_list *parameters = amp_list_new();
    amp_set_requires_grad(weight, true);
    amp_list_append(parameters, "weight", weight);
    amp_optimizer *optimizer = amp_adamw(parameters, 0.05);
    amp_scaler *scaler = amp_scaler_new(device, NULL);
    for (int step = 0; step < 4; step++) {
        amp_optimizer_zero_grad(optimizer);
        loss = amp_sum(amp_mul(weight, weight));
        amp_backward(amp_scaler_scale(scaler, loss));
        amp_scaler_step(scaler, optimizer);
        amp_scaler_update(scaler);
    }
    double value = amp_item(loss);
    assert_ok(amp_scope_end(scope));
    return value;
}

TEST(a_scaled_step_needs_neither_float64_nor_large_groups)
{
    double expected = loss_after_training("cpu");
    assert_true(expected < 5000 * 0.36 * 0.36);
    /* A term meets under 100 roundings in the steps and the sum. */
    assert_near(loss_after_training(gpu_name), expected, expected * 100 * FLOAT_ROUNDOFF);
}

TEST(a_specialized_kernel_that_needs_smaller_groups_is_not_used)
{
    enum { COUNT = LIMITED_ALLOCATION / 2, RUNS_UNTIL_HOT = 17 };
    twin src = twin_random(AMP_FLOAT16, COUNT, 3, 1), sum = twin_random(AMP_FLOAT32, 1, 0, 0);
    for (int run = 0; run < RUNS_UNTIL_HOT; run++) {
        EACH_SIDE(side)
        {
            amp_reduce_launch launch = {sizeof launch, AMP_REDUCE_SUM, 1, COUNT, 1, 1,
                                        sum.on[side],  src.on[side]};
            assert_ok(CALL(side, reduce, &launch));
        }
        limited_opencl.reported_group = 1;
    }
    limited_opencl.reported_group = 0;
    assert_twins_agree(sum, 0);
}

TEST(attention_is_one_launch)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *x = amp_full(3, AMP_DIMS(2, 2, 40, 8), AMP_FLOAT32, gpu_name);
    int64_t before = limited_opencl.launches;
    amp_tensor *y = amp_scaled_dot_product_attention(x, x, x, NULL);
    assert_int_equal(limited_opencl.launches - before, 1);
    assert_near(amp_item(amp_sum(y)), 3 * 1280, 3 * 1280 * 64 * FLOAT_ROUNDOFF);
    assert_ok(amp_scope_end(scope));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tensor_past_the_largest_allocation_is_told_so),
        cmocka_unit_test(a_matmul_whose_temporaries_would_be_too_large_runs_without_them),
        cmocka_unit_test(float64_is_refused_by_name),
        cmocka_unit_test(a_scaled_step_needs_neither_float64_nor_large_groups),
        cmocka_unit_test(a_specialized_kernel_that_needs_smaller_groups_is_not_used),
        cmocka_unit_test(attention_is_one_launch),
    };
    return run_on_device(argc, argv, tests, LENGTH(tests));
}
