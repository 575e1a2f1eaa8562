#include "ops/values.h"

#include <math.h>

TEST(any_set_of_dimensions_can_be_summed)
{
    /* Every sum is a whole number below 2^24, and so is exact in any order. */
    enum { A = 3, B = 70, C = 2, D = 261, PRIME = 151 };
    amp_tensor *x = amp_zeros(AMP_DIMS(A, B, C, D), AMP_FLOAT32, "cpu");
    float *terms = amp_tensor_mutable_data(x);
    for (int i = 0; i < A * B * C * D; i++)
        terms[i] = (float)(i % PRIME);
    for (int set = 1; set < 16; set++) {
        int64_t dims[4], kept[] = {A, B, C, D};
        int32_t count = 0;
        for (int d = 0; d < 4; d++) {
            if (set >> d & 1) {
                dims[count++] = d;
                kept[d] = 1;
            }
        }
        amp_tensor *expected = amp_zeros(kept, 4, AMP_FLOAT64, "cpu");
        double *sums = amp_tensor_mutable_data(expected);
        for (int i = 0; i < A * B * C * D; i++) {
            int64_t a = i / (B * C * D) % kept[0], b = i / (C * D) % B % kept[1];
            int64_t c = i / D % C % kept[2], d = i % D % kept[3];
            sums[((a * kept[1] + b) * kept[2] + c) * kept[3] + d] += terms[i];
        }
        assert_close(amp_sum_dims(x, dims, count, true, AMP_DTYPE_DEFAULT), expected, 0);
        assert_close(amp_sum_dims(x, dims, count, true, AMP_FLOAT64), expected, 0);
    }
}

static double mean_of_tenths(int64_t rows, int64_t columns)
{
    amp_tensor *tenths = amp_full(0.1, AMP_DIMS(rows, columns), AMP_FLOAT32, "cpu");
    return values_of(amp_mean_dims(tenths, AMP_DIMS(0), false, AMP_DTYPE_DEFAULT))[columns - 1];
}

/* At most STRETCH terms are added in turn in float32, so a longer sum is no further off. */
TEST(long_sums_do_not_drift)
{
    enum { STRETCH = 256 };
    for (int64_t columns = 1; columns <= 3; columns += 2) {
        double of_a_few = mean_of_tenths(1 << 12, columns);
        assert_near(of_a_few, 0.1, STRETCH * FLOAT_ROUNDOFF * 0.1);
        assert_near(mean_of_tenths(1 << 21, columns), of_a_few, 2 * FLOAT_ROUNDOFF * 0.1);
    }
}

TEST(low_precision_is_summed_wide_and_rounded_once)
{
    amp_tensor *sum = amp_sum(amp_full(1, AMP_DIMS(1000), AMP_BFLOAT16, "cpu"));
    assert_int_equal(amp_tensor_dtype(sum), AMP_BFLOAT16);
    assert_values(sum, 1000);
    amp_tensor *large = amp_full(60000, AMP_DIMS(100), AMP_FLOAT16, "cpu");
    assert_values(amp_sum(large), INFINITY);
    assert_values(amp_mean(large), 60000);
    assert_values(amp_sum_dims(large, NULL, 0, false, AMP_FLOAT32), 6000000);
}

TEST(sums_do_not_depend_on_the_thread_count)
{
    amp_tensor *x = amp_randn(AMP_DIMS(300000), AMP_FLOAT32, "cpu");
    assert_ok(amp_set_num_threads(1));
    amp_tensor *alone = amp_sum(x);
    assert_ok(amp_set_num_threads(3));
    assert_close(amp_sum(x), alone, 0);
    assert_ok(amp_set_num_threads(0));
}

TEST(integers_and_bool_sum_to_int64)
{
    amp_tensor *count = amp_sum(vector_of(AMP_BOOL, VALUES(1, 0, 1)));
    assert_int_equal(amp_tensor_dtype(count), AMP_INT64);
    assert_values(count, 2);
    amp_tensor *integers = vector_of(AMP_INT64, VALUES(1, 2));
    assert_values(amp_mean_dims(integers, NULL, 0, false, AMP_FLOAT32), 1.5);
    assert_fails_null(amp_mean(integers), AMP_ERR_DTYPE, "mean: x must be floating-point");
    assert_values(
        amp_sum_dims(vector_of(AMP_FLOAT32, VALUES(0.75, 1.75)), NULL, 0, false, AMP_INT64), 1);
}

TEST(empty_sums_are_zero_and_empty_means_nan)
{
    amp_tensor *x = counting(AMP_DIMS(0, 2));
    assert_values(amp_sum(x), 0);
    assert_values(amp_sum_dims(x, AMP_DIMS(0), false, AMP_DTYPE_DEFAULT), 0, 0);
    assert_values(amp_mean(x), NAN);
    assert_shape(amp_argmax(x, 1, true), 0, 1);
    assert_fails_null(amp_argmax(x, 0, false), AMP_ERR_INDEX, "empty");
}

TEST(argmax_finds_the_first_largest)
{
    amp_tensor *x =
        amp_reshape(vector_of(AMP_BFLOAT16, VALUES(-3, -1, -1, 5, NAN, NAN)), AMP_DIMS(2, 3));
    assert_values(amp_argmax(x, -1, false), 1, 1);
    assert_values(amp_argmax(x, 0, false), 1, 1, 1);
    assert_values(amp_argmax(vector_of(AMP_INT64, VALUES(-5, -2, -9)), 0, false), 1);

    amp_tensor *long_run = amp_zeros(AMP_DIMS(100000), AMP_FLOAT32, "cpu");
    float *values = amp_tensor_mutable_data(long_run);
    values[40000] = values[90000] = 1;
    assert_values(amp_argmax(long_run, 0, false), 40000);
}

TEST(bad_dimensions_are_refused)
{
    amp_tensor *x = counting(AMP_DIMS(2, 3));
    assert_fails_null(amp_sum_dims(x, AMP_DIMS(2), false, AMP_DTYPE_DEFAULT), AMP_ERR_INDEX,
                      "dimension 2 is out of range for shape [2, 3]");
    assert_fails_null(amp_sum_dims(x, AMP_DIMS(1, -1), false, AMP_DTYPE_DEFAULT), AMP_ERR_ARGUMENT,
                      "twice");
    assert_fails_null(amp_sum_dims(x, NULL, 0, false, (amp_dtype)99), AMP_ERR_DTYPE, "99");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(any_set_of_dimensions_can_be_summed),
        SCOPED(long_sums_do_not_drift),
        SCOPED(low_precision_is_summed_wide_and_rounded_once),
        SCOPED(sums_do_not_depend_on_the_thread_count),
        SCOPED(integers_and_bool_sum_to_int64),
        SCOPED(empty_sums_are_zero_and_empty_means_nan),
        SCOPED(argmax_finds_the_first_largest),
        SCOPED(bad_dimensions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
