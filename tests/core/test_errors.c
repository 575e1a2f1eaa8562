/* Errors, warnings and option structs. */
#include "core/fixture.h"

#include <math.h>
#include <string.h>

static amp_tensor *bad_shape(void)
{
    return amp_zeros(AMP_DIMS(-3), AMP_FLOAT32, "cpu");
}

TEST(nothing_sticks_without_a_scope)
{
    assert_null(bad_shape());
    amp_tensor *x = amp_zeros(AMP_DIMS(2), AMP_FLOAT32, "cpu");
    assert_non_null(x);
    assert_int_equal(amp_error_code(), AMP_ERR_SHAPE);
    assert_fails_null(amp_to_device(x, "abacus"), AMP_ERR_DEVICE, "abacus");
    amp_release(x);
}

TEST(the_first_error_sticks_until_it_is_cleared)
{
    amp_tensor *x = FLOATS("cpu", 1, 2);
    assert_null(bad_shape());
    assert_null(amp_to_device(x, "abacus"));
    assert_null(amp_add(x, x));
    assert_fails(amp_fill(x, 0), AMP_ERR_SHAPE, "-3");
    assert_values(amp_add(x, x), 2, 4);
}

TEST(an_error_sticks_until_the_outermost_scope_ends)
{
    amp_scope outer = amp_scope_begin();
    amp_scope inner = amp_scope_begin();
    bad_shape();
    assert_int_equal(amp_scope_end(inner), AMP_ERR_SHAPE);
    assert_null(amp_zeros(AMP_DIMS(1), AMP_FLOAT32, "cpu"));
    assert_int_equal(amp_scope_end(outer), AMP_ERR_SHAPE);

    amp_scope next = amp_scope_begin();
    assert_values(FLOATS("cpu", 7), 7);
    assert_ok(amp_scope_end(next));
    assert_error(AMP_ERR_SHAPE, "-3");
}

TEST(lasting_state_does_not_change_while_an_error_sticks)
{
    amp_tensor *w = WEIGHTS("cpu", 1);
    amp_optimizer *optimizer = amp_sgd(LIST(w), 1);
    amp_scaler *scaler = amp_scaler_new("cpu", NULL);
    amp_tensor *loss = amp_scaler_scale(scaler, amp_sum(w));
    assert_ok(amp_set_grad(w, FLOATS("cpu", 4)));

    assert_int_equal(amp_error_set(AMP_ERR_CALLBACK, "mine"), AMP_ERR_CALLBACK);
    assert_int_equal(amp_backward(loss), AMP_ERR_CALLBACK);
    assert_int_equal(amp_optimizer_step(optimizer), AMP_ERR_CALLBACK);
    assert_int_equal(amp_scaler_unscale(scaler, optimizer), AMP_ERR_CALLBACK);
    assert_int_equal(amp_scaler_step(scaler, optimizer), AMP_ERR_CALLBACK);
    assert_int_equal(amp_scaler_update(scaler), AMP_ERR_CALLBACK);
    assert_null(amp_clip_grad_norm(LIST(w), 1));
    assert_fails(amp_scaler_update_to(scaler, 2), AMP_ERR_CALLBACK, "mine");
    assert_values(w, 1);
    assert_values(amp_get_grad(w), 4);
    assert_near(amp_scaler_get_scale(scaler), 65536, 0);

    amp_error_set(AMP_ERR_CALLBACK, NULL);
    assert_ok(amp_optimizer_zero_grad(optimizer));
    assert_error(AMP_ERR_CALLBACK, "no message");
    assert_true(amp_is_none(amp_get_grad(w)));
}

TEST(a_chain_of_nulls_keeps_the_first_message)
{
    assert_fails(amp_backward(amp_sum(amp_relu(bad_shape()))), AMP_ERR_SHAPE, "-3");
    amp_optimizer *optimizer = amp_adam(amp_module_parameters(amp_nn_linear(-3, 1, true)), 1);
    assert_fails(amp_optimizer_step(optimizer), AMP_ERR_SHAPE, "nn_linear");
}

TEST(a_null_from_before_the_scope_is_explained_once)
{
    amp_tensor *missing = bad_shape();
    amp_scope first = amp_scope_begin();
    amp_relu(missing);
    assert_int_equal(amp_scope_end(first), AMP_ERR_SHAPE);
    amp_scope second = amp_scope_begin();
    amp_relu(NULL);
    assert_fails(amp_scope_end(second), AMP_ERR_ARGUMENT, "relu: an operand is NULL");
}

#define assert_refused(failed)                                                                     \
    do {                                                                                           \
        assert_true(failed);                                                                       \
        assert_error(AMP_ERR_ARGUMENT, "NULL");                                                    \
    } while (0)

TEST(null_handles_are_refused)
{
    amp_scaler_state saved = {0};
    assert_refused(amp_backward(NULL));
    assert_refused(amp_set_requires_grad(NULL, true));
    assert_refused(amp_set_grad(NULL, amp_none()));
    assert_refused(!amp_get_grad(NULL));
    assert_refused(!amp_detach(NULL));
    assert_refused(!amp_forward(NULL, NULL));
    assert_refused(!amp_module_new(NULL));
    assert_refused(!amp_module_parameters(NULL));
    assert_refused(!amp_module_child(NULL, "0"));
    assert_refused(amp_module_to(NULL, "cpu", AMP_FLOAT32));
    assert_refused(amp_module_set_training(NULL, true));
    assert_refused(!amp_sgd(NULL, 1));
    assert_refused(amp_optimizer_step(NULL));
    assert_refused(amp_optimizer_zero_grad(NULL));
    assert_refused(amp_optimizer_add_group(NULL, NULL, NULL));
    assert_refused(amp_optimizer_set_schedule(NULL, NULL));
    assert_refused(amp_optimizer_set_state(NULL, NULL));
    assert_refused(!amp_optimizer_get_state(NULL));
    assert_refused(isnan(amp_optimizer_get_lr(NULL, 0)));
    assert_refused(amp_optimizer_step_count(NULL) == -1);
    assert_refused(!amp_clip_grad_norm(NULL, 1));
    assert_refused(!amp_scaler_new(NULL, NULL));
    assert_refused(!amp_scaler_scale(NULL, NULL));
    assert_refused(amp_scaler_unscale(NULL, NULL));
    assert_refused(amp_scaler_step(NULL, NULL));
    assert_refused(amp_scaler_update(NULL));
    assert_refused(amp_scaler_set_state(NULL, &saved));
    assert_refused(!amp_scaler_last_step_applied(NULL));
    assert_refused(isnan(amp_scaler_get_scale(NULL)));
    assert_refused(isnan(amp_raw_scaler_get_scale(NULL)));
    assert_refused(amp_raw_scaler_update(NULL, false));
    assert_refused(amp_autocast_begin(NULL, AMP_FLOAT16));
    assert_refused(amp_autocast_resolve("cpu", NULL));
    assert_refused(amp_synchronize(NULL));
}

TEST(raw_errors_never_stick)
{
    float one = 1;
    bool overflow = false;
    amp_policy policy = AMP_POLICY_NONE;
    amp_matrix matrix = amp_matrix_dense(&one, AMP_FLOAT32, 1, 1);
    amp_scaler_options uninitialised = {0};
    amp_scope scope = amp_scope_begin();
    assert_int_equal(amp_raw_cast(&one, AMP_FLOAT32, &one, AMP_FLOAT32, 1), AMP_ERR_ARGUMENT);
    assert_int_equal(amp_raw_matmul(matrix, matrix, matrix, NULL), AMP_ERR_ARGUMENT);
    assert_int_equal(amp_raw_unscale(NULL, 0, 0, &overflow), AMP_ERR_ARGUMENT);
    assert_null(amp_raw_scaler_new(&uninitialised));
    assert_int_equal(amp_raw_scaler_update(NULL, true), AMP_ERR_ARGUMENT);
    assert_int_equal(amp_raw_scaler_set_state(NULL, NULL), AMP_ERR_ARGUMENT);
    assert_int_equal(amp_raw_scaler_get_state(NULL, NULL, 0), AMP_ERR_ARGUMENT);
    assert_int_equal(amp_matmul_get_stats(NULL, 0), AMP_ERR_ARGUMENT);
    assert_int_equal(amp_policy_lookup("mm", "abacus", AMP_FLOAT16, &policy), AMP_ERR_DEVICE);
    assert_ok(amp_scope_end(scope));
    assert_error(AMP_ERR_DEVICE, "abacus");
}

TEST(raw_calls_work_while_an_error_sticks_and_leave_it_stuck)
{
    float gradient = 8;
    bool overflow = true;
    amp_scope scope = amp_scope_begin();
    bad_shape();
    assert_ok(amp_raw_unscale(&(amp_array){&gradient, AMP_FLOAT32, 1}, 1, 4, &overflow));
    assert_true(gradient == 2 && !overflow);
    amp_raw_scaler *scaler = amp_raw_scaler_new(NULL);
    assert_ok(amp_raw_scaler_update(scaler, true));
    assert_near(amp_raw_scaler_get_scale(scaler), 32768, 0);
    assert_int_equal(amp_raw_unscale(NULL, 0, 0, &overflow), AMP_ERR_ARGUMENT);
    assert_fails(amp_scope_end(scope), AMP_ERR_SHAPE, "-3");
}

TEST(a_message_may_be_long_or_the_previous_one)
{
    char text[2000] = {0};
    memset(text, 'x', sizeof text - 1);
    amp_error_set(AMP_ERR_STATE, text);
    assert_in_range(strlen(amp_error_message()), 200, sizeof text);
    amp_error_set(AMP_ERR_STATE, "100%s sure");
    amp_error_set(AMP_ERR_CALLBACK, amp_error_message());
    assert_ok(amp_error_set(AMP_OK, "ignored"));
    assert_error(AMP_ERR_CALLBACK, "100%s sure");
}

/* ---- Structs from other releases ---- */

typedef struct later_options {
    amp_scaler_options known;
    int64_t added;
} later_options;

TEST(a_smaller_struct_takes_defaults_for_the_rest)
{
    amp_scaler_options options = {.hysteresis = -7};
    amp_scaler_options_init(&options, offsetof(amp_scaler_options, backoff_factor));
    assert_true(options.backoff_factor == 0 && options.hysteresis == -7);
    options.init_scale = 8;
    amp_raw_scaler *scaler = amp_raw_scaler_new(&options);
    assert_ok(amp_raw_scaler_update(scaler, true));

    amp_scaler_state saved = {.growth_factor = -7};
    assert_ok(amp_raw_scaler_get_state(scaler, &saved, offsetof(amp_scaler_state, growth_factor)));
    assert_true(saved.scale == 4 && saved.growth_factor == -7);
}

TEST(a_larger_struct_is_taken_unless_it_sets_an_unknown_field)
{
    later_options options = {.added = 5};
    amp_scaler_options_init(&options.known, sizeof options);
    assert_int_equal(options.added, 0);
    assert_non_null(amp_scaler_new("cpu", &options.known));
    options.added = 1;
    assert_fails_null(amp_scaler_new("cpu", &options.known), AMP_ERR_UNSUPPORTED, "does not know");
}

TEST(an_uninitialised_struct_is_refused)
{
    union {
        amp_scaler_options scaler;
        amp_optimizer_options optimizer;
        amp_autocast_options autocast;
        amp_backward_options backward;
        amp_clip_options clip;
        amp_schedule schedule;
        amp_module_def module;
    } junk;
    amp_tensor *w = WEIGHTS("cpu", 1);
    const char *hint = "initialiser";
    for (int fill = 0; fill <= 0xFF; fill += 0x55) {
        memset(&junk, fill, sizeof junk);
        assert_fails_null(amp_scaler_new("cpu", &junk.scaler), AMP_ERR_ARGUMENT, hint);
        assert_fails_null(amp_optimizer_new(LIST(w), &junk.optimizer), AMP_ERR_ARGUMENT, hint);
        assert_fails(amp_autocast_resolve("cpu", &junk.autocast), AMP_ERR_ARGUMENT, hint);
        assert_fails(amp_backward_with(w, &junk.backward), AMP_ERR_ARGUMENT, hint);
        assert_fails_null(amp_clip_grad_norm_with(LIST(w), 1, &junk.clip), AMP_ERR_ARGUMENT, hint);
        assert_fails(amp_optimizer_set_schedule(amp_sgd(LIST(w), 1), &junk.schedule),
                     AMP_ERR_ARGUMENT, hint);
        assert_fails_null(amp_module_new(&junk.module), AMP_ERR_ARGUMENT, hint);
    }
    amp_memory_stats stats;
    assert_fails(amp_memory_get_stats("cpu", &stats, sizeof(void *)), AMP_ERR_ARGUMENT, "sizeof");
}

/* ---- Warnings ---- */

static void use_the_library(amp_warning kind, const char *message, void *made)
{
    if (kind == AMP_WARNING_USAGE && strstr(message, "float64"))
        *(amp_tensor **)made = amp_zeros(AMP_DIMS(1), AMP_FLOAT32, "cpu");
    amp_error_set(AMP_ERR_CALLBACK, "the handler's own");
}

TEST(a_warning_handler_runs_apart_from_the_scope_that_warned)
{
    amp_tensor *made = NULL;
    amp_set_warning_handler(use_the_library, (void *)&made);
    amp_scope scope = amp_scope_begin();
    assert_ok(amp_autocast_begin("cpu", AMP_FLOAT64));
    assert_ok(amp_scope_end(scope));
    assert_error(AMP_ERR_CALLBACK, "the handler's own");
    assert_values(made, 0);
    amp_release(made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSCOPED(nothing_sticks_without_a_scope),
        SCOPED(the_first_error_sticks_until_it_is_cleared),
        UNSCOPED(an_error_sticks_until_the_outermost_scope_ends),
        SCOPED(lasting_state_does_not_change_while_an_error_sticks),
        UNSCOPED(a_chain_of_nulls_keeps_the_first_message),
        UNSCOPED(a_null_from_before_the_scope_is_explained_once),
        UNSCOPED(null_handles_are_refused),
        UNSCOPED(raw_errors_never_stick),
        UNSCOPED(raw_calls_work_while_an_error_sticks_and_leave_it_stuck),
        UNSCOPED(a_message_may_be_long_or_the_previous_one),
        SCOPED(a_smaller_struct_takes_defaults_for_the_rest),
        SCOPED(a_larger_struct_is_taken_unless_it_sets_an_unknown_field),
        SCOPED(an_uninitialised_struct_is_refused),
        UNSCOPED(a_warning_handler_runs_apart_from_the_scope_that_warned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
