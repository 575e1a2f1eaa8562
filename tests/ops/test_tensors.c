/* Making tensors, copies and views. */
#include "ops/values.h"
#include "support/devices.h"

#include <math.h>

TEST(new_tensors_have_what_was_asked)
{
    amp_tensor *x = amp_full(2.5, AMP_DIMS(2, 3), AMP_DTYPE_DEFAULT, "cpu:0");
    assert_int_equal(amp_tensor_dtype(x), AMP_FLOAT32);
    assert_string_equal(amp_tensor_device(x), "cpu");
    assert_memory_equal(amp_tensor_strides(x), ((int64_t[]){3, 1}), 2 * sizeof(int64_t));
    assert_values(x, 2.5, 2.5, 2.5, 2.5, 2.5, 2.5);
    assert_values(amp_full(0.5, AMP_DIMS(1), AMP_BOOL, "cpu"), 1);
    assert_values(amp_zeros(NULL, 0, AMP_INT64, "cuda"), 0);
    assert_shape(amp_from_data(NULL, AMP_DIMS(0, 4), AMP_FLOAT16, "cpu"), 0, 4);
}

TEST(bad_requests_name_the_cause)
{
    int64_t huge = (int64_t)1 << 40;
    assert_fails_null(amp_zeros(AMP_DIMS(2, -1), AMP_FLOAT32, "cpu"), AMP_ERR_SHAPE,
                      "[2, -1] has a negative");
    assert_fails_null(amp_zeros(AMP_DIMS(huge, 0, huge), AMP_FLOAT32, "cpu"), AMP_ERR_SHAPE,
                      "overflows");
    assert_fails_null(amp_zeros(AMP_DIMS(1, 1, 1, 1, 1, 1, 1, 1, 1), AMP_FLOAT32, "cpu"),
                      AMP_ERR_SHAPE, "not 9");
    assert_fails_null(amp_zeros(AMP_DIMS(1), (amp_dtype)-3, "cpu"), AMP_ERR_DTYPE, "-3");
    assert_fails_null(amp_zeros(AMP_DIMS(1), AMP_FLOAT64, "xpu"), AMP_ERR_DTYPE,
                      "xpu:0 has no float64");
    assert_fails_null(amp_zeros(AMP_DIMS(1), AMP_FLOAT32, "gpu"), AMP_ERR_DEVICE, "\"gpu\"");
    assert_fails_null(amp_zeros(AMP_DIMS(1), AMP_FLOAT32, "mps"), AMP_ERR_DEVICE, "no mps device");
    assert_fails_null(amp_from_data(NULL, AMP_DIMS(1), AMP_FLOAT32, "cpu"), AMP_ERR_ARGUMENT,
                      "data is NULL");
}

TEST(elements_are_read_only_where_that_has_a_meaning)
{
    amp_tensor *x = counting(AMP_DIMS(2));
    float room[2];
    assert_true(isnan(amp_item(x)));
    assert_error(AMP_ERR_SHAPE, "[2] is not one element");
    assert_fails(amp_tensor_read(x, room, AMP_FLOAT32, 1), AMP_ERR_SHAPE, "1 elements");
    assert_fails(amp_tensor_read(x, NULL, AMP_FLOAT32, 2), AMP_ERR_ARGUMENT, "NULL");
    assert_fails_null(amp_tensor_data(amp_to_device(x, "cuda")), AMP_ERR_DEVICE, "cuda:0");
}

TEST(copies_cross_devices_types_and_layouts)
{
    amp_tensor *x = amp_to_device(amp_transpose(counting(AMP_DIMS(2, 3)), 0, 1), "cuda:1");
    assert_values(amp_to_device(amp_transpose(x, 0, 1), "xpu"), 0, 1, 2, 3, 4, 5);
    amp_tensor *target = amp_zeros(AMP_DIMS(2, 2), AMP_FLOAT16, "xpu");
    assert_ok(amp_copy(amp_transpose(target, 0, 1), vector_of(AMP_FLOAT64, VALUES(1, 2))));
    assert_values(target, 1, 1, 2, 2);
}

TEST(a_copy_with_nothing_to_do_is_the_tensor_itself)
{
    amp_tensor *x = counting(AMP_DIMS(2, 3));
    assert_ptr_equal(amp_cast(x, AMP_FLOAT32), x);
    assert_ptr_equal(amp_contiguous(x), x);
    assert_ptr_equal(amp_to_device(x, "cpu"), x);
    assert_ptr_not_equal(amp_tensor_data(amp_clone(x)), amp_tensor_data(x));
}

TEST(views_share_memory)
{
    amp_tensor *x = counting(AMP_DIMS(2, 3));
    amp_tensor *column = amp_narrow(amp_transpose(amp_reshape(x, AMP_DIMS(3, -1)), 0, 1), 0, -1, 1);
    assert_values(column, 1, 3, 5);
    assert_false(amp_tensor_is_contiguous(column));
    assert_ok(amp_fill(column, 9));
    assert_values(x, 0, 9, 2, 9, 4, 9);
    assert_values(amp_expand(amp_narrow(x, 1, 2, 1), AMP_DIMS(-1, 2)), 2, 2, 9, 9);
}

static int64_t draw_below(int64_t limit)
{
    return (int64_t)(amp_item(amp_rand(NULL, 0, AMP_FLOAT32, "cpu")) * (double)limit);
}

static amp_tensor *random_view(void)
{
    amp_tensor *x = counting(AMP_DIMS(2, 6, 1, 4));
    if (draw_below(2))
        x = amp_expand(x, AMP_DIMS(2, 6, 3, 4));
    x = amp_transpose(x, draw_below(4), draw_below(4));
    int64_t dim = draw_below(4), size = amp_tensor_shape(x)[dim], start = draw_below(size);
    return amp_narrow(x, dim, start, size - start);
}

TEST(reshape_keeps_row_major_order_with_or_without_a_copy)
{
    int views = 0, copies = 0;
    for (int trial = 0; trial < 500; trial++) {
        amp_tensor *x = random_view();
        int64_t shape[4], left = amp_tensor_numel(x);
        for (int d = 0; d < 3; d++) {
            do
                shape[d] = 1 + draw_below(6);
            while (left % shape[d] != 0);
            left /= shape[d];
        }
        shape[3] = left;
        amp_tensor *y = amp_reshape(x, shape, 4);
        assert_memory_equal(values_of(y), values_of(x),
                            (size_t)amp_tensor_numel(x) * sizeof(double));
        bool shares = amp_tensor_data(y) == amp_tensor_data(x);
        views += shares && !amp_tensor_is_contiguous(x);
        copies += !shares;
    }
    assert_true(views > 20 && copies > 20);
}

TEST(bad_views_are_refused)
{
    amp_tensor *x = counting(AMP_DIMS(2, 3));
    assert_fails_null(amp_reshape(x, AMP_DIMS(4, -1)), AMP_ERR_SHAPE,
                      "[2, 3] cannot become [4, -1]");
    assert_fails_null(amp_reshape(x, AMP_DIMS(-1, -1)), AMP_ERR_SHAPE, "negative");
    assert_fails_null(amp_reshape(counting(AMP_DIMS(0)), AMP_DIMS(0, -1)), AMP_ERR_SHAPE,
                      "cannot become");
    assert_fails_null(amp_transpose(x, 0, -3), AMP_ERR_INDEX, "dimension -3");
    assert_fails_null(amp_expand(x, AMP_DIMS(4, 3)), AMP_ERR_SHAPE, "only sizes of 1");
    assert_fails_null(amp_expand(x, AMP_DIMS(-1, 2, 3)), AMP_ERR_SHAPE, "negative");
    assert_fails_null(amp_narrow(x, 1, 2, 2), AMP_ERR_INDEX, "2 entries from 2");
    assert_fails_null(amp_narrow(x, 1, INT64_MIN, INT64_MAX), AMP_ERR_INDEX, "out of range");
    assert_fails_null(amp_narrow(amp_scalar(1), 0, 0, 1), AMP_ERR_INDEX, "shape []");
}

TEST(lists_find_tensors_by_index_and_name)
{
    amp_list *list = amp_list_new();
    amp_tensor *x = amp_scalar(1);
    assert_ok(amp_list_append(list, "", amp_scalar(0)));
    assert_ok(amp_list_append(list, "x", x));
    assert_int_equal(amp_list_count(list), 2);
    assert_string_equal(amp_list_name(list, 1), "x");
    assert_ptr_equal(amp_list_tensor(list, 1), x);
    assert_ptr_equal(amp_list_find(list, "x"), x);
    assert_true(amp_is_none(amp_list_find_optional(list, "y")));
    assert_fails_null(amp_list_find(list, "y"), AMP_ERR_ARGUMENT, "is called \"y\"");
    assert_fails_null(amp_list_tensor(list, 2), AMP_ERR_INDEX, "index 2");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(new_tensors_have_what_was_asked),
        SCOPED(bad_requests_name_the_cause),
        SCOPED(elements_are_read_only_where_that_has_a_meaning),
        SCOPED(copies_cross_devices_types_and_layouts),
        SCOPED(a_copy_with_nothing_to_do_is_the_tensor_itself),
        SCOPED(views_share_memory),
        SCOPED(reshape_keeps_row_major_order_with_or_without_a_copy),
        SCOPED(bad_views_are_refused),
        SCOPED(lists_find_tensors_by_index_and_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
