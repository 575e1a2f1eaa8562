/* Each old name warns once, and does what its replacement does. */
#include "core/fixture.h"

#include <ampkit/deprecated.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static amp_dtype product_dtype(const char *device)
{
    amp_tensor *x = FLOATS(device, 1, 2);
    return amp_tensor_dtype(amp_matmul(x, x));
}

TEST(regions_have_fixed_defaults)
{
    assert_ok(amp_autocast_begin("cuda", AMP_BFLOAT16));
    assert_ok(amp_cuda_autocast_begin(true, AMP_DTYPE_DEFAULT, false));
    assert_warned("amp_cuda_autocast_begin is deprecated; use amp_autocast_begin_with(\"cuda\"");
    assert_true(product_dtype("cuda") == AMP_FLOAT16 && product_dtype("cpu") == AMP_FLOAT32);
    assert_false(amp_is_autocast_cache_enabled());
    assert_ok(amp_cuda_autocast_begin(false, AMP_BFLOAT16, true));
    assert_true(product_dtype("cuda") == AMP_FLOAT32 && amp_is_autocast_cache_enabled());
    assert_ok(amp_autocast_end());
    assert_int_equal(product_dtype("cuda"), AMP_FLOAT16);

    assert_ok(amp_autocast_begin("cpu", AMP_FLOAT16));
    assert_ok(amp_cpu_autocast_begin(true, AMP_DTYPE_DEFAULT, true));
    assert_warned("amp_autocast_begin_with(\"cpu\"");
    assert_int_equal(product_dtype("cpu"), AMP_BFLOAT16);
}

TEST(scalers_scale)
{
    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.init_scale = 8;
    assert_values(amp_scaler_scale(amp_cuda_scaler_new(NULL), FLOATS("cuda", 2)), 131072);
    assert_warned("amp_scaler_new(\"cuda\", options)");
    assert_values(amp_scaler_scale(amp_cpu_scaler_new(&options), FLOATS("cpu", 2)), 16);
    assert_warned("amp_scaler_new(\"cpu\", options)");
}

TEST(custom_fwd_and_bwd_mean_cuda)
{
    amp_function old, current;
    amp_function_init(&old, sizeof old);
    amp_function_init(&current, sizeof current);
    assert_ok(amp_cuda_custom_fwd(&old, AMP_FLOAT32));
    assert_warned("amp_custom_fwd(function, \"cuda\", cast_inputs)");
    assert_ok(amp_cuda_custom_bwd(&old));
    assert_warned("amp_custom_bwd(function, \"cuda\")");
    assert_ok(amp_custom_fwd(&current, "cuda", AMP_FLOAT32));
    assert_ok(amp_custom_bwd(&current, "cuda"));
    assert_memory_equal(&old, &current, sizeof old);
}

TEST(getters_and_setters_reach_the_same_state)
{
    assert_ok(amp_autocast_begin("cuda", AMP_DTYPE_DEFAULT));
    assert_ok(amp_autocast_begin("cpu", AMP_DTYPE_DEFAULT));
    assert_ok(amp_set_autocast_gpu_dtype(AMP_BFLOAT16));
    assert_warned("amp_set_autocast_dtype(\"cuda\", dtype)");
    assert_ok(amp_set_autocast_cpu_dtype(AMP_FLOAT16));
    assert_warned("amp_set_autocast_dtype(\"cpu\", dtype)");
    assert_true(product_dtype("cuda") == AMP_BFLOAT16 && product_dtype("cpu") == AMP_FLOAT16);
    assert_int_equal(amp_get_autocast_gpu_dtype(), AMP_BFLOAT16);
    assert_warned("amp_get_autocast_dtype(\"cuda\")");
    assert_int_equal(amp_get_autocast_cpu_dtype(), AMP_FLOAT16);
    assert_warned("amp_get_autocast_dtype(\"cpu\")");
    assert_true(amp_is_autocast_cpu_enabled());
    assert_warned("amp_is_autocast_enabled(\"cpu\")");
    assert_ok(amp_set_autocast_cpu_enabled(false));
    assert_warned("amp_set_autocast_enabled(\"cpu\", enabled)");
    assert_true(!amp_is_autocast_cpu_enabled() && product_dtype("cpu") == AMP_FLOAT32);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(regions_have_fixed_defaults),
        SCOPED(scalers_scale),
        SCOPED(custom_fwd_and_bwd_mean_cuda),
        SCOPED(getters_and_setters_reach_the_same_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
