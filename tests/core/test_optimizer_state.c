/* Saving and loading an optimizer's state. */
#include "core/scaling.h"
#include "core/trainer.h"

#include <math.h>
#include <string.h>

static void train(const trainer *model, int steps)
{
    for (int step = 0; step < steps; step++)
        assert_ok(trainer_step(model, NULL));
}

/* A copy of `state` on the CPU, with `name` replaced by `value`, or left out for amp_none(). */
static amp_list *edited(const amp_list *state, const char *name, amp_tensor *value)
{
    amp_list *copy = amp_list_new();
    for (int64_t i = 0; i < amp_list_count(state); i++)
        if (strcmp(amp_list_name(state, i), name) != 0)
            amp_list_append(copy, amp_list_name(state, i),
                            amp_to_device(amp_list_tensor(state, i), "cpu"));
    if (!amp_is_none(value))
        amp_list_append(copy, name, value);
    return copy;
}

static void check_resumes(trainer_setup setup)
{
    trainer first = trainer_new(setup), second = trainer_new(setup);
    train(&first, 4);
    amp_list *saved = amp_optimizer_get_state(first.optimizer);
    amp_scaler_state scale = {0};
    assert_ok(amp_scaler_get_state(first.scaler, &scale, sizeof scale));
    for (int64_t i = 0; i < amp_list_count(first.parameters); i++)
        assert_ok(amp_copy(amp_detach(amp_list_tensor(second.parameters, i)),
                           amp_detach(amp_list_tensor(first.parameters, i))));
    uint64_t as_saved = fingerprint(saved);
    train(&first, 3);

    assert_ok(amp_optimizer_set_state(second.optimizer, edited(saved, "", amp_none())));
    assert_ok(amp_scaler_set_state(second.scaler, &scale));
    train(&second, 3);
    assert_int_equal(fingerprint(second.parameters), fingerprint(first.parameters));
    assert_int_equal(fingerprint(saved), as_saved);
}

DEVICE_TEST(a_resumed_run_gives_the_same_bits)
{
    check_resumes((trainer_setup){device, AMP_FLOAT32, 8, 1});
    check_resumes((trainer_setup){device, AMP_FLOAT16, 8, 1});
}

TEST(only_parameters_that_were_stepped_have_state)
{
    amp_tensor *idle = WEIGHTS("cpu", 0), *w = WEIGHTS("cpu", 0);
    amp_optimizer *optimizer = amp_adam(LIST(idle, w), 1);
    amp_list *initial = amp_optimizer_get_state(optimizer);
    assert_ok(amp_set_grad(w, FLOATS("cpu", 10)));
    assert_ok(amp_optimizer_step(optimizer));
    amp_list *saved = amp_optimizer_get_state(optimizer);
    assert_int_equal(amp_list_count(saved), 4);
    assert_values(amp_list_find(saved, "step"), 1);
    assert_values(amp_list_find(saved, "1.step"), 1);
    assert_near(amp_item(amp_list_find(saved, "1.exp_avg")), 1, 1e-7);
    assert_near(amp_item(amp_list_find(saved, "1.exp_avg_sq")), 0.1, 2e-8);

    assert_ok(amp_optimizer_set_state(optimizer, initial));
    assert_int_equal(amp_list_count(amp_optimizer_get_state(optimizer)), 1);
    assert_int_equal(amp_optimizer_step_count(optimizer), 0);
}

DEVICE_TEST(momentum_starts_at_the_first_step_that_is_applied)
{
    amp_optimizer_options options;
    amp_optimizer_options_init(&options, sizeof options, AMP_SGD);
    options.lr = 1;
    options.momentum = options.dampening = 0.5;
    amp_tensor *w = WEIGHTS(device, 0);
    amp_optimizer *optimizer = amp_optimizer_new(LIST(w), &options);
    amp_scaler *scaler = amp_scaler_new(device, NULL);
    for (int step = 0; step < 2; step++) {
        assert_ok(scaled_backward(scaler, w, step == 0 ? NAN : 3));
        assert_ok(amp_scaler_step(scaler, optimizer));
        assert_ok(amp_scaler_update(scaler));
        assert_ok(amp_optimizer_zero_grad(optimizer));
    }
    assert_values(amp_list_find(amp_optimizer_get_state(optimizer), "0.momentum_buffer"), 3);
}

TEST(state_follows_a_module_that_moves)
{
    trainer_setup setup = {"cpu", AMP_FLOAT32, 8, 1};
    trainer staying = trainer_new(setup), moving = trainer_new(setup);
    train(&staying, 2);
    train(&moving, 1);
    assert_ok(amp_module_to(moving.net, "cuda", AMP_FLOAT64));
    moving.x = amp_to_device(amp_cast(moving.x, AMP_FLOAT64), "cuda");
    moving.labels = amp_to_device(moving.labels, "cuda");
    train(&moving, 1);

    const char *name = "3.momentum_buffer";
    amp_tensor *moved = amp_list_find(amp_optimizer_get_state(moving.optimizer), name);
    amp_tensor *stayed = amp_list_find(amp_optimizer_get_state(staying.optimizer), name);
    assert_dtype(moved, AMP_FLOAT64);
    assert_string_equal(amp_tensor_device(moved), "cuda:0");
    assert_near(element(moved, 0), element(stayed, 0), 1e-6);
}

TEST(a_bad_state_changes_nothing)
{
    trainer model = trainer_new((trainer_setup){"cpu", AMP_FLOAT16, 8, 1});
    train(&model, 1);
    amp_list *older = amp_optimizer_get_state(model.optimizer);
    train(&model, 1);
    uint64_t before = fingerprint(amp_optimizer_get_state(model.optimizer));
    amp_tensor *one = FLOATS("cpu", 1);
    const struct {
        const char *name;
        amp_tensor *value;
        amp_status code;
    } cases[] = {
        {"step", amp_none(), AMP_ERR_ARGUMENT},
        {"3.step", amp_none(), AMP_ERR_ARGUMENT},
        {"3.exp_avg_sq", amp_none(), AMP_ERR_ARGUMENT},
        {"step", amp_scalar(-1), AMP_ERR_ARGUMENT},
        {"step", amp_scalar(NAN), AMP_ERR_ARGUMENT},
        {"0.step", amp_scalar(1.5), AMP_ERR_ARGUMENT},
        {"0.step", FLOATS("cpu", 1, 1), AMP_ERR_ARGUMENT},
        {"3.exp_avg", one, AMP_ERR_SHAPE},
        {"0.momentum_buffer", one, AMP_ERR_ARGUMENT},
        {"4.step", one, AMP_ERR_ARGUMENT},
        {"-1.step", one, AMP_ERR_ARGUMENT},
        {"99999999999999999999.step", one, AMP_ERR_ARGUMENT},
        {"0", one, AMP_ERR_ARGUMENT},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        amp_list *bad = edited(older, cases[i].name, cases[i].value);
        assert_fails(amp_optimizer_set_state(model.optimizer, bad), cases[i].code, cases[i].name);
        assert_int_equal(fingerprint(amp_optimizer_get_state(model.optimizer)), before);
    }
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(a_resumed_run_gives_the_same_bits),
        SCOPED(only_parameters_that_were_stepped_have_state),
        SCOPED_ON_EACH_DEVICE(momentum_starts_at_the_first_step_that_is_applied),
        SCOPED(state_follows_a_module_that_moves),
        SCOPED(a_bad_state_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
