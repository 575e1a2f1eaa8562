/* What autocast does to ops and to their backward. */
#include "core/fixture.h"

#include <ampkit/backend.h>

#include <math.h>
#include <string.h>

/* float32 holds it; both 16-bit types round it to 1. */
#define JUST_OVER_1 (1 + 0x1p-12)

static const amp_dtype low_dtypes[] = {AMP_BFLOAT16, AMP_FLOAT16};
static const amp_dtype eligible[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};

static amp_tensor *matrix(double value, amp_dtype dtype, const char *device)
{
    return amp_full(value, AMP_DIMS(1, 1), dtype, device);
}

DEVICE_TEST(matmuls_are_lowered_from_any_eligible_types)
{
    for (int32_t low = 0; low < LENGTH(low_dtypes); low++) {
        assert_ok(amp_autocast_begin(device, low_dtypes[low]));
        for (int32_t i = 0; i < 27; i++) {
            amp_tensor *x = matrix(JUST_OVER_1, eligible[i % 3], device);
            amp_tensor *weight = matrix(2, eligible[i / 3 % 3], device);
            amp_tensor *y = amp_linear(x, weight, vector(device, eligible[i / 9], VALUES(-2)));
            assert_dtype(y, low_dtypes[low]);
            assert_values(y, 0);
            assert_dtype(amp_matmul(x, weight), low_dtypes[low]);
            assert_dtype(x, eligible[i % 3]);
        }
    }
}

DEVICE_TEST(only_the_enabled_type_is_cast)
{
    const char *const devices[] = {"cpu", "cuda:1", "xpu", "npu"};
    assert_ok(amp_autocast_begin(device, AMP_DTYPE_DEFAULT));
    for (int32_t i = 0; i < LENGTH(devices); i++) {
        amp_tensor *x = matrix(1, AMP_FLOAT32, devices[i]);
        bool same = strncmp(devices[i], device, strlen(device)) == 0;
        assert_dtype(amp_matmul(x, x), same ? amp_get_autocast_dtype(device) : AMP_FLOAT32);
    }
}

TEST(float64_and_integers_are_not_cast)
{
    amp_tensor *wide = matrix(JUST_OVER_1, AMP_FLOAT64, "cpu");
    amp_tensor *whole = matrix(3, AMP_INT64, "cpu");
    assert_ok(amp_autocast_begin("cpu", AMP_FLOAT16));
    assert_values(amp_matmul(wide, wide), JUST_OVER_1 * JUST_OVER_1);
    assert_dtype(amp_sum(wide), AMP_FLOAT64);
    assert_dtype(amp_mse_loss(wide, matrix(1, AMP_FLOAT16, "cpu")), AMP_FLOAT64);
    assert_dtype(amp_sum(whole), AMP_INT64);
    assert_fails_null(amp_matmul(wide, matrix(1, AMP_FLOAT32, "cpu")), AMP_ERR_DTYPE,
                      "float64 and float16");
    assert_fails_null(amp_matmul(whole, whole), AMP_ERR_DTYPE, "int64");
}

DEVICE_TEST(unlisted_and_in_place_ops_follow_plain_promotion)
{
    amp_tensor *single = FLOATS(device, JUST_OVER_1);
    amp_tensor *brain = vector(device, AMP_BFLOAT16, VALUES(1));
    assert_ok(amp_autocast_begin(device, AMP_BFLOAT16));
    assert_values(amp_relu(single), JUST_OVER_1);
    assert_dtype(amp_add(brain, single), AMP_FLOAT32);
    assert_dtype(amp_add(brain, vector(device, AMP_FLOAT16, VALUES(1))), AMP_FLOAT32);
    assert_dtype(amp_mul(brain, amp_scalar(2)), AMP_BFLOAT16);
    assert_dtype(amp_mul(brain, amp_sum(single)), AMP_BFLOAT16);
    assert_dtype(amp_mean(brain), AMP_BFLOAT16);
    assert_ok(amp_mul_inplace(single, brain));
    assert_values(single, JUST_OVER_1);
}

DEVICE_TEST(losses_are_float32_inside)
{
    amp_tensor *label = amp_zeros(AMP_DIMS(1), AMP_INT64, device);
    for (int32_t low = 0; low < LENGTH(low_dtypes); low++) {
        assert_ok(amp_autocast_begin(device, low_dtypes[low]));
        amp_tensor *x = vector(device, low_dtypes[low], VALUES(-254, 3));
        amp_tensor *squared = amp_mse_loss(x, vector(device, low_dtypes[low], VALUES(3, 3)));
        assert_dtype(squared, AMP_FLOAT32);
        assert_values(squared, 257 * 257 / 2.0);

        amp_tensor *logits = vector(device, low_dtypes[low], VALUES(0, 100, 99));
        amp_tensor *entropy = amp_cross_entropy(amp_reshape(logits, AMP_DIMS(1, 3)), label);
        assert_dtype(entropy, AMP_FLOAT32);
        assert_near(amp_item(entropy), 100 + log1p(exp(-1)), 0x1p-17);
    }
}

DEVICE_TEST(sums_upcast_except_under_bfloat16_on_the_cpu)
{
    amp_tensor *half = vector(device, AMP_FLOAT16, VALUES(60000, 60000));
    assert_values(amp_sum(half), INFINITY);
    assert_ok(amp_autocast_begin(device, AMP_FLOAT16));
    assert_values(amp_sum(half), 120000);
    assert_dtype(amp_sum_dims(half, NULL, 0, false, AMP_BFLOAT16), AMP_BFLOAT16);
    assert_ok(amp_autocast_begin(device, AMP_BFLOAT16));
    assert_values(amp_sum(vector(device, AMP_BFLOAT16, VALUES(256, 1))),
                  strcmp(device, "cpu") == 0 ? 256 : 257);
}

DEVICE_TEST(a_float32_weight_gets_a_float32_gradient_of_low_precision)
{
    for (int32_t low = 0; low < LENGTH(low_dtypes); low++) {
        /* Both types hold 255 and 251, and neither their product. */
        amp_tensor *weight = trainable(matrix(1, AMP_FLOAT32, device));
        amp_tensor *x = trainable(matrix(255, low_dtypes[1 - low], device));
        assert_ok(amp_autocast_begin(device, low_dtypes[low]));
        amp_tensor *y = amp_linear(x, weight, amp_none());
        assert_ok(amp_autocast_end());
        assert_ok(amp_backward(amp_mul(y, amp_scalar(251))));
        assert_dtype(amp_get_grad(weight), AMP_FLOAT32);
        assert_values(amp_get_grad(weight), 64000);
        assert_dtype(amp_get_grad(x), low_dtypes[1 - low]);
    }
}

DEVICE_TEST(backward_inside_a_region_keeps_the_precision_of_forward)
{
    amp_tensor *weight = trainable(matrix(1, AMP_FLOAT32, device));
    amp_tensor *y = amp_matmul(matrix(JUST_OVER_1, AMP_FLOAT32, device), weight);
    assert_ok(amp_autocast_begin(device, AMP_DTYPE_DEFAULT));
    assert_ok(amp_backward(y));
    assert_values(amp_get_grad(weight), JUST_OVER_1);
    assert_true(amp_is_autocast_enabled(device));
}

static amp_matmul_mode modes_seen[8];
static int32_t mode_count;
static amp_backend cpu;

static amp_status watch_matmul(amp_backend_device device, const amp_matmul_launch *launch)
{
    modes_seen[mode_count++ % LENGTH(modes_seen)] = launch->mode;
    return cpu.matmul(device, launch);
}

TEST(backward_keeps_the_matmul_mode_of_forward)
{
    const amp_matmul_mode modes[] = {AMP_MATMUL_FAST, AMP_MATMUL_EXACT};
    amp_tensor *weight = trainable(matrix(1, AMP_FLOAT32, "npu"));
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    for (int32_t i = 0; i < LENGTH(modes); i++) {
        mode_count = 0;
        options.matmul = modes[i];
        assert_ok(amp_autocast_begin_with("npu", &options));
        amp_tensor *y = amp_matmul(weight, weight);
        options.matmul = modes[1 - i];
        assert_ok(amp_autocast_begin_with("npu", &options));
        assert_ok(amp_backward(y));
        assert_int_equal(mode_count, 3);
        for (int32_t launch = 0; launch < 3; launch++)
            assert_int_equal(modes_seen[launch], modes[i]);
    }
}

static int attach_devices(void **state)
{
    (void)state;
    attach_test_devices();
    amp_backend_get("cpu", &cpu, sizeof cpu);
    amp_backend npu = cpu;
    npu.matmul = watch_matmul;
    amp_device_type_register("npu", AMP_BFLOAT16, NULL);
    return (int)amp_backend_attach("npu", &npu);
}

#define EVERYWHERE(test) SCOPED_ON_EACH_DEVICE(test), ON("npu", begin_scoped_test, test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        EVERYWHERE(matmuls_are_lowered_from_any_eligible_types),
        EVERYWHERE(only_the_enabled_type_is_cast),
        SCOPED(float64_and_integers_are_not_cast),
        EVERYWHERE(unlisted_and_in_place_ops_follow_plain_promotion),
        EVERYWHERE(losses_are_float32_inside),
        EVERYWHERE(sums_upcast_except_under_bfloat16_on_the_cpu),
        EVERYWHERE(a_float32_weight_gets_a_float32_gradient_of_low_precision),
        EVERYWHERE(backward_inside_a_region_keeps_the_precision_of_forward),
        SCOPED(backward_keeps_the_matmul_mode_of_forward),
    };
    return cmocka_run_group_tests(tests, attach_devices, NULL);
}
