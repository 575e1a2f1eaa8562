/* Float8 layers in training. */
#include "ops/values.h"
#include "quant/devices.h"

#include <math.h>
#include <string.h>

static const char *const devices[] = {"cpu", LESSER_DEVICES};

#define FOR_EACH_RECIPE(config) for (int32_t recipe = 0; set_recipe(&(config), recipe); recipe++)

static bool set_recipe(amp_float8_config *config, int32_t index)
{
    const char *name = amp_float8_recipe_name(index);
    amp_float8_config_init(config, sizeof *config);
    return name && amp_float8_config_set_recipe(config, name) == AMP_OK;
}

static amp_tensor *normal(const int64_t *shape, int32_t ndim)
{
    return amp_randn(shape, ndim, AMP_FLOAT32, "cpu");
}

typedef struct problem {
    amp_tensor *x, *weight, *bias, *grad;
} problem;

static problem random_problem(int64_t rows, int64_t in, int64_t out)
{
    problem p = {.x = normal(AMP_DIMS(2, rows, in))};
    p.weight = normal(AMP_DIMS(out, in));
    p.bias = normal(AMP_DIMS(out));
    p.grad = normal(AMP_DIMS(2, rows, out));
    return p;
}

static amp_tensor *leaf_on(const char *device, amp_tensor *value)
{
    return trainable(amp_detach(amp_to_device(value, device)));
}

/* The three gradients, and the output in place of its own. With no config, of a plain layer. */
static problem solve(problem p, const amp_float8_config *config, const char *device, bool autocast)
{
    amp_tensor *x = leaf_on(device, p.x), *weight = leaf_on(device, p.weight);
    amp_tensor *bias = leaf_on(device, p.bias);
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    options.enabled = autocast;
    options.matmul = AMP_MATMUL_EXACT;
    amp_autocast_begin_with(device, &options);
    amp_tensor *y =
        config ? amp_float8_linear(x, weight, bias, config) : amp_linear(x, weight, bias);
    amp_autocast_end();
    assert_ok(amp_backward(amp_sum(amp_mul(y, amp_to_device(p.grad, device)))));
    return (problem){amp_get_grad(x), amp_get_grad(weight), amp_get_grad(bias), y};
}

static void assert_same_solution(problem actual, problem expected)
{
    assert_close(actual.grad, expected.grad, 0);
    assert_close(actual.x, expected.x, 0);
    assert_close(actual.weight, expected.weight, 0);
    assert_close(actual.bias, expected.bias, 0);
}

static double relative_error(amp_tensor *actual, amp_tensor *expected)
{
    amp_tensor *zeros = amp_mul(expected, amp_scalar(0));
    return sqrt(amp_item(amp_mse_loss(actual, expected)) / amp_item(amp_mse_loss(zeros, expected)));
}

TEST(each_recipe_is_near_the_plain_layer_and_the_same_on_every_device)
{
    /* Of y, dx and dw. Rounding adds 2.65% to an operand in e4m3, and twice that in e5m2. */
    static const double errors[][3] = {
        {0.0375, 0.059, 0.059}, {0.0375, 0.0375, 0.0375}, {0.0375, 0.0375, 0}};
    problem p = random_problem(61, 125, 119), plain = solve(p, NULL, "cpu", false);
    amp_float8_config config;
    FOR_EACH_RECIPE(config)
    {
        problem ours = solve(p, &config, "cpu", false), lowered = solve(p, &config, "cpu", true);
        assert_near(relative_error(ours.grad, plain.grad), errors[recipe][0], 0.002);
        assert_near(relative_error(ours.x, plain.x), errors[recipe][1], 0.002);
        assert_near(relative_error(ours.weight, plain.weight), errors[recipe][2], 0.002);
        assert_close(ours.bias, plain.bias, 0);
        assert_close(lowered.weight, amp_cast(lowered.weight, AMP_BFLOAT16), 0);
        for (int i = 1; i < LENGTH(devices); i++) {
            assert_same_solution(solve(p, &config, devices[i], false), ours);
            assert_same_solution(solve(p, &config, devices[i], true), lowered);
        }
    }
}

TEST(a_transposed_weight_or_one_frozen_operand_changes_nothing)
{
    problem p = random_problem(9, 13, 11);
    amp_float8_config config;
    FOR_EACH_RECIPE(config)
    {
        problem expected = solve(p, &config, "cpu", false);
        amp_tensor *stored = leaf_on("cpu", amp_contiguous(amp_transpose(p.weight, 0, 1)));
        amp_tensor *x = leaf_on("cpu", p.x);
        amp_tensor *y = amp_float8_linear(p.x, amp_transpose(stored, 0, 1), p.bias, &config);
        y = amp_add(y, amp_float8_linear(x, p.weight, amp_none(), &config));
        assert_ok(amp_backward(amp_sum(amp_mul(y, p.grad))));
        assert_close(amp_transpose(amp_get_grad(stored), 0, 1), expected.weight, 0);
        assert_close(amp_get_grad(x), expected.x, 0);
    }
}

TEST(zeros_and_empty_sizes_give_what_the_plain_layer_does)
{
    problem zeros = random_problem(3, 5, 7);
    zeros.x = amp_mul(zeros.x, amp_scalar(0));
    zeros.weight = amp_mul(zeros.weight, amp_scalar(0));
    problem cases[] = {zeros, random_problem(0, 5, 7), random_problem(3, 0, 7),
                       random_problem(3, 5, 0)};
    amp_float8_config config;
    FOR_EACH_RECIPE(config)
    {
        for (int i = 0; i < LENGTH(cases) * LENGTH(devices) * 2; i++) {
            config.keep_input_in_float8 = i % 2;
            problem p = cases[i / 2 % LENGTH(cases)];
            assert_same_solution(solve(p, &config, devices[i / 2 / LENGTH(cases)], false),
                                 solve(p, NULL, "cpu", false));
        }
    }
}

static int64_t bytes_in_use(void)
{
    amp_memory_stats stats;
    assert_ok(amp_memory_get_stats("cpu", &stats, sizeof stats));
    return (int64_t)stats.bytes_in_use;
}

static int64_t bytes_saved(problem p, const amp_float8_config *config)
{
    amp_tensor *weight = leaf_on("cpu", p.weight);
    int64_t before = bytes_in_use();
    amp_scope scope = amp_scope_begin();
    amp_autocast_begin("cpu", AMP_BFLOAT16);
    amp_scope_return(scope, amp_sum(amp_float8_linear(p.x, weight, p.bias, config)));
    return bytes_in_use() - before;
}

TEST(keeping_the_input_in_float8_halves_what_is_saved)
{
    problem p = random_problem(256, 64, 8);
    amp_float8_config config;
    FOR_EACH_RECIPE(config)
    {
        problem usual = solve(p, &config, "cpu", false);
        assert_in_range(bytes_saved(p, &config), 65536, 66000);
        config.keep_input_in_float8 = true;
        assert_in_range(bytes_saved(p, &config), 32768, 35500);
        problem kept = solve(p, &config, "cpu", false);
        if (config.input_for_grad_weight.scaling == AMP_SCALING_DISABLED) {
            assert_near(relative_error(kept.weight, usual.weight), 0.026, 0.005);
            kept.weight = usual.weight;
        }
        assert_same_solution(kept, usual);
    }
}

static amp_module *make_network(void)
{
    amp_manual_seed(5);
    amp_module *first = amp_nn_linear(6, 32, true), *second = amp_nn_linear(32, 16, false);
    amp_module *inner = amp_nn_sequential((amp_module *[]){second, amp_nn_gelu()}, 2);
    return amp_nn_sequential(
        (amp_module *[]){first, amp_nn_relu(), inner, amp_nn_linear(16, 6, true)}, 4);
}

/* One fp16 step towards the identity. `spoiler` multiplies the output's gradient. */
static double take_step(amp_module *net, amp_optimizer *optimizer, amp_scaler *scaler,
                        amp_tensor *x, double spoiler)
{
    amp_scope scope = amp_scope_begin();
    amp_autocast_begin(amp_tensor_device(x), AMP_FLOAT16);
    amp_tensor *loss = amp_mse_loss(amp_forward(net, x), x);
    amp_autocast_end();
    amp_backward(amp_scaler_scale(scaler, amp_mul(loss, amp_scalar(spoiler))));
    amp_scaler_step(scaler, optimizer);
    amp_scaler_update(scaler);
    amp_optimizer_zero_grad(optimizer);
    double value = amp_item(loss);
    assert_ok(amp_scope_end(scope));
    return value;
}

static double loss_after_training(const amp_float8_config *config, const char *device,
                                  bool checkpointed)
{
    amp_module *net = make_network();
    assert_ok(amp_module_to(net, device, AMP_DTYPE_DEFAULT));
    amp_optimizer *optimizer = amp_adamw(amp_module_parameters(net), 0.01);
    assert_ok(amp_float8_convert(net, config, NULL, NULL));
    assert_ok(amp_module_set_checkpointed(amp_module_child(net, "2"), checkpointed));
    amp_scaler *scaler = amp_scaler_new(device, NULL);
    amp_tensor *x = amp_to_device(normal(AMP_DIMS(40, 6)), device);
    double loss = NAN;
    for (int step = 0; step < 80; step++)
        loss = take_step(net, optimizer, scaler, x, 1);
    return loss;
}

TEST(it_trains_with_the_scaler_and_checkpoints_on_the_least_of_back_ends)
{
    amp_float8_config config;
    FOR_EACH_RECIPE(config)
    {
        for (int keeps = 0; keeps < 2; keeps++) {
            config.keep_input_in_float8 = keeps;
            double loss = loss_after_training(&config, "cpu", false);
            assert_near(loss, 0, 0.02);
            assert_near(loss_after_training(&config, "cpu", true), loss, 0);
            assert_near(loss_after_training(&config, "minimal", true), 0, 0.02);
        }
    }
}

static void spoil_one_element(amp_tensor *tensor, double value)
{
    amp_tensor *element = amp_narrow(amp_reshape(amp_detach(tensor), AMP_DIMS(-1)), 0, 3, 1);
    assert_ok(amp_copy(element, FLOATS(value)));
}

static void check_step_is_skipped(const amp_float8_config *config, const char *device, int culprit,
                                  double value)
{
    amp_scope scope = amp_scope_begin();
    amp_module *layer = amp_nn_linear(6, 6, true);
    amp_module_to(layer, device, AMP_DTYPE_DEFAULT);
    amp_float8_convert(layer, config, NULL, NULL);
    amp_optimizer *optimizer = amp_sgd(amp_module_parameters(layer), 0.1);
    amp_tensor *operands[] = {amp_to_device(normal(AMP_DIMS(9, 6)), device),
                              amp_module_parameter(layer, "weight"),
                              amp_module_parameter(layer, "bias")};
    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.init_scale = 256; /* which does not overflow by itself */
    amp_scaler *scaler = amp_scaler_new(device, &options);
    take_step(layer, optimizer, scaler, operands[0], 1);
    assert_int_equal(amp_optimizer_step_count(optimizer), 1);
    if (culprit < LENGTH(operands))
        spoil_one_element(operands[culprit], value);
    take_step(layer, optimizer, scaler, operands[0], culprit < LENGTH(operands) ? 1 : value);
    assert_int_equal(amp_optimizer_step_count(optimizer), 1);
    assert_ok(amp_scope_end(scope));
}

static bool is_finite(amp_tensor *tensor)
{
    return isfinite(amp_item(amp_sum(tensor)));
}

TEST(inf_or_nan_in_any_operand_reaches_the_gradients_and_skips_the_step)
{
    amp_float8_config config;
    FOR_EACH_RECIPE(config)
    {
        for (int i = 0; i < 4 * 2 * LENGTH(devices); i++)
            check_step_is_skipped(&config, devices[i / 8], i % 4, i / 4 % 2 ? NAN : INFINITY);
        for (int i = 0; i < 3 * 2; i++) {
            problem p = random_problem(4, 5, 6);
            spoil_one_element((amp_tensor *[]){p.x, p.weight, p.grad}[i / 2],
                              i % 2 ? NAN : INFINITY);
            problem ours = solve(p, &config, "cpu", true), plain = solve(p, NULL, "cpu", true);
            assert_int_equal(is_finite(ours.grad), is_finite(plain.grad));
            assert_int_equal(is_finite(ours.x), is_finite(plain.x));
            assert_int_equal(is_finite(ours.weight), is_finite(plain.weight));
        }
    }
}

static bool is_at(amp_module *layer, const char *path, void *wanted)
{
    assert_non_null(amp_module_parameter(layer, "weight"));
    return strcmp(path, wanted) == 0;
}

static bool fails_at(amp_module *layer, const char *path, void *wanted)
{
    return !is_at(layer, path, wanted) || amp_error_set(AMP_ERR_CALLBACK, "no good");
}

static bool is_plain(amp_module *net, const char *path, int64_t features)
{
    amp_module *layer = amp_module_child(net, path);
    amp_list *own = amp_module_parameters(layer);
    amp_tensor *x = normal(AMP_DIMS(3, features));
    amp_tensor *bias = amp_list_count(own) > 1 ? amp_list_tensor(own, 1) : amp_none();
    return relative_error(amp_forward(layer, x), amp_linear(x, amp_list_tensor(own, 0), bias)) == 0;
}

TEST(conversion_obeys_its_filter_and_keeps_the_state)
{
    amp_module *net = make_network(), *other = make_network();
    assert_fails(amp_float8_convert(net, NULL, fails_at, "3"), AMP_ERR_CALLBACK, "no good");
    assert_true(is_plain(net, "0", 6) && is_plain(net, "2.0", 32));
    assert_ok(amp_float8_convert(net, NULL, is_at, "2.0"));
    assert_true(is_plain(net, "0", 6) && !is_plain(net, "2.0", 32) && is_plain(net, "3", 16));
    assert_ok(amp_module_set_state(other, amp_module_get_state(net)));
    assert_ok(amp_module_set_state(net, amp_module_get_state(other)));

    amp_float8_config nothing = {.size = sizeof nothing};
    assert_ok(amp_float8_convert(net, &nothing, NULL, NULL));
    assert_true(is_plain(net, "2.0", 32));
}

TEST(bad_input_is_refused)
{
    problem p = random_problem(2, 3, 4);
    amp_float8_config config;
    set_recipe(&config, 0);
    assert_fails(amp_float8_config_set_recipe(&config, "x"), AMP_ERR_ARGUMENT, "no float8 recipe");
    config.input_for_grad_weight.scaling = AMP_SCALING_DISABLED;
    assert_fails(amp_float8_config_check(&config), AMP_ERR_ARGUMENT, "grad_weight are operands");
    assert_fails(amp_float8_convert(make_network(), &config, NULL, NULL), AMP_ERR_ARGUMENT, "both");
    config.weight.dtype = AMP_BFLOAT16;
    assert_fails_null(amp_float8_linear(p.x, p.weight, p.bias, &config), AMP_ERR_ARGUMENT,
                      "the dtype for weight must be float8");
    assert_fails_null(amp_float8_linear(p.grad, p.weight, p.bias, NULL), AMP_ERR_SHAPE,
                      "float8_linear: x has shape [2, 2, 4]");
    assert_fails_null(amp_float8_linear(INTEGERS(1, 2, 3), p.weight, p.bias, NULL), AMP_ERR_DTYPE,
                      "x is int64");
    assert_fails_null(amp_float8_linear(p.x, p.weight, NULL, NULL), AMP_ERR_ARGUMENT, "bias");
    assert_fails_null(amp_float8_linear(amp_to_device(p.x, "stores"), p.weight, p.bias, NULL),
                      AMP_ERR_DEVICE, "stores");
}

TEST(a_second_derivative_is_refused)
{
    problem p = random_problem(2, 3, 4);
    amp_list *inputs = amp_list_new();
    amp_list_append(inputs, "x", trainable(p.x));
    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.create_graph = true;
    amp_tensor *loss = amp_sum(amp_float8_linear(p.x, trainable(p.weight), p.bias, NULL));
    amp_tensor *derivative = amp_list_tensor(amp_grad(loss, inputs, &options), 0);
    assert_fails(amp_backward(amp_sum(derivative)), AMP_ERR_UNSUPPORTED, "has no derivative");
}

int main(void)
{
    attach_lesser_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(each_recipe_is_near_the_plain_layer_and_the_same_on_every_device),
        SCOPED(a_transposed_weight_or_one_frozen_operand_changes_nothing),
        SCOPED(zeros_and_empty_sizes_give_what_the_plain_layer_does),
        SCOPED(keeping_the_input_in_float8_halves_what_is_saved),
        SCOPED(it_trains_with_the_scaler_and_checkpoints_on_the_least_of_back_ends),
        SCOPED(inf_or_nan_in_any_operand_reaches_the_gradients_and_skips_the_step),
        SCOPED(conversion_obeys_its_filter_and_keeps_the_state),
        SCOPED(bad_input_is_refused),
        SCOPED(a_second_derivative_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
