/* One iteration of the gradient scaler: scaling, unscaling and stepping. */
#include "core/scaling.h"
#include "core/trainer.h"

#include <math.h>
#include <string.h>

DEVICE_TEST(scaling_widens_a_single_16_bit_loss_but_not_an_array)
{
    amp_scaler *scaler = amp_scaler_new(device, NULL);
    amp_tensor *scaled = amp_scaler_scale(scaler, amp_full(3, NULL, 0, AMP_FLOAT16, device));
    assert_dtype(scaled, AMP_FLOAT32);
    assert_values(scaled, 3 * 65536);
    scaled = amp_scaler_scale(scaler, vector(device, AMP_FLOAT16, VALUES(0.25, 3)));
    assert_dtype(scaled, AMP_FLOAT16);
    assert_values(scaled, 16384, INFINITY);
    assert_dtype(amp_scaler_scale(scaler, amp_full(3, NULL, 0, AMP_FLOAT64, "cpu")), AMP_FLOAT64);
}

DEVICE_TEST(the_scale_is_rounded_to_float32_at_first_use)
{
    amp_scaler *scaler = scaler_at(device, 0.1);
    assert_near(amp_scaler_get_scale(scaler), 0.1, 0);
    amp_scaler_scale(scaler, FLOATS(device, 1));
    assert_near(amp_scaler_get_scale(scaler), 0.1F, 0);
}

DEVICE_TEST(unscaling_multiplies_by_the_float32_inverse)
{
    enum { COUNT = 23 }; /* whole vectors and a tail */
    const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT64};
    const double expected[] = {0x1.AAAAACp0, 0x1.AAp0, 5 * (double)(1.0F / 3)};
    bool is_xpu = strcmp(device, "xpu") == 0;
    int64_t declined = xpu_declined_launches();
    for (int32_t i = 0; i < LENGTH(dtypes) - is_xpu; i++) {
        amp_scaler *scaler = scaler_at(device, 3);
        amp_tensor *w = trainable(amp_zeros(AMP_DIMS(COUNT), dtypes[i], device));
        amp_scaler_scale(scaler, w);
        assert_ok(amp_set_grad(w, amp_full(5, AMP_DIMS(COUNT), dtypes[i], device)));
        assert_ok(amp_scaler_step(scaler, amp_sgd(LIST(w), 1)));
        for (int64_t at = 0; at < COUNT; at++) {
            assert_near(element(amp_get_grad(w), at), expected[i], 0);
            assert_near(element(w, at), -expected[i], 0);
        }
    }
    assert_int_equal(xpu_declined_launches() > declined, is_xpu);
}

DEVICE_TEST(scaling_saves_a_gradient_that_float16_would_lose)
{
    amp_tensor *w = WEIGHTS(device, 0);
    amp_scaler *scalers[] = {scaler_at(device, 1), scaler_at(device, 65536)};
    for (int32_t i = 0; i < LENGTH(scalers); i++) {
        assert_ok(amp_autocast_begin(device, AMP_FLOAT16));
        amp_tensor *y = amp_cast(amp_matmul(FLOATS(device, 1), w), AMP_FLOAT32);
        assert_ok(amp_autocast_end());
        assert_ok(scaled_backward(scalers[i], y, 0x1p-30));
        assert_ok(amp_scaler_step(scalers[i], amp_sgd(LIST(w), 1)));
        assert_ok(amp_scaler_update(scalers[i]));
        assert_values(w, -i * 0x1p-30);
    }
}

DEVICE_TEST(a_skipped_step_changes_nothing_and_keeps_the_gradients)
{
    amp_tensor *good = WEIGHTS(device, 1, 2), *bad = WEIGHTS(device, 3);
    amp_optimizer *optimizer = amp_adamw(LIST(good, bad), 0.1);
    amp_scaler *scaler = scaler_at(device, 8);
    assert_false(amp_scaler_last_step_applied(scaler));
    const double gradients[] = {NAN, 1, INFINITY, -INFINITY, 1};
    for (int32_t i = 0; i < LENGTH(gradients); i++) {
        bool finite = isfinite(gradients[i]);
        uint64_t weights = fingerprint(LIST(good, bad));
        uint64_t moments = fingerprint(amp_optimizer_get_state(optimizer));
        assert_ok(scaled_backward(scaler, good, 5));
        assert_ok(scaled_backward(scaler, bad, gradients[i]));
        assert_ok(amp_scaler_step(scaler, optimizer));
        assert_ok(amp_scaler_update(scaler));
        assert_int_equal(amp_scaler_last_step_applied(scaler), finite);
        assert_int_equal(fingerprint(LIST(good, bad)) != weights, finite);
        assert_int_equal(fingerprint(amp_optimizer_get_state(optimizer)) != moments, finite);
        assert_values(amp_get_grad(good), 5, 5);
        assert_ok(amp_optimizer_zero_grad(optimizer));
    }
    assert_int_equal(amp_optimizer_step_count(optimizer), 2);
}

DEVICE_TEST(optimizers_skip_alone_and_the_scale_backs_off_once)
{
    amp_tensor *a = WEIGHTS(device, 0), *b = WEIGHTS("cuda:1", 0), *c = WEIGHTS("cpu", 0);
    amp_tensor *weights[] = {a, b, c};
    const double gradients[] = {INFINITY, NAN, 1};
    amp_scaler *scaler = scaler_at(device, 8);
    for (int32_t i = 0; i < LENGTH(weights); i++)
        assert_ok(scaled_backward(scaler, weights[i], gradients[i]));
    for (int32_t i = 0; i < LENGTH(weights); i++) {
        assert_ok(amp_scaler_step(scaler, amp_sgd(LIST(weights[i]), 1)));
        assert_int_equal(amp_scaler_last_step_applied(scaler), i == 2);
        assert_values(weights[i], i == 2 ? -1 : 0);
    }
    assert_ok(amp_scaler_update(scaler));
    assert_near(amp_scaler_get_scale(scaler), 4, 0);
}

DEVICE_TEST(a_parameter_in_two_optimizers_is_unscaled_once_and_checked_by_both)
{
    const double gradients[] = {3, NAN};
    for (int32_t i = 0; i < LENGTH(gradients); i++) {
        amp_tensor *shared = WEIGHTS(device, 0);
        amp_optimizer *first = amp_sgd(LIST(shared), 1), *second = amp_sgd(LIST(shared), 10);
        amp_scaler *scaler = scaler_at(device, 8);
        assert_ok(scaled_backward(scaler, shared, gradients[i]));
        assert_ok(amp_scaler_step(scaler, first));
        assert_ok(amp_scaler_step(scaler, second));
        assert_values(shared, i == 0 ? -33 : 0);
    }
}

DEVICE_TEST(accumulated_gradients_are_clipped_in_true_units)
{
    amp_tensor *a = WEIGHTS(device, 0), *b = WEIGHTS(device, 0);
    amp_optimizer *optimizer = amp_sgd(LIST(a, b), 1);
    amp_scaler *scaler = amp_scaler_new(device, NULL);
    for (int batch = 0; batch < 4; batch++) {
        assert_ok(scaled_backward(scaler, a, 75));
        assert_ok(scaled_backward(scaler, b, 100));
    }
    assert_ok(amp_scaler_unscale(scaler, optimizer));
    assert_values(amp_clip_grad_norm(LIST(a, b), 250), 500);
    assert_ok(amp_scaler_step(scaler, optimizer));
    assert_values(a, -150);
    assert_values(b, -200);
}

DEVICE_TEST(backward_may_not_add_to_a_gradient_between_its_unscale_and_its_step)
{
    amp_tensor *w = WEIGHTS(device, 0), *late = WEIGHTS(device, 0), *given = WEIGHTS(device, 0);
    amp_optimizer *optimizer = amp_sgd(LIST(w, late, given), 1);
    amp_scaler *scaler = scaler_at(device, 8);
    assert_ok(scaled_backward(scaler, w, 1));
    assert_ok(amp_scaler_unscale(scaler, optimizer));
    assert_ok(scaled_backward(scaler, late, 2));       /* still scaled, so the step unscales it */
    assert_ok(amp_set_grad(given, FLOATS(device, 3))); /* in true units, like those around it */
    assert_fails(scaled_backward(scaler, w, 1), AMP_ERR_STATE, "already unscaled");
    assert_ok(amp_scaler_step(scaler, optimizer));
    assert_values(w, -1);
    assert_values(late, -2);
    assert_values(given, -3);
    assert_ok(scaled_backward(scaler, w, 1)); /* as a generator's loss does to its critic */
}

DEVICE_TEST(a_gradient_that_goes_bad_in_or_after_unscaling_skips_the_step)
{
    for (int way = 0; way < 4; way++) {
        amp_tensor *w = WEIGHTS(device, 0);
        amp_optimizer *optimizer = amp_sgd(LIST(w), 1);
        amp_scaler *scaler = scaler_at(device, 0.25);
        amp_scaler_scale(scaler, w);
        const double scaled[] = {3e38, 1, 1, INFINITY};
        assert_ok(amp_set_grad(w, FLOATS(device, scaled[way])));
        assert_ok(amp_scaler_unscale(scaler, optimizer));
        if (way == 1)
            assert_ok(amp_fill(amp_get_grad(w), NAN));
        if (way >= 2) /* and repairing one does not clear found_inf */
            assert_ok(amp_set_grad(w, FLOATS(device, way == 2 ? NAN : 1)));
        assert_ok(amp_scaler_step(scaler, optimizer));
        assert_ok(amp_scaler_update(scaler));
        assert_values(w, 0);
        assert_near(amp_scaler_get_scale(scaler), 0.125, 0);
    }
}

TEST(a_gradient_that_another_library_spoils_after_unscaling_skips_the_step)
{
    for (int given_back = 0; given_back < 2; given_back++) {
        amp_tensor *w = WEIGHTS("cpu", 0);
        amp_optimizer *optimizer = amp_sgd(LIST(w), 1);
        amp_scaler *scaler = scaler_at("cpu", 8);
        assert_ok(scaled_backward(scaler, w, 1));
        float *unseen = amp_tensor_mutable_data(amp_get_grad(w));
        amp_scope loan = amp_scope_begin();
        assert_non_null(amp_from_dlpack(amp_to_dlpack(amp_get_grad(w))));
        assert_ok(amp_scaler_unscale(scaler, optimizer));
        *unseen = NAN;
        if (given_back)
            assert_ok(amp_scope_end(loan));
        assert_ok(amp_scaler_step(scaler, optimizer));
        assert_values(w, 0);
    }
}

DEVICE_TEST(calls_out_of_order_are_refused)
{
    amp_tensor *w = WEIGHTS(device, 0);
    amp_optimizer *optimizer = amp_sgd(LIST(w), 1);
    amp_scaler *scaler = scaler_at(device, 8);
    assert_fails(amp_scaler_unscale(scaler, optimizer), AMP_ERR_STATE, "no loss has been scaled");
    assert_fails(amp_scaler_step(scaler, optimizer), AMP_ERR_STATE, "no loss has been scaled");
    assert_fails(amp_scaler_update(scaler), AMP_ERR_STATE, "no loss has been scaled");
    assert_fails(amp_scaler_update_to(scaler, 2), AMP_ERR_STATE, "no loss has been scaled");

    amp_tensor *loss = amp_scaler_scale(scaler, w);
    assert_fails(amp_scaler_step(scaler, optimizer), AMP_ERR_STATE, "has a gradient");
    assert_fails(amp_scaler_update(scaler), AMP_ERR_STATE, "no optimizer");
    assert_ok(amp_backward(loss));
    assert_ok(amp_scaler_unscale(scaler, optimizer));
    assert_fails(amp_scaler_unscale(scaler, optimizer), AMP_ERR_STATE, "already unscaled");
    assert_ok(amp_scaler_step(scaler, optimizer));
    assert_fails(amp_scaler_unscale(scaler, optimizer), AMP_ERR_STATE, "already stepped");
    assert_fails(amp_scaler_step(scaler, optimizer), AMP_ERR_STATE, "already stepped");
    assert_ok(amp_scaler_update(scaler));
    assert_fails(amp_scaler_update(scaler), AMP_ERR_STATE, "no optimizer");
    assert_values(w, -1);
    assert_fails_null(amp_scaler_new("1024", NULL), AMP_ERR_DEVICE, "unknown device type");
}

DEVICE_TEST(a_float16_gradient_is_refused_before_any_is_changed)
{
    amp_tensor *single = WEIGHTS(device, 0);
    amp_tensor *half = trainable(vector(device, AMP_FLOAT16, VALUES(0)));
    amp_optimizer *optimizer = amp_sgd(LIST(single, half), 1);
    amp_scaler *scaler = scaler_at(device, 8);
    assert_ok(scaled_backward(scaler, amp_add(single, half), 1));
    assert_fails(amp_scaler_unscale(scaler, optimizer), AMP_ERR_DTYPE, "parameter 1");
    assert_fails(amp_scaler_step(scaler, optimizer), AMP_ERR_DTYPE, "float16");
    assert_fails(amp_scaler_update(scaler), AMP_ERR_STATE, "no optimizer");
    assert_values(amp_get_grad(single), 8);
    assert_ok(amp_set_grad(half, amp_none()));
    assert_ok(amp_scaler_unscale(scaler, optimizer));
    assert_values(amp_get_grad(single), 1);
}

DEVICE_TEST(an_iteration_may_end_without_a_step_or_with_a_given_scale)
{
    amp_tensor *w = WEIGHTS(device, 0);
    amp_optimizer *optimizer = amp_sgd(LIST(w), 1);
    amp_scaler *scaler = scaler_at(device, 8);
    assert_ok(scaled_backward(scaler, w, 1));
    assert_ok(amp_scaler_unscale(scaler, optimizer));
    assert_ok(amp_scaler_update(scaler));

    assert_ok(scaled_backward(scaler, w, INFINITY));
    assert_ok(amp_scaler_step(scaler, optimizer));
    assert_fails(amp_scaler_update_to(scaler, NAN), AMP_ERR_ARGUMENT, "the scale is");
    assert_ok(amp_scaler_update_to(scaler, 0.1));
    amp_scaler_state saved = {0};
    assert_ok(amp_scaler_get_state(scaler, &saved, sizeof saved));
    assert_true(saved.scale == 0.1F && saved.growth_tracker == 1);
    assert_fails(amp_scaler_update(scaler), AMP_ERR_STATE, "no optimizer");
}

DEVICE_TEST(a_disabled_scaler_passes_everything_through)
{
    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.enabled = false;
    amp_scaler *scaler = amp_scaler_new(device, &options);
    amp_tensor *w = WEIGHTS(device, 0, 0);
    amp_optimizer *optimizer = amp_sgd(LIST(w), 1);
    assert_ok(amp_scaler_update(scaler));
    assert_ok(amp_scaler_update_to(scaler, -1));
    assert_ptr_equal(amp_scaler_scale(scaler, w), w);
    assert_ok(amp_set_grad(w, FLOATS(device, 1, INFINITY)));
    for (int twice = 0; twice < 2; twice++) {
        assert_ok(amp_scaler_unscale(scaler, optimizer));
        assert_ok(amp_scaler_step(scaler, optimizer));
    }
    assert_values(w, -2, -INFINITY);
    assert_true(amp_scaler_last_step_applied(scaler));
}

TEST(a_scaled_step_never_waits_for_the_device)
{
    trainer model = trainer_new((trainer_setup){"cuda:1", AMP_FLOAT16, 8, 1});
    int64_t before = cuda_downloads();
    for (int step = 0; step < 40; step++)
        assert_ok(trainer_step(&model, NULL));
    assert_int_equal(cuda_downloads(), before);
    assert_in_range(amp_optimizer_step_count(model.optimizer), 20, 39); /* some were skipped */
    assert_true(cuda_downloads() > before);
}

DEVICE_TEST(a_gradient_of_an_earlier_scale_is_refused)
{
    amp_scaler *scaler = scaler_at(device, 4);
    amp_tensor *a = WEIGHTS(device, 1), *b = WEIGHTS(device, 1);
    amp_optimizer *first = amp_sgd(LIST(a), 1), *second = amp_sgd(LIST(b), 1);
    amp_tensor *late = amp_scaler_scale(scaler, b);
    assert_ok(scaled_backward(scaler, amp_add(a, b), 1));
    assert_ok(amp_scaler_step(scaler, first));
    assert_ok(amp_scaler_update_to(scaler, 8));
    assert_fails(amp_scaler_step(scaler, second), AMP_ERR_STATE, "earlier scale");
    assert_fails(amp_scaler_step(scaler, first), AMP_ERR_STATE, "earlier scale"); /* unscaled */
    assert_ok(scaled_backward(scaler, b, 1)); /* a sum of both scales */
    assert_fails(amp_scaler_unscale(scaler, second), AMP_ERR_STATE, "earlier scale");
    amp_optimizer_zero_grad(second);
    assert_ok(amp_backward(late));
    assert_fails(amp_scaler_step(scaler, second), AMP_ERR_STATE, "earlier scale");
    assert_values(b, 1);

    assert_ok(amp_fill(amp_get_grad(b), 0));
    assert_ok(scaled_backward(scaler, b, 3));
    amp_scaler *other = scaler_at(device, 2);
    amp_scaler_scale(other, b);
    assert_fails(amp_scaler_step(other, second), AMP_ERR_STATE, "another scaler's");
    assert_ok(amp_scaler_step(scaler, second));
    assert_values(b, -2);
    assert_ok(amp_fill(amp_get_grad(a), 0));
    assert_ok(amp_scaler_step(scaler, first));
}

DEVICE_TEST(scaled_gradients_are_not_clipped)
{
    amp_scaler *scaler = scaler_at(device, 4);
    amp_tensor *w = WEIGHTS(device, 0);
    amp_optimizer *optimizer = amp_sgd(LIST(w), 1);
    assert_ok(scaled_backward(scaler, w, 3));
    assert_fails_null(amp_clip_grad_norm(LIST(w), 1), AMP_ERR_STATE, "still scaled");
    assert_fails(amp_clip_grad_value(LIST(w), 1), AMP_ERR_STATE, "still scaled");
    assert_values(amp_clip_grad_norm(LIST(w), INFINITY), 12);
    assert_ok(amp_scaler_unscale(scaler, optimizer));
    assert_ok(amp_clip_grad_value(LIST(w), 2));
    assert_ok(amp_scaler_step(scaler, optimizer));
    assert_values(w, -2);
    assert_false(amp_optimizer_last_step_skipped(optimizer));
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(scaling_widens_a_single_16_bit_loss_but_not_an_array),
        SCOPED_ON_EACH_DEVICE(the_scale_is_rounded_to_float32_at_first_use),
        SCOPED_ON_EACH_DEVICE(unscaling_multiplies_by_the_float32_inverse),
        SCOPED_ON_EACH_DEVICE(scaling_saves_a_gradient_that_float16_would_lose),
        SCOPED_ON_EACH_DEVICE(a_skipped_step_changes_nothing_and_keeps_the_gradients),
        SCOPED_ON_EACH_DEVICE(optimizers_skip_alone_and_the_scale_backs_off_once),
        SCOPED_ON_EACH_DEVICE(a_parameter_in_two_optimizers_is_unscaled_once_and_checked_by_both),
        SCOPED_ON_EACH_DEVICE(accumulated_gradients_are_clipped_in_true_units),
        SCOPED_ON_EACH_DEVICE(backward_may_not_add_to_a_gradient_between_its_unscale_and_its_step),
        SCOPED_ON_EACH_DEVICE(a_gradient_that_goes_bad_in_or_after_unscaling_skips_the_step),
        SCOPED(a_gradient_that_another_library_spoils_after_unscaling_skips_the_step),
        SCOPED_ON_EACH_DEVICE(calls_out_of_order_are_refused),
        SCOPED_ON_EACH_DEVICE(a_float16_gradient_is_refused_before_any_is_changed),
        SCOPED_ON_EACH_DEVICE(an_iteration_may_end_without_a_step_or_with_a_given_scale),
        SCOPED_ON_EACH_DEVICE(a_disabled_scaler_passes_everything_through),
        SCOPED(a_scaled_step_never_waits_for_the_device),
        SCOPED_ON_EACH_DEVICE(a_gradient_of_an_earlier_scale_is_refused),
        SCOPED_ON_EACH_DEVICE(scaled_gradients_are_not_clipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
