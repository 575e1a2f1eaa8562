/* The autocast state and its regions. No accelerator is attached until the last test. */
#include "core/fixture.h"

#include <ampkit/backend.h>

#define assert_state(device, enabled, dtype)                                                       \
    do {                                                                                           \
        assert_int_equal(amp_is_autocast_enabled(device), enabled);                                \
        assert_int_equal(amp_get_autocast_dtype(device), dtype);                                   \
    } while (0)

static amp_autocast_options options_for(amp_dtype dtype, bool enabled)
{
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    options.dtype = dtype;
    options.enabled = enabled;
    return options;
}

static void begin_disabled(const char *device, amp_dtype dtype)
{
    amp_autocast_options options = options_for(dtype, false);
    assert_ok(amp_autocast_begin_with(device, &options));
}

TEST(each_type_has_its_own_state_and_default_dtype)
{
    assert_ok(amp_device_type_register("npu", AMP_BFLOAT16, NULL));
    const char *const devices[] = {"cpu", "npu", "xpu", "mps", "opencl"};
    for (int32_t i = 0; i < LENGTH(devices); i++) {
        amp_dtype dtype = i < 2 ? AMP_BFLOAT16 : AMP_FLOAT16;
        assert_state(devices[i], false, dtype);
        assert_ok(amp_autocast_begin(devices[i], AMP_DTYPE_DEFAULT));
        assert_state(devices[i], true, dtype);
    }
    for (int32_t i = LENGTH(devices) - 1; i >= 0; i--) {
        assert_true(amp_is_autocast_enabled(devices[i]));
        assert_ok(amp_autocast_end());
        assert_false(amp_is_autocast_enabled(devices[i]));
    }
    assert_fails(amp_autocast_end(), AMP_ERR_STATE, "no autocast region");
}

TEST(an_inner_region_inherits_even_from_a_disabled_one)
{
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    begin_disabled("cpu", AMP_FLOAT16);
    assert_state("cpu", false, AMP_FLOAT16);
    assert_ok(amp_autocast_begin("cpu", AMP_DTYPE_DEFAULT));
    assert_state("cpu", true, AMP_FLOAT16);
    assert_ok(amp_autocast_end());
    assert_state("cpu", false, AMP_FLOAT16);
    assert_ok(amp_autocast_end());
    assert_state("cpu", true, AMP_BFLOAT16);
}

TEST(the_cache_flag_and_matmul_mode_are_shared_by_all_types)
{
    amp_matmul_mode initial = amp_get_autocast_matmul_mode();
    amp_autocast_options options = options_for(AMP_DTYPE_DEFAULT, true);
    options.cache_enabled = AMP_OFF;
    options.matmul = initial == AMP_MATMUL_FAST ? AMP_MATMUL_EXACT : AMP_MATMUL_FAST;
    assert_ok(amp_autocast_begin_with("xpu", &options));
    assert_ok(amp_autocast_begin_with("cpu", NULL));
    assert_false(amp_is_autocast_cache_enabled());
    assert_int_equal(amp_get_autocast_matmul_mode(), options.matmul);
    assert_ok(amp_autocast_end());
    assert_ok(amp_autocast_end());
    assert_true(amp_is_autocast_cache_enabled());
    assert_int_equal(amp_get_autocast_matmul_mode(), initial);
}

TEST(a_prepared_region_keeps_what_it_resolved_and_nests_in_itself)
{
    amp_autocast_options prepared = options_for(AMP_DTYPE_DEFAULT, true);
    assert_ok(amp_autocast_begin("cpu", AMP_FLOAT16));
    amp_set_autocast_cache_enabled(false);
    assert_ok(amp_autocast_resolve("cpu", &prepared));
    assert_ok(amp_autocast_end());

    for (int depth = 0; depth < 100; depth++)
        assert_ok(amp_autocast_begin_with("cpu", &prepared));
    assert_state("cpu", true, AMP_FLOAT16);
    assert_false(amp_is_autocast_cache_enabled());
    for (int depth = 0; depth < 100; depth++)
        assert_ok(amp_autocast_end());
    assert_state("cpu", false, AMP_BFLOAT16);
}

TEST(a_rejected_dtype_disables_the_region_and_is_not_inherited)
{
    assert_ok(amp_autocast_begin("cpu", AMP_FLOAT16));
    const amp_dtype rejected[] = {AMP_FLOAT32, AMP_FLOAT64, AMP_INT64};
    for (int32_t i = 0; i < LENGTH(rejected); i++) {
        assert_ok(amp_autocast_begin("cpu", rejected[i]));
        assert_warned(amp_dtype_name(rejected[i]));
        assert_state("cpu", false, AMP_FLOAT16);
        assert_ok(amp_autocast_begin("cpu", AMP_DTYPE_DEFAULT));
        assert_state("cpu", true, AMP_FLOAT16);
    }
}

TEST(a_disabled_region_and_the_setters_take_any_dtype)
{
    begin_disabled("cpu", AMP_FLOAT64);
    assert_state("cpu", false, AMP_FLOAT64);
    assert_ok(amp_set_autocast_dtype("cpu", AMP_INT64));
    assert_ok(amp_set_autocast_enabled("cpu", true));
    assert_state("cpu", true, AMP_INT64);
    assert_fails(amp_set_autocast_dtype("cpu", (amp_dtype)99), AMP_ERR_DTYPE, "99");
    assert_ok(amp_autocast_end());
    assert_state("cpu", false, AMP_BFLOAT16);
}

TEST(cuda_without_hardware_warns_unless_disabled_or_indexed)
{
    assert_true(amp_is_autocast_available("cuda"));
    assert_ok(amp_autocast_begin("cuda", AMP_BFLOAT16));
    assert_warned("no cuda device");
    assert_state("cuda", false, AMP_BFLOAT16);
    begin_disabled("cuda", AMP_FLOAT16);
    assert_ok(amp_autocast_begin("cuda:3", AMP_DTYPE_DEFAULT));
    assert_state("cuda", true, AMP_FLOAT16);

    assert_false(amp_scaler_is_enabled(amp_scaler_new("cuda", NULL)));
    assert_warned("no cuda device");
    assert_true(amp_scaler_is_enabled(amp_scaler_new("xpu", NULL)));
}

TEST(types_without_autocast_and_unknown_ones_differ)
{
    amp_autocast_options disabled = options_for(AMP_DTYPE_DEFAULT, false);
    const char *const lacking[] = {"meta", "lazy", "vulkan", "hip"};
    for (int32_t i = 0; i < LENGTH(lacking); i++) {
        assert_false(amp_is_autocast_available(lacking[i]));
        assert_ok(amp_error_code());
        assert_fails(amp_autocast_begin_with(lacking[i], &disabled), AMP_ERR_DEVICE, "no autocast");
    }
    const char *const unknown[] = {"", "CPU", "hpu", "xla", "ipu", "mtia", "maia", "privateuseone"};
    for (int32_t i = 0; i < LENGTH(unknown); i++) {
        assert_false(amp_is_autocast_available(unknown[i]));
        assert_error(AMP_ERR_DEVICE, "unknown");
        assert_fails(amp_autocast_begin(unknown[i], AMP_FLOAT16), AMP_ERR_DEVICE, "unknown");
        assert_fails(amp_set_autocast_enabled(unknown[i], true), AMP_ERR_DEVICE, "unknown");
    }
    assert_fails(amp_autocast_end(), AMP_ERR_STATE, "no autocast region");
    assert_ok(amp_device_type_register("hpu", AMP_BFLOAT16, NULL));
    assert_true(amp_is_autocast_available("hpu"));
}

TEST(in_a_scope_the_end_of_a_failed_region_closes_no_other)
{
    amp_autocast_options bad_cache = options_for(AMP_FLOAT16, true), bad_mode = bad_cache;
    bad_cache.cache_enabled = (amp_switch)3;
    bad_mode.matmul = (amp_matmul_mode)99;
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    assert_fails(amp_autocast_begin_with("cpu", &bad_cache), AMP_ERR_ARGUMENT, "cache_enabled");
    assert_fails(amp_autocast_begin_with("cpu", &bad_mode), AMP_ERR_ARGUMENT, "matmul mode");
    assert_fails(amp_autocast_begin("cpu", (amp_dtype)99), AMP_ERR_DTYPE, "99");
    for (int failed = 0; failed < 3; failed++)
        assert_ok(amp_autocast_end());
    assert_state("cpu", true, AMP_BFLOAT16);
}

static void *check_and_change_state(void *is_initial)
{
    *(bool *)is_initial = !amp_is_autocast_enabled("cpu") && amp_is_autocast_cache_enabled() &&
                          amp_get_autocast_dtype("cpu") == AMP_BFLOAT16 && amp_is_grad_enabled();
    amp_set_autocast_enabled("xpu", true);
    return NULL;
}

TEST(a_new_thread_starts_from_the_initial_state)
{
    bool is_initial = false;
    assert_ok(amp_autocast_begin("cpu", AMP_FLOAT16));
    assert_ok(amp_no_grad_begin());
    amp_set_autocast_cache_enabled(false);
    run_on_thread(check_and_change_state, &is_initial);
    assert_true(is_initial);
    assert_false(amp_is_autocast_enabled("xpu"));
}

TEST(cuda_with_hardware_takes_any_floating_dtype)
{
    attach_test_devices();
    assert_ok(amp_autocast_begin("cuda", AMP_DTYPE_DEFAULT));
    assert_state("cuda:1", true, AMP_FLOAT16);
    assert_ok(amp_autocast_begin("cuda", AMP_FLOAT32));
    amp_tensor *x = vector("cuda:1", AMP_FLOAT16, VALUES(300));
    assert_values(amp_matmul(x, x), 90000);
    assert_ok(amp_autocast_begin("xpu", AMP_FLOAT32));
    assert_warned("float32");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSCOPED(each_type_has_its_own_state_and_default_dtype),
        SCOPED(an_inner_region_inherits_even_from_a_disabled_one),
        UNSCOPED(the_cache_flag_and_matmul_mode_are_shared_by_all_types),
        UNSCOPED(a_prepared_region_keeps_what_it_resolved_and_nests_in_itself),
        SCOPED(a_rejected_dtype_disables_the_region_and_is_not_inherited),
        UNSCOPED(a_disabled_region_and_the_setters_take_any_dtype),
        SCOPED(cuda_without_hardware_warns_unless_disabled_or_indexed),
        UNSCOPED(types_without_autocast_and_unknown_ones_differ),
        SCOPED(in_a_scope_the_end_of_a_failed_region_closes_no_other),
        SCOPED(a_new_thread_starts_from_the_initial_state),
        SCOPED(cuda_with_hardware_takes_any_floating_dtype),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
