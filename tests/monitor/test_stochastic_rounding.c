#include "core/fixture.h"
#include "support/folder.h"

#include <math.h>
#include <stdlib.h>

enum { DRAWS = 20000 };

static amp_tensor *copies_of(double value, amp_dtype dtype, const char *device)
{
    return amp_full(value, AMP_DIMS(DRAWS), dtype, device);
}

static double share_equal_to(amp_tensor *x, double value)
{
    return amp_item(amp_sum(amp_eq(amp_cast(x, AMP_FLOAT32), amp_scalar(value)))) / DRAWS;
}

static double mean_of(amp_tensor *x)
{
    return amp_item(amp_mean(amp_cast(x, AMP_FLOAT32)));
}

DEVICE_TEST(a_cast_picks_between_the_two_neighbours_in_proportion)
{
    static const struct {
        amp_dtype dtype;
        double below, above;
    } gaps[] = {
        {AMP_BFLOAT16, 1, 1 + 0x1p-7},       {AMP_BFLOAT16, 1 - 0x1p-8, 1},
        {AMP_BFLOAT16, -3 - 0x1p-6, -3},     {AMP_BFLOAT16, 0x1p-133, 0x2p-133},
        {AMP_BFLOAT16, 0x1p127, 0x1.02p127}, {AMP_FLOAT16, 1, 1 + 0x1p-10},
        {AMP_FLOAT16, 65472, 65504},         {AMP_FLOAT16, 0, 0x1p-24},
        {AMP_FLOAT16, -0x3p-24, -0x2p-24},   {AMP_FLOAT16, 0x1p-14 - 0x1p-24, 0x1p-14},
    };
    for (int i = 0; i < LENGTH(gaps); i++) {
        for (int eighths = 0; eighths < 8; eighths += 3) {
            double share = eighths / 8.0;
            double value = gaps[i].below + share * (gaps[i].above - gaps[i].below);
            amp_tensor *y = amp_cast_stochastic(copies_of(value, AMP_FLOAT32, device),
                                                gaps[i].dtype, amp_default_generator());
            double up = share_equal_to(y, gaps[i].above);
            assert_near(up + share_equal_to(y, gaps[i].below), 1, 1e-12);
            assert_near(up, share, 4 * sqrt(share * (1 - share) / DRAWS));
        }
    }
}

DEVICE_TEST(a_cast_keeps_special_values_and_passes_gradients)
{
    for (amp_dtype dtype = AMP_BFLOAT16; dtype <= AMP_FLOAT16; dtype++) {
        amp_tensor *x = WEIGHTS(device, -0.0, INFINITY, -INFINITY, NAN);
        amp_tensor *y = amp_cast_stochastic(x, dtype, amp_default_generator());
        assert_int_equal(bits_as_float32(element(y, 0)), bits_as_float32(-0.0));
        assert_true(element(y, 1) == INFINITY && element(y, 2) == -INFINITY);
        assert_true(isnan(element(y, 3)));
        assert_ok(amp_backward(amp_sum(y)));
        assert_values(amp_get_grad(x), 1, 1, 1, 1);
    }
}

static uint64_t rounded_with(amp_generator *generator, const char *device)
{
    amp_tensor *x = amp_full(1.003, AMP_DIMS(301, 501), AMP_FLOAT32, device);
    return fingerprint(LIST(amp_cast_stochastic(x, AMP_BFLOAT16, generator)));
}

TEST(a_seed_gives_the_same_bits_on_any_device_and_thread_count)
{
    amp_generator *generator = amp_generator_new(7);
    amp_set_num_threads(1);
    uint64_t first = rounded_with(generator, "cpu");
    assert_int_not_equal(rounded_with(generator, "cpu"), first);
    amp_set_num_threads(3);
    assert_int_equal(rounded_with(amp_generator_new(7), "xpu"), first);
    assert_int_not_equal(rounded_with(amp_generator_new(8), "cpu"), first);
    amp_set_num_threads(0);
}

TEST(a_cast_refuses_other_types)
{
    amp_generator *generator = amp_default_generator();
    assert_fails_null(amp_cast_stochastic(FLOATS("cpu", 1), AMP_FLOAT32, generator), AMP_ERR_DTYPE,
                      "not to float32");
    assert_fails_null(amp_cast_stochastic(amp_scalar_int(1), AMP_BFLOAT16, generator),
                      AMP_ERR_DTYPE, "int64");
}

/* ---- Optimizers ---- */

typedef struct descent {
    amp_tensor *weight;
    amp_optimizer *optimizer;
} descent;

static amp_optimizer_options rounding(amp_algorithm algorithm, bool stochastic, uint64_t seed)
{
    amp_optimizer_options options;
    amp_optimizer_options_init(&options, sizeof options, algorithm);
    options.stochastic_rounding = stochastic;
    options.rounding_seed = seed;
    return options;
}

static descent from_one(const char *device, amp_dtype dtype, amp_optimizer_options options)
{
    amp_tensor *weight = trainable(amp_full(1, AMP_DIMS(2000), dtype, device));
    return (descent){weight, amp_optimizer_new(LIST(weight), &options)};
}

static amp_tensor *descend(descent run, int steps, double gradient)
{
    amp_set_grad(run.weight, amp_full(gradient, AMP_DIMS(2000), amp_tensor_dtype(run.weight),
                                      amp_tensor_device(run.weight)));
    for (int i = 0; i < steps; i++)
        assert_ok(amp_optimizer_step(run.optimizer));
    return run.weight;
}

DEVICE_TEST(a_weight_that_never_moved_follows_fp32)
{
    for (amp_algorithm algorithm = AMP_SGD; algorithm <= AMP_ADAMW; algorithm++) {
        amp_optimizer_options plain = rounding(algorithm, false, 0);
        amp_optimizer_options random = rounding(algorithm, true, 0);
        double exact = mean_of(descend(from_one(device, AMP_FLOAT32, plain), 200, 1));
        assert_true(exact < 0.81);
        assert_near(mean_of(descend(from_one(device, AMP_BFLOAT16, plain), 200, 1)), 1, 0);
        assert_near(mean_of(descend(from_one(device, AMP_BFLOAT16, random), 200, 1)), exact, 2e-3);
        assert_near(mean_of(descend(from_one(device, AMP_FLOAT16, random), 200, 1)), exact, 2e-3);
        assert_near(mean_of(descend(from_one(device, AMP_FLOAT32, random), 200, 1)), exact, 0);
    }
}

TEST(small_updates_add_up_by_default)
{
    amp_tensor *weight = trainable(amp_full(1, AMP_DIMS(2000), AMP_BFLOAT16, "cpu"));
    assert_near(mean_of(descend((descent){weight, amp_adam(LIST(weight), 1e-3)}, 200, 1)), 0.8,
                2e-3);
}

/* Noise that repeated from step to step would move some weights always, and the others never. */
TEST(each_weight_gets_fresh_noise_in_each_step)
{
    amp_tensor *weight = descend(from_one("cpu", AMP_BFLOAT16, rounding(AMP_SGD, true, 0)), 200, 1);
    amp_tensor *off = amp_sub(amp_cast(weight, AMP_FLOAT32), amp_scalar(0.8));
    double spacing = 0x1p-8, chance = 1e-3 / spacing;
    double binomial = 200 * chance * (1 - chance) * spacing * spacing;
    assert_near(mean_of(amp_mul(off, off)) / binomial, 1, 0.15);
}

/* Times 0.999, a bfloat16 value rounds back to itself. */
TEST(the_second_moment_decays)
{
    double left[2];
    for (int stochastic = 0; stochastic < 2; stochastic++) {
        descent run = from_one("cpu", AMP_BFLOAT16, rounding(AMP_ADAM, stochastic, 0));
        descend(run, 1, 1);
        descend(run, 300, 0);
        left[stochastic] =
            mean_of(amp_list_find(amp_optimizer_get_state(run.optimizer), "0.exp_avg_sq")) / 1e-3;
    }
    assert_near(left[0], 1, 0.01);
    assert_near(left[1], pow(0.999, 300), 0.01);
}

static amp_training_state state_of(descent *run)
{
    amp_training_state state;
    amp_training_state_init(&state, sizeof state);
    amp_list *weights = amp_list_new();
    amp_list_append(weights, "weight", run->weight);
    state.weights = weights;
    state.optimizers = &run->optimizer;
    state.optimizer_count = 1;
    return state;
}

TEST(a_run_resumes_bit_for_bit_whatever_the_generator_holds)
{
    descent whole = from_one("cpu", AMP_BFLOAT16, rounding(AMP_ADAMW, true, 5));
    descend(whole, 10, 1);
    amp_training_state saved = state_of(&whole);
    assert_int_equal(enter_new_folder(NULL), 0);
    assert_ok(amp_training_state_save("run.safetensors", &saved, 10));
    uint64_t expected = fingerprint(LIST(descend(whole, 10, 1)));

    descent resumed = from_one("cpu", AMP_BFLOAT16, rounding(AMP_ADAMW, false, 0));
    amp_training_state loaded = state_of(&resumed);
    assert_ok(amp_training_state_load("run.safetensors", &loaded, NULL));
    assert_int_equal(leave_new_folder(NULL), 0);
    amp_manual_seed(99);
    assert_int_equal(fingerprint(LIST(descend(resumed, 10, 1))), expected);

    descent other = from_one("cpu", AMP_BFLOAT16, rounding(AMP_ADAMW, true, 6));
    assert_int_not_equal(fingerprint(LIST(descend(other, 20, 1))), expected);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(a_cast_picks_between_the_two_neighbours_in_proportion),
        SCOPED_ON_EACH_DEVICE(a_cast_keeps_special_values_and_passes_gradients),
        SCOPED(a_seed_gives_the_same_bits_on_any_device_and_thread_count),
        SCOPED(a_cast_refuses_other_types),
        SCOPED_ON_EACH_DEVICE(a_weight_that_never_moved_follows_fp32),
        SCOPED(small_updates_add_up_by_default),
        SCOPED(each_weight_gets_fresh_noise_in_each_step),
        SCOPED(the_second_moment_decays),
        SCOPED(a_run_resumes_bit_for_bit_whatever_the_generator_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
