/* Scopes and ownership. */
#include "core/fixture.h"

enum { BYTES = 400 };

static amp_tensor *new_tensor(void)
{
    return amp_zeros(AMP_DIMS(BYTES / 4), AMP_FLOAT32, "cpu");
}

#define assert_alive(count) assert_int_equal(memory_of("cpu").bytes_in_use, (count)*BYTES)

TEST(the_innermost_scope_owns_a_result)
{
    amp_scope outer = amp_scope_begin();
    amp_tensor *x = new_tensor();
    amp_scope inner = amp_scope_begin();
    amp_neg(amp_neg(x));
    assert_alive(3);
    assert_ok(amp_scope_end(inner));
    assert_alive(1);
    assert_ok(amp_scope_end(outer));
    assert_alive(0);
}

TEST(a_retained_result_outlives_its_scope)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *kept = amp_retain(new_tensor());
    assert_ok(amp_scope_end(scope));
    assert_alive(1);
    amp_release(kept);
    assert_alive(0);
}

TEST(null_and_static_handles_ignore_their_counts)
{
    assert_null(amp_retain(NULL));
    for (int i = 0; i < 3; i++) {
        amp_release(NULL);
        amp_release(amp_none());
        amp_release(amp_default_generator());
    }
    assert_true(amp_is_none(amp_retain(amp_none())));
}

TEST(a_returned_result_goes_to_the_next_scope_or_the_caller)
{
    amp_scope outer = amp_scope_begin();
    amp_scope inner = amp_scope_begin();
    amp_tensor *result = amp_scope_return(inner, amp_neg(new_tensor()));
    assert_alive(1);
    assert_ptr_equal(amp_scope_return(outer, result), result);
    assert_alive(1);
    amp_release(result);
}

TEST(nothing_is_returned_past_an_error)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *x = new_tensor();
    amp_transpose(x, 0, 5);
    assert_fails_null(amp_scope_return(scope, x), AMP_ERR_INDEX, "transpose");
    assert_fails_null(amp_scope_return(amp_scope_begin(), NULL), AMP_ERR_ARGUMENT, "NULL");
}

TEST(ending_a_scope_closes_what_was_left_open_in_it)
{
    assert_ok(amp_autocast_begin("xpu", AMP_BFLOAT16));
    amp_scope outer = amp_scope_begin();
    assert_ok(amp_autocast_begin("cpu", AMP_FLOAT16));
    amp_scope inner = amp_scope_begin();
    assert_ok(amp_no_grad_begin());
    new_tensor();
    assert_ok(amp_scope_end(outer));

    assert_alive(0);
    assert_true(amp_is_grad_enabled());
    assert_false(amp_is_autocast_enabled("cpu"));
    assert_true(amp_is_autocast_enabled("xpu"));
    assert_fails(amp_scope_end(inner), AMP_ERR_STATE, "not open");
    assert_ok(amp_autocast_end());
}

TEST(a_stale_or_made_up_token_ends_nothing)
{
    amp_scope stale = amp_scope_begin();
    assert_ok(amp_scope_end(stale));
    amp_scope scope = amp_scope_begin();
    amp_tensor *x = new_tensor();
    const amp_scope wrong[] = {stale, 0, scope + 1, UINT64_MAX};
    for (int32_t i = 0; i < LENGTH(wrong); i++) {
        assert_fails(amp_scope_end(wrong[i]), AMP_ERR_STATE, "not open");
        assert_fails_null(amp_scope_return(wrong[i], x), AMP_ERR_STATE, "not open");
    }
    assert_alive(1);
    assert_ok(amp_scope_end(scope));
}

TEST(scopes_that_are_never_ended_run_into_an_error)
{
    amp_scope first = amp_scope_begin();
    for (int i = 0; i < 2000; i++) {
        amp_scope_begin();
        amp_empty(AMP_DIMS(1), AMP_FLOAT32, "cpu");
    }
    assert_fails(amp_scope_end(first), AMP_ERR_STATE, "amp_scope_end() missing");
}

static void *end_foreign_scope(void *token)
{
    amp_scope own = amp_scope_begin();
    *(amp_scope *)token = amp_scope_end(*(amp_scope *)token);
    amp_scope_end(own);
    return NULL;
}

TEST(scopes_and_errors_belong_to_one_thread)
{
    amp_scope scope = amp_scope_begin(), token = scope;
    run_on_thread(end_foreign_scope, &token);
    assert_int_equal(token, AMP_ERR_STATE);
    assert_ok(amp_scope_end(scope));
}

static void *leave_everything_open(void *bytes)
{
    amp_autocast_begin("cpu", AMP_BFLOAT16);
    amp_scope_begin();
    amp_tensor *w = new_tensor();
    amp_set_requires_grad(w, true);
    amp_matmul(w, w);
    amp_no_grad_begin();
    amp_memory_get_stats("cpu", bytes, sizeof(amp_memory_stats));
    return NULL;
}

TEST(a_thread_that_exits_releases_its_scopes_and_cached_casts)
{
    amp_memory_stats at_exit = {0};
    run_on_thread(leave_everything_open, &at_exit);
    assert_true(at_exit.bytes_in_use >= BYTES + BYTES / 2);
    assert_alive(0);
}

static amp_tensor *careless_forward(amp_module *self, amp_tensor *x, void *outer)
{
    (void)self;
    if (amp_scope_end(*(amp_scope *)outer) != AMP_ERR_STATE)
        return NULL;
    amp_tensor *y = amp_neg(x); /* its own, and not held up by that error */
    amp_error_clear();
    amp_scope_begin();
    amp_no_grad_begin();
    new_tensor();
    return y;
}

TEST(a_callback_sees_no_scope_and_cannot_leave_one_open)
{
    amp_scope scope = amp_scope_begin();
    amp_module_def def;
    amp_module_def_init(&def, sizeof def);
    def.forward = careless_forward;
    def.user_data = &scope;
    assert_non_null(amp_forward(amp_module_new(&def), new_tensor()));
    assert_alive(2);
    assert_true(amp_is_grad_enabled());
    assert_ok(amp_scope_end(scope));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSCOPED(the_innermost_scope_owns_a_result),
        UNSCOPED(a_retained_result_outlives_its_scope),
        UNSCOPED(null_and_static_handles_ignore_their_counts),
        UNSCOPED(a_returned_result_goes_to_the_next_scope_or_the_caller),
        UNSCOPED(nothing_is_returned_past_an_error),
        UNSCOPED(ending_a_scope_closes_what_was_left_open_in_it),
        UNSCOPED(a_stale_or_made_up_token_ends_nothing),
        UNSCOPED(scopes_that_are_never_ended_run_into_an_error),
        UNSCOPED(scopes_and_errors_belong_to_one_thread),
        UNSCOPED(a_thread_that_exits_releases_its_scopes_and_cached_casts),
        UNSCOPED(a_callback_sees_no_scope_and_cannot_leave_one_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
