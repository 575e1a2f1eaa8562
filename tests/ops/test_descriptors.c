/* The tests that every op gets, on the samples in its descriptor. */
#include "dispatch/dispatch.h"
#include "ops/families.h"
#include "ops/values.h"
#include "support/devices.h"

#include <math.h>
#include <stdlib.h>

/* Values that both 16-bit formats hold exactly, and that keep away from kinks at 0. */
static amp_tensor *random_floats_of_kind(const tensor_shape *shape, char kind)
{
    amp_tensor *tensor = amp_rand(shape->dims, shape->ndim, AMP_FLOAT64, "cpu");
    double *values = amp_tensor_mutable_data(tensor);
    int draw = 0;
    for (int64_t i = 0; i < shape_numel(shape); i++) {
        /* Steps of 77 visit all 192 draws before any comes again. */
        draw = kind == '!' && i > 0 ? (draw + 77) % 192 : (int)(values[i] * 192);
        int sixty_fourths = 32 + draw / 2;
        double positive = sixty_fourths / (kind == '%' ? 256.0 : 64.0);
        values[i] = draw % 2 && kind != '+' && kind != '%' ? -positive : positive;
    }
    return tensor;
}

static amp_tensor *random_floats(const tensor_shape *shape)
{
    return random_floats_of_kind(shape, ' ');
}

static amp_tensor *parse_input(const char **text)
{
    tensor_shape shape = {0};
    char *end = (char *)*text;
    bool absent = *end == '-';
    if (absent || *end == '.')
        end++;
    else
        do
            shape.dims[shape.ndim++] = strtol(end + (*end == 'x'), &end, 10);
        while (*end == 'x');
    char kind = *end;
    end += kind != ' ' && kind != '\0';
    double limit = kind == '<' ? strtod(end, &end) : 2;
    *text = end + (*end == ' ');
    if (kind != '<' && kind != '?')
        return absent ? amp_none() : random_floats_of_kind(&shape, kind);
    amp_tensor *uniform = amp_rand(shape.dims, shape.ndim, AMP_FLOAT64, "cpu");
    amp_tensor *integers = amp_cast(amp_mul(uniform, amp_scalar(limit)), AMP_INT64);
    return kind == '?' ? amp_cast(integers, AMP_BOOL) : integers;
}

static bool is_floating(const amp_tensor *tensor)
{
    return amp_dtype_is_floating(tensor->dtype);
}

/* The same values with no stride of 1, and not at the start of their memory. */
static amp_tensor *scattered(amp_tensor *tensor)
{
    tensor_shape wider = *tensor_shape_of(tensor);
    wider.dims[wider.ndim++] = 3;
    amp_tensor *room = amp_zeros(wider.dims, wider.ndim, tensor->dtype, amp_tensor_device(tensor));
    amp_tensor *view = amp_reshape(amp_narrow(room, -1, 1, 1), wider.dims, wider.ndim - 1);
    assert_ok(amp_copy(view, tensor));
    return amp_detach(view);
}

typedef struct setting {
    const char *device;
    amp_dtype dtype;
    bool scattered;
    double tolerance;
} setting;

static op_call call_in(const op_call *sample, setting where, amp_tensor **inputs)
{
    op_call call = *sample;
    call.inputs = inputs;
    for (int32_t i = 0; i < call.input_count; i++) {
        amp_tensor *input = call.inputs[i] = sample->inputs[i];
        if (amp_is_none(input))
            continue;
        input = amp_cast(amp_clone(input), is_floating(input) ? where.dtype : input->dtype);
        input = amp_to_device(input, where.device);
        call.inputs[i] = where.scattered ? scattered(input) : input;
        assert_ok(amp_set_requires_grad(call.inputs[i], is_floating(input)));
    }
    return call;
}

/* Weighs the result unevenly, so that a misplaced gradient cannot cancel. */
static amp_tensor *weighted_sum(amp_tensor *result, amp_tensor *weights)
{
    return amp_sum(amp_mul(
        result, amp_to_device(amp_cast(weights, result->dtype), amp_tensor_device(result))));
}

static amp_tensor *grad_or_zeros(amp_tensor *input)
{
    const tensor_shape *shape = tensor_shape_of(input);
    return input->grad ? input->grad : amp_zeros(shape->dims, shape->ndim, AMP_FLOAT32, "cpu");
}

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
    op_call exact = call_in(sample, (setting){"cpu", AMP_FLOAT64, false, 0}, exact_inputs);
    op_call tried = call_in(sample, where, tried_inputs);
    amp_tensor *expected = dispatch(&exact), *actual = dispatch(&tried);
    assert_close(actual, expected, where.tolerance);
    assert_int_equal(actual->dtype, is_floating(expected) ? where.dtype : expected->dtype);
    if (!is_floating(expected))
        return;
    amp_tensor *weights = random_floats(tensor_shape_of(expected));
    assert_ok(amp_backward(weighted_sum(expected, weights)));
    assert_ok(amp_backward(weighted_sum(actual, weights)));
    for (int32_t i = 0; i < sample->input_count; i++)
        if (is_floating(sample->inputs[i]))
            assert_close(grad_or_zeros(tried.inputs[i]), grad_or_zeros(exact.inputs[i]),
                         where.tolerance);
}

static void check_all_settings(const op_call *sample)
{
    /* A 16-bit gradient is rounded up to five times, and then summed over a few terms. */
    static const setting precisions[] = {{.dtype = AMP_FLOAT32, .tolerance = 32 * 0x1p-24},
                                         {.dtype = AMP_BFLOAT16, .tolerance = 16 * 0x1p-9},
                                         {.dtype = AMP_FLOAT16, .tolerance = 16 * 0x1p-12}};
    static const char *const devices[] = {"cpu", "cuda:1", "xpu"};
    for (int32_t i = 0; i < LENGTH(precisions) * LENGTH(devices) * 2; i++) {
        setting where = precisions[i % LENGTH(precisions)];
        where.device = devices[i / LENGTH(precisions) % LENGTH(devices)];
        where.scattered = i >= LENGTH(precisions) * LENGTH(devices);
        check_agreement(sample, where);
    }
}

static void for_each_sample(void (*check)(const op_call *sample))
{
    static const op_def *const *const families[] = OP_FAMILIES;
    for (int32_t family = 0; family < LENGTH(families); family++) {
        for (const op_def *const *op = families[family]; *op; op++) {
            assert_non_null((*op)->samples[0].inputs);
            for (const op_sample *sample = (*op)->samples; sample->inputs; sample++) {
                print_message("%s(%s)\n", (*op)->name, sample->inputs);
                op_call call = OP_CALL(*op, {NULL}, sample->attributes);
                for (const char *text = sample->inputs; *text;)
                    call.inputs[call.input_count++] = parse_input(&text);
                check(&call);
            }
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
