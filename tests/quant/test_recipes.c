/* quant.h. The Python tests hold its arithmetic to torchao. */
#include "ops/values.h"
#include "quant/devices.h"

#include <string.h>

static amp_tensor *normal(int64_t rows, int64_t cols)
{
    return amp_randn(AMP_DIMS(rows, cols), AMP_FLOAT32, "cpu");
}

static amp_tensor *tied_forward(amp_module *self, amp_tensor *x, void *weight)
{
    return amp_module_linear(self, x, weight, amp_none());
}

static bool is_second(amp_module *layer, const char *path, void *user_data)
{
    (void)layer, (void)user_data;
    return strcmp(path, "1") == 0;
}

TEST(a_marked_module_is_converted_and_filtered_like_a_linear_layer)
{
    amp_module *first = amp_nn_linear(40, 40, false);
    amp_tensor *x = normal(5, 40), *weight = amp_module_parameter(first, "weight");
    amp_module_def def;
    amp_module_def_init(&def, sizeof def);
    def.forward = tied_forward;
    def.user_data = weight;
    amp_module *head = amp_module_new(&def);
    amp_module *net = amp_nn_sequential((amp_module *[]){first, head}, 2);
    amp_tensor *hidden = amp_linear(x, weight, amp_none());

    assert_ok(amp_recipe_convert(net, "nvfp4", is_second, NULL));
    assert_close(amp_forward(net, x), amp_linear(hidden, weight, amp_none()), 0);
    assert_ok(amp_module_mark_linear(head));
    for (int32_t i = 0; amp_recipe_name(i); i++) {
        const char *recipe = amp_recipe_name(i);
        assert_ok(amp_recipe_convert(net, recipe, is_second, NULL));
        assert_close(amp_forward(net, x), amp_recipe_linear(hidden, weight, amp_none(), recipe), 0);
    }
    assert_ok(amp_recipe_convert(net, "mxfp8", NULL, NULL));
    assert_close(amp_forward(first, x), amp_recipe_linear(x, weight, amp_none(), "mxfp8"), 0);
}

TEST(a_float8_recipe_is_the_same_by_name_and_by_configuration)
{
    amp_tensor *x = normal(5, 40), *weight = normal(7, 40);
    for (int32_t i = 0; amp_float8_recipe_name(i); i++) {
        amp_float8_config config;
        amp_float8_config_init(&config, sizeof config);
        amp_float8_config_set_recipe(&config, amp_float8_recipe_name(i));
        assert_close(amp_recipe_linear(x, weight, amp_none(), amp_float8_recipe_name(i)),
                     amp_float8_linear(x, weight, amp_none(), &config), 0);
    }
}

static amp_tensor *weight_grad_on(const char *device, const char *recipe)
{
    amp_manual_seed(1);
    amp_tensor *x = amp_to_device(normal(19, 40), device),
               *dy = amp_to_device(normal(19, 7), device);
    amp_tensor *weight = trainable(amp_to_device(normal(7, 40), device));
    assert_ok(amp_backward(amp_sum(amp_mul(amp_recipe_linear(x, weight, amp_none(), recipe), dy))));
    return amp_get_grad(weight);
}

TEST(every_recipe_trains_on_a_device_that_has_none_of_their_types)
{
    /* At most the order of the sums differs, and so one rounding of the result to bfloat16. */
    for (int32_t i = 0; amp_recipe_name(i); i++)
        assert_close(weight_grad_on("minimal", amp_recipe_name(i)),
                     weight_grad_on("cpu", amp_recipe_name(i)), 0x1p-7);
}

TEST(a_quantized_tensor_is_the_callers_to_release)
{
    static const char *const formats[] = {"float8", "mxfp8", "nvfp4"}, *const devices[] = {
                                                                           "cpu", "minimal"};
    for (int32_t i = 0; i < LENGTH(formats) * LENGTH(devices); i++) {
        /* Each format holds these exactly, but for the rounding of a float32 scale. */
        amp_tensor *x =
            amp_from_data((float[]){0.5F, -1, 3.5F}, AMP_DIMS(3), AMP_FLOAT32, devices[i % 2]);
        amp_quantize_options options;
        amp_quantize_options_init(&options, sizeof options);
        options.format = formats[i / 2];
        options.block_cols = 1 + 2 * (i / 2 == 1);
        amp_quantized value;
        assert_ok(amp_quantize(x, &options, &value, sizeof value));
        amp_scope scope = amp_scope_begin();
        assert_close(amp_dequantize(&value, AMP_DTYPE_DEFAULT), x, 4 * FLOAT_ROUNDOFF);
        assert_ok(amp_scope_end(scope));
        amp_release(value.codes);
        amp_release(value.scales);
        amp_release(value.tensor_scale);
        amp_release(x);
    }
}

TEST(bad_calls_are_named)
{
    amp_tensor *labels = amp_zeros(AMP_DIMS(2, 2), AMP_INT64, "cpu");
    amp_module *layer = amp_nn_linear(2, 2, true);
    amp_quantized value;
    assert_fails(amp_quantize(labels, NULL, &value, sizeof value), AMP_ERR_DTYPE, "floating-point");
    assert_null(value.codes);
    assert_fails(amp_quantize(labels, NULL, NULL, sizeof value), AMP_ERR_ARGUMENT, "quantize");
    assert_fails_null(amp_dequantize(NULL, AMP_FLOAT32), AMP_ERR_ARGUMENT, "the value");
    assert_fails(amp_recipe_convert(layer, "int4", NULL, NULL), AMP_ERR_ARGUMENT,
                 "int8 and int8-backward");
    assert_fails(amp_recipe_convert(layer, NULL, NULL, NULL), AMP_ERR_ARGUMENT, "the name");
    assert_fails_null(amp_recipe_linear(labels, labels, amp_none(), "int8"), AMP_ERR_DTYPE,
                      "x is int64");
    amp_float8_config config;
    amp_float8_config_init(&config, sizeof config);
    config.matmul = AMP_MATMUL_INT8;
    assert_fails(amp_float8_config_check(&config), AMP_ERR_ARGUMENT, "no int8 matmul mode");
    amp_release(layer);
    amp_release(labels);
}

int main(void)
{
    attach_lesser_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(a_marked_module_is_converted_and_filtered_like_a_linear_layer),
        SCOPED(a_float8_recipe_is_the_same_by_name_and_by_configuration),
        SCOPED(every_recipe_trains_on_a_device_that_has_none_of_their_types),
        cmocka_unit_test(a_quantized_tensor_is_the_callers_to_release),
        cmocka_unit_test(bad_calls_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
