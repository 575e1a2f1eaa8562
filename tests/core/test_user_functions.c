/* Functions of the user's own. */
#include "core/fixture.h"

#include <string.h>

/* What a call of `product` saw. */
typedef struct probe {
    const char *device;
    amp_dtype input_dtype, forward_dtype, backward_dtype;
    bool forward_autocasts, backward_autocasts, recorded_inside, needs[2];
    int destroyed;
} probe;

static amp_status product_forward(amp_context *context, amp_tensor *const *x, int32_t count,
                                  void *data)
{
    probe *seen = data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *y = amp_mul(x[0], x[count - 1]);
    seen->input_dtype = amp_tensor_dtype(x[0]);
    seen->forward_autocasts = amp_is_autocast_enabled(seen->device);
    seen->forward_dtype = amp_get_autocast_dtype(seen->device);
    seen->recorded_inside = amp_requires_grad(y);
    amp_context_save(context, x[0]);
    amp_context_save(context, x[1]);
    amp_context_return(context, y);
    return amp_scope_end(scope);
}

static amp_status product_backward(amp_context *context, amp_tensor *const *grads, int32_t count,
                                   void *data)
{
    probe *seen = data;
    amp_scope scope = amp_scope_begin();
    seen->backward_autocasts = amp_is_autocast_enabled(seen->device);
    seen->backward_dtype = amp_get_autocast_dtype(seen->device);
    for (int32_t i = 0; i < 2; i++) {
        seen->needs[i] = amp_context_needs_grad(context, i);
        amp_context_return(
            context, seen->needs[i] ? amp_mul(grads[count - 1], amp_context_saved(context, 1 - i))
                                    : amp_none());
    }
    return amp_scope_end(scope);
}

static void count_destroy(void *data)
{
    ((probe *)data)->destroyed++;
}

static amp_function product(const char *name, probe *seen)
{
    amp_function function;
    amp_function_init(&function, sizeof function);
    function.name = name;
    function.forward = product_forward;
    function.backward = product_backward;
    function.user_data = seen;
    return function;
}

static amp_tensor *call(const amp_function *function, amp_tensor *a, amp_tensor *b)
{
    return amp_list_tensor(amp_apply(function, (amp_tensor *[]){a, b}, 2), 0);
}

DEVICE_TEST(a_function_is_one_node_with_its_own_gradient)
{
    probe seen = {.device = device};
    amp_function function = product("product", &seen);
    function.destroy = count_destroy;
    amp_tensor *a = WEIGHTS(device, 2), *b = FLOATS(device, 3, 4);
    amp_scope scope = amp_scope_begin();
    amp_tensor *y = call(&function, a, b);
    assert_values(y, 6, 8);
    assert_ok(amp_backward(amp_sum(y)));
    assert_values(amp_get_grad(a), 7);
    assert_true(seen.needs[0] && !seen.needs[1] && !seen.recorded_inside && seen.destroyed == 0);
    assert_ok(amp_scope_end(scope));
    assert_int_equal(seen.destroyed, 1);
}

DEVICE_TEST(custom_fwd_and_bwd_follow_their_table)
{
    static const struct {
        amp_dtype cast_inputs;
        bool on_at_call;
        amp_dtype input;
        bool body_autocasts;
    } rows[] = {
        {AMP_DTYPE_DEFAULT, true, AMP_FLOAT16, true},
        {AMP_FLOAT32, true, AMP_FLOAT32, false},
        {AMP_DTYPE_DEFAULT, false, AMP_FLOAT16, false},
        {AMP_FLOAT32, false, AMP_FLOAT16, false},
    };
    for (int32_t i = 0; i < LENGTH(rows); i++) {
        probe seen = {.device = device};
        amp_function function = product("product", &seen);
        assert_ok(amp_custom_fwd(&function, device, rows[i].cast_inputs));
        assert_ok(amp_custom_bwd(&function, device));
        amp_tensor *a = trainable(vector(device, AMP_FLOAT16, VALUES(2)));
        assert_ok(amp_autocast_begin(device, AMP_BFLOAT16));
        assert_ok(amp_set_autocast_enabled(device, rows[i].on_at_call));
        amp_tensor *y = call(&function, a, a);
        assert_int_equal(amp_is_autocast_enabled(device), rows[i].on_at_call);
        assert_ok(amp_autocast_end());

        assert_ok(amp_autocast_begin(device, AMP_FLOAT16));
        assert_ok(amp_backward(y));
        assert_true(amp_is_autocast_enabled(device) &&
                    amp_get_autocast_dtype(device) == AMP_FLOAT16);
        assert_ok(amp_autocast_end());
        assert_int_equal(seen.input_dtype, rows[i].input);
        assert_int_equal(seen.forward_autocasts, rows[i].body_autocasts);
        assert_int_equal(seen.backward_autocasts, rows[i].body_autocasts);
        assert_int_equal(seen.backward_dtype, AMP_BFLOAT16);
        assert_dtype(y, rows[i].input);
        assert_dtype(amp_get_grad(a), AMP_FLOAT16);
    }
}

TEST(custom_fwd_leaves_other_devices_alone)
{
    probe seen = {.device = "cpu"};
    amp_function function = product("product", &seen);
    assert_ok(amp_custom_fwd(&function, "cuda", AMP_FLOAT16));
    assert_fails(amp_custom_bwd(&function, "cpu"), AMP_ERR_STATE, "amp_custom_fwd() for cpu first");
    assert_fails(amp_custom_fwd(&function, "gpu", AMP_FLOAT16), AMP_ERR_DEVICE, "gpu");
    assert_fails(amp_custom_fwd(&function, "cpu", AMP_INT64), AMP_ERR_DTYPE, "int64");
    assert_ok(amp_autocast_begin("cuda", AMP_DTYPE_DEFAULT));
    assert_ok(amp_autocast_begin("cpu", AMP_DTYPE_DEFAULT));
    amp_tensor *a = WEIGHTS("cpu", 2);
    assert_ok(amp_backward(call(&function, a, a)));
    assert_true(seen.input_dtype == AMP_FLOAT32 && seen.forward_autocasts &&
                !seen.backward_autocasts);
}

TEST(a_function_can_be_given_a_policy_by_name)
{
    probe seen = {.device = "cuda"};
    amp_function function = product("lowered_product", &seen);
    assert_ok(amp_policy_register(function.name, NULL, AMP_POLICY_LOWER));
    assert_ok(amp_policy_register(function.name, "xpu", AMP_POLICY_BANNED));
    assert_fails(amp_policy_register("linear", NULL, AMP_POLICY_FP32), AMP_ERR_ARGUMENT,
                 "override");
    amp_tensor *a = WEIGHTS("cuda", 3), *on_xpu = FLOATS("xpu", 1);
    assert_dtype(call(&function, a, a), AMP_FLOAT32);

    assert_ok(amp_autocast_begin("cuda", AMP_DTYPE_DEFAULT));
    assert_ok(amp_autocast_begin("xpu", AMP_DTYPE_DEFAULT));
    amp_tensor *y = call(&function, a, a);
    assert_dtype(y, AMP_FLOAT16);
    assert_false(seen.forward_autocasts);
    assert_ok(amp_backward(y));
    assert_dtype(amp_get_grad(a), AMP_FLOAT32);
    assert_values(amp_get_grad(a), 6);
    assert_fails_null(call(&function, on_xpu, on_xpu), AMP_ERR_STATE, "lowered_product is unsafe");
    assert_ok(amp_override_begin(function.name, AMP_POLICY_FP32));
    assert_dtype(call(&function, amp_cast(a, AMP_FLOAT16), a), AMP_FLOAT32);
}

TEST(a_backward_written_in_ops_can_be_differentiated)
{
    probe seen = {.device = "cpu"};
    amp_function function = product("product", &seen);
    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.create_graph = true;
    amp_tensor *a = WEIGHTS("cpu", 5);
    amp_tensor *derivative =
        amp_list_tensor(amp_grad(call(&function, call(&function, a, a), a), LIST(a), &options), 0);
    assert_values(derivative, 75);
    assert_ok(amp_backward(derivative));
    assert_values(amp_get_grad(a), 30);
}

/* Misbehaves as its user data says, and leaves regions and a scope open. */
static amp_status misbehave(amp_context *context, amp_tensor *const *x, int32_t count, void *how)
{
    (void)count;
    amp_autocast_begin("cpu", AMP_FLOAT16);
    amp_override_begin("linear", AMP_POLICY_FP32);
    amp_scope_begin();
    if (strcmp(how, "fails") == 0)
        return amp_error_set(AMP_ERR_INDEX, "row 7 is missing");
    if (strcmp(how, "is silent") == 0)
        return AMP_ERR_CALLBACK;
    if (strcmp(how, "writes") == 0)
        amp_fill(x[0], 0);
    amp_context_return(context, x[0]);
    if (strcmp(how, "is short") == 0 || strcmp(how, "writes") == 0)
        return AMP_OK;
    return amp_context_return(context, amp_zeros(AMP_DIMS(3), AMP_FLOAT32, "cpu"));
}

static amp_status pass_first(amp_context *context, amp_tensor *const *x, int32_t count, void *data)
{
    (void)count;
    (void)data;
    return amp_context_return(context, x[0]);
}

TEST(a_bad_callback_is_named_and_leaves_nothing_behind)
{
    static const struct {
        const char *how;
        bool in_forward;
        amp_status code;
        const char *message;
    } cases[] = {
        {"fails", true, AMP_ERR_INDEX, "forward of \"odd\": row 7 is missing"},
        {"is silent", true, AMP_ERR_CALLBACK, "forward of \"odd\": the callback failed"},
        {"writes", true, AMP_ERR_STATE, "forward of \"odd\": it changed an input"},
        {"fails", false, AMP_ERR_INDEX, "backward of \"odd\": row 7 is missing"},
        {"is short", false, AMP_ERR_CALLBACK, "backward of \"odd\": it returned 1 gradients for 2"},
        {"is too wide", false, AMP_ERR_SHAPE,
         "\"odd\": gradient 1 has shape [3] and its input [2]"},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        amp_function function = {.size = sizeof function,
                                 .name = "odd",
                                 .forward = cases[i].in_forward ? misbehave : pass_first,
                                 .backward = misbehave,
                                 .user_data = (void *)cases[i].how};
        amp_tensor *a = WEIGHTS("cpu", 1, 2);
        assert_fails(amp_backward(amp_sum(call(&function, a, a))), cases[i].code, cases[i].message);
        assert_true(amp_is_none(amp_get_grad(a)) && amp_is_leaf(a));
        assert_true(amp_is_grad_enabled() && !amp_is_autocast_enabled("cpu"));
        assert_fails(amp_override_end(), AMP_ERR_STATE, "no override");
    }
}

TEST(misuse_around_a_function_is_refused)
{
    probe seen = {.device = "cpu"};
    amp_function function = product("product", &seen);
    amp_tensor *a = WEIGHTS("cpu", 1), *b = FLOATS("cpu", 2), *y = call(&function, a, b);
    assert_ok(amp_fill(b, 0));
    assert_fails(amp_backward(y), AMP_ERR_STATE, "an input of product");
    function.backward = NULL;
    assert_fails(amp_backward(call(&function, a, b)), AMP_ERR_UNSUPPORTED,
                 "product has no derivative");
    function.destroy = count_destroy;
    assert_fails_null(call(&function, a, NULL), AMP_ERR_ARGUMENT, "amp_none()");
    assert_int_equal(seen.destroyed, 1);
}

DEVICE_TEST(custom_fwd_with_no_device_type_follows_any)
{
    probe seen = {.device = device};
    amp_function function = product("product", &seen);
    amp_tensor *a = trainable(vector(device, AMP_FLOAT16, VALUES(2)));
    for (int32_t casts = 0; casts < 2; casts++) {
        assert_ok(amp_custom_fwd(&function, NULL, casts ? AMP_FLOAT32 : AMP_DTYPE_DEFAULT));
        assert_ok(amp_custom_bwd(&function, NULL));
        assert_ok(amp_autocast_begin(device, AMP_BFLOAT16));
        amp_tensor *y = call(&function, a, a);
        assert_ok(amp_autocast_end());
        assert_ok(amp_backward(y));
        assert_dtype(y, casts ? AMP_FLOAT32 : AMP_FLOAT16);
        assert_true(seen.forward_autocasts == !casts && seen.backward_autocasts == !casts);
    }
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(a_function_is_one_node_with_its_own_gradient),
        SCOPED_ON_EACH_DEVICE(custom_fwd_and_bwd_follow_their_table),
        SCOPED(custom_fwd_leaves_other_devices_alone),
        SCOPED(a_function_can_be_given_a_policy_by_name),
        SCOPED(a_backward_written_in_ops_can_be_differentiated),
        SCOPED(a_bad_callback_is_named_and_leaves_nothing_behind),
        SCOPED(misuse_around_a_function_is_refused),
        SCOPED_ON_EACH_DEVICE(custom_fwd_with_no_device_type_follows_any),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
