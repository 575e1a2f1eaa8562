/* Going on after an error in the middle of a scaled iteration. */
#include "core/scaling.h"

#include <math.h>

typedef struct loop {
    amp_tensor *weight;
    amp_optimizer *optimizer;
    amp_scaler *scaler;
} loop;

/* The loop belongs to no scope, so that an iteration's can be the outermost. */
static loop new_loop(const char *device, double scale)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *weight = amp_retain(WEIGHTS(device, 0));
    loop self = {weight, amp_retain(amp_sgd(LIST(weight), 1)),
                 amp_retain(scaler_at(device, scale))};
    assert_ok(amp_scope_end(scope));
    return self;
}

static void free_loop(const loop *self)
{
    amp_release(self->weight);
    amp_release(self->optimizer);
    amp_release(self->scaler);
}

enum { BACKWARD, UNSCALE, STEP, UPDATE, ZERO_GRAD, NEVER };

static void interrupt_if(bool now)
{
    if (now)
        amp_error_set(AMP_ERR_CALLBACK, "interrupted");
}

static void iterate(const loop *self, double gradient, int interrupt_before)
{
    interrupt_if(interrupt_before == BACKWARD);
    scaled_backward(self->scaler, self->weight, gradient);
    interrupt_if(interrupt_before == UNSCALE);
    amp_scaler_unscale(self->scaler, self->optimizer);
    interrupt_if(interrupt_before == STEP);
    amp_scaler_step(self->scaler, self->optimizer);
    interrupt_if(interrupt_before == UPDATE);
    amp_scaler_update(self->scaler);
    interrupt_if(interrupt_before == ZERO_GRAD);
    amp_optimizer_zero_grad(self->optimizer);
}

static amp_status iterate_in_scope(const loop *self, double gradient)
{
    amp_scope scope = amp_scope_begin();
    iterate(self, gradient, NEVER);
    return amp_scope_end(scope);
}

/* The ways to leave an error behind. */
enum { BY_ENDING, BY_RETURNING, BY_CLEARING, WAYS };

static void check_recovery(const char *device, int point, int way)
{
    loop it = new_loop(device, 8);
    amp_scope scope = amp_scope_begin();
    iterate(&it, 100, point);
    assert_int_equal(amp_error_code(), AMP_ERR_CALLBACK);
    if (way == BY_CLEARING)
        amp_error_clear();
    if (way == BY_RETURNING)
        assert_null(amp_scope_return(scope, it.weight));
    else
        amp_scope_end(scope);

    assert_ok(iterate_in_scope(&it, 1));
    assert_values(it.weight, point > STEP ? -101 : -1);
    assert_near(amp_scaler_get_scale(it.scaler), 8, 0);
    amp_error_clear();
    free_loop(&it);
}

DEVICE_TEST(the_next_iteration_starts_clean)
{
    for (int point = BACKWARD; point < NEVER; point++)
        for (int way = 0; way < WAYS; way++)
            check_recovery(device, point, way);
}

DEVICE_TEST(an_unscaled_gradient_that_missed_its_step_is_dropped)
{
    loop it = new_loop(device, 8);
    amp_scope scope = amp_scope_begin();
    assert_ok(scaled_backward(it.scaler, it.weight, 100));
    assert_ok(amp_scaler_unscale(it.scaler, it.optimizer));
    interrupt_if(true);
    assert_fails(amp_scope_end(scope), AMP_ERR_CALLBACK, "interrupted");
    assert_ok(iterate_in_scope(&it, 1));
    assert_values(it.weight, -1);
    free_loop(&it);
}

/* Bindings open no scope, and their users may catch an error and go on. */
DEVICE_TEST(an_error_outside_any_scope_does_not_end_the_iteration)
{
    loop it = new_loop(device, 8);
    amp_scope scope = amp_scope_begin();
    assert_ok(scaled_backward(it.scaler, it.weight, INFINITY));
    assert_ok(amp_scaler_step(it.scaler, it.optimizer));
    assert_ok(amp_scope_end(scope));

    assert_fails_null(amp_transpose(it.weight, 0, 5), AMP_ERR_INDEX, "transpose");
    assert_fails_null(amp_add(it.weight, NULL), AMP_ERR_ARGUMENT, "NULL");
    assert_fails(amp_scope_end(scope), AMP_ERR_STATE, "not open");
    amp_release(amp_scaler_scale(it.scaler, it.weight));
    assert_ok(amp_scaler_update(it.scaler));
    assert_near(amp_scaler_get_scale(it.scaler), 4, 0);
    free_loop(&it);
}

DEVICE_TEST(a_step_that_was_refused_was_not_applied)
{
    loop it = new_loop(device, 8);
    assert_ok(iterate_in_scope(&it, 1));
    assert_true(amp_scaler_last_step_applied(it.scaler));
    amp_scope scope = amp_scope_begin();
    iterate(&it, 1, STEP);
    assert_fails(amp_scope_end(scope), AMP_ERR_CALLBACK, "interrupted");
    assert_false(amp_scaler_last_step_applied(it.scaler));
    free_loop(&it);
}

TEST(a_late_report_of_overflow_is_not_lost_behind_another_error)
{
    loop it = new_loop("cuda", 0x1p-14);
    assert_ok(iterate_in_scope(&it, INFINITY));
    amp_scope scope = amp_scope_begin();
    interrupt_if(true);
    amp_scaler_get_scale(it.scaler);
    assert_fails(amp_scope_end(scope), AMP_ERR_CALLBACK, "interrupted");

    assert_true(isnan(amp_scaler_get_scale(it.scaler)));
    assert_error(AMP_ERR_OVERFLOW, "no scale can cure");
    assert_near(amp_scaler_get_scale(it.scaler), 0x1p-14, 0);
    free_loop(&it);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        UNSCOPED_ON_EACH_DEVICE(the_next_iteration_starts_clean),
        UNSCOPED_ON_EACH_DEVICE(an_unscaled_gradient_that_missed_its_step_is_dropped),
        UNSCOPED_ON_EACH_DEVICE(an_error_outside_any_scope_does_not_end_the_iteration),
        UNSCOPED_ON_EACH_DEVICE(a_step_that_was_refused_was_not_applied),
        UNSCOPED(a_late_report_of_overflow_is_not_lost_behind_another_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
