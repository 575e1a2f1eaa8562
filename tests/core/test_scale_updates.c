/* How the scale moves. The "device" raw stands for the raw scaler, which must behave the same. */
#include "core/fixture.h"

#include <math.h>
#include <string.h>

typedef struct subject {
    amp_raw_scaler *raw;
    amp_scaler *scaler;
    amp_tensor *weight;
    amp_optimizer *optimizer;
} subject;

static amp_scaler_options options_with(double init_scale, int64_t growth_interval)
{
    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.init_scale = init_scale;
    options.growth_interval = growth_interval;
    return options;
}

static subject new_subject(const char *device, const amp_scaler_options *options)
{
    if (strcmp(device, "raw") == 0)
        return (subject){.raw = amp_raw_scaler_new(options)};
    amp_tensor *weight = WEIGHTS(device, 0);
    return (subject){NULL, amp_scaler_new(device, options), weight, amp_sgd(LIST(weight), 1)};
}

/* One iteration, which if it is applied adds 1 to the weight. Gives what the update reports,
 * at once or, on an asynchronous device, at the next wait. */
static amp_status iterate(const subject *self, bool overflow)
{
    if (self->raw)
        return amp_raw_scaler_update(self->raw, overflow);
    amp_scope scope = amp_scope_begin();
    amp_tensor *loss = amp_mul(self->weight, amp_scalar(overflow ? INFINITY : -1));
    amp_backward(amp_scaler_scale(self->scaler, loss));
    amp_scaler_step(self->scaler, self->optimizer);
    amp_scaler_update(self->scaler);
    amp_optimizer_zero_grad(self->optimizer);
    amp_scaler_get_scale(self->scaler);
    return amp_scope_end(scope);
}

static amp_scaler_state state_of(const subject *self)
{
    amp_scaler_state state = {0};
    assert_ok(self->raw ? amp_raw_scaler_get_state(self->raw, &state, sizeof state)
                        : amp_scaler_get_state(self->scaler, &state, sizeof state));
    return state;
}

static amp_status set_state(const subject *self, amp_scaler_state state)
{
    return self->raw ? amp_raw_scaler_set_state(self->raw, &state)
                     : amp_scaler_set_state(self->scaler, &state);
}

/* Runs a history such as "..x", of clean steps and overflows, and gives the scale after it. */
static double scale_after(const subject *self, const char *history)
{
    for (; *history; history++)
        assert_ok(iterate(self, *history == 'x'));
    return state_of(self).scale;
}

DEVICE_TEST(the_defaults_are_those_of_pytorch)
{
    subject it = new_subject(device, NULL);
    amp_scaler_state state = state_of(&it);
    assert_true(state.scale == 65536 && state.growth_factor == 2 && state.backoff_factor == 0.5);
    for (int step = 1; step < 2000; step++)
        assert_ok(iterate(&it, false));
    assert_near(scale_after(&it, ""), 65536, 0);
    assert_near(scale_after(&it, "."), 131072, 0);
    assert_near(scale_after(&it, "x.x"), 32768, 0);
}

DEVICE_TEST(the_factors_are_applied_in_float64)
{
    amp_scaler_options options = options_with(3, 1);
    options.growth_factor = 1.1;
    subject it = new_subject(device, &options);
    assert_int_equal(bits_as_float32(scale_after(&it, ".")), 0x40533333);
}

DEVICE_TEST(growth_stays_finite_and_within_max_scale)
{
    amp_scaler_options options = options_with(0x1p127, 2);
    subject it = new_subject(device, &options);
    assert_near(scale_after(&it, ".."), 0x1p127, 0);
    assert_int_equal(state_of(&it).growth_tracker, 0);

    options = options_with(8, 1);
    options.max_scale = 20;
    it = new_subject(device, &options);
    assert_near(scale_after(&it, "..."), 20, 0);
}

DEVICE_TEST(an_overflow_at_min_scale_is_an_error_that_spares_the_weights)
{
    subject it = new_subject(device, NULL);
    assert_near(scale_after(&it, "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"), 0x1p-14, 0);
    for (int again = 0; again < 3; again++)
        assert_fails(iterate(&it, true), AMP_ERR_OVERFLOW, "no scale can cure");
    assert_near(scale_after(&it, "."), 0x1p-14, 0);
    if (it.weight)
        assert_values(it.weight, 1);
}

DEVICE_TEST(hysteresis_forgives_isolated_overflows)
{
    amp_scaler_options options = options_with(64, 100);
    options.hysteresis = 3;
    subject it = new_subject(device, &options);
    assert_near(scale_after(&it, "xx.xx.xx"), 64, 0);
    assert_near(scale_after(&it, "x"), 32, 0);
    assert_near(scale_after(&it, "x"), 16, 0);
    if (it.weight)
        assert_values(it.weight, 2);
}

DEVICE_TEST(an_interval_below_the_tracker_grows_at_the_next_clean_step)
{
    amp_scaler_options options = options_with(8, 100);
    subject it = new_subject(device, &options);
    scale_after(&it, ".....");
    amp_scaler_state state = state_of(&it);
    state.growth_interval = 3;
    assert_ok(set_state(&it, state));
    assert_near(scale_after(&it, "."), 16, 0);
}

/* ---- An independent model ---- */

/* Returns whether it could not back off. */
static bool model_update(amp_scaler_state *state, const amp_scaler_options *options, bool overflow)
{
    if (!overflow) {
        state->overflow_tracker = 0;
        if (++state->growth_tracker < state->growth_interval)
            return false;
        state->growth_tracker = 0;
        state->scale = fmin((float)(state->scale * state->growth_factor), options->max_scale);
        return false;
    }
    state->growth_tracker = 0;
    state->overflow_tracker += state->overflow_tracker < options->hysteresis;
    if (state->overflow_tracker < options->hysteresis)
        return false;
    bool at_floor = state->scale == options->min_scale;
    state->scale = fmax((float)(state->scale * state->backoff_factor), options->min_scale);
    return at_floor;
}

static void follow_random_history(const char *device, uint64_t seed)
{
    amp_scaler_options options = options_with(100, 1 + (int64_t)(next_uniform(&seed) * 4));
    options.growth_factor = 1.01 + 3 * next_uniform(&seed);
    options.backoff_factor = 0.05 + 0.9 * next_uniform(&seed);
    if (strcmp(device, "xpu") == 0) { /* without float64, it needs factors that float32 holds */
        options.growth_factor = ceil(options.growth_factor * 0x1p20) * 0x1p-20;
        options.backoff_factor = ceil(options.backoff_factor * 0x1p20) * 0x1p-20;
    }
    options.hysteresis = 1 + (int64_t)(next_uniform(&seed) * 3);
    options.min_scale = 0.75;
    options.max_scale = 5000;
    double overflow_rate = 0.7 * next_uniform(&seed);

    subject it = new_subject(device, &options);
    amp_scaler_state model = state_of(&it);
    for (int step = 0; step < 100; step++) {
        bool overflow = next_uniform(&seed) < overflow_rate;
        bool at_floor = model_update(&model, &options, overflow);
        assert_int_equal(iterate(&it, overflow), at_floor ? AMP_ERR_OVERFLOW : AMP_OK);
        amp_error_clear();
        amp_scaler_state state = state_of(&it);
        assert_memory_equal(&state, &model, sizeof state);
        if (next_uniform(&seed) < 0.1) { /* resume from a checkpoint */
            it = new_subject(device, &options);
            assert_ok(set_state(&it, state));
        }
    }
}

DEVICE_TEST(random_histories_follow_the_model)
{
    for (uint64_t seed = 1; seed <= 30; seed++)
        follow_random_history(device, seed * 7919);
}

/* ---- Bad values ---- */

DEVICE_TEST(a_bad_value_is_refused_whether_given_or_loaded)
{
    static const struct {
        double scale, growth_factor, backoff_factor;
        int64_t growth_interval;
        const char *message;
    } cases[] = {
        {0, 2, 0.5, 9, "scale"},           {-1, 2, 0.5, 9, "scale"},
        {NAN, 2, 0.5, 9, "scale"},         {INFINITY, 2, 0.5, 9, "scale"},
        {1e39, 2, 0.5, 9, "scale"},        {1e-9, 2, 0.5, 9, "min_scale"},
        {8, 1, 0.5, 9, "growth_factor"},   {8, NAN, 0.5, 9, "growth_factor"},
        {8, INFINITY, 0.5, 9, "growth"},   {8, 2, 1, 9, "backoff_factor"},
        {8, 2, 0, 9, "backoff_factor"},    {8, 2, NAN, 9, "backoff_factor"},
        {8, 2, 0.5, 0, "growth_interval"}, {8, 2, 0.5, INT64_MAX, "growth_interval"},
    };
    subject it = new_subject(device, NULL);
    scale_after(&it, "x.");
    const amp_scaler_state before = state_of(&it);
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        amp_scaler_options options = options_with(cases[i].scale, cases[i].growth_interval);
        options.growth_factor = cases[i].growth_factor;
        options.backoff_factor = cases[i].backoff_factor;
        assert_true(it.raw ? !amp_raw_scaler_new(&options) : !amp_scaler_new(device, &options));
        assert_error(AMP_ERR_ARGUMENT, cases[i].message);
        amp_scaler_state bad = {sizeof bad,
                                cases[i].scale,
                                cases[i].growth_factor,
                                cases[i].backoff_factor,
                                cases[i].growth_interval,
                                0,
                                0};
        assert_fails(set_state(&it, bad), AMP_ERR_ARGUMENT, cases[i].message);
    }
    amp_scaler_state state = before;
    state.growth_tracker = -1;
    assert_fails(set_state(&it, state), AMP_ERR_ARGUMENT, "growth_tracker");
    state = state_of(&it);
    assert_true(state.scale == before.scale && state.growth_tracker == 1);
}

TEST(bad_limits_are_refused)
{
    const double limits[][2] = {{0, 8}, {NAN, 8}, {1e-40, 8}, {9, 8}, {1, NAN}, {1, INFINITY}};
    amp_scaler_options options = options_with(8, 1);
    options.hysteresis = 0;
    assert_fails_null(amp_raw_scaler_new(&options), AMP_ERR_ARGUMENT, "hysteresis");
    for (int32_t i = 0; i < LENGTH(limits); i++) {
        options.min_scale = limits[i][0];
        options.max_scale = limits[i][1];
        assert_fails_null(amp_raw_scaler_new(&options), AMP_ERR_ARGUMENT, "in order");
    }
}

DEVICE_TEST(a_disabled_scaler_stays_at_1)
{
    amp_scaler_options options = options_with(-5, 0);
    options.enabled = false;
    subject it = new_subject(device, &options);
    assert_ok(set_state(&it, (amp_scaler_state){sizeof(amp_scaler_state), 8, 2, 0.5, 1, 0, 0}));
    assert_near(scale_after(&it, ".x."), 1, 0);
}

#define RAW(test) ON("raw", begin_scoped_test, test)
#define EVERYWHERE(test) RAW(test), SCOPED_ON_EACH_DEVICE(test)

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        EVERYWHERE(the_defaults_are_those_of_pytorch),
        RAW(the_factors_are_applied_in_float64),
        ON("cpu", begin_scoped_test, the_factors_are_applied_in_float64),
        ON("cuda", begin_scoped_test, the_factors_are_applied_in_float64),
        EVERYWHERE(growth_stays_finite_and_within_max_scale),
        EVERYWHERE(an_overflow_at_min_scale_is_an_error_that_spares_the_weights),
        EVERYWHERE(hysteresis_forgives_isolated_overflows),
        EVERYWHERE(an_interval_below_the_tracker_grows_at_the_next_clean_step),
        EVERYWHERE(random_histories_follow_the_model),
        EVERYWHERE(a_bad_value_is_refused_whether_given_or_loaded),
        SCOPED(bad_limits_are_refused),
        EVERYWHERE(a_disabled_scaler_stays_at_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
