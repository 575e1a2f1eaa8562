/* The tests that every op gets, on the samples in its descriptor. */
#include "dispatch/dispatch.h"
#include "ops/samples.h"
#include "ops/values.h"
#include "support/devices.h"

#include <math.h>

static double slope_at(const op_call *call, amp_tensor *weights, amp_tensor *input, int64_t element)
{
    const double step = 1e-6;
    double sides[2];
    double before = ((const double *)amp_tensor_data(input))[element];
    for (int side = 0; side < 2; side++) {
        amp_scope scope = amp_scope_begin();
        ((double *)amp_tensor_mutable_data(input))[element] = before + (side ? step : -step);
        sides[side] = amp_item(weighted_sum(dispatch(call), weights));
        assert_ok(amp_scope_end(scope));
    }
    ((double *)amp_tensor_mutable_data(input))[element] = before;
    return (sides[1] - sides[0]) / (2 * step);
}

/* One input at a time, so that each gradient must do with what it asked to have saved. */
static void check_finite_differences(const op_call *sample)
{
    for (int32_t i = 0; i < sample->input_count; i++) {
        amp_tensor *input = sample->inputs[i];
        if (!is_floating(input))
            continue;
        amp_tensor *result = (trainable(input), dispatch(sample));
        assert_ok(amp_error_code());
        assert_int_equal(result->requires_grad, is_floating(result));
        if (!is_floating(result))
            return;
        amp_tensor *weights = random_floats(tensor_shape_of(result));
        assert_ok(amp_backward(weighted_sum(result, weights)));
        assert_ok(amp_set_requires_grad(input, false));
        const double *grad = values_of(grad_or_zeros(input));
        for (int64_t element = 0; element < tensor_numel(input); element++)
            assert_near(grad[element], slope_at(sample, weights, input, element), 1e-7);
    }
}

/* A fixed mix of all the op's first derivatives, itself differentiable. Squaring the result makes
 * each depend on the incoming gradient too. */
static amp_tensor *mixed_gradients(const op_call *sample, const amp_list *inputs)
{
    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.create_graph = options.allow_unused = true;
    amp_manual_seed(11);
    amp_tensor *result = dispatch(sample), *total = amp_scalar(0);
    amp_tensor *loss =
        weighted_sum(amp_mul(result, result), random_floats(tensor_shape_of(result)));
    amp_list *grads = amp_grad(loss, inputs, &options);
    for (int64_t i = 0; i < amp_list_count(grads); i++) {
        amp_tensor *grad = amp_list_tensor(grads, i);
        total = amp_add(total, weighted_sum(grad, random_floats(tensor_shape_of(grad))));
    }
    return total;
}

static double mixed_gradients_at(const op_call *sample, const amp_list *inputs, amp_tensor *input,
                                 int64_t element, double shift)
{
    amp_scope scope = amp_scope_begin();
    double *value = (double *)amp_tensor_mutable_data(input) + element, before = *value;
    *value += shift;
    double mixed = amp_item(mixed_gradients(sample, inputs));
    *value = before;
    assert_ok(amp_scope_end(scope));
    return mixed;
}

/* It is right, or it is refused; and only an op with a kernel of its own may refuse. */
static void check_second_derivatives(const op_call *sample)
{
    amp_list *inputs = amp_list_new();
    for (int32_t i = 0; i < sample->input_count; i++)
        if (is_floating(sample->inputs[i]))
            amp_list_append(inputs, "", trainable(sample->inputs[i]));
    if (!dispatch(sample)->requires_grad)
        return;
    if (amp_backward(mixed_gradients(sample, inputs)) != AMP_OK) {
        assert_error(AMP_ERR_UNSUPPORTED, "has no derivative");
        assert_non_null(sample->op->launch);
        return;
    }
    const double step = 1e-6;
    for (int64_t i = 0; i < amp_list_count(inputs); i++) {
        amp_tensor *input = amp_list_tensor(inputs, i);
        const double *curvature = values_of(grad_or_zeros(input));
        for (int64_t element = 0; element < tensor_numel(input);
             element += 1 + tensor_numel(input) / 16) {
            double rise = mixed_gradients_at(sample, inputs, input, element, step) -
                          mixed_gradients_at(sample, inputs, input, element, -step);
            assert_near(curvature[element], rise / (2 * step),
                        1e-5 * (1 + fabs(curvature[element])));
        }
    }
}

static void check_agreement(const op_call *sample, setting where)
{
    amp_tensor *exact_inputs[OP_MAX_INPUTS], *tried_inputs[OP_MAX_INPUTS];
    op_call exact = call_in(sample, (setting){"cpu", AMP_FLOAT64, false}, exact_inputs);
    op_call tried = call_in(sample, where, tried_inputs);
    amp_tensor *expected = dispatch(&exact), *actual = dispatch(&tried);
    assert_close(actual, expected, sample_tolerance(where.dtype));
    assert_int_equal(actual->dtype, is_floating(expected) ? where.dtype : expected->dtype);
    if (!is_floating(expected))
        return;
    amp_tensor *weights = random_floats(tensor_shape_of(expected));
    assert_ok(amp_backward(weighted_sum(expected, weights)));
    assert_ok(amp_backward(weighted_sum(actual, weights)));
    for (int32_t i = 0; i < sample->input_count; i++)
        if (is_floating(sample->inputs[i]))
            assert_close(grad_or_zeros(tried.inputs[i]), grad_or_zeros(exact.inputs[i]),
                         sample_tolerance(where.dtype));
}

static void check_all_settings(const op_call *sample)
{
    static const amp_dtype precisions[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};
    static const char *const devices[] = {"cpu", "cuda:1", "xpu"};
    for (int32_t i = 0; i < LENGTH(precisions) * LENGTH(devices) * 2; i++) {
        setting where = {.dtype = precisions[i % LENGTH(precisions)]};
        where.device = devices[i / LENGTH(precisions) % LENGTH(devices)];
        where.scattered = i >= LENGTH(precisions) * LENGTH(devices);
        check_agreement(sample, where);
    }
}

static void for_each_sample(void (*check)(const op_call *sample))
{
    for (int32_t i = 0; op_number(i); i++) {
        const op_def *op = op_number(i);
        assert_non_null(op->samples[0].inputs);
        for (const op_sample *sample = op->samples; sample->inputs; sample++) {
            print_message("%s(%s)\n", op->name, sample->inputs);
            amp_tensor *inputs[OP_MAX_INPUTS] = {NULL};
            op_call call = sample_call(op, sample, inputs);
            check(&call);
        }
    }
}

TEST(gradients_match_finite_differences)
{
    for_each_sample(check_finite_differences);
}

TEST(second_derivatives_match_finite_differences)
{
    for_each_sample(check_second_derivatives);
}

TEST(every_device_type_and_layout_agrees_with_float64)
{
    for_each_sample(check_all_settings);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(gradients_match_finite_differences),
        SCOPED(second_derivatives_match_finite_differences),
        SCOPED(every_device_type_and_layout_agrees_with_float64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
