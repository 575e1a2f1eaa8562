/* softmax, log_softmax, layer_norm and rms_norm. */
#include "ops/values.h"
#include "support/devices.h"

#include <math.h>

/* One with fused kernels, and one without. */
static const char *const devices[] = {"cpu", "cuda"};

#define FLOATS_ON(device, ...) amp_to_device(FLOATS(__VA_ARGS__), device)

static amp_tensor *softmax(amp_tensor *x)
{
    return amp_softmax(x, -1, AMP_DTYPE_DEFAULT);
}

static amp_tensor *log_softmax(amp_tensor *x)
{
    return amp_log_softmax(x, -1, AMP_DTYPE_DEFAULT);
}

static amp_tensor *bare_layer_norm(amp_tensor *x)
{
    const int64_t *last = amp_tensor_shape(x) + amp_tensor_ndim(x) - 1;
    return amp_layer_norm(x, last, 1, amp_none(), amp_none(), 0);
}

static amp_tensor *bare_rms_norm(amp_tensor *x)
{
    return amp_rms_norm(x, amp_tensor_shape(x) + amp_tensor_ndim(x) - 1, 1, amp_none(), 0);
}

static amp_tensor *(*const row_ops[])(amp_tensor *) = {softmax, log_softmax, bare_layer_norm,
                                                       bare_rms_norm};

TEST(softmax_takes_large_and_infinite_scores)
{
    for (int d = 0; d < LENGTH(devices); d++) {
        amp_tensor *x = FLOATS_ON(devices[d], 3e38, -INFINITY, 3e38, -3e38);
        assert_values(softmax(x), 0.5, 0, 0.5, 0);
        assert_values(log_softmax(FLOATS_ON(devices[d], 1e4, 0)), 0, -1e4);
        assert_close(softmax(FLOATS_ON(devices[d], 0, log(3))), FLOATS(0.25, 0.75), 1e-7);
    }
}

/* A scaler relies on it. */
TEST(a_value_that_is_not_finite_shows_in_its_row_alone)
{
    for (int d = 0; d < LENGTH(devices); d++) {
        amp_tensor *x =
            amp_reshape(FLOATS_ON(devices[d], 1, NAN, 1, INFINITY, 1, 2), AMP_DIMS(3, 2));
        for (int i = 0; i < LENGTH(row_ops); i++) {
            const double *y = values_of(row_ops[i](x));
            assert_true(isnan(y[0]) && isnan(y[1]) && isnan(y[3]));
            assert_true(isfinite(y[4]) && isfinite(y[5]));
        }
    }
}

TEST(norms_scale_shift_and_add_eps)
{
    for (int d = 0; d < LENGTH(devices); d++) {
        amp_tensor *weight = FLOATS_ON(devices[d], 2, 4), *bias = FLOATS_ON(devices[d], 10, 20);
        assert_values(amp_layer_norm(FLOATS_ON(devices[d], 1, 3), AMP_DIMS(2), weight, bias, 3), 9,
                      22);
        assert_values(amp_rms_norm(FLOATS_ON(devices[d], 1, 3), AMP_DIMS(2), weight, 11), 0.5, 3);
        assert_values(bare_layer_norm(FLOATS_ON(devices[d], 1e6 - 1, 1e6 + 1)), -1, 1);
    }
}

/* The result, and then the input's gradient. */
static amp_tensor *both_passes(amp_tensor *(*op)(amp_tensor *), amp_tensor *x, amp_tensor *weights)
{
    x = trainable(amp_clone(x));
    amp_tensor *y = op(x);
    assert_ok(amp_backward(amp_sum(amp_mul(y, weights))));
    return amp_stack((amp_tensor *[]){y, amp_get_grad(x)}, 2, 0);
}

/* However long a row is, each lane adds at most 32 of its terms in float32. */
TEST(long_rows_and_many_rows_agree_with_float64)
{
    static const int64_t shapes[][2] = {{2, 50257}, {3000, 37}};
    amp_manual_seed(1);
    for (int shape = 0; shape < LENGTH(shapes); shape++) {
        amp_tensor *x = amp_randn(shapes[shape], 2, AMP_FLOAT32, "cpu");
        amp_tensor *weights = amp_randn(shapes[shape], 2, AMP_FLOAT32, "cpu");
        for (int i = 0; i < LENGTH(row_ops); i++)
            assert_close(both_passes(row_ops[i], x, weights),
                         both_passes(row_ops[i], amp_cast(x, AMP_FLOAT64), weights),
                         32 * FLOAT_ROUNDOFF);
    }
}

static amp_tensor *parameter_grads(amp_tensor *x, amp_tensor *weights, int32_t threads)
{
    amp_module *norm = amp_nn_layer_norm(AMP_DIMS(37), 1e-5, true);
    amp_module_to(norm, "cpu", amp_tensor_dtype(x));
    amp_set_num_threads(threads);
    assert_ok(amp_backward(amp_sum(amp_mul(amp_forward(norm, x), weights))));
    amp_set_num_threads(0);
    return amp_stack((amp_tensor *[]){amp_get_grad(amp_module_parameter(norm, "weight")),
                                      amp_get_grad(amp_module_parameter(norm, "bias"))},
                     2, 0);
}

TEST(parameter_gradients_sum_all_rows_with_any_thread_count)
{
    amp_manual_seed(2);
    amp_tensor *x = amp_randn(AMP_DIMS(3000, 37), AMP_FLOAT32, "cpu");
    amp_tensor *weights =
        amp_div(amp_randn(AMP_DIMS(3000, 37), AMP_FLOAT32, "cpu"), amp_scalar(64));
    amp_tensor *serial = parameter_grads(x, weights, 1);
    /* Partial sums are about 1, and their roundings add up as a random walk. */
    assert_close(serial, parameter_grads(amp_cast(x, AMP_FLOAT64), weights, 1),
                 2 * sqrt(3000) * FLOAT_ROUNDOFF);
    assert_close(parameter_grads(x, weights, 3), serial, 0);
}

static int64_t bytes_in_use(const char *device)
{
    amp_memory_stats stats;
    assert_ok(amp_memory_get_stats(device, &stats, sizeof stats));
    return stats.bytes_in_use;
}

TEST(autocast_upcasts_the_result_and_makes_no_copy_of_the_input)
{
    static const struct {
        const char *device;
        amp_dtype low, result;
    } cases[] = {{"cpu", AMP_BFLOAT16, AMP_BFLOAT16},
                 {"cpu", AMP_FLOAT16, AMP_FLOAT32},
                 {"cuda", AMP_BFLOAT16, AMP_FLOAT32}};
    for (int i = 0; i < LENGTH(cases) * LENGTH(row_ops); i++) {
        const char *device = cases[i % LENGTH(cases)].device;
        amp_dtype low = cases[i % LENGTH(cases)].low, result = cases[i % LENGTH(cases)].result;
        amp_tensor *x = trainable(amp_randn(AMP_DIMS(4, 4096), low, device));
        int64_t before = bytes_in_use(device);
        int64_t result_bytes = amp_tensor_numel(x) * (int64_t)amp_dtype_size(result);
        amp_autocast_begin(device, low);
        assert_int_equal(amp_tensor_dtype(row_ops[i / LENGTH(cases)](x)), result);
        amp_autocast_end();
        assert_in_range(bytes_in_use(device) - before, result_bytes, result_bytes + 4096);
    }
}

TEST(norms_take_float32_parameters_with_16_bit_input)
{
    amp_module *norm = amp_nn_rms_norm(AMP_DIMS(2), 0);
    amp_tensor *y = amp_forward(norm, vector_of(AMP_FLOAT16, VALUES(6e4, -6e4)));
    assert_int_equal(amp_tensor_dtype(y), AMP_FLOAT16);
    assert_values(y, 1, -1);
    assert_ok(amp_backward(amp_sum(y)));
    assert_int_equal(amp_tensor_dtype(amp_get_grad(amp_module_parameter(norm, "weight"))),
                     AMP_FLOAT32);
}

TEST(softmax_layers_and_types)
{
    amp_tensor *x = amp_zeros(AMP_DIMS(2, 1), AMP_INT64, "cpu");
    assert_values(amp_softmax(x, 0, AMP_BFLOAT16), 0.5, 0.5);
    assert_values(amp_forward(amp_nn_softmax(0), amp_cast(x, AMP_FLOAT32)), 0.5, 0.5);
    assert_values(amp_forward(amp_nn_log_softmax(-1), amp_cast(x, AMP_FLOAT32)), 0, 0);
}

TEST(bad_input_is_refused)
{
    amp_tensor *x = counting(AMP_DIMS(2, 3)), *none = amp_none(), *three = counting(AMP_DIMS(3));
    assert_fails_null(amp_softmax(x, 2, AMP_DTYPE_DEFAULT), AMP_ERR_INDEX, "softmax");
    assert_fails_null(log_softmax(amp_cast(x, AMP_INT64)), AMP_ERR_DTYPE, "floating-point");
    assert_fails_null(amp_softmax(x, 0, AMP_INT64), AMP_ERR_DTYPE, "floating-point");
    assert_fails_null(bare_rms_norm(amp_cast(x, AMP_INT64)), AMP_ERR_DTYPE, "floating-point");
    assert_fails_null(amp_layer_norm(x, AMP_DIMS(2), none, none, 0), AMP_ERR_SHAPE,
                      "[2, 3], which does not end in [2]");
    assert_fails_null(amp_rms_norm(x, AMP_DIMS(1, 2, 3), none, 0), AMP_ERR_SHAPE, "does not end");
    assert_fails_null(amp_rms_norm(x, NULL, 0, none, 0), AMP_ERR_SHAPE, "no dimensions");
    assert_fails_null(amp_layer_norm(x, AMP_DIMS(3), three, x, 0), AMP_ERR_SHAPE,
                      "the bias has shape [2, 3]");
    assert_fails_null(amp_rms_norm(x, AMP_DIMS(3), amp_cast(three, AMP_BFLOAT16), 0), AMP_ERR_DTYPE,
                      "the weight is bfloat16");
    assert_fails_null(amp_rms_norm(x, AMP_DIMS(3), NULL, 0), AMP_ERR_ARGUMENT, "amp_none()");
    assert_fails_null(amp_rms_norm(x, AMP_DIMS(3), none, NAN), AMP_ERR_ARGUMENT, "eps");
    assert_fails_null(amp_nn_layer_norm(AMP_DIMS(3), -1, true), AMP_ERR_ARGUMENT, "eps");
    assert_fails_null(amp_nn_rms_norm(AMP_DIMS(-3), 0), AMP_ERR_SHAPE, "[-3]");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(softmax_takes_large_and_infinite_scores),
        SCOPED(a_value_that_is_not_finite_shows_in_its_row_alone),
        SCOPED(norms_scale_shift_and_add_eps),
        SCOPED(long_rows_and_many_rows_agree_with_float64),
        SCOPED(parameter_gradients_sum_all_rows_with_any_thread_count),
        SCOPED(autocast_upcasts_the_result_and_makes_no_copy_of_the_input),
        SCOPED(norms_take_float32_parameters_with_16_bit_input),
        SCOPED(softmax_layers_and_types),
        SCOPED(bad_input_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
