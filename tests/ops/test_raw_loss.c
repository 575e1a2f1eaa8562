/* raw_loss.h. The op, whose code it shares, is checked against float64 in its own tests. */
#include "ops/values.h"

#include <math.h>

enum { ROWS = 8, WIDTH = 5, CLASSES = 19 };

/* Four are kept, so that dividing by their count is exact in any order. */
static const int64_t labels[ROWS] = {3, -100, 18, -100, -100, 0, 3, -100};

static amp_raw_linear_cross_entropy_options default_options(void)
{
    amp_raw_linear_cross_entropy_options options;
    amp_raw_linear_cross_entropy_options_init(&options, sizeof options);
    return options;
}

static amp_matrix matrix_of(amp_tensor *tensor)
{
    const int64_t *shape = amp_tensor_shape(tensor), *strides = amp_tensor_strides(tensor);
    return (amp_matrix){(void *)amp_tensor_data(tensor),
                        amp_tensor_dtype(tensor),
                        shape[0],
                        shape[1],
                        strides[0],
                        strides[1],
                        0};
}

static amp_tensor *unwritten(const amp_tensor *like, amp_dtype dtype)
{
    return amp_full(NAN, amp_tensor_shape(like), amp_tensor_ndim(like), dtype, "cpu");
}

static void check_against_the_op(amp_dtype dtype, amp_reduction reduction)
{
    amp_tensor *x = trainable(amp_randn(AMP_DIMS(ROWS, WIDTH), dtype, "cpu"));
    amp_tensor *stored = amp_randn(AMP_DIMS(WIDTH, CLASSES), dtype, "cpu");
    amp_tensor *weight = trainable(amp_detach(amp_transpose(stored, 0, 1)));
    amp_tensor *bias = trainable(amp_randn(AMP_DIMS(CLASSES), dtype, "cpu"));
    amp_linear_cross_entropy_options same = {sizeof same, reduction, -100, 0.125, 3, amp_none()};
    amp_tensor *expected = amp_linear_cross_entropy(
        x, weight, bias, amp_from_data(labels, AMP_DIMS(ROWS), AMP_INT64, "cpu"), &same);
    assert_ok(amp_backward(amp_sum(amp_mul(expected, amp_scalar(8)))));

    amp_raw_linear_cross_entropy_options options = default_options();
    options.reduction = reduction;
    options.label_smoothing = same.label_smoothing;
    options.chunk_rows = same.chunk_rows;
    options.mode = AMP_MATMUL_EXACT;
    options.bias = amp_tensor_data(bias);
    amp_dtype wide = dtype == AMP_FLOAT64 ? dtype : AMP_FLOAT32;
    amp_tensor *loss = unwritten(expected, wide), *again = unwritten(expected, wide);
    assert_ok(amp_raw_linear_cross_entropy(amp_tensor_mutable_data(loss), matrix_of(x),
                                           matrix_of(weight), labels, &options));
    assert_close(amp_cast(loss, dtype), expected, 0);

    amp_tensor *grad_x = unwritten(x, dtype), *grad_bias = unwritten(bias, wide);
    amp_tensor *grad_weight = amp_transpose(unwritten(stored, wide), 0, 1);
    amp_linear_grads grads = {matrix_of(grad_x), matrix_of(grad_weight),
                              amp_tensor_mutable_data(grad_bias), false};
    amp_tensor *eights = amp_full(8, AMP_DIMS(ROWS), wide, "cpu");
    assert_ok(amp_raw_linear_cross_entropy_backward(amp_tensor_mutable_data(again), grads,
                                                    amp_tensor_data(eights), matrix_of(x),
                                                    matrix_of(weight), labels, &options));
    assert_close(again, loss, 0);
    assert_close(grad_x, amp_get_grad(x), 0);
    assert_close(amp_cast(grad_bias, dtype), amp_get_grad(bias), 0);
    /* In another layout its sums may run in another order: 8 rows of terms up to 8 x 4. */
    double order = ROWS * 32 * (dtype == AMP_FLOAT64 ? 0x1p-52 : 0x1p-23);
    double rounding = dtype == wide ? 0 : dtype == AMP_FLOAT16 ? 0x1p-11 : 0x1p-8;
    assert_close(grad_weight, amp_get_grad(weight), order + rounding);
}

TEST(it_gives_what_the_op_does)
{
    static const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16, AMP_FLOAT64};
    for (int32_t i = 0; i < 3 * LENGTH(dtypes); i++)
        check_against_the_op(dtypes[i / 3], (amp_reduction)(i % 3));
}

/* Two rows and two equally likely classes. */
typedef struct tiny_layer {
    float x[2], weight[2], grad_weight[2], grad_bias[2], loss, grad_loss;
    int64_t labels[2];
    amp_raw_linear_cross_entropy_options options;
} tiny_layer;

static tiny_layer tiny(void)
{
    return (tiny_layer){{1, 3}, {0, 0}, {10, 20}, {30, 40}, -1, 4, {0, 0}, default_options()};
}

static amp_matrix column(const float *data, int64_t rows)
{
    return amp_matrix_dense(data, AMP_FLOAT32, rows, 1);
}

static amp_status backward(tiny_layer *self, int64_t rows, amp_linear_grads grads)
{
    return amp_raw_linear_cross_entropy_backward(&self->loss, grads, &self->grad_loss,
                                                 column(self->x, rows), column(self->weight, 2),
                                                 self->labels, &self->options);
}

static amp_linear_grads parameter_grads(tiny_layer *self, bool accumulate)
{
    return (amp_linear_grads){
        .weight = column(self->grad_weight, 2), .bias = self->grad_bias, .accumulate = accumulate};
}

static void assert_grads(const tiny_layer *self, const double *expected, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        assert_near(i < 2 ? self->grad_weight[i] : self->grad_bias[i - 2], expected[i],
                    fabs(expected[i]) * 0x1p-22);
}

TEST(gradients_are_added_or_overwritten_as_asked)
{
    tiny_layer net = tiny();
    assert_ok(backward(&net, 2, parameter_grads(&net, true)));
    assert_near(net.loss, log(2), 0x1p-23);
    assert_grads(&net, VALUES(6, 24, 28, 42));
    assert_ok(backward(&net, 2, parameter_grads(&net, false)));
    assert_grads(&net, VALUES(-4, 4, -2, 2));
    assert_ok(backward(&net, 0, parameter_grads(&net, true)));
    assert_grads(&net, VALUES(-4, 4, -2, 2));
    assert_ok(backward(&net, 0, parameter_grads(&net, false)));
    assert_grads(&net, VALUES(0, 0, 0, 0));
    assert_near(net.loss, NAN, 0);
}

TEST(a_bad_label_in_a_late_chunk_leaves_all_unwritten)
{
    tiny_layer net = tiny();
    net.labels[1] = 2;
    net.options.chunk_rows = 1;
    assert_fails(backward(&net, 2, parameter_grads(&net, true)), AMP_ERR_INDEX,
                 "label 2 (at position 1)");
    assert_grads(&net, VALUES(10, 20, 30, 40));
    assert_near(net.loss, -1, 0);
}

TEST(operands_that_do_not_fit_are_refused)
{
    tiny_layer net = tiny();
    amp_matrix x = column(net.x, 2), weight = column(net.weight, 2);
    amp_matrix halves = amp_matrix_dense(net.weight, AMP_FLOAT16, 2, 1),
               bytes = amp_matrix_dense(net.x, AMP_FLOAT8_E5M2, 2, 1);
    amp_matrix vast = x;
    vast.row_stride = INT64_MAX;
#define FORWARD(loss, x, weight, labels) amp_raw_linear_cross_entropy(loss, x, weight, labels, NULL)
    assert_fails(FORWARD(NULL, x, weight, net.labels), AMP_ERR_ARGUMENT, "loss is NULL");
    assert_fails(FORWARD(&net.loss, x, weight, NULL), AMP_ERR_ARGUMENT, "labels is NULL");
    assert_fails(FORWARD((char *)net.grad_bias + 1, x, weight, net.labels), AMP_ERR_ARGUMENT,
                 "not aligned");
    assert_fails(FORWARD(&net.x[1], x, weight, net.labels), AMP_ERR_ARGUMENT, "loss overlaps x");
    assert_fails(FORWARD(&net.loss, x, amp_matrix_transposed(weight), net.labels), AMP_ERR_SHAPE,
                 "[out, in]");
    assert_fails(FORWARD(&net.loss, column(net.x, -1), weight, net.labels), AMP_ERR_SHAPE,
                 "negative");
    assert_fails(FORWARD(&net.loss, vast, weight, net.labels), AMP_ERR_SHAPE, "overflow");
    assert_fails(FORWARD(&net.loss, x, halves, net.labels), AMP_ERR_DTYPE, "the weight is float16");
    assert_fails(FORWARD(&net.loss, bytes, bytes, net.labels), AMP_ERR_DTYPE, "x is float8_e5m2");
}

TEST(gradients_and_options_that_do_not_fit_are_refused)
{
    tiny_layer net = tiny();
    amp_matrix halves = amp_matrix_dense(net.grad_weight, AMP_BFLOAT16, 2, 1),
               repeated = column(net.grad_weight, 2);
    repeated.row_stride = 0;
    assert_fails(backward(&net, 2, (amp_linear_grads){.weight = halves}), AMP_ERR_DTYPE,
                 "it must be float32");
    assert_fails(backward(&net, 2, (amp_linear_grads){.weight = repeated}), AMP_ERR_ARGUMENT,
                 "its elements overlap");
    assert_fails(backward(&net, 2, (amp_linear_grads){.x = column(net.grad_weight, 1)}),
                 AMP_ERR_SHAPE, "it must be [2, 1]");
    assert_fails(
        backward(&net, 2, (amp_linear_grads){.x = column(net.grad_bias, 2), .bias = net.grad_bias}),
        AMP_ERR_ARGUMENT, "grads.bias overlaps grads.x");
    net.options.mode = (amp_matmul_mode)99;
    assert_fails(backward(&net, 2, parameter_grads(&net, false)), AMP_ERR_ARGUMENT, "matmul mode");
    net.options.label_smoothing = NAN;
    assert_fails(backward(&net, 2, parameter_grads(&net, false)), AMP_ERR_ARGUMENT,
                 "label_smoothing");
    assert_grads(&net, VALUES(10, 20, 30, 40));
}

TEST(errors_neither_stick_nor_stop_it)
{
    tiny_layer net = tiny();
    assert_int_equal(backward(&net, -1, parameter_grads(&net, false)), AMP_ERR_SHAPE);
    assert_non_null(amp_scalar(1));
    assert_non_null(amp_neg(amp_scalar(1)));
    amp_error_clear();
    assert_null(amp_matmul(FLOATS(1), FLOATS(1, 2)));
    assert_ok(backward(&net, 2, parameter_grads(&net, false)));
    assert_grads(&net, VALUES(-4, 4, -2, 2));
    assert_error(AMP_ERR_SHAPE, "matmul");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(it_gives_what_the_op_does),
        SCOPED(gradients_are_added_or_overwritten_as_asked),
        SCOPED(a_bad_label_in_a_late_chunk_leaves_all_unwritten),
        SCOPED(operands_that_do_not_fit_are_refused),
        SCOPED(gradients_and_options_that_do_not_fit_are_refused),
        SCOPED(errors_neither_stick_nor_stop_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
