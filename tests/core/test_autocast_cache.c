/* The weight cache. A cached cast shows as memory that stays in use after its op is gone. */
#include "core/fixture.h"

enum { COUNT = 50, CAST_BYTES = 2 * COUNT };

static amp_tensor *ones(amp_dtype dtype)
{
    return amp_full(1, AMP_DIMS(COUNT), dtype, "cpu");
}

/* The sum of the squares of `weight`, by an op that autocast lowers. */
static double use(amp_tensor *weight)
{
    amp_scope scope = amp_scope_begin();
    double value = amp_item(amp_matmul(weight, weight));
    amp_scope_end(scope);
    return value;
}

static int64_t bytes_kept_by_use(amp_tensor *weight)
{
    int64_t before = memory_of("cpu").bytes_in_use;
    use(weight);
    return memory_of("cpu").bytes_in_use - before;
}

TEST(a_weight_is_cast_once_until_the_outermost_region_ends)
{
    amp_tensor *weight = trainable(ones(AMP_FLOAT32));
    int64_t before = memory_of("cpu").bytes_in_use;
    assert_ok(amp_autocast_begin("xpu", AMP_DTYPE_DEFAULT));
    assert_ok(amp_autocast_begin("cpu", AMP_DTYPE_DEFAULT));
    assert_int_equal(bytes_kept_by_use(weight), CAST_BYTES);

    assert_ok(amp_memory_reset_peak("cpu"));
    assert_int_equal(bytes_kept_by_use(weight), 0);
    assert_true(memory_of("cpu").peak_bytes_in_use < before + 2 * CAST_BYTES);

    assert_ok(amp_autocast_end());
    assert_int_equal(memory_of("cpu").bytes_in_use, before + CAST_BYTES);
    assert_ok(amp_autocast_end());
    assert_int_equal(memory_of("cpu").bytes_in_use, before);
}

TEST(only_float32_leaves_that_require_gradients_are_cached)
{
    amp_tensor *weight = trainable(ones(AMP_FLOAT32));
    amp_tensor *others[] = {ones(AMP_FLOAT32), trainable(ones(AMP_FLOAT16)), amp_neg(weight),
                            trainable(amp_narrow(ones(AMP_FLOAT32), 0, 1, 9))};
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    for (int32_t i = 0; i < LENGTH(others); i++)
        assert_int_equal(bytes_kept_by_use(others[i]), 0);
    amp_set_autocast_cache_enabled(false);
    assert_int_equal(bytes_kept_by_use(weight), 0);
    amp_set_autocast_cache_enabled(true);
    assert_int_equal(bytes_kept_by_use(weight), CAST_BYTES);
    amp_clear_autocast_cache();
    assert_int_equal(bytes_kept_by_use(weight), CAST_BYTES);
}

TEST(a_cast_never_outlives_a_change_to_its_weight)
{
    amp_module *layer = amp_nn_relu();
    amp_tensor *weight = WEIGHTS("cpu", 1);
    assert_ok(amp_module_add_parameter(layer, "weight", weight));
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    assert_near(use(weight), 1, 0);

    assert_ok(amp_fill(amp_detach(weight), 2));
    assert_near(use(weight), 4, 0);

    float *data = amp_tensor_mutable_data(weight);
    *data = 3;
    assert_near(use(weight), 9, 0);

    assert_ok(amp_set_grad(weight, FLOATS("cpu", -1)));
    assert_ok(amp_optimizer_step(amp_sgd(LIST(weight), 1)));
    assert_near(use(weight), 16, 0);

    /* New memory, brought to the same version as the old. */
    assert_ok(amp_module_to(layer, "cuda", AMP_DTYPE_DEFAULT));
    assert_ok(amp_module_to(layer, "cpu", AMP_DTYPE_DEFAULT));
    for (int write = 0; write < 3; write++)
        assert_ok(amp_fill(amp_detach(weight), 5));
    assert_near(use(weight), 25, 0);
}

TEST(memory_that_another_library_can_write_is_cast_afresh)
{
    amp_tensor *weight = WEIGHTS("cpu", 1);
    float *unseen = amp_tensor_mutable_data(weight);
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    assert_near(use(weight), 1, 0);

    amp_scope loan = amp_scope_begin();
    assert_non_null(amp_from_dlpack(amp_to_dlpack(amp_detach(weight))));
    for (int value = 2; value <= 3; value++) {
        *unseen = (float)value;
        assert_near(use(weight), value * value, 0);
    }
    assert_ok(amp_scope_end(loan));
    assert_near(use(weight), 9, 0); /* not the cast from before the export */
}

TEST(each_dtype_has_its_own_cast)
{
    amp_tensor *weight = WEIGHTS("cpu", 1 + 0x1p-9);
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    assert_near(use(weight), 1, 0);
    assert_ok(amp_autocast_begin("cpu", AMP_FLOAT16));
    assert_near(use(weight), 1 + 0x1p-8, 0);
    assert_ok(amp_autocast_end());
    assert_near(use(weight), 1, 0);
}

static void *use_in_own_region(void *weight)
{
    amp_autocast_begin("cpu", AMP_BFLOAT16);
    use(weight);
    amp_autocast_end();
    return NULL;
}

TEST(each_thread_has_its_own_cache)
{
    amp_tensor *weight = trainable(ones(AMP_FLOAT32));
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    run_on_thread(use_in_own_region, weight);
    assert_int_equal(bytes_kept_by_use(weight), CAST_BYTES);
    run_on_thread(use_in_own_region, weight);
    assert_int_equal(bytes_kept_by_use(weight), 0);
}

DEVICE_TEST(the_gradients_of_many_uses_are_summed_in_float32)
{
    amp_tensor *weight = WEIGHTS(device, 1), *x = FLOATS(device, 1);
    amp_tensor *total = amp_zeros(NULL, 0, AMP_FLOAT32, device);
    assert_ok(amp_autocast_begin(device, AMP_BFLOAT16));
    for (int i = 0; i < 1000; i++)
        total = amp_add(total, amp_matmul(x, weight));
    assert_ok(amp_autocast_end());
    assert_ok(amp_backward(total));
    assert_values(amp_get_grad(weight), 1000);
}

TEST(a_cast_made_without_gradients_serves_with_them)
{
    amp_tensor *weight = WEIGHTS("cpu", 3);
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    assert_ok(amp_no_grad_begin());
    use(weight);
    assert_ok(amp_no_grad_end());
    amp_tensor *square = amp_matmul(weight, weight);
    assert_ok(amp_fill(amp_detach(weight), 5)); /* backward has the cast, not the weight */
    use(weight);
    assert_ok(amp_backward(square));
    assert_values(amp_get_grad(weight), 6);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(a_weight_is_cast_once_until_the_outermost_region_ends),
        SCOPED(only_float32_leaves_that_require_gradients_are_cached),
        SCOPED(a_cast_never_outlives_a_change_to_its_weight),
        SCOPED(memory_that_another_library_can_write_is_cast_afresh),
        SCOPED(each_dtype_has_its_own_cast),
        SCOPED(each_thread_has_its_own_cache),
        SCOPED_ON_EACH_DEVICE(the_gradients_of_many_uses_are_summed_in_float32),
        SCOPED(a_cast_made_without_gradients_serves_with_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
