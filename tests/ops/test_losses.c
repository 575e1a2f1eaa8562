#include "ops/values.h"
#include "support/devices.h"

#include <math.h>

static amp_loss_options reducing(amp_reduction reduction)
{
    amp_loss_options options;
    amp_loss_options_init(&options, sizeof options);
    options.reduction = reduction;
    return options;
}

TEST(mse_reduces_as_asked)
{
    amp_tensor *x = vector_of(AMP_FLOAT32, VALUES(1, 5)),
               *target = vector_of(AMP_FLOAT32, VALUES(2, 2));
    amp_loss_options sum = reducing(AMP_REDUCTION_SUM), none = reducing(AMP_REDUCTION_NONE);
    amp_loss_options bad = reducing((amp_reduction)7);
    assert_values(amp_mse_loss(x, target), 5);
    assert_values(amp_mse_loss_with(x, target, &sum), 10);
    assert_values(amp_mse_loss_with(x, target, &none), 1, 9);
    assert_fails_null(amp_mse_loss_with(x, target, &bad), AMP_ERR_ARGUMENT, "7 is not a reduction");
    assert_fails_null(amp_mse_loss(INTEGERS(1), INTEGERS(2)), AMP_ERR_DTYPE, "int64");
}

static void count_warning(amp_warning kind, const char *message, void *count)
{
    (void)kind;
    (void)message;
    ++*(int *)count;
}

TEST(mse_warns_when_it_broadcasts)
{
    int warnings = 0;
    amp_set_warning_handler(count_warning, &warnings);
    assert_values(amp_mse_loss(counting(AMP_DIMS(2, 1)), counting(AMP_DIMS(2))), 0.5);
    amp_set_warning_handler(NULL, NULL);
    assert_int_equal(warnings, 1);
}

TEST(cross_entropy_is_the_labels_negative_log_probability)
{
    amp_tensor *logits =
        amp_reshape(vector_of(AMP_FLOAT32, VALUES(0, log(3), 5, 5)), AMP_DIMS(2, 2));
    amp_loss_options none = reducing(AMP_REDUCTION_NONE);
    assert_close(amp_cross_entropy_with(logits, INTEGERS(0, 1), &none),
                 vector_of(AMP_FLOAT64, VALUES(log(4), log(2))), 2e-7);
    assert_near(amp_item(amp_cross_entropy(logits, INTEGERS(0, 1))), log(8) / 2, 2e-7);
    amp_tensor *one_row = amp_reshape(amp_narrow(logits, 0, 0, 1), AMP_DIMS(2));
    assert_near(amp_item(amp_cross_entropy(one_row, amp_scalar_int(1))), log(4.0 / 3), 2e-7);
    assert_values(
        amp_cross_entropy(counting(AMP_DIMS(0, 2)), amp_zeros(AMP_DIMS(0), AMP_INT64, "cpu")), NAN);
}

TEST(cross_entropy_takes_classes_from_dimension_one)
{
    amp_tensor *logits = amp_randn(AMP_DIMS(1, 5, 2, 3), AMP_FLOAT32, "cpu");
    amp_tensor *labels = INTEGERS(0, 1, 2, 3, 4, 0);
    amp_loss_options none = reducing(AMP_REDUCTION_NONE);
    amp_tensor *rows = amp_transpose(amp_reshape(logits, AMP_DIMS(5, 6)), 0, 1);
    assert_close(amp_cross_entropy_with(logits, amp_reshape(labels, AMP_DIMS(1, 2, 3)), &none),
                 amp_reshape(amp_cross_entropy_with(rows, labels, &none), AMP_DIMS(1, 2, 3)), 0);
}

TEST(cross_entropy_survives_huge_and_masked_logits)
{
    static const char *const devices[] = {"cpu", "cuda"};
    for (int32_t i = 0; i < LENGTH(devices); i++) {
        amp_tensor *logits = trainable(vector_of(AMP_FLOAT32, VALUES(3e7, 3e7, -INFINITY)));
        amp_tensor *loss = amp_cross_entropy(amp_to_device(logits, devices[i]),
                                             amp_to_device(amp_scalar_int(0), devices[i]));
        assert_near(amp_item(loss), log(2), 1e-7);
        assert_ok(amp_backward(loss));
        assert_close(amp_get_grad(logits), vector_of(AMP_FLOAT32, VALUES(-0.5, 0.5, 0)), 1e-7);
    }
}

TEST(an_overflowed_logit_reaches_the_gradient)
{
    const double poisons[] = {INFINITY, NAN};
    for (int32_t i = 0; i < LENGTH(poisons); i++) {
        amp_tensor *logits = trainable(vector_of(AMP_FLOAT16, VALUES(1, poisons[i], 2)));
        amp_tensor *loss = amp_cross_entropy(logits, amp_scalar_int(0));
        assert_ok(amp_backward(loss));
        assert_values(loss, NAN);
        assert_values(amp_get_grad(logits), NAN, NAN, NAN);
    }
}

TEST(autocast_cross_entropy_makes_no_float32_copy)
{
    enum { ROWS = 64, CLASSES = 5000 };
    amp_tensor *logits = trainable(amp_randn(AMP_DIMS(ROWS, CLASSES), AMP_BFLOAT16, "cpu"));
    amp_tensor *labels = amp_zeros(AMP_DIMS(ROWS), AMP_INT64, "cpu");
    amp_memory_stats before, after;
    assert_ok(amp_memory_reset_peak("cpu"));
    assert_ok(amp_memory_get_stats("cpu", &before, sizeof before));
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    amp_tensor *loss = amp_cross_entropy(logits, labels);
    assert_ok(amp_backward(loss));
    assert_ok(amp_memory_get_stats("cpu", &after, sizeof after));
    assert_int_equal(amp_tensor_dtype(loss), AMP_FLOAT32);
    assert_in_range(after.peak_bytes_in_use - before.bytes_in_use, ROWS * CLASSES * 2,
                    ROWS * CLASSES * 2 + 4096);
}

TEST(bad_labels_are_refused)
{
    amp_tensor *logits = counting(AMP_DIMS(2, 3));
    assert_fails_null(amp_cross_entropy(logits, INTEGERS(0, 3)), AMP_ERR_INDEX,
                      "label 3 (at position 1)");
    assert_fails_null(amp_cross_entropy(amp_cast(logits, AMP_FLOAT64), INTEGERS(-1, 0)),
                      AMP_ERR_INDEX, "label -1");
    assert_fails_null(amp_cross_entropy(logits, INTEGERS(0)), AMP_ERR_SHAPE,
                      "[2, 3] and the labels [1]");
    assert_fails_null(amp_cross_entropy(logits, counting(AMP_DIMS(2))), AMP_ERR_DTYPE,
                      "int64, not float32");
    assert_fails_null(
        amp_cross_entropy(amp_to_device(logits, "cuda"), amp_to_device(INTEGERS(0, 3), "cuda")),
        AMP_ERR_INDEX, "3 (at position 1) is out of range");
}

TEST(an_ignored_row_counts_for_nothing_whatever_it_holds)
{
    static const char *const devices[] = {"cpu", "cuda"};
    for (int32_t i = 0; i < 2 * LENGTH(devices); i++) {
        bool all = i % 2;
        amp_tensor *logits = trainable(amp_reshape(FLOATS(NAN, 1, 4, 4), AMP_DIMS(2, 2)));
        amp_tensor *labels = amp_to_device(INTEGERS(-100, all ? -100 : 1), devices[i / 2]);
        int64_t waits = cuda_downloads();
        amp_tensor *loss = amp_cross_entropy(amp_to_device(logits, devices[i / 2]), labels);
        assert_int_equal(cuda_downloads(), waits);
        assert_near(amp_item(loss), all ? NAN : log(2), 1e-7);
        assert_ok(amp_backward(loss));
        assert_close(amp_get_grad(logits),
                     amp_reshape(FLOATS(0, 0, all ? 0 : 0.5, all ? 0 : -0.5), AMP_DIMS(2, 2)),
                     1e-7);
    }
}

TEST(label_smoothing_spreads_the_target)
{
    amp_tensor *logits = FLOATS(0, log(3));
    amp_loss_options options = reducing(AMP_REDUCTION_MEAN);
    options.label_smoothing = 0.2;
    assert_near(amp_item(amp_cross_entropy_with(logits, amp_scalar_int(1), &options)),
                0.1 * log(4) + 0.9 * log(4.0 / 3), 2e-7);
    const double bad[] = {-0.1, 1.1, NAN};
    for (int32_t i = 0; i < LENGTH(bad); i++) {
        options.label_smoothing = bad[i];
        assert_fails_null(amp_cross_entropy_with(logits, amp_scalar_int(1), &options),
                          AMP_ERR_ARGUMENT, "label_smoothing");
    }
}

TEST(composed_cross_entropy_makes_no_float32_copy)
{
    enum { ROWS = 401, CLASSES = 5000 };
    amp_tensor *logits = amp_randn(AMP_DIMS(ROWS, CLASSES), AMP_BFLOAT16, "cpu");
    amp_tensor *labels = amp_cast(counting(AMP_DIMS(ROWS)), AMP_INT64);
    amp_tensor *far_logits = amp_to_device(logits, "cuda"),
               *far_labels = amp_to_device(labels, "cuda");
    amp_loss_options options = reducing(AMP_REDUCTION_NONE);
    options.label_smoothing = 0.1;
    amp_memory_stats before, after;
    assert_ok(amp_memory_reset_peak("cuda"));
    assert_ok(amp_memory_get_stats("cuda", &before, sizeof before));
    assert_ok(amp_autocast_begin("cuda", AMP_BFLOAT16));
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    amp_tensor *losses = amp_cross_entropy_with(far_logits, far_labels, &options);
    assert_ok(amp_memory_get_stats("cuda", &after, sizeof after));
    assert_in_range(after.peak_bytes_in_use - before.bytes_in_use, 0, ROWS * CLASSES * 2);
    assert_close(losses, amp_cross_entropy_with(logits, labels, &options), 1e-6);
}

TEST(binary_cross_entropy_stays_finite_at_the_extremes)
{
    amp_loss_options none = reducing(AMP_REDUCTION_NONE);
    amp_tensor *target = FLOATS(0, 1, 1, 0), *x = trainable(FLOATS(0, 0, 1, 1));
    amp_tensor *losses = amp_binary_cross_entropy(x, target, &none);
    assert_values(losses, 0, 100, 0, 100);
    assert_ok(amp_backward(amp_sum(losses)));
    assert_close(amp_get_grad(x), FLOATS(0, -1e12, 0, 1e12), 1e-6);
    assert_values(amp_binary_cross_entropy_with_logits(FLOATS(-1e4, -1e4, 1e4, 1e4), target, &none),
                  0, 1e4, 0, 1e4);
    amp_tensor *tiny = amp_binary_cross_entropy_with_logits(FLOATS(30), FLOATS(1), NULL);
    assert_near(amp_item(tiny) / exp(-30), 1, 1e-6);
}

TEST(binary_cross_entropy_refuses_what_is_no_probability)
{
    assert_fails_null(amp_binary_cross_entropy(FLOATS(0.5, 2), FLOATS(0, 1), NULL),
                      AMP_ERR_ARGUMENT, "with_logits");
    assert_fails_null(amp_binary_cross_entropy(FLOATS(0.5), FLOATS(-1), NULL), AMP_ERR_ARGUMENT,
                      "0 to 1");
    assert_fails_null(amp_binary_cross_entropy(FLOATS(0, 1), FLOATS(1), NULL), AMP_ERR_SHAPE,
                      "[2] and the target [1]");
    assert_fails_null(amp_binary_cross_entropy_with_logits(FLOATS(0), INTEGERS(1), NULL),
                      AMP_ERR_DTYPE, "the target");
    assert_values(amp_binary_cross_entropy(FLOATS(NAN), FLOATS(1), NULL), NAN);
}

TEST(only_the_form_with_logits_runs_under_cuda_autocast)
{
    amp_tensor *half = amp_full(0.5, AMP_DIMS(3), AMP_FLOAT16, "cuda");
    assert_ok(amp_autocast_begin("cuda", AMP_FLOAT16));
    assert_int_equal(amp_tensor_dtype(amp_binary_cross_entropy_with_logits(half, half, NULL)),
                     AMP_FLOAT32);
    assert_fails_null(amp_binary_cross_entropy(half, half, NULL), AMP_ERR_STATE, "takes logits");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(mse_reduces_as_asked),
        SCOPED(mse_warns_when_it_broadcasts),
        SCOPED(cross_entropy_is_the_labels_negative_log_probability),
        SCOPED(cross_entropy_takes_classes_from_dimension_one),
        SCOPED(cross_entropy_survives_huge_and_masked_logits),
        SCOPED(an_overflowed_logit_reaches_the_gradient),
        SCOPED(autocast_cross_entropy_makes_no_float32_copy),
        SCOPED(bad_labels_are_refused),
        SCOPED(an_ignored_row_counts_for_nothing_whatever_it_holds),
        SCOPED(label_smoothing_spreads_the_target),
        SCOPED(composed_cross_entropy_makes_no_float32_copy),
        SCOPED(binary_cross_entropy_stays_finite_at_the_extremes),
        SCOPED(binary_cross_entropy_refuses_what_is_no_probability),
        SCOPED(only_the_form_with_logits_runs_under_cuda_autocast),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
