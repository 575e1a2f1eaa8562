/* gather, index, index_put, topk and multinomial, and the weights of losses. */
#include "ops/values.h"

#include <math.h>

#define MASK(...) vector_of(AMP_BOOL, VALUES(__VA_ARGS__))
#define INDICES(...) (amp_tensor *[]){__VA_ARGS__}, LENGTH(((amp_tensor *[]){__VA_ARGS__}))

TEST(gather_picks_along_one_dimension)
{
    amp_tensor *x = trainable(counting(AMP_DIMS(2, 3)));
    amp_tensor *picked = amp_gather(x, -1, amp_reshape(INTEGERS(2, 2, 0, 1), AMP_DIMS(2, 2)));
    assert_values(picked, 2, 2, 3, 4);
    assert_ok(amp_backward(amp_sum(picked)));
    assert_values(amp_get_grad(x), 0, 0, 2, 1, 1, 0);
    assert_fails_null(amp_gather(x, 1, amp_reshape(INTEGERS(3), AMP_DIMS(1, 1))), AMP_ERR_INDEX,
                      "index 3 is out of range for dimension 1");
    assert_fails_null(amp_gather(x, 1, INTEGERS(0)), AMP_ERR_SHAPE, "as many dimensions");
}

TEST(indices_that_stand_apart_come_first)
{
    amp_tensor *x = counting(AMP_DIMS(2, 3, 4));
    amp_tensor *apart = amp_index(x, INDICES(INTEGERS(1), amp_none(), INTEGERS(0, -1)));
    assert_shape(apart, 2, 3);
    assert_values(apart, 12, 16, 20, 15, 19, 23);
    assert_values(amp_index(x, INDICES(amp_none(), MASK(1, 0, 1), INTEGERS(1))), 1, 9, 13, 21);
    assert_fails_null(amp_index(x, INDICES(MASK(1, 0, 1))), AMP_ERR_INDEX, "does not fit");
    assert_fails_null(amp_index(x, INDICES(INTEGERS(0, 1), INTEGERS(0, 1, 2))), AMP_ERR_INDEX,
                      "do not broadcast");
    assert_fails_null(amp_index(x, INDICES(amp_none())), AMP_ERR_ARGUMENT, "at least one");
    assert_fails_null(amp_index(x, INDICES(FLOATS(0))), AMP_ERR_DTYPE, "int64");
}

TEST(the_last_value_put_at_an_index_stays_and_gets_the_gradient)
{
    amp_tensor *old = trainable(FLOATS(1, 2, 3)), *values = trainable(FLOATS(7, 8));
    amp_tensor *x = amp_clone(old);
    assert_ok(amp_index_put(x, INDICES(INTEGERS(-1, 2)), values));
    assert_ok(amp_index_put(x, INDICES(MASK(1, 0, 0)), amp_scalar(0)));
    assert_fails(amp_index_put(x, INDICES(INTEGERS(0, 3)), values), AMP_ERR_INDEX, "index 3");
    assert_fails(amp_index_put(x, INDICES(INTEGERS(0)), values), AMP_ERR_SHAPE, "[2]");
    assert_values(x, 0, 2, 8);
    assert_ok(amp_backward(amp_sum(x)));
    assert_values(amp_get_grad(old), 0, 1, 0);
    assert_values(amp_get_grad(values), 0, 1);
}

TEST(topk_sorts_with_nan_largest_and_ties_in_order)
{
    amp_tensor *x = FLOATS(0, NAN, -INFINITY, 5, -0.0, 5, -2), *indices = NULL;
    assert_non_null(amp_topk(x, 7, 0, true, &indices));
    assert_values(indices, 1, 3, 5, 0, 4, 6, 2);
    assert_values(amp_topk(x, 3, 0, false, &indices), -INFINITY, -2, 0);
    assert_values(indices, 2, 6, 0);
    assert_shape(amp_topk(x, 0, 0, true, NULL), 0);
    assert_fails_null(amp_topk(x, 8, 0, true, &indices), AMP_ERR_SHAPE, "8 values");
    assert_null(indices);
}

enum { DRAWS = 20000 };

/* Within five standard deviations of a binomial count. */
static void assert_share(amp_tensor *samples, int64_t category, double chance)
{
    double count = amp_item(amp_sum(amp_eq(samples, amp_scalar_int(category))));
    assert_near(count, DRAWS * chance, 5 * sqrt(DRAWS * chance * (1 - chance)));
}

TEST(multinomial_draws_in_proportion)
{
    amp_generator *generator = amp_generator_new(1);
    amp_tensor *weights = FLOATS(0, 1, 0, 2, 5, 0);
    amp_tensor *replaced = amp_multinomial(weights, DRAWS, true, generator);
    amp_tensor *pairs =
        amp_multinomial(amp_expand(weights, AMP_DIMS(DRAWS, 6)), 2, false, generator);
    for (int64_t i = 0; i < 6; i++) {
        const double *w = values_of(weights);
        double second = 0;
        for (int64_t first = 0; first < 6; first++)
            second += first == i ? 0 : w[first] / 8 * w[i] / (8 - w[first]);
        assert_share(replaced, i, w[i] / 8);
        assert_share(amp_narrow(pairs, 1, 0, 1), i, w[i] / 8);
        assert_share(amp_narrow(pairs, 1, 1, 1), i, second);
    }
}

TEST(multinomial_refuses_what_is_no_distribution)
{
    amp_generator *generator = amp_default_generator();
    assert_fails_null(amp_multinomial(FLOATS(1, -1), 1, true, generator), AMP_ERR_ARGUMENT, "-1");
    assert_fails_null(amp_multinomial(FLOATS(NAN), 1, true, generator), AMP_ERR_ARGUMENT, "nan");
    assert_fails_null(amp_multinomial(FLOATS(0), 1, true, generator), AMP_ERR_ARGUMENT, "needs 1");
    assert_fails_null(amp_multinomial(FLOATS(1, 0), 2, false, generator), AMP_ERR_ARGUMENT,
                      "needs 2");
}

TEST(a_weighted_mean_divides_by_the_labels_weights)
{
    amp_tensor *logits = amp_mul(amp_eye(3, 2, AMP_FLOAT64, "cpu"), amp_scalar(log(3)));
    amp_tensor *labels = INTEGERS(1, 1, 0);
    double expected = (5 * log(4) + 5 * log(4.0 / 3) + log(2)) / 11;
    assert_near(amp_item(amp_cross_entropy_weighted(logits, labels, FLOATS(1, 5), NULL)), expected,
                64 * 0x1p-53);
    assert_fails_null(amp_cross_entropy_weighted(logits, labels, FLOATS(1), NULL), AMP_ERR_SHAPE,
                      "must be [2]");
    assert_fails_null(amp_binary_cross_entropy_with_logits_weighted(logits, logits, amp_none(),
                                                                    FLOATS(1, 2, 3), NULL),
                      AMP_ERR_SHAPE, "pos_weight");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(gather_picks_along_one_dimension),
        SCOPED(indices_that_stand_apart_come_first),
        SCOPED(the_last_value_put_at_an_index_stays_and_gets_the_gradient),
        SCOPED(topk_sorts_with_nan_largest_and_ties_in_order),
        SCOPED(multinomial_draws_in_proportion),
        SCOPED(multinomial_refuses_what_is_no_distribution),
        SCOPED(a_weighted_mean_divides_by_the_labels_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
