/* Batch normalisation: values, running statistics and bad input. */
#include "ops/values.h"
#include "support/devices.h"

#include <math.h>

static amp_batch_norm_options options_with(double momentum, double eps)
{
    amp_batch_norm_options options;
    amp_batch_norm_options_init(&options, sizeof options);
    options.momentum = momentum;
    options.eps = eps;
    return options;
}

/* Two examples of two channels, which have the means 2 and 20 and the deviations 1 and 4. */
static amp_tensor *two_examples(void)
{
    return amp_reshape(vector_of(AMP_FLOAT32, VALUES(1, 24, 3, 16)), AMP_DIMS(2, 2));
}

static amp_module *half_and_half(void)
{
    amp_batch_norm_options options = options_with(0.5, 0);
    return amp_nn_batch_norm(2, &options);
}

#define MEAN(layer) amp_module_buffer(layer, "running_mean")
#define VARIANCE(layer) amp_module_buffer(layer, "running_var")
#define COUNT(layer) amp_module_buffer(layer, "num_batches_tracked")

TEST(training_uses_the_batch_and_evaluation_the_running_statistics)
{
    amp_module *layer = half_and_half();
    assert_values(amp_forward(layer, two_examples()), -1, 1, 1, -1);
    assert_values(MEAN(layer), 1, 10);
    assert_values(VARIANCE(layer), 1.5, 16.5);
    assert_values(COUNT(layer), 1);

    assert_ok(amp_copy(VARIANCE(layer), vector_of(AMP_FLOAT32, VALUES(4, 16))));
    assert_ok(amp_module_set_training(layer, false));
    amp_tensor *x = trainable(amp_detach(two_examples())), *y = amp_forward(layer, x);
    assert_values(y, 0, 3.5, 1, 1.5);
    assert_ok(amp_backward(amp_sum(y)));
    assert_values(amp_get_grad(x), 0.5, 0.25, 0.5, 0.25);
    assert_values(amp_get_grad(amp_module_parameter(layer, "weight")), 1, 5);
    assert_values(MEAN(layer), 1, 10);
    assert_values(COUNT(layer), 1);
}

TEST(a_cumulative_average_weighs_batches_equally)
{
    amp_batch_norm_options options = options_with(0.1, 0);
    options.cumulative = true;
    amp_module *layer = amp_nn_batch_norm(2, &options);
    amp_forward(layer, two_examples());
    amp_forward(layer, amp_add(two_examples(), amp_scalar(2)));
    assert_values(MEAN(layer), 3, 21);
    assert_values(VARIANCE(layer), 2, 32);
}

TEST(a_checkpoint_updates_the_statistics_once)
{
    amp_module *layer = half_and_half();
    assert_ok(amp_module_set_checkpointed(layer, true));
    amp_tensor *y = amp_forward(layer, trainable(amp_detach(two_examples())));
    assert_ok(amp_backward(amp_sum(amp_mul(y, two_examples()))));
    assert_values(amp_get_grad(amp_module_parameter(layer, "weight")), 2, 8);
    assert_values(MEAN(layer), 1, 10);
    assert_values(VARIANCE(layer), 1.5, 16.5);
    assert_values(COUNT(layer), 1);
}

TEST(an_empty_batch_leaves_them_alone)
{
    amp_module *layer = half_and_half();
    assert_shape(amp_forward(layer, counting(AMP_DIMS(0, 2))), 0, 2);
    assert_values(VARIANCE(layer), 1, 1);
    assert_values(COUNT(layer), 0);
}

TEST(statistics_that_are_not_finite_are_never_stored)
{
    static const char *const devices[] = {"cpu", "cuda", "xpu"};
    static const double spoilers[] = {NAN, INFINITY, 1e30 /* whose square overflows */};
    for (int i = 0; i < LENGTH(devices) * LENGTH(spoilers); i++) {
        const char *device = devices[i % LENGTH(devices)];
        amp_module *layer = half_and_half();
        assert_ok(amp_module_to(layer, device, AMP_DTYPE_DEFAULT));
        amp_tensor *x = vector_of(AMP_FLOAT32, VALUES(spoilers[i / LENGTH(devices)], 24, 3, 16));
        x = amp_to_device(amp_reshape(x, AMP_DIMS(2, 2)), device);
        int64_t waits = cuda_downloads();
        assert_non_null(amp_forward(layer, x));
        assert_int_equal(cuda_downloads(), waits);
        assert_values(MEAN(layer), 0, 10);
        assert_values(VARIANCE(layer), 1, 16.5);
    }
}

TEST(nor_are_those_that_their_own_type_cannot_hold)
{
    amp_module *layer = half_and_half();
    assert_ok(amp_module_to(layer, "cpu", AMP_FLOAT16));
    amp_forward(layer, amp_cast(amp_mul(two_examples(), amp_scalar(100)), AMP_FLOAT16));
    assert_values(MEAN(layer), 100, 0);
    assert_values(VARIANCE(layer), 10000, 1);
}

TEST(low_precision_stays_so_beside_float32_parameters)
{
    amp_module *layer = half_and_half();
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    amp_tensor *y = amp_forward(layer, amp_cast(two_examples(), AMP_BFLOAT16));
    amp_autocast_end();
    assert_int_equal(amp_tensor_dtype(y), AMP_BFLOAT16);
    assert_values(y, -1, 1, 1, -1);
    assert_values(MEAN(layer), 1, 10);
}

static amp_tensor *normalised(amp_tensor *x, amp_tensor *weights, amp_tensor **grad)
{
    amp_tensor *none = amp_none();
    x = trainable(amp_detach(x));
    amp_tensor *y = amp_batch_norm(x, none, none, none, none, true, NULL);
    assert_ok(amp_backward(amp_sum(amp_mul(y, weights))));
    *grad = amp_get_grad(x);
    return y;
}

TEST(large_inputs_with_large_means_agree_with_float64_in_either_layout)
{
    static const int64_t shapes[][4] = {{2, 3, 31, 33}, {700, 7, 5, 7}, {3, 1100, 2, 1}};
    for (int i = 0; i < 2 * LENGTH(shapes); i++) {
        amp_tensor *noise = amp_randn(shapes[i / 2], 4, AMP_FLOAT32, "cpu");
        amp_tensor *weights = amp_randn(shapes[i / 2], 4, AMP_FLOAT32, "cpu");
        amp_tensor *x = amp_add(noise, amp_scalar(300)), *grad, *exact_grad;
        x = i % 2 ? amp_max_pool2d(x, 1, 1, NULL) : x; /* the same, with the channels last */
        assert_close(normalised(x, weights, &grad),
                     normalised(amp_cast(x, AMP_FLOAT64), weights, &exact_grad), 1e-3);
        assert_close(grad, exact_grad, 1e-3);
    }
}

TEST(bad_input_is_refused_and_changes_nothing)
{
    amp_module *layer = half_and_half();
    amp_tensor *x = two_examples(), *mean = MEAN(layer), *var = VARIANCE(layer), *none = amp_none();
    assert_fails_null(amp_forward(layer, counting(AMP_DIMS(2))), AMP_ERR_SHAPE, "[2]");
    assert_fails_null(amp_forward(layer, counting(AMP_DIMS(1, 2))), AMP_ERR_SHAPE, "more than one");
    assert_fails_null(amp_forward(layer, counting(AMP_DIMS(2, 3))), AMP_ERR_SHAPE, "3 channels");
    assert_fails_null(amp_forward(layer, amp_cast(x, AMP_INT64)), AMP_ERR_DTYPE, "int64");
    assert_fails_null(amp_batch_norm(x, none, none, none, none, false, NULL), AMP_ERR_ARGUMENT,
                      "running mean");
    assert_fails_null(amp_batch_norm(x, mean, none, none, none, true, NULL), AMP_ERR_ARGUMENT,
                      "both");
    assert_fails_null(amp_batch_norm(x, mean, NULL, none, none, true, NULL), AMP_ERR_ARGUMENT,
                      "amp_none()");
    assert_fails_null(amp_batch_norm(x, mean, amp_to_device(var, "cuda"), none, none, true, NULL),
                      AMP_ERR_DEVICE, "running variance on cuda");
    assert_fails_null(amp_batch_norm(x, mean, trainable(amp_clone(var)), none, none, true, NULL),
                      AMP_ERR_STATE, "requires a gradient");
    amp_tensor *repeated = amp_expand(counting(AMP_DIMS(1)), AMP_DIMS(2));
    assert_fails_null(amp_batch_norm(x, mean, repeated, none, none, true, NULL), AMP_ERR_STATE,
                      "running variance");

    amp_batch_norm_options options = options_with(NAN, 0);
    assert_fails_null(amp_nn_batch_norm(2, &options), AMP_ERR_ARGUMENT, "momentum");
    options = options_with(0.1, -1);
    assert_fails_null(amp_nn_batch_norm(2, &options), AMP_ERR_ARGUMENT, "eps");
    assert_fails_null(amp_nn_batch_norm(-1, NULL), AMP_ERR_SHAPE, "nn_batch_norm");
    options = options_with(0.1, 0);
    options.cumulative = true;
    assert_fails_null(amp_batch_norm(x, mean, var, none, none, true, &options), AMP_ERR_ARGUMENT,
                      "num_batches_tracked");
    assert_values(mean, 0, 0);
    assert_values(COUNT(layer), 0);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(training_uses_the_batch_and_evaluation_the_running_statistics),
        SCOPED(a_cumulative_average_weighs_batches_equally),
        SCOPED(a_checkpoint_updates_the_statistics_once),
        SCOPED(an_empty_batch_leaves_them_alone),
        SCOPED(statistics_that_are_not_finite_are_never_stored),
        SCOPED(nor_are_those_that_their_own_type_cannot_hold),
        SCOPED(low_precision_stays_so_beside_float32_parameters),
        SCOPED(large_inputs_with_large_means_agree_with_float64_in_either_layout),
        SCOPED(bad_input_is_refused_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
