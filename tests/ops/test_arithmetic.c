#include "ops/values.h"
#include "support/devices.h"

#include <math.h>

#define F32(...) vector_of(AMP_FLOAT32, VALUES(__VA_ARGS__))

TEST(each_operation_gives_its_value)
{
    amp_tensor *a = F32(6, -3, 0, 1), *b = F32(2, 4, 0, 0);
    assert_values(amp_add(a, b), 8, 1, 0, 1);
    assert_values(amp_sub(a, b), 4, -7, 0, 1);
    assert_values(amp_mul(a, b), 12, -12, 0, 0);
    assert_values(amp_div(a, b), 3, -0.75, NAN, INFINITY);
    assert_values(amp_neg(a), -6, 3, 0, -1);
}

TEST(relu_lets_nan_through_both_ways)
{
    amp_tensor *x = trainable(F32(-1, 0, 2, NAN, -INFINITY, INFINITY));
    amp_tensor *y = amp_relu(x);
    assert_values(y, 0, 0, 2, NAN, 0, INFINITY);
    assert_ok(amp_backward(amp_sum(y)));
    assert_values(amp_get_grad(x), 0, 0, 1, 1, 0, 1);
}

TEST(integers_stay_exact_and_divide_to_float)
{
    int64_t big = ((int64_t)1 << 60) + 1, result = 0;
    amp_tensor *x = amp_from_data(&big, AMP_DIMS(1), AMP_INT64, "cpu");
    amp_tensor *y = amp_sub(amp_mul(x, amp_scalar_int(3)), amp_scalar_int(big));
    assert_ok(amp_tensor_read(y, &result, AMP_INT64, 1));
    assert_true(result == 2 * big);
    amp_tensor *half = amp_div(vector_of(AMP_INT64, VALUES(1, 3)), amp_scalar_int(2));
    assert_int_equal(amp_tensor_dtype(half), AMP_FLOAT32);
    assert_values(half, 0.5, 1.5);
}

TEST(bool_adds_as_or_and_cannot_be_negated)
{
    amp_tensor *a = vector_of(AMP_BOOL, VALUES(0, 1, 1)), *b = vector_of(AMP_BOOL, VALUES(0, 0, 1));
    assert_values(amp_add(a, b), 0, 1, 1);
    assert_values(amp_mul(a, b), 0, 0, 1);
    assert_fails_null(amp_sub(a, b), AMP_ERR_DTYPE, "sub: bool");
    assert_fails_null(amp_neg(a), AMP_ERR_DTYPE, "neg: bool");
}

enum { ARRAY, SINGLE, NUMBER };

static amp_tensor *operand(int rank, amp_dtype dtype)
{
    if (rank == NUMBER)
        return dtype == AMP_INT64 ? amp_scalar_int(1) : amp_scalar(1);
    return amp_full(1, (const int64_t[]){2}, rank == ARRAY, dtype, "cpu");
}

TEST(types_promote_as_in_pytorch)
{
    static const struct {
        int a_rank;
        amp_dtype a;
        int b_rank;
        amp_dtype b, result;
    } cases[] = {
        {ARRAY, AMP_BFLOAT16, ARRAY, AMP_FLOAT32, AMP_FLOAT32},
        {ARRAY, AMP_BFLOAT16, ARRAY, AMP_FLOAT16, AMP_FLOAT32},
        {ARRAY, AMP_FLOAT16, ARRAY, AMP_FLOAT64, AMP_FLOAT64},
        {ARRAY, AMP_FLOAT16, ARRAY, AMP_INT64, AMP_FLOAT16},
        {ARRAY, AMP_BOOL, ARRAY, AMP_INT64, AMP_INT64},
        {ARRAY, AMP_BFLOAT16, SINGLE, AMP_FLOAT32, AMP_BFLOAT16},
        {ARRAY, AMP_INT64, SINGLE, AMP_FLOAT64, AMP_FLOAT64},
        {SINGLE, AMP_BFLOAT16, SINGLE, AMP_FLOAT32, AMP_FLOAT32},
        {ARRAY, AMP_FLOAT16, NUMBER, AMP_FLOAT64, AMP_FLOAT16},
        {SINGLE, AMP_FLOAT16, NUMBER, AMP_FLOAT64, AMP_FLOAT16},
        {ARRAY, AMP_INT64, NUMBER, AMP_FLOAT64, AMP_FLOAT32},
        {ARRAY, AMP_BOOL, NUMBER, AMP_INT64, AMP_INT64},
        {NUMBER, AMP_INT64, NUMBER, AMP_FLOAT64, AMP_FLOAT32},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        amp_tensor *a = operand(cases[i].a_rank, cases[i].a),
                   *b = operand(cases[i].b_rank, cases[i].b);
        assert_int_equal(amp_tensor_dtype(amp_add(a, b)), cases[i].result);
        assert_int_equal(amp_tensor_dtype(amp_add(b, a)), cases[i].result);
    }
}

TEST(a_number_is_not_rounded_to_the_tensors_type)
{
    /* 65536 is inf in float16. */
    assert_values(amp_mul(vector_of(AMP_FLOAT16, VALUES(0.25, 1)), amp_scalar(65536)), 16384,
                  INFINITY);
}

TEST(broadcasting_holds_across_blocks_and_threads)
{
    enum { OUTER = 3, ROWS = 211, COLS = 173 };
    amp_tensor *swapped = amp_transpose(counting(AMP_DIMS(COLS, ROWS)), 0, 1);
    amp_tensor *sum =
        amp_add(amp_mul(swapped, counting(AMP_DIMS(OUTER, 1, 1))), counting(AMP_DIMS(COLS)));
    assert_shape(sum, OUTER, ROWS, COLS);
    const double *values = values_of(sum);
    for (int outer = 0; outer < OUTER; outer++)
        for (int row = 0; row < ROWS; row++)
            for (int col = 0; col < COLS; col++)
                assert_near(*values++, (col * ROWS + row) * outer + col, 0);
}

TEST(empty_operands_give_empty_results)
{
    assert_shape(amp_add(counting(AMP_DIMS(0, 3)), counting(AMP_DIMS(2, 1, 1))), 2, 0, 3);
}

TEST(numbers_go_along_to_other_devices)
{
    amp_tensor *x = amp_to_device(F32(1, 2), "xpu");
    amp_tensor *factor = trainable(amp_full(3, NULL, 0, AMP_FLOAT32, "cpu"));
    amp_tensor *y = amp_add(amp_mul(x, factor), amp_scalar(0.5));
    assert_string_equal(amp_tensor_device(y), "xpu:0");
    assert_values(y, 3.5, 6.5);
    assert_ok(amp_backward(amp_sum(y)));
    assert_string_equal(amp_tensor_device(amp_get_grad(factor)), "cpu");
    assert_values(amp_get_grad(factor), 3);
}

TEST(operands_that_do_not_fit_are_named)
{
    amp_tensor *x = counting(AMP_DIMS(2, 3));
    assert_fails_null(amp_add(x, counting(AMP_DIMS(2))), AMP_ERR_SHAPE,
                      "add: shapes [2, 3] and [2]");
    assert_fails_null(amp_mul(x, amp_to_device(x, "cuda:1")), AMP_ERR_DEVICE, "cpu and cuda:1");
    assert_fails_null(amp_sub(x, amp_none()), AMP_ERR_ARGUMENT, "amp_none()");
    amp_tensor *one = counting(AMP_DIMS(1));
    amp_tensor *tall = amp_expand(one, AMP_DIMS((int64_t)1 << 40, 1));
    assert_fails_null(amp_add(tall, amp_transpose(tall, 0, 1)), AMP_ERR_SHAPE, "overflows");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(each_operation_gives_its_value),
        SCOPED(relu_lets_nan_through_both_ways),
        SCOPED(integers_stay_exact_and_divide_to_float),
        SCOPED(bool_adds_as_or_and_cannot_be_negated),
        SCOPED(types_promote_as_in_pytorch),
        SCOPED(a_number_is_not_rounded_to_the_tensors_type),
        SCOPED(broadcasting_holds_across_blocks_and_threads),
        SCOPED(empty_operands_give_empty_results),
        SCOPED(numbers_go_along_to_other_devices),
        SCOPED(operands_that_do_not_fit_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
