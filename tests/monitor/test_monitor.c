#include "core/fixture.h"
#include "support/folder.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include <jansson.h>

/* From 8 features to 4: linear layers "0", "1.0" and "2", with tanh as "1.1". */
static amp_module *nested_network(const char *device)
{
    amp_module *inner =
        amp_nn_sequential((amp_module *[]){amp_nn_linear(16, 16, true), amp_nn_tanh()}, 2);
    amp_module *network = amp_nn_sequential(
        (amp_module *[]){amp_nn_linear(8, 16, true), inner, amp_nn_linear(16, 4, true)}, 3);
    amp_module_to(network, device, AMP_DTYPE_DEFAULT);
    return network;
}

static amp_tensor *some_inputs(const char *device)
{
    return amp_randn(AMP_DIMS(32, 8), AMP_FLOAT32, device);
}

static void scale_parameter(amp_module *network, const char *path, double factor)
{
    assert_ok(amp_mul_inplace(amp_detach(amp_module_parameter(network, path)), amp_scalar(factor)));
}

static amp_monitor *monitor_of(amp_module *network, int64_t every, amp_scaler *scaler)
{
    amp_monitor_options options;
    amp_monitor_options_init(&options, sizeof options);
    options.every = every;
    options.scaler = scaler;
    return amp_monitor_new(network, &options);
}

static amp_status take_step(amp_monitor *monitor, amp_module *network, amp_tensor *x, double weight)
{
    amp_scope scope = amp_scope_begin();
    amp_optimizer *optimizer = amp_adamw(amp_module_parameters(network), 1e-3);
    amp_monitor_begin(monitor);
    amp_autocast_begin(amp_tensor_device(x), AMP_FLOAT16);
    amp_tensor *y = amp_forward(network, x);
    amp_autocast_end();
    amp_backward(amp_mul(amp_mean(amp_cast(y, AMP_FLOAT32)), amp_scalar(weight)));
    amp_optimizer_step(optimizer);
    amp_optimizer_zero_grad(optimizer);
    amp_monitor_end(monitor);
    return amp_scope_end(scope);
}

static amp_finding only_finding(amp_module *network, amp_tensor *x, double weight)
{
    amp_monitor *monitor = amp_monitor_new(network, NULL);
    assert_ok(take_step(monitor, network, x, weight));
    assert_int_equal(amp_monitor_finding_count(monitor), 1);
    amp_finding finding;
    assert_ok(amp_monitor_get_finding(monitor, 0, &finding, sizeof finding));
    assert_non_null(strstr(amp_monitor_summary(monitor), finding.text));
    return finding;
}

DEVICE_TEST(nan_in_the_data)
{
    amp_tensor *x = some_inputs(device);
    amp_fill(amp_narrow(amp_narrow(x, 0, 7, 1), 1, 3, 1), NAN);
    amp_finding finding = only_finding(nested_network(device), x, 1);
    assert_int_equal(finding.kind, AMP_FINDING_DATA);
    assert_string_equal(finding.module, "0");
    assert_true(isnan(finding.input_magnitudes[0]));
}

DEVICE_TEST(a_forward_overflow_that_tanh_hides)
{
    amp_module *network = nested_network(device);
    scale_parameter(network, "1.0.weight", 2e5);
    double largest = amp_item(amp_max(amp_abs(amp_module_parameter(network, "1.0.weight"))));
    amp_finding finding = only_finding(network, some_inputs(device), 1);
    assert_int_equal(finding.kind, AMP_FINDING_FORWARD_OVERFLOW);
    assert_string_equal(finding.module, "1.0");
    assert_string_equal(finding.op, "linear");
    assert_int_equal(finding.dtype, AMP_FLOAT16);
    assert_int_equal(finding.input_count, 3);
    assert_near(finding.input_magnitudes[1], largest, 0);
}

DEVICE_TEST(a_backward_overflow)
{
    amp_module *network = nested_network(device);
    scale_parameter(network, "2.weight", 1e3);
    amp_finding finding = only_finding(network, some_inputs(device), 1e5);
    assert_int_equal(finding.kind, AMP_FINDING_BACKWARD_OVERFLOW);
    assert_string_equal(finding.module, "2");
    assert_true(finding.in_backward);
}

DEVICE_TEST(gradients_that_underflow)
{
    amp_finding finding = only_finding(nested_network(device), some_inputs(device), 1e-7);
    assert_int_equal(finding.kind, AMP_FINDING_UNDERFLOW);
    assert_null(finding.module);
    assert_near(finding.share, 1, 0);
}

TEST(a_step_that_is_not_watched_never_waits)
{
    amp_module *network = nested_network("cuda");
    amp_monitor *monitor = monitor_of(network, 3, NULL);
    for (int step = 0; step < 7; step++) {
        int64_t before = cuda_downloads();
        assert_ok(take_step(monitor, network, some_inputs("cuda"), 1));
        assert_int_equal(cuda_downloads() > before, step % 3 == 0);
    }
    assert_string_equal(amp_monitor_summary(monitor), "No findings in 3 watched steps.");
}

TEST(a_scope_ends_the_step_that_an_error_cut_short)
{
    amp_module *network = nested_network("cpu");
    amp_monitor *monitor = amp_monitor_new(network, NULL);
    amp_scope scope = amp_scope_begin();
    amp_monitor_begin(monitor);
    amp_module_enter(network);
    amp_forward(network, FLOATS("cpu", 1));
    assert_fails(amp_scope_end(scope), AMP_ERR_SHAPE, "linear");
    assert_fails(amp_monitor_end(monitor), AMP_ERR_STATE, "no step open");
    assert_ok(take_step(monitor, network, some_inputs("cpu"), 1));
    assert_int_equal(amp_monitor_finding_count(monitor), 0);
    assert_fails(amp_monitor_get_finding(monitor, 0, &(amp_finding){0}, sizeof(amp_finding)),
                 AMP_ERR_INDEX, "no finding 0");
}

TEST(bytes_that_are_not_utf8_leave_the_json_valid)
{
    amp_module *network = amp_nn_sequential(NULL, 0);
    amp_module_add_child(network, "a\xFF\xC0\x80\xED\xA0\x80\x1B\xC3\xA9\xE2",
                         amp_nn_linear(8, 4, true));
    amp_monitor *monitor = amp_monitor_new(network, NULL);
    assert_ok(take_step(monitor, network, amp_mul(some_inputs("cpu"), amp_scalar(INFINITY)), 1));
    json_t *parsed = json_loads(amp_monitor_json(monitor), 0, NULL);
    assert_non_null(parsed);
    json_decref(parsed);
    assert_null(strchr(amp_monitor_summary(monitor), '\x1B'));
    assert_non_null(strstr(amp_monitor_summary(monitor), "\xC3\xA9"));
}

static double sum_in_history(const json_t *run, const char *key)
{
    const json_t *series = json_object_get(json_object_get(run, "history"), key);
    double sum = 0;
    for (size_t i = 0; i < json_array_size(series); i++)
        sum += json_number_value(json_array_get(series, i));
    return sum;
}

TEST(a_million_steps_make_a_small_page)
{
    amp_module *network = nested_network("cpu");
    amp_monitor *monitor = monitor_of(network, 0, NULL);
    amp_monitor_watch_next(monitor, false);
    assert_ok(take_step(monitor, network, some_inputs("cpu"), 1));
    uint64_t seed = 1;
    for (int step = 1; step < 1000000; step++) {
        amp_monitor_begin(monitor);
        amp_monitor_end(monitor);
        amp_monitor_record(monitor, step % 1000 == 7 ? NAN : next_uniform(&seed));
    }
    const char *run = amp_monitor_json(monitor);
    json_t *parsed = json_loads(run, 0, NULL);
    assert_near(sum_in_history(parsed, "nonfinite"), 1000, 0);
    assert_near(sum_in_history(parsed, "loss") / ceil(1e6 / 1024), 0.5, 0.002);
    json_decref(parsed);

    struct stat facts;
    assert_int_equal(enter_new_folder(NULL), 0);
    assert_ok(amp_report_save("page.html", "", (const char *[]){run, run, run, run}, 4));
    assert_int_equal(stat("page.html", &facts), 0);
    assert_in_range(facts.st_size, 10000, 500000);
    assert_int_equal(leave_new_folder(NULL), 0);
}

TEST(a_report_takes_any_json_with_the_mark_and_no_other)
{
    static const char *const odd[] = {
        "{\"ampkit_monitor\": 1}",
        "{\"ampkit_monitor\": 1, \"steps\": 1e300, \"first_step\": -1e308, \"findings\": [1, {}],"
        "\"history\": {\"loss\": [1e308, \"x\", -1e308], \"loss_low\": [-1e308], \"skipped\": [1],"
        "\"loss_high\": [1e308], \"scale\": [1e-320, 1e308], \"steps_per_point\": 0},"
        "\"modules\": [3, {\"gradients\": {\"counts\": [5, -1], \"lowest_exponent\": 1e99}}]}"};
    assert_int_equal(enter_new_folder(NULL), 0);
    assert_fails(amp_report_save("page.html", "", (const char *[]){"{}"}, 1), AMP_ERR_FORMAT,
                 "run 0");
    assert_fails(amp_report_save("page.html", "", odd, 9), AMP_ERR_ARGUMENT, "1 to 8");
    assert_int_equal(entries_in_folder(), 0);
    assert_ok(amp_report_save("page.html", "", odd, 1));
    assert_ok(amp_report_save("page.html", "", odd, 2));
    assert_int_equal(leave_new_folder(NULL), 0);
}

/* ---- The audit ---- */

static amp_tensor *forward_in_float16(amp_module *network, amp_tensor *x)
{
    amp_autocast_begin(amp_tensor_device(x), AMP_FLOAT16);
    amp_tensor *y = amp_forward(network, x);
    amp_autocast_end();
    return amp_cast(y, AMP_FLOAT32);
}

DEVICE_TEST(the_audit_cures_an_overflow)
{
    amp_module *network = nested_network(device);
    amp_tensor *x = amp_mul(some_inputs(device), amp_scalar(1e6));
    scale_parameter(network, "0.weight", 1e-6);
    uint64_t weights = fingerprint(amp_module_get_state(network));
    amp_audit_options options;
    amp_audit_options_init(&options, sizeof options);
    options.dtype = AMP_FLOAT16;
    amp_audit *audit = amp_audit_run(network, &x, 1, &options);
    amp_audit_result result;
    assert_ok(amp_audit_get_result(audit, &result, sizeof result));
    assert_true(isinf(result.output_error) && result.within_tolerance);
    assert_int_equal(result.override_count, 1);
    assert_string_equal(result.overrides[0], "0");
    assert_non_null(strstr(amp_audit_summary(audit), "Override to fp32: 0."));
    assert_int_equal(fingerprint(amp_module_get_state(network)), weights);

    amp_tensor *exact = amp_forward(network, x);
    assert_ok(amp_override_audited_begin(audit));
    assert_true(amp_item(amp_mse_loss(forward_in_float16(network, x), exact)) < 1e-6);
    assert_ok(amp_override_end());
    assert_true(isnan(amp_item(amp_sum(forward_in_float16(network, x)))));
    assert_fails_null(amp_audit_run(network, &x, 2, NULL), AMP_ERR_ARGUMENT, "one input");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(nan_in_the_data),
        SCOPED_ON_EACH_DEVICE(a_forward_overflow_that_tanh_hides),
        SCOPED_ON_EACH_DEVICE(a_backward_overflow),
        SCOPED_ON_EACH_DEVICE(gradients_that_underflow),
        SCOPED(a_step_that_is_not_watched_never_waits),
        SCOPED(a_scope_ends_the_step_that_an_error_cut_short),
        SCOPED(bytes_that_are_not_utf8_leave_the_json_valid),
        SCOPED(a_million_steps_make_a_small_page),
        SCOPED(a_report_takes_any_json_with_the_mark_and_no_other),
        SCOPED_ON_EACH_DEVICE(the_audit_cures_an_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
