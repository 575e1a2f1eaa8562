#include "ops/values.h"

#define F32(...) vector_of(AMP_FLOAT32, VALUES(__VA_ARGS__))

TEST(each_operation_changes_its_tensor)
{
    amp_tensor *x = vector_of(AMP_BFLOAT16, VALUES(1, 2));
    assert_ok(amp_add_inplace(x, F32(3, 6)));
    assert_ok(amp_mul_inplace(x, amp_scalar(3)));
    assert_ok(amp_sub_inplace(x, amp_scalar_int(2)));
    assert_ok(amp_div_inplace(x, F32(4)));
    assert_int_equal(amp_tensor_dtype(x), AMP_BFLOAT16);
    assert_values(x, 2.5, 5.5);
}

TEST(an_operand_may_overlap_the_tensor)
{
    enum { SIDE = 300 };
    amp_tensor *x = counting(AMP_DIMS(SIDE, SIDE));
    amp_tensor *expected = amp_add(x, amp_transpose(x, 0, 1));
    assert_ok(amp_add_inplace(x, amp_transpose(x, 0, 1)));
    assert_close(x, expected, 0);

    amp_tensor *row = counting(AMP_DIMS(SIDE * SIDE));
    amp_tensor *head = amp_narrow(row, 0, 0, SIDE * SIDE - 1),
               *tail = amp_narrow(row, 0, 1, SIDE * SIDE - 1);
    expected = amp_clone(head);
    assert_ok(amp_copy(tail, head));
    assert_close(tail, expected, 0);
}

TEST(gradients_flow_through_changes)
{
    amp_tensor *a = trainable(F32(1, 2)), *b = trainable(F32(3));
    amp_tensor *y = amp_add(a, a);
    assert_ok(amp_mul_inplace(y, b));
    assert_ok(amp_mul_inplace(y, y));
    assert_ok(amp_sub_inplace(y, a));
    assert_values(y, 35, 142);
    assert_ok(amp_backward(amp_sum(y)));
    assert_values(amp_get_grad(a), 71, 143);
    assert_values(amp_get_grad(b), 120);
}

TEST(a_plain_tensor_takes_on_the_history_of_what_is_put_in_it)
{
    amp_tensor *a = trainable(F32(2)), *total = amp_zeros(AMP_DIMS(3), AMP_FLOAT16, "cpu");
    assert_ok(amp_copy(total, a));
    assert_ok(amp_add_inplace(total, a));
    assert_ok(amp_backward(amp_sum(total)));
    assert_values(amp_get_grad(a), 6);
    assert_ok(amp_fill(total, 0));
    assert_ok(amp_backward(amp_sum(total)));
    assert_values(amp_get_grad(a), 6);
}

TEST(a_change_that_would_give_wrong_gradients_is_refused)
{
    amp_tensor *leaf = trainable(F32(1, 2)), *one = amp_scalar(1);
    assert_fails(amp_add_inplace(leaf, one), AMP_ERR_STATE, "no-grad region");
    amp_tensor *y = amp_relu(leaf), *view = amp_narrow(y, 0, 0, 1);
    assert_fails(amp_add_inplace(view, one), AMP_ERR_STATE, "a view cannot be changed");
    assert_ok(amp_add_inplace(y, one));
    assert_fails_null(amp_sum(view), AMP_ERR_STATE, "take the view again");
    assert_fails(amp_backward(amp_sum(y)), AMP_ERR_STATE, "the result of relu");

    assert_ok(amp_no_grad_begin());
    assert_ok(amp_add_inplace(leaf, one));
    assert_values(leaf, 2, 3);
}

TEST(a_value_that_does_not_fit_changes_nothing)
{
    amp_tensor *x = vector_of(AMP_INT64, VALUES(1, 2));
    assert_fails(amp_add_inplace(x, amp_scalar(0.5)), AMP_ERR_DTYPE, "float32 value");
    assert_fails(amp_add_inplace(x, amp_zeros(AMP_DIMS(2, 2), AMP_INT64, "cpu")), AMP_ERR_SHAPE,
                 "[2, 2]");
    assert_fails(amp_copy(x, F32(1, 2, 3)), AMP_ERR_SHAPE, "[3]");
    assert_fails(amp_fill(amp_expand(x, AMP_DIMS(2, 2)), 0), AMP_ERR_STATE, "share memory");
    assert_values(x, 1, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(each_operation_changes_its_tensor),
        SCOPED(an_operand_may_overlap_the_tensor),
        SCOPED(gradients_flow_through_changes),
        SCOPED(a_plain_tensor_takes_on_the_history_of_what_is_put_in_it),
        SCOPED(a_change_that_would_give_wrong_gradients_is_refused),
        SCOPED(a_value_that_does_not_fit_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
