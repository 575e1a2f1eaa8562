/* Overrides, explanations, and the autocast state as a value. */
#include "core/fixture.h"

#include <string.h>

static amp_dtype product_dtype(const char *device)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *x = FLOATS(device, 1, 2);
    amp_dtype dtype = amp_tensor_dtype(amp_matmul(x, x));
    amp_scope_end(scope);
    return dtype;
}

static void assert_explained(const char *op, amp_policy policy, amp_dtype dtype,
                             amp_policy_source source, const char *reason)
{
    amp_explanation why;
    assert_ok(amp_autocast_explain(op, "cpu", &why, sizeof why));
    assert_int_equal(why.policy, policy);
    assert_int_equal(why.dtype, dtype);
    assert_int_equal(why.source, source);
    assert_non_null(strstr(why.reason, reason));
}

DEVICE_TEST(an_op_is_pinned_until_the_override_ends)
{
    amp_tensor *x = FLOATS(device, 1);
    assert_ok(amp_override_begin("add", AMP_POLICY_LOWER));
    assert_dtype(amp_add(x, x), AMP_FLOAT32); /* autocast is off */
    assert_ok(amp_autocast_begin(device, AMP_FLOAT16));
    assert_dtype(amp_add(x, x), AMP_FLOAT16);
    assert_ok(amp_override_begin("matmul", AMP_POLICY_FP32));
    assert_int_equal(product_dtype(device), AMP_FLOAT32);
    assert_ok(amp_override_begin("matmul", AMP_POLICY_LOWER));
    assert_int_equal(product_dtype(device), AMP_FLOAT16);
    assert_ok(amp_override_end());
    assert_int_equal(product_dtype(device), AMP_FLOAT32);
    assert_ok(amp_override_end());
    assert_int_equal(product_dtype(device), AMP_FLOAT16);
}

DEVICE_TEST(a_pinned_module_computes_as_it_would_without_autocast)
{
    amp_module *inner =
        amp_nn_sequential((amp_module *[]){amp_nn_relu(), amp_nn_linear(4, 4, true)}, 2);
    amp_module *net = amp_nn_sequential((amp_module *[]){inner, amp_nn_linear(4, 4, true)}, 2);
    assert_ok(amp_module_to(net, device, AMP_DTYPE_DEFAULT));
    amp_tensor *x = amp_randn(AMP_DIMS(3, 4), AMP_BFLOAT16, device);
    uint64_t exact = fingerprint(LIST(amp_forward(inner, amp_cast(x, AMP_FLOAT32))));

    assert_ok(amp_autocast_begin(device, AMP_BFLOAT16));
    assert_ok(amp_override_module_begin(inner, AMP_POLICY_FP32));
    assert_true(fingerprint(LIST(amp_forward(inner, x))) == exact);
    assert_dtype(amp_forward(net, x), AMP_BFLOAT16);
    assert_dtype(amp_forward(amp_module_child(inner, "1"), x), AMP_BFLOAT16); /* not through it */
    assert_ok(amp_override_module_begin(amp_module_child(inner, "1"), AMP_POLICY_LOWER));
    assert_dtype(amp_forward(inner, x), AMP_BFLOAT16);
    assert_ok(amp_override_end());
    assert_ok(amp_override_end());
    assert_dtype(amp_forward(inner, x), AMP_BFLOAT16);
}

TEST(the_explanation_names_what_decides)
{
    amp_module *layer = amp_nn_relu();
    assert_explained("linear", AMP_POLICY_NONE, AMP_DTYPE_DEFAULT, AMP_SOURCE_DISABLED,
                     "off on cpu");
    assert_ok(amp_autocast_begin("cpu", AMP_FLOAT16));
    assert_explained("linear", AMP_POLICY_LOWER, AMP_FLOAT16, AMP_SOURCE_TABLE,
                     "on cpu under float16");
    assert_explained("sum", AMP_POLICY_FP32_SET_DTYPE, AMP_FLOAT32, AMP_SOURCE_TABLE, "policy");
    assert_explained("mine", AMP_POLICY_NONE, AMP_DTYPE_DEFAULT, AMP_SOURCE_UNLISTED, "no policy");

    assert_ok(amp_override_begin("mul", AMP_POLICY_LOWER));
    assert_ok(amp_override_module_begin(layer, AMP_POLICY_FP32));
    assert_ok(amp_module_enter(layer));
    assert_explained("linear", AMP_POLICY_FP32, AMP_FLOAT32, AMP_SOURCE_MODULE_OVERRIDE,
                     "\"relu\"");
    assert_explained("mul", AMP_POLICY_LOWER, AMP_FLOAT16, AMP_SOURCE_OP_OVERRIDE, "op \"mul\"");
    assert_explained("reshape", AMP_POLICY_NONE, AMP_DTYPE_DEFAULT, AMP_SOURCE_UNLISTED,
                     "no policy");
    amp_tensor *low = amp_cast(FLOATS("cpu", 1), AMP_BFLOAT16);
    assert_dtype(amp_clone(amp_reshape(low, NULL, 0)), AMP_BFLOAT16);
    assert_ok(amp_module_leave());
    assert_fails(amp_module_leave(), AMP_ERR_STATE, "no module");
    assert_explained("linear", AMP_POLICY_LOWER, AMP_FLOAT16, AMP_SOURCE_TABLE, "policy");
}

TEST(a_bad_or_misspelt_override_is_reported)
{
    assert_fails(amp_override_begin("liner", AMP_POLICY_FP32), AMP_ERR_ARGUMENT,
                 "no op is called \"liner\"");
    assert_ok(amp_override_end());
    assert_fails(amp_override_begin("addmm", AMP_POLICY_FP32), AMP_ERR_ARGUMENT, "no op is called");
    assert_ok(amp_override_end());
    assert_fails(amp_override_begin("reshape", AMP_POLICY_FP32), AMP_ERR_ARGUMENT, "no precision");
    assert_fails(amp_override_begin("linear", AMP_POLICY_BANNED), AMP_ERR_ARGUMENT,
                 "AMP_POLICY_FP32");
    assert_ok(amp_override_end());
    assert_ok(amp_override_end());
}

typedef struct errand {
    amp_autocast_state *state;
    amp_dtype before, inside[2], after;
    amp_matmul_mode matmul;
    bool caches;
} errand;

static void *run_errand(void *argument)
{
    errand *self = argument;
    self->before = product_dtype("cuda");
    amp_autocast_begin_from(self->state);
    self->inside[0] = product_dtype("cuda");
    self->matmul = amp_get_autocast_matmul_mode();
    self->caches = amp_is_autocast_cache_enabled();
    amp_scope scope = amp_scope_begin();
    self->inside[1] = amp_tensor_dtype(amp_neg(FLOATS("cpu", 1)));
    amp_scope_end(scope);
    amp_autocast_end();
    self->after = product_dtype("cuda");
    return NULL;
}

TEST(a_captured_state_is_entered_later_or_on_another_thread)
{
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    options.matmul = AMP_MATMUL_EXACT;
    options.cache_enabled = AMP_OFF;
    amp_scope regions = amp_scope_begin();
    amp_autocast_begin_with("cpu", &options);
    amp_autocast_begin("cuda", AMP_BFLOAT16);
    amp_override_begin("neg", AMP_POLICY_LOWER);
    errand whole = {.state = amp_retain(amp_autocast_capture(NULL))};
    errand part = {.state = amp_scope_return(regions, amp_autocast_capture("cuda"))};

    run_on_thread(run_errand, &whole);
    run_errand(&part);
    assert_true(whole.before == AMP_FLOAT32 && whole.after == AMP_FLOAT32 &&
                part.after == AMP_FLOAT32);
    assert_true(whole.inside[0] == AMP_BFLOAT16 && part.inside[0] == AMP_BFLOAT16);
    assert_true(whole.inside[1] == AMP_BFLOAT16 && part.inside[1] == AMP_FLOAT32);
    assert_true(whole.matmul == AMP_MATMUL_EXACT && part.matmul == AMP_MATMUL_EXACT);
    assert_true(!whole.caches && part.caches);
    assert_int_equal(amp_get_autocast_dtype("cuda"), AMP_FLOAT16);
    assert_int_equal(amp_get_autocast_matmul_mode(), AMP_MATMUL_FAST);
    amp_release(whole.state);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(an_op_is_pinned_until_the_override_ends),
        SCOPED_ON_EACH_DEVICE(a_pinned_module_computes_as_it_would_without_autocast),
        SCOPED(the_explanation_names_what_decides),
        SCOPED(a_bad_or_misspelt_override_is_reported),
        SCOPED(a_captured_state_is_entered_later_or_on_another_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
