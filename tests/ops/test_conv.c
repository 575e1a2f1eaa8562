/* Convolution and pooling: values, kernels against the composed forms, modules and bad input. */
#include "ops/values.h"
#include "support/devices.h"

#include <math.h>
#include <string.h>

static amp_conv2d_options conv_options(int64_t stride, int64_t padding, int64_t groups)
{
    amp_conv2d_options options;
    amp_conv2d_options_init(&options, sizeof options);
    options.stride[0] = options.stride[1] = stride;
    options.padding[0] = options.padding[1] = padding;
    options.groups = groups;
    return options;
}

static amp_pool2d_options pool_options(int64_t stride, int64_t padding)
{
    amp_pool2d_options options;
    amp_pool2d_options_init(&options, sizeof options);
    options.stride[0] = options.stride[1] = stride;
    options.padding[0] = options.padding[1] = padding;
    return options;
}

#define ONES(...) amp_full(1, AMP_DIMS(__VA_ARGS__), AMP_FLOAT32, "cpu")

TEST(a_convolution_correlates)
{
    amp_tensor *x = trainable(counting(AMP_DIMS(1, 3, 3)));
    amp_tensor *weight = trainable(counting(AMP_DIMS(1, 1, 2, 2))), *bias = trainable(ONES(1));
    amp_tensor *y = amp_conv2d(x, weight, bias, NULL);
    assert_shape(y, 1, 2, 2);
    assert_values(y, 20, 26, 38, 44);
    assert_ok(amp_backward(amp_sum(y)));
    assert_values(amp_get_grad(x), 0, 1, 1, 2, 6, 4, 2, 5, 3);
    assert_values(amp_get_grad(weight), 8, 12, 20, 24);
    assert_values(amp_get_grad(bias), 4);

    amp_conv2d_options options = conv_options(2, 1, 1);
    assert_values(amp_conv2d(x, weight, amp_none(), &options), 0, 8, 21, 43);
}

TEST(pools_take_maxima_and_averages)
{
    amp_tensor *x = counting(AMP_DIMS(1, 1, 3, 3));
    assert_values(amp_max_pool2d(x, 2, 2, NULL), 4);
    amp_pool2d_options options = pool_options(2, 1);
    assert_values(amp_max_pool2d(amp_neg(x), 2, 2, &options), 0, -1, -3, -4);
    assert_values(amp_avg_pool2d(x, 2, 2, &options), 0, 0.75, 2.25, 6);
    options.count_include_pad = false;
    assert_values(amp_avg_pool2d(x, 2, 2, &options), 0, 1.5, 4.5, 6);
    options = pool_options(0, 0);
    options.ceil_mode = true;
    assert_values(amp_avg_pool2d(x, 2, 2, &options), 2, 3.5, 6.5, 8);
}

TEST(the_first_largest_takes_the_gradient_and_nan_is_largest)
{
    static const char *const devices[] = {"cpu", "cuda"};
    for (int i = 0; i < LENGTH(devices); i++) {
        amp_tensor *x = vector_of(
            AMP_BFLOAT16, VALUES(1, 5, 5, INFINITY, NAN, 2, -INFINITY, -INFINITY, -INFINITY));
        x = trainable(amp_detach(amp_to_device(amp_reshape(x, AMP_DIMS(1, 1, 9)), devices[i])));
        amp_tensor *y = amp_max_pool2d(x, 1, 3, NULL);
        assert_values(y, 5, NAN, -INFINITY);
        assert_ok(amp_backward(amp_sum(y)));
        assert_values(amp_get_grad(x), 0, 1, 0, 0, 1, 0, 1, 0, 0);
    }
}

/* From -2 to 2, so that every sum below is exact in float32. */
static amp_tensor *small_integers(const int64_t *shape, int32_t ndim)
{
    amp_tensor *spread = amp_mul(amp_rand(shape, ndim, AMP_FLOAT32, "cpu"), amp_scalar(5));
    return amp_cast(amp_sub(amp_cast(spread, AMP_INT64), amp_scalar_int(2)), AMP_FLOAT32);
}

typedef struct network_case {
    int64_t batch, side, in, out, stride, groups;
} network_case;

/* Returns the result, then the gradients of the three tensors. */
static void run_case(const network_case *sizes, const char *device, amp_dtype dtype,
                     amp_tensor *outcome[4])
{
    amp_manual_seed(7);
    amp_tensor *inputs[3];
    inputs[0] = small_integers(AMP_DIMS(sizes->batch, sizes->in, sizes->side, sizes->side));
    inputs[1] = small_integers(AMP_DIMS(sizes->out, sizes->in / sizes->groups, 3, 3));
    inputs[2] = small_integers(AMP_DIMS(sizes->out));
    for (int i = 0; i < 3; i++)
        inputs[i] = trainable(amp_to_device(inputs[i], device));
    amp_conv2d_options options = conv_options(sizes->stride, 1, sizes->groups);
    amp_pool2d_options overlapping = pool_options(2, 1);
    if (dtype != AMP_FLOAT32)
        assert_ok(amp_autocast_begin(device, dtype));
    amp_tensor *y = amp_relu(amp_conv2d(inputs[0], inputs[1], inputs[2], &options));
    if (dtype != AMP_FLOAT32)
        amp_autocast_end();
    outcome[0] = amp_avg_pool2d(amp_max_pool2d(y, 3, 3, &overlapping), 2, 2, NULL);
    assert_ok(amp_backward(amp_sum(outcome[0])));
    for (int i = 0; i < 3; i++)
        outcome[1 + i] = amp_get_grad(inputs[i]);
}

TEST(kernels_agree_with_the_composed_forms_over_many_tasks)
{
    static const network_case cases[] = {
        {5, 17, 1, 33, 1, 1}, {3, 30, 18, 20, 2, 2}, {2, 50, 45, 45, 1, 45}, {3, 15, 19, 7, 1, 1}};
    static const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};
    for (int i = 0; i < LENGTH(cases) * LENGTH(dtypes); i++) {
        const network_case *sizes = &cases[i / LENGTH(dtypes)];
        amp_dtype dtype = dtypes[i % LENGTH(dtypes)];
        amp_tensor *composed[4], *fused[4];
        run_case(sizes, "cuda", dtype, composed);
        for (int32_t threads = 1; threads <= 3; threads += 2) {
            assert_ok(amp_set_num_threads(threads));
            run_case(sizes, "cpu", dtype, fused);
            for (int j = 0; j < 4; j++)
                assert_close(fused[j], composed[j], 0);
        }
    }
    assert_ok(amp_set_num_threads(0));
}

static uint64_t work_not_exact(void)
{
    amp_matmul_stats stats;
    assert_ok(amp_matmul_get_stats(&stats, sizeof stats));
    return stats.fast + stats.refused + stats.library;
}

TEST(autocast_lowers_it_in_the_region_s_matmul_mode)
{
    amp_tensor *x = small_integers(AMP_DIMS(2, 32, 16, 16));
    amp_tensor *weight = trainable(small_integers(AMP_DIMS(192, 32, 3, 3)));
    amp_tensor *expected = amp_cast(amp_conv2d(x, weight, amp_none(), NULL), AMP_BFLOAT16);
    amp_device_type_info cpu;
    assert_ok(amp_device_type_get_info("cpu", &cpu, sizeof cpu));
    for (int fast = 0; fast < 2; fast++) {
        amp_autocast_options options;
        amp_autocast_options_init(&options, sizeof options);
        options.matmul = fast ? AMP_MATMUL_FAST : AMP_MATMUL_EXACT;
        uint64_t before = work_not_exact();
        assert_ok(amp_autocast_begin_with("cpu", &options));
        amp_tensor *y = amp_conv2d(x, weight, amp_none(), NULL);
        assert_int_equal(amp_tensor_dtype(amp_max_pool2d(y, 2, 2, NULL)), AMP_BFLOAT16);
        assert_int_equal(amp_tensor_dtype(amp_max_pool2d(x, 2, 2, NULL)), AMP_FLOAT32);
        amp_autocast_end();
        assert_close(y, expected, 0);
        assert_int_equal(work_not_exact() > before, fast && strncmp(cpu.isa, "avx", 3) == 0);
        assert_ok(amp_backward(amp_sum(y)));
        assert_int_equal(amp_tensor_dtype(amp_get_grad(weight)), AMP_FLOAT32);
    }
}

TEST(channels_stay_last_through_elementwise_ops)
{
    amp_tensor *y = amp_conv2d(ONES(2, 3, 4, 5), ONES(6, 3, 1, 1), amp_none(), NULL);
    y = amp_relu(amp_add(ONES(2, 6, 4, 5), y));
    assert_memory_equal(amp_tensor_strides(y), ((int64_t[]){120, 1, 30, 6}), 4 * sizeof(int64_t));
}

TEST(modules_make_a_network)
{
    amp_conv2d_options options = conv_options(1, 1, 2);
    amp_module *layers[] = {amp_nn_conv2d(4, 6, 3, 2, true, &options),
                            amp_nn_max_pool2d(2, 2, NULL), amp_nn_avg_pool2d(1, 2, NULL),
                            amp_nn_flatten()};
    amp_module *network = amp_nn_sequential(layers, LENGTH(layers));
    amp_tensor *weight = amp_module_parameter(network, "0.weight");
    assert_shape(weight, 6, 2, 3, 2);
    double largest = 0;
    const double *values = values_of(weight);
    for (int i = 0; i < amp_tensor_numel(weight); i++)
        largest = fmax(largest, fabs(values[i]));
    assert_near(largest * sqrt(2 * 3 * 2), 0.9, 0.1);

    amp_tensor *x = small_integers(AMP_DIMS(2, 4, 6, 7));
    amp_tensor *y = amp_conv2d(x, weight, amp_module_parameter(network, "0.bias"), &options);
    y = amp_avg_pool2d(amp_max_pool2d(y, 2, 2, NULL), 1, 2, NULL);
    assert_close(amp_forward(network, x), amp_reshape(y, AMP_DIMS(2, 6 * 3 * 2)), 0);
    assert_shape(amp_forward(network, ONES(0, 4, 6, 7)), 0, 6 * 3 * 2);
}

TEST(bad_convolutions_are_refused)
{
    amp_tensor *x = ONES(1, 4, 3, 3), *weight = ONES(2, 4, 2, 2), *none = amp_none();
    assert_fails_null(amp_conv2d(NULL, weight, none, NULL), AMP_ERR_ARGUMENT, "NULL");
    assert_fails_null(amp_conv2d(x, weight, NULL, NULL), AMP_ERR_ARGUMENT, "amp_none()");
    assert_fails_null(amp_conv2d(ONES(4, 3), weight, none, NULL), AMP_ERR_SHAPE, "[4, 3]");
    assert_fails_null(amp_conv2d(ONES(1, 4, 0, 3), weight, none, NULL), AMP_ERR_SHAPE, "empty");
    assert_fails_null(amp_conv2d(x, ONES(2, 3, 2, 2), none, NULL), AMP_ERR_SHAPE, "4 channels");
    assert_fails_null(amp_conv2d(x, ONES(2, 4, 4, 1), none, NULL), AMP_ERR_SHAPE, "spans 4x1");
    assert_fails_null(amp_conv2d(x, weight, ONES(3), NULL), AMP_ERR_SHAPE, "bias");
    assert_fails_null(amp_conv2d(amp_cast(x, AMP_FLOAT16), weight, none, NULL), AMP_ERR_DTYPE,
                      "float16 and float32");

    amp_conv2d_options options = conv_options(0, 0, 1);
    assert_fails_null(amp_conv2d(x, weight, none, &options), AMP_ERR_ARGUMENT, "stride is (0, 0)");
    options = conv_options(1, INT64_MAX, 1);
    assert_fails_null(amp_conv2d(x, weight, none, &options), AMP_ERR_ARGUMENT, "padding");
    options = conv_options(1, INT32_MAX, 1);
    assert_fails_null(amp_conv2d(x, weight, none, &options), AMP_ERR_SHAPE, "conv2d");
    options = conv_options(1, 0, 0);
    assert_fails_null(amp_conv2d(x, weight, none, &options), AMP_ERR_ARGUMENT, "one group");
    options = conv_options(2, 0, 4);
    assert_fails_null(amp_conv2d(x, ONES(2, 1, 2, 2), none, &options), AMP_ERR_SHAPE, "4 groups");
    assert_fails_null(amp_nn_conv2d(4, 6, 3, 3, true, &options), AMP_ERR_SHAPE, "4 groups");
    assert_fails_null(amp_nn_conv2d(4, 6, 0, 3, true, NULL), AMP_ERR_SHAPE, "none may be 0");
    options.same_padding = true;
    assert_fails_null(amp_conv2d(x, weight, none, &options), AMP_ERR_ARGUMENT, "stride of 1");
}

TEST(bad_pools_are_refused)
{
    amp_tensor *x = ONES(1, 4, 3, 3);
    assert_fails_null(amp_max_pool2d(x, 0, 2, NULL), AMP_ERR_ARGUMENT, "size is (0, 2)");
    assert_fails_null(amp_max_pool2d(x, 2, 4, NULL), AMP_ERR_SHAPE, "only 3x3");
    assert_fails_null(amp_max_pool2d(amp_cast(x, AMP_INT64), 2, 2, NULL), AMP_ERR_DTYPE, "int64");
    assert_fails_null(amp_avg_pool2d(ONES(3), 2, 2, NULL), AMP_ERR_SHAPE, "[3]");
    amp_pool2d_options options = pool_options(1, 2);
    assert_fails_null(amp_nn_max_pool2d(3, 3, &options), AMP_ERR_ARGUMENT, "more than half");
    options.dilation[1] = 2;
    assert_fails_null(amp_avg_pool2d(x, 4, 4, &options), AMP_ERR_ARGUMENT, "no dilation");
    assert_fails_null(amp_forward(amp_nn_flatten(), ONES(3)), AMP_ERR_SHAPE, "[3]");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(a_convolution_correlates),
        SCOPED(pools_take_maxima_and_averages),
        SCOPED(the_first_largest_takes_the_gradient_and_nan_is_largest),
        SCOPED(kernels_agree_with_the_composed_forms_over_many_tasks),
        SCOPED(autocast_lowers_it_in_the_region_s_matmul_mode),
        SCOPED(channels_stay_last_through_elementwise_ops),
        SCOPED(modules_make_a_network),
        SCOPED(bad_convolutions_are_refused),
        SCOPED(bad_pools_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
