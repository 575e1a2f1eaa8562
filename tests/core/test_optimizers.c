/* The update rules, groups and schedules, against a reference in float64. */
#include "core/scaling.h"

#include <math.h>

enum { COUNT = 37, STEPS = 12 };

typedef struct reference {
    double weight, first, second;
    int steps;
} reference;

static void reference_step(reference *r, const amp_optimizer_options *o, double grad)
{
    r->steps++;
    if (o->algorithm == AMP_ADAMW)
        r->weight *= 1 - o->lr * o->weight_decay;
    else
        grad += o->weight_decay * r->weight;
    if (o->algorithm != AMP_SGD) {
        r->first = o->beta1 * r->first + (1 - o->beta1) * grad;
        r->second = o->beta2 * r->second + (1 - o->beta2) * grad * grad;
        grad = r->first / -expm1(r->steps * log(o->beta1)) /
               (sqrt(r->second / -expm1(r->steps * log(o->beta2))) + o->eps);
    } else if (o->momentum != 0) {
        r->first = r->steps == 1 ? grad : o->momentum * r->first + (1 - o->dampening) * grad;
        grad = o->nesterov ? grad + o->momentum * r->first : r->first;
    }
    r->weight -= o->lr * grad;
}

#define RULE(...)                                                                                  \
    {                                                                                              \
        .size = sizeof(amp_optimizer_options), .lr = 0.0625, .algorithm = __VA_ARGS__              \
    }

static const amp_optimizer_options rules[] = {
    RULE(AMP_SGD),
    RULE(AMP_SGD, .weight_decay = 0.3),
    RULE(AMP_SGD, .momentum = 0.9),
    RULE(AMP_SGD, .momentum = 0.8, .dampening = 0.4, .weight_decay = 0.3),
    RULE(AMP_SGD, .momentum = 0.8, .nesterov = true, .weight_decay = 0.3),
    RULE(AMP_ADAM, .beta1 = 0.9, .beta2 = 0.999, .eps = 1e-8),
    RULE(AMP_ADAM, .beta1 = 0.5, .beta2 = 1 - 0x1p-30, .eps = 1e-8),
    RULE(AMP_ADAM, .beta1 = 0, .beta2 = 0, .eps = 0.1),
    RULE(AMP_ADAM, .beta1 = 0.7, .beta2 = 0.9, .eps = 0.1, .weight_decay = 0.3),
    RULE(AMP_ADAMW, .beta1 = 0.7, .beta2 = 0.9, .eps = 0.1, .weight_decay = 0.3),
};

/* From -1 to 1, and exact in every floating-point type. */
static void draw(double *values, uint64_t *seed)
{
    for (int i = 0; i < COUNT; i++)
        values[i] = floor(next_uniform(seed) * 256 - 128) / 128;
}

/* Two groups with a parameter each. The second has half the rate, and no gradient at every third
 * step, starting with the first. */
static void check_rule(const amp_optimizer_options *rule, const char *device, amp_dtype dtype,
                       double tolerance)
{
    uint64_t seed = 1;
    double values[COUNT];
    amp_optimizer_options groups[2] = {*rule, *rule};
    groups[1].lr /= 2;
    reference expected[2][COUNT];
    amp_tensor *weights[2];
    for (int g = 0; g < 2; g++) {
        draw(values, &seed);
        weights[g] = trainable(vector(device, dtype, values, COUNT));
        for (int i = 0; i < COUNT; i++)
            expected[g][i] = (reference){.weight = values[i]};
    }
    amp_optimizer *optimizer = amp_optimizer_new(LIST(weights[0]), &groups[0]);
    assert_ok(amp_optimizer_add_group(optimizer, LIST(weights[1]), &groups[1]));

    for (int step = 0; step < STEPS; step++) {
        for (int g = 0; g < (step % 3 ? 2 : 1); g++) {
            draw(values, &seed);
            assert_ok(amp_set_grad(weights[g], vector(device, dtype, values, COUNT)));
            for (int i = 0; i < COUNT; i++)
                reference_step(&expected[g][i], &groups[g], values[i]);
        }
        assert_ok(amp_optimizer_step(optimizer));
        assert_ok(amp_optimizer_zero_grad(optimizer));
    }
    for (int i = 0; i < 2 * COUNT; i++)
        assert_near(element(weights[i % 2], i / 2), expected[i % 2][i / 2].weight, tolerance);
}

/* The weights stay below 2, so each step's rounding adds at most half of the type's epsilon. */
DEVICE_TEST(the_rules_match_the_reference)
{
    for (int32_t i = 0; i < LENGTH(rules); i++) {
        check_rule(&rules[i], device, AMP_FLOAT32, STEPS * 0x1p-24);
        check_rule(&rules[i], device, AMP_FLOAT16, STEPS * 0x1p-11);
        check_rule(&rules[i], device, AMP_BFLOAT16, STEPS * 0x1p-8);
    }
}

TEST(the_rules_match_the_reference_in_float64)
{
    for (int32_t i = 0; i < LENGTH(rules); i++)
        check_rule(&rules[i], "cpu", AMP_FLOAT64, 1e-13);
}

TEST(the_defaults_are_those_of_pytorch)
{
    amp_list *list = LIST(WEIGHTS("cpu", 0));
    amp_optimizer *optimizers[] = {amp_sgd(list, 0.5), amp_adam(list, 0.5), amp_adamw(list, 0.5)};
    for (int32_t i = 0; i < LENGTH(optimizers); i++) {
        amp_optimizer_options o = {0};
        assert_ok(amp_optimizer_get_options(optimizers[i], 0, &o, sizeof o));
        assert_int_equal(o.algorithm, i);
        assert_true(o.lr == 0.5 && o.momentum == 0 && o.weight_decay == (i == 2 ? 0.01 : 0));
        assert_true(o.beta1 == 0.9 && o.beta2 == 0.999 && o.eps == 1e-8);
    }
}

DEVICE_TEST(adam_moves_a_float16_parameter_whose_squared_gradient_would_vanish)
{
    amp_tensor *w = trainable(vector(device, AMP_FLOAT16, VALUES(1, 1)));
    assert_ok(amp_set_grad(w, vector(device, AMP_FLOAT16, VALUES(0x1p-12, 0))));
    assert_ok(amp_optimizer_step(amp_adam(LIST(w), 0.25)));
    assert_values(w, 0.75, 1);
}

TEST(a_parameter_may_be_strided)
{
    amp_tensor *base = amp_reshape(FLOATS("cpu", 1, 2, 3, 4, 5, 6), AMP_DIMS(2, 3));
    amp_tensor *w = trainable(amp_transpose(amp_narrow(base, 1, 1, 2), 0, 1));
    assert_ok(amp_set_grad(w, amp_reshape(FLOATS("cpu", 16, 32, 48, 64), AMP_DIMS(2, 2))));
    assert_ok(amp_optimizer_step(amp_optimizer_new(LIST(w), &rules[2])));
    assert_values(base, 1, 1, 0, 4, 3, 2);
}

TEST(options_can_change_between_steps)
{
    amp_tensor *a = WEIGHTS("cpu", 0), *b = WEIGHTS("cpu", 0);
    amp_optimizer *optimizer = amp_sgd(LIST(a), 1);
    assert_ok(amp_optimizer_add_group(optimizer, amp_list_new(), NULL));
    assert_ok(amp_optimizer_add_group(optimizer, LIST(b), NULL));
    assert_ok(amp_backward(amp_add(a, b)));
    assert_ok(amp_optimizer_step(optimizer));
    amp_optimizer_options options = RULE(AMP_SGD, .momentum = 0.5);
    assert_ok(amp_optimizer_set_options(optimizer, 2, &options));
    assert_ok(amp_optimizer_step(optimizer));
    assert_ok(amp_optimizer_step(optimizer));
    assert_values(a, -3);
    assert_values(b, -1 - 0.0625 * 2.5);
}

TEST(bad_options_are_refused)
{
    static const struct {
        amp_optimizer_options options;
        const char *message;
    } cases[] = {
        {RULE(AMP_SGD, .weight_decay = -1), "weight_decay"},
        {RULE(AMP_SGD, .momentum = NAN), "momentum"},
        {RULE(AMP_SGD, .nesterov = true), "nesterov"},
        {RULE(AMP_SGD, .nesterov = true, .momentum = 0.5, .dampening = 0.5), "nesterov"},
        {RULE(AMP_ADAM, .beta1 = 1), "beta1"},
        {RULE(AMP_ADAM, .beta2 = -0.5), "beta2"},
        {RULE(AMP_ADAM, .eps = INFINITY), "eps"},
        {RULE(AMP_ADAM, .momentum = 0.9), "SGD's"},
        {RULE((amp_algorithm)4), "algorithm"},
    };
    amp_list *list = LIST(WEIGHTS("cpu", 0));
    for (int32_t i = 0; i < LENGTH(cases); i++)
        assert_fails_null(amp_optimizer_new(list, &cases[i].options), AMP_ERR_ARGUMENT,
                          cases[i].message);
    assert_fails_null(amp_sgd(list, -1), AMP_ERR_ARGUMENT, "lr is -1");
    amp_optimizer *adam = amp_adam(list, 1);
    assert_fails(amp_optimizer_set_options(adam, 0, &rules[0]), AMP_ERR_ARGUMENT, "algorithm");
    assert_fails(amp_optimizer_set_options(adam, 1, NULL), AMP_ERR_INDEX, "no group 1");
    assert_near(amp_optimizer_get_lr(adam, 0), 1, 0);
}

TEST(bad_parameters_are_refused)
{
    amp_tensor *w = WEIGHTS("cpu", 0), *far = WEIGHTS("cuda", 0);
    amp_tensor *repeated = amp_expand(FLOATS("cpu", 0), AMP_DIMS(2));
    assert_fails_null(amp_sgd(amp_list_new(), 1), AMP_ERR_ARGUMENT, "empty");
    assert_fails_null(amp_sgd(LIST(w, w), 1), AMP_ERR_ARGUMENT, "twice");
    assert_fails_null(amp_sgd(LIST(amp_neg(w)), 1), AMP_ERR_ARGUMENT, "leaf");
    assert_fails_null(amp_sgd(LIST(amp_scalar_int(1)), 1), AMP_ERR_ARGUMENT, "floating-point");
    assert_fails_null(amp_sgd(LIST(repeated), 1), AMP_ERR_ARGUMENT, "share memory");

    amp_optimizer *optimizer = amp_sgd(LIST(w, far), 1);
    assert_fails(amp_optimizer_add_group(optimizer, LIST(w), NULL), AMP_ERR_ARGUMENT, "twice");
    assert_ok(amp_backward(amp_add(w, amp_to_device(far, "cpu"))));
    assert_fails(amp_optimizer_step(optimizer), AMP_ERR_DEVICE, "cpu and cuda:0");
    assert_values(w, 0);
}

/* ---- Schedules ---- */

DEVICE_TEST(a_schedule_follows_the_steps_that_were_applied)
{
    /* Warm-up over 4 steps, then a third of the half cosine at each, down to a fifth. */
    const double rates[] = {0.25, 0.5, 0.75, 1, 1, 0.8, 0.4, 0.2, 0.2};
    amp_tensor *w = WEIGHTS(device, 0);
    amp_optimizer *optimizer = amp_sgd(LIST(w), 2);
    amp_scaler *scaler = amp_scaler_new(device, NULL);
    assert_ok(
        amp_optimizer_set_schedule(optimizer, &(amp_schedule){sizeof(amp_schedule), 4, 7, 0.2}));
    assert_ok(amp_optimizer_step(optimizer)); /* with no gradient, this is not a step */
    for (int32_t i = 0; i < 2 * LENGTH(rates); i++) {
        bool skipped = i % 2 == 0;
        assert_int_equal(amp_optimizer_step_count(optimizer), i / 2);
        assert_near(amp_optimizer_get_lr(optimizer, 0), 2 * rates[i / 2], 1e-15);
        assert_ok(amp_fill(amp_detach(w), 0));
        assert_ok(scaled_backward(scaler, w, skipped ? NAN : -1));
        assert_ok(amp_scaler_step(scaler, optimizer));
        assert_ok(amp_scaler_update(scaler));
        assert_ok(amp_optimizer_zero_grad(optimizer));
        assert_near(amp_item(w), skipped ? 0 : 2 * rates[i / 2], 0x1p-22);
    }
}

TEST(a_bad_schedule_is_refused)
{
    const size_t size = sizeof(amp_schedule);
    const amp_schedule cases[] = {
        {size, -1, 0, 0}, {size, 5, 5, 0}, {size, 0, -1, 0}, {size, 0, 9, 1.5}, {size, 0, 9, NAN}};
    amp_optimizer *optimizer = amp_sgd(LIST(WEIGHTS("cpu", 0)), 1);
    for (int32_t i = 0; i < LENGTH(cases); i++)
        assert_fails(amp_optimizer_set_schedule(optimizer, &cases[i]), AMP_ERR_ARGUMENT,
                     i < 3 ? "total_steps" : "final_factor");
    assert_near(amp_optimizer_get_lr(optimizer, 0), 1, 0);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(the_rules_match_the_reference),
        SCOPED(the_rules_match_the_reference_in_float64),
        SCOPED(the_defaults_are_those_of_pytorch),
        SCOPED_ON_EACH_DEVICE(adam_moves_a_float16_parameter_whose_squared_gradient_would_vanish),
        SCOPED(a_parameter_may_be_strided),
        SCOPED(options_can_change_between_steps),
        SCOPED(bad_options_are_refused),
        SCOPED(bad_parameters_are_refused),
        SCOPED_ON_EACH_DEVICE(a_schedule_follows_the_steps_that_were_applied),
        SCOPED(a_bad_schedule_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
