/* Comparisons, where and the maxima. */
#include "ops/values.h"

#include <math.h>

TEST(nan_is_unequal_to_everything)
{
    amp_tensor *x = FLOATS(1, 2, 3, NAN), *two = amp_scalar(2);
    assert_values(amp_eq(x, two), 0, 1, 0, 0);
    assert_values(amp_ne(x, two), 1, 0, 1, 1);
    assert_values(amp_lt(x, two), 1, 0, 0, 0);
    assert_values(amp_le(x, two), 1, 1, 0, 0);
    assert_values(amp_gt(x, two), 0, 0, 1, 0);
    assert_values(amp_ge(x, two), 0, 1, 1, 0);
    assert_int_equal(amp_tensor_dtype(amp_ge(trainable(x), two)), AMP_BOOL);
}

TEST(operands_are_compared_in_their_common_type)
{
    assert_values(amp_eq(vector_of(AMP_BFLOAT16, VALUES(0.1)), amp_scalar(0.1)), 1);
    assert_values(amp_eq(vector_of(AMP_BFLOAT16, VALUES(0.1)), FLOATS(0.1)), 0);
    assert_values(amp_lt(INTEGERS(1, 2), amp_scalar(1.5)), 1, 0);
    assert_values(amp_lt(INTEGERS(0x1p60), amp_scalar_int((INT64_C(1) << 60) + 1)), 1);
    assert_fails_null(amp_eq(FLOATS(1, 2), FLOATS(1, 2, 3)), AMP_ERR_SHAPE, "[2] and [3]");
}

TEST(where_lets_nothing_through_from_the_other_side)
{
    amp_tensor *x = trainable(FLOATS(1, NAN)), *first = amp_eq(x, x);
    amp_tensor *chosen = amp_where(first, x, amp_scalar(7));
    assert_values(chosen, 1, 7);
    assert_ok(amp_backward(amp_sum(amp_mul(chosen, FLOATS(3, INFINITY)))));
    assert_values(amp_get_grad(x), 3, 0);
    assert_fails_null(amp_where(x, x, x), AMP_ERR_DTYPE, "bool, not float32");
}

TEST(ties_share_the_gradient)
{
    amp_tensor *a = trainable(FLOATS(1, 2, 3)), *x = trainable(FLOATS(5, 1, 5, 5, 5));
    assert_ok(amp_backward(amp_sum(amp_maximum(a, amp_scalar(2)))));
    assert_values(amp_get_grad(a), 0, 0.5, 1);
    assert_ok(amp_backward(amp_max(x)));
    assert_values(amp_get_grad(x), 0.25, 0, 0.25, 0.25, 0.25);
    assert_values(amp_minimum(FLOATS(1, NAN, 3), FLOATS(NAN, 2, 2)), NAN, NAN, 2);
}

TEST(max_with_indices_gives_the_first_tie_all_of_the_gradient)
{
    amp_tensor *x = trainable(amp_reshape(FLOATS(1, 9, 4, 9, 4, 2), AMP_DIMS(3, 2))),
               *indices = NULL;
    amp_tensor *values = amp_max_with_indices(x, 0, true, &indices);
    assert_shape(values, 1, 2);
    assert_values(values, 4, 9);
    assert_values(indices, 1, 0);
    assert_ok(amp_backward(amp_sum(values)));
    assert_values(amp_get_grad(x), 0, 1, 1, 0, 0, 0);
    assert_values(amp_max_with_indices(x, -1, false, NULL), 9, 9, 4);
    assert_fails_null(amp_max_with_indices(x, 2, false, &indices), AMP_ERR_INDEX, "dimension 2");
    assert_null(indices);
}

TEST(the_largest_is_found_anywhere_in_a_long_run)
{
    enum { COUNT = 70003 };
    static const int64_t places[] = {0, 7, 1024, 40000, COUNT - 1};
    for (int32_t i = 0; i < 2 * LENGTH(places); i++) {
        int64_t place = places[i / 2];
        double largest = i % 2 ? NAN : -3;
        amp_tensor *x = amp_full(-INFINITY, AMP_DIMS(COUNT), AMP_BFLOAT16, "cpu");
        assert_ok(amp_fill(amp_slice(x, 0, place, COUNT, 999), largest));
        assert_values(amp_max(x), largest);
        assert_values(amp_argmax(x, 0, false), (double)place);
        amp_tensor *columns =
            amp_stack((amp_tensor *[]){x, amp_neg(counting(AMP_DIMS(COUNT)))}, 2, 1);
        assert_values(amp_max_dims(columns, AMP_DIMS(0), false), largest, 0);
        assert_values(amp_argmax(columns, 0, false), (double)place, 0);
    }
    assert_fails_null(amp_max(counting(AMP_DIMS(2, 0))), AMP_ERR_INDEX, "is empty");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(nan_is_unequal_to_everything),
        SCOPED(operands_are_compared_in_their_common_type),
        SCOPED(where_lets_nothing_through_from_the_other_side),
        SCOPED(ties_share_the_gradient),
        SCOPED(max_with_indices_gives_the_first_tie_all_of_the_gradient),
        SCOPED(the_largest_is_found_anywhere_in_a_long_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
