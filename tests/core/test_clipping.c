/* Clipping gradients by their norm. */
#include "core/fixture.h"

#include <math.h>

/* A parameter whose gradient is a copy of `grad`. */
static amp_tensor *with_grad(amp_tensor *grad)
{
    amp_tensor *parameter = trainable(amp_clone(grad));
    assert_ok(amp_set_grad(parameter, amp_clone(grad)));
    return parameter;
}

static amp_tensor *clip(const amp_list *list, double max_norm, double order, bool strict)
{
    amp_clip_options options;
    amp_clip_options_init(&options, sizeof options);
    options.norm_type = order;
    options.error_if_nonfinite = strict;
    return amp_clip_grad_norm_with(list, max_norm, &options);
}

DEVICE_TEST(all_gradients_shrink_by_the_limit_over_their_joint_norm)
{
    const double cases[][2] = {{2, 13},
                               {1, 19},
                               {INFINITY, 12},
                               {3, cbrt(27 + 64 + 1728)},
                               {0.5, pow(2 + 3 * sqrt(3), 2)}};
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        amp_tensor *a = with_grad(FLOATS(device, 3, -4, 0)), *b = with_grad(FLOATS(device, -12));
        amp_tensor *empty = with_grad(amp_zeros(AMP_DIMS(0), AMP_FLOAT32, device));
        amp_list *list = LIST(a, WEIGHTS("cpu", 99), empty, b);
        double norm = cases[i][1];
        assert_near(amp_item(clip(list, 100, cases[i][0], true)), norm, norm * 5e-7);
        assert_values(amp_get_grad(a), 3, -4, 0);
        assert_near(amp_item(clip(list, 2, cases[i][0], false)), norm, norm * 5e-7);
        assert_near(element(amp_get_grad(a), 1), -4 * 2 / (norm + 1e-6), 1e-6);
        assert_near(element(amp_get_grad(b), 0), -12 * 2 / (norm + 1e-6), 1e-6);
    }
}

DEVICE_TEST(a_small_norm_gets_a_millionth_added)
{
    amp_tensor *w = with_grad(FLOATS(device, 1e-6));
    amp_clip_grad_norm(LIST(w), 1e-6);
    assert_near(amp_item(amp_get_grad(w)), 0.5e-6, 1e-12);
}

DEVICE_TEST(the_norm_of_float16_gradients_does_not_overflow)
{
    amp_tensor *w = with_grad(vector(device, AMP_FLOAT16, VALUES(49152, 49152, 49152, 49152)));
    assert_values(amp_clip_grad_norm(LIST(w), 2), 98304);
    assert_values(amp_get_grad(w), 1, 1, 1, 1);
}

DEVICE_TEST(a_norm_that_is_not_finite_is_an_error_only_on_request)
{
    amp_tensor *w = with_grad(FLOATS(device, 1, INFINITY));
    assert_fails_null(clip(LIST(w), 1, 2, true), AMP_ERR_STATE, "not finite");
    assert_values(amp_get_grad(w), 1, INFINITY);
    assert_values(amp_clip_grad_norm(LIST(w), 1), INFINITY);
    assert_values(amp_get_grad(w), 0, NAN);
    assert_values(clip(LIST(w), 1, INFINITY, false), NAN);
}

TEST(no_gradients_have_norm_0)
{
    assert_values(amp_clip_grad_norm(amp_list_new(), 1), 0);
    assert_values(clip(LIST(WEIGHTS("cpu", 1)), 0, INFINITY, true), 0);
}

TEST(bad_arguments_are_refused)
{
    amp_tensor *w = with_grad(FLOATS("cpu", 5));
    assert_fails_null(amp_clip_grad_norm(LIST(w), -1), AMP_ERR_ARGUMENT, "max_norm");
    assert_fails_null(amp_clip_grad_norm(LIST(w), NAN), AMP_ERR_ARGUMENT, "max_norm");
    assert_fails_null(clip(LIST(w), 1, 0, false), AMP_ERR_ARGUMENT, "norm_type");
    assert_fails_null(amp_clip_grad_norm(LIST(w, with_grad(FLOATS("xpu", 5))), 1), AMP_ERR_DEVICE,
                      "cpu and xpu:0");
    assert_values(amp_get_grad(w), 5);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(all_gradients_shrink_by_the_limit_over_their_joint_norm),
        SCOPED_ON_EACH_DEVICE(a_small_norm_gets_a_millionth_added),
        SCOPED_ON_EACH_DEVICE(the_norm_of_float16_gradients_does_not_overflow),
        SCOPED_ON_EACH_DEVICE(a_norm_that_is_not_finite_is_an_error_only_on_request),
        SCOPED(no_gradients_have_norm_0),
        SCOPED(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
