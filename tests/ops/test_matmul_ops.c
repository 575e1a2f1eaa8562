#include "ops/values.h"

TEST(matmul_takes_vectors_matrices_and_stacks)
{
    amp_tensor *vector = counting(AMP_DIMS(3)), *matrix = counting(AMP_DIMS(2, 3));
    assert_int_equal(amp_tensor_ndim(amp_matmul(vector, vector)), 0);
    assert_values(amp_matmul(vector, vector), 5);
    assert_values(amp_matmul(matrix, vector), 5, 14);
    assert_values(amp_matmul(vector, amp_transpose(matrix, 0, 1)), 5, 14);
    assert_values(amp_matmul(matrix, amp_transpose(matrix, 0, 1)), 5, 14, 14, 50);

    amp_tensor *product = amp_matmul(counting(AMP_DIMS(2, 1, 1, 2)), counting(AMP_DIMS(3, 2, 1)));
    assert_shape(product, 2, 3, 1, 1);
    assert_values(product, 1, 3, 5, 3, 13, 23);
    assert_values(amp_matmul(counting(AMP_DIMS(1, 0)), counting(AMP_DIMS(0, 2))), 0, 0);
}

TEST(linear_multiplies_by_the_transpose_and_adds_the_bias)
{
    amp_tensor *x = counting(AMP_DIMS(2, 1, 3)), *weight = counting(AMP_DIMS(2, 3));
    amp_tensor *y = amp_linear(x, weight, vector_of(AMP_FLOAT32, VALUES(100, 200)));
    assert_shape(y, 2, 1, 2);
    assert_values(y, 105, 214, 114, 250);
    assert_values(amp_linear(x, weight, amp_none()), 5, 14, 14, 50);
}

static amp_tensor *weight_grad(amp_tensor *x, amp_tensor *weight, bool through_matmul)
{
    weight = trainable(amp_clone(weight));
    amp_tensor *y = through_matmul ? amp_matmul(x, amp_transpose(weight, 0, 1))
                                   : amp_linear(x, weight, amp_none());
    assert_ok(amp_backward(amp_sum(amp_mul(y, y))));
    return amp_get_grad(weight);
}

TEST(an_autocast_weight_gets_the_gradient_that_its_cast_would)
{
    amp_tensor *x = amp_randn(AMP_DIMS(9, 12), AMP_FLOAT32, "cpu");
    amp_tensor *weight = amp_randn(AMP_DIMS(5, 12), AMP_FLOAT32, "cpu");
    amp_tensor *expected =
        weight_grad(amp_cast(x, AMP_BFLOAT16), amp_cast(weight, AMP_BFLOAT16), false);
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    for (int through_matmul = 0; through_matmul < 2; through_matmul++) {
        amp_tensor *grad = weight_grad(x, weight, through_matmul);
        assert_int_equal(amp_tensor_dtype(grad), AMP_FLOAT32);
        assert_true(amp_tensor_is_contiguous(grad));
        assert_close(grad, expected, 0);
    }
}

TEST(operands_that_do_not_fit_are_named)
{
    amp_tensor *x = counting(AMP_DIMS(2, 3)), *integers = amp_cast(x, AMP_INT64);
    assert_fails_null(amp_matmul(x, x), AMP_ERR_SHAPE, "[2, 3] and [2, 3]");
    assert_fails_null(amp_matmul(x, amp_scalar(1)), AMP_ERR_SHAPE, "[2, 3] and []");
    assert_fails_null(amp_matmul(counting(AMP_DIMS(2, 1, 1)), counting(AMP_DIMS(3, 1, 1))),
                      AMP_ERR_SHAPE, "broadcast");
    assert_fails_null(amp_linear(x, counting(AMP_DIMS(3, 2)), amp_none()), AMP_ERR_SHAPE,
                      "weight [3, 2]");
    assert_fails_null(amp_linear(x, x, counting(AMP_DIMS(3))), AMP_ERR_SHAPE, "bias has shape [3]");
    assert_fails_null(amp_linear(x, x, NULL), AMP_ERR_ARGUMENT, "amp_none()");
    assert_fails_null(amp_linear(x, amp_cast(x, AMP_FLOAT16), amp_none()), AMP_ERR_DTYPE,
                      "float32 and float16");
    assert_fails_null(amp_linear(integers, integers, amp_none()), AMP_ERR_DTYPE, "int64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(matmul_takes_vectors_matrices_and_stacks),
        SCOPED(linear_multiplies_by_the_transpose_and_adds_the_bias),
        SCOPED(an_autocast_weight_gets_the_gradient_that_its_cast_would),
        SCOPED(operands_that_do_not_fit_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
