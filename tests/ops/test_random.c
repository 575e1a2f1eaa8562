#include "ops/values.h"

#include <math.h>

enum { DRAWS = 200000 };

static double moment(amp_tensor *x, int power)
{
    const double *values = values_of(x);
    double sum = 0;
    for (int64_t i = 0; i < amp_tensor_numel(x); i++)
        sum += pow(values[i], power);
    return sum / (double)amp_tensor_numel(x);
}

TEST(the_stream_is_philox)
{
    /* The published answer for a key and a counter of zero, cut to 24 bits. */
    amp_manual_seed(0);
    amp_tensor *x = amp_mul(amp_rand(AMP_DIMS(4), AMP_FLOAT32, "cpu"), amp_scalar(0x1p24));
    assert_values(x, 0x6627E8, 0xE169C5, 0xBC57AC, 0x9B00DB);
}

TEST(a_long_draw_is_many_short_ones)
{
    amp_manual_seed(3);
    amp_tensor *whole = amp_rand(AMP_DIMS(151), AMP_FLOAT32, "cpu");
    amp_manual_seed(3);
    for (int64_t first = 0; first < 151; first += 4)
        assert_close(amp_rand(AMP_DIMS(3), AMP_FLOAT32, "cpu"), amp_narrow(whole, 0, first, 3), 0);
}

TEST(draws_have_their_distributions_moments)
{
    amp_tensor *x = amp_randn(AMP_DIMS(DRAWS), AMP_FLOAT32, "cpu");
    assert_near(moment(x, 1), 0, 0.01);
    assert_near(moment(x, 2), 1, 0.015);
    assert_near(moment(x, 4), 3, 0.1);
    assert_ok(amp_fill_normal(x, 3, 2, amp_default_generator()));
    assert_near(moment(x, 2), 13, 0.15);
    assert_ok(amp_fill_uniform(x, -1, 3, amp_default_generator()));
    assert_near(moment(x, 1), 1, 0.015);
    assert_near(moment(x, 2), 7.0 / 3, 0.03);
}

TEST(uniform_draws_never_round_up_to_the_open_end)
{
    const amp_dtype dtypes[] = {AMP_BFLOAT16, AMP_FLOAT16};
    const double largest[] = {1 - 0x1p-8, 1 - 0x1p-11};
    for (int32_t i = 0; i < LENGTH(dtypes); i++) {
        amp_tensor *x = amp_rand(AMP_DIMS(DRAWS), dtypes[i], "cpu");
        assert_near(values_of(x)[(int64_t)amp_item(amp_argmax(x, 0, false))], largest[i], 0);
    }
}

TEST(a_seed_gives_the_same_numbers_with_any_thread_count)
{
    amp_tensor *draws[2];
    for (int32_t i = 0; i < 2; i++) {
        assert_ok(amp_set_num_threads(1 + 2 * i));
        amp_manual_seed(5);
        draws[i] = amp_randn(AMP_DIMS(DRAWS + 1), AMP_FLOAT32, "cpu");
    }
    assert_ok(amp_set_num_threads(0));
    assert_close(draws[0], draws[1], 0);
    assert_true(moment(amp_sub(amp_randn(AMP_DIMS(DRAWS + 1), AMP_FLOAT32, "cpu"), draws[0]), 2) >
                1.9);
}

TEST(a_generator_resumes_from_its_state_and_leaves_others_alone)
{
    amp_generator *generator = amp_generator_new(11);
    amp_tensor *first = counting(AMP_DIMS(3, 5)),
               *again = amp_transpose(counting(AMP_DIMS(5, 3)), 0, 1);
    uint64_t seed = 0, position = 0;
    amp_randperm(9, generator);
    assert_ok(amp_generator_get_state(generator, &seed, &position));
    assert_ok(amp_fill_normal(first, 0, 1, generator));
    assert_ok(amp_generator_set_state(generator, seed, position));
    assert_ok(amp_fill_normal(again, 0, 1, generator));
    assert_close(again, first, 0);
    assert_ok(amp_generator_get_state(amp_default_generator(), &seed, &position));
    assert_int_equal(position, 0);
}

TEST(every_permutation_is_as_likely)
{
    int counts[27] = {0};
    for (int trial = 0; trial < 6000; trial++) {
        const int64_t *order = amp_tensor_data(amp_randperm(3, amp_default_generator()));
        counts[order[0] * 9 + order[1] * 3 + order[2]]++;
    }
    for (int code = 0; code < 27; code++) {
        int a = code / 9, b = code / 3 % 3, c = code % 3;
        bool is_permutation = a != b && b != c && a != c;
        assert_near(counts[code], is_permutation ? 1000 : 0, is_permutation ? 120 : 0);
    }
}

TEST(bad_distributions_are_refused)
{
    amp_tensor *x = counting(AMP_DIMS(2));
    amp_generator *generator = amp_default_generator();
    assert_fails(amp_fill_uniform(x, 1, 0, generator), AMP_ERR_ARGUMENT, "1 to 0");
    assert_fails(amp_fill_normal(x, 0, -1, generator), AMP_ERR_ARGUMENT, "std (-1)");
    assert_fails_null(amp_randn(AMP_DIMS(2), AMP_INT64, "cpu"), AMP_ERR_DTYPE, "int64");
    assert_fails_null(amp_randperm(-1, generator), AMP_ERR_SHAPE, "negative");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(the_stream_is_philox),
        SCOPED(a_long_draw_is_many_short_ones),
        SCOPED(draws_have_their_distributions_moments),
        SCOPED(uniform_draws_never_round_up_to_the_open_end),
        SCOPED(a_seed_gives_the_same_numbers_with_any_thread_count),
        SCOPED(a_generator_resumes_from_its_state_and_leaves_others_alone),
        SCOPED(every_permutation_is_as_likely),
        SCOPED(bad_distributions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
