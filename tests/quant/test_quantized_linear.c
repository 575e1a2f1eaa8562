/* The int8 format, frozen layers on quantized weights, and a module's fused loss. */
#include "ops/values.h"
#include "support/devices.h"

#include <float.h>
#include <math.h>

static amp_tensor *noise(const int64_t *shape, int32_t ndim)
{
    return amp_randn(shape, ndim, AMP_FLOAT32, "cpu");
}

static amp_quantized quantized(amp_tensor *x, const char *format, int64_t block_rows)
{
    amp_quantize_options options;
    amp_quantize_options_init(&options, sizeof options);
    options.format = format;
    options.block_rows = block_rows;
    amp_quantized value;
    assert_ok(amp_quantize(x, &options, &value, sizeof value));
    return value;
}

TEST(int8_is_within_half_a_step)
{
    enum { ROWS = 6, COLS = 83, BLOCKS = 3 };
    for (int64_t block_rows = 1; block_rows <= 2; block_rows++) {
        amp_tensor *x = noise(AMP_DIMS(ROWS, COLS));
        amp_quantized value = quantized(x, "int8", block_rows);
        assert_int_equal(amp_tensor_dtype(value.codes), AMP_INT8);
        assert_shape(value.scales, ROWS / block_rows, BLOCKS);
        assert_values(amp_max(amp_abs(value.codes)), 127);
        amp_tensor *decoded = amp_dequantize(&value, AMP_FLOAT32);
        const double *given = values_of(x), *back = values_of(decoded);
        const double *scales = values_of(value.scales);
        for (int64_t i = 0; i < (int64_t)ROWS * COLS; i++)
            assert_near(back[i], given[i],
                        scales[i / COLS / block_rows * BLOCKS + i % COLS / 32] *
                            (0.5 + 3 * 127 * FLOAT_ROUNDOFF));
        assert_close(amp_dequantize(&value, AMP_BFLOAT16), amp_cast(decoded, AMP_BFLOAT16), 0);
        assert_close(amp_dequantize(&value, AMP_FLOAT16), amp_cast(decoded, AMP_FLOAT16), 0);
    }
}

TEST(int8_keeps_extremes_and_shows_what_is_not_finite)
{
    amp_tensor *x = amp_reshape(FLOATS(0, 1e-44, -FLT_MAX, INFINITY, NAN), AMP_DIMS(5, 1));
    amp_quantized value = quantized(x, "int8", 1);
    const double *back = values_of(amp_dequantize(&value, AMP_FLOAT32));
    assert_true(back[0] == 0 && back[1] == 0 && isnan(back[3]) && isnan(back[4]));
    assert_near(back[2] / FLT_MAX, -1, 4 * FLOAT_ROUNDOFF);
}

static void check_layer(const char *format, const char *device, bool autocasts)
{
    amp_quantized weight = quantized(noise(AMP_DIMS(21, 70)), format, -1);
    weight.codes = amp_to_device(weight.codes, device);
    weight.scales = amp_to_device(weight.scales, device);
    amp_tensor *x = amp_to_device(noise(AMP_DIMS(2, 9, 70)), device), *y[2], *own_x[2];
    amp_tensor *bias = amp_to_device(noise(AMP_DIMS(21)), device);
    if (autocasts)
        amp_autocast_begin(device, AMP_BFLOAT16);
    y[0] = amp_quantized_linear(own_x[0] = trainable(amp_clone(x)), &weight, bias);
    y[1] =
        amp_linear(own_x[1] = trainable(amp_clone(x)), amp_dequantize(&weight, AMP_FLOAT32), bias);
    if (autocasts)
        amp_autocast_end();
    assert_int_equal(amp_tensor_dtype(y[0]), autocasts ? AMP_BFLOAT16 : AMP_FLOAT32);
    assert_close(y[0], y[1], 0);
    for (int32_t i = 0; i < 2; i++)
        assert_ok(amp_backward(amp_sum(amp_mul(y[i], y[i]))));
    assert_close(amp_get_grad(own_x[0]), amp_get_grad(own_x[1]), 0);
}

TEST(the_layer_is_linear_on_the_dequantized_weight)
{
    static const char *const formats[] = {"int8", "float8", "mxfp8"};
    for (int32_t i = 0; i < 2 * LENGTH(formats); i++)
        check_layer(formats[i / 2], "cpu", i % 2 != 0);
    check_layer("int8", "cuda", true);
}

static int64_t bytes_in_use(void)
{
    amp_memory_stats stats;
    assert_ok(amp_memory_get_stats("cpu", &stats, sizeof stats));
    return stats.bytes_in_use;
}

TEST(backward_keeps_neither_x_nor_a_wide_weight)
{
    amp_quantized weight = quantized(noise(AMP_DIMS(64, 256)), "int8", 1);
    amp_tensor *x = trainable(noise(AMP_DIMS(8, 256)));
    int64_t before = bytes_in_use();
    amp_autocast_begin("cpu", AMP_BFLOAT16);
    assert_true(amp_requires_grad(amp_quantized_linear(x, &weight, amp_none())));
    assert_int_equal(bytes_in_use() - before, 8 * 64 * 2);
    amp_autocast_end();
}

TEST(the_layer_follows_overrides_of_linear_and_refuses_bad_input)
{
    amp_tensor *x = noise(AMP_DIMS(3, 32));
    amp_quantized weight = quantized(x, "int8", 1), packed = quantized(x, "nvfp4", 1);
    amp_autocast_begin("cpu", AMP_BFLOAT16);
    amp_override_begin("linear", AMP_POLICY_FP32);
    assert_int_equal(amp_tensor_dtype(amp_quantized_linear(x, &weight, amp_none())), AMP_FLOAT32);
    amp_override_end();
    amp_autocast_end();
    assert_fails_null(amp_quantized_linear(amp_narrow(x, 1, 0, 5), &weight, amp_none()),
                      AMP_ERR_SHAPE, "[..., in] and [out, in]");
    assert_fails_null(amp_quantized_linear(x, &packed, amp_none()), AMP_ERR_UNSUPPORTED, "nvfp4");
    weight.scales = x;
    assert_fails_null(amp_quantized_linear(x, &weight, amp_none()), AMP_ERR_SHAPE, "the scales");
}

TEST(a_modules_loss_follows_its_recipe)
{
    amp_module *head = amp_nn_linear(32, 48, false);
    amp_tensor *weight = amp_module_parameter(head, "weight"), *x = noise(AMP_DIMS(2, 2, 32));
    amp_tensor *labels = amp_reshape(INTEGERS(3, -100, 47, 0), AMP_DIMS(2, 2));
    amp_tensor *plain = amp_linear_cross_entropy(x, weight, amp_none(), labels, NULL);
    assert_close(amp_module_linear_cross_entropy(head, x, weight, amp_none(), labels, NULL), plain,
                 0);
    assert_ok(amp_recipe_convert(head, "int8", NULL, NULL));
    assert_close(amp_module_linear_cross_entropy(head, x, weight, amp_none(), labels, NULL),
                 amp_recipe_linear_cross_entropy(x, weight, amp_none(), labels, NULL, "int8"), 0);
    assert_ok(amp_recipe_convert(head, "mxfp8", NULL, NULL));
    assert_close(amp_module_linear_cross_entropy(head, x, weight, amp_none(), labels, NULL),
                 amp_cross_entropy(amp_reshape(amp_forward(head, x), AMP_DIMS(4, 48)),
                                   amp_reshape(labels, AMP_DIMS(4))),
                 0);
}

static uint64_t multiply_adds(void)
{
    amp_matmul_stats stats;
    assert_ok(amp_matmul_get_stats(&stats, sizeof stats));
    return stats.exact + stats.fast + stats.library + stats.refused;
}

TEST(the_loss_spends_nothing_on_ignored_rows_or_a_frozen_weight)
{
    amp_tensor *x = noise(AMP_DIMS(5, 32)), *weight = noise(AMP_DIMS(48, 32));
    amp_fill(amp_narrow(x, 0, 1, 1), NAN);
    amp_tensor *labels = INTEGERS(3, -100, -100, 0, -100);
    uint64_t before = multiply_adds();
    assert_ok(
        amp_backward(amp_linear_cross_entropy(trainable(x), weight, amp_none(), labels, NULL)));
    assert_int_equal(multiply_adds() - before, 2 * 2 * 32 * 48);
    assert_values(amp_max(amp_abs(amp_narrow(amp_get_grad(x), 0, 1, 2))), 0);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(int8_is_within_half_a_step),
        SCOPED(int8_keeps_extremes_and_shows_what_is_not_finite),
        SCOPED(the_layer_is_linear_on_the_dequantized_weight),
        SCOPED(backward_keeps_neither_x_nor_a_wide_weight),
        SCOPED(the_layer_follows_overrides_of_linear_and_refuses_bad_input),
        SCOPED(a_modules_loss_follows_its_recipe),
        SCOPED(the_loss_spends_nothing_on_ignored_rows_or_a_frozen_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
