/* Modules: the built-in layers and the user's own. */
#include "core/fixture.h"

#include <math.h>

#define SEQUENCE(...)                                                                              \
    amp_nn_sequential((amp_module *const[]){__VA_ARGS__},                                          \
                      LENGTH(((amp_module *const[]){__VA_ARGS__})))

static amp_module *own_module(amp_tensor *(*forward)(amp_module *, amp_tensor *, void *))
{
    amp_module_def def;
    amp_module_def_init(&def, sizeof def);
    def.name = "mine";
    def.forward = forward;
    return amp_module_new(&def);
}

/* A layer that computes weight * x + bias. */
static amp_module *affine(double weight, double bias)
{
    amp_module *layer = amp_nn_linear(1, 1, true);
    assert_ok(amp_fill(amp_detach(amp_module_parameter(layer, "weight")), weight));
    assert_ok(amp_fill(amp_detach(amp_module_parameter(layer, "bias")), bias));
    return layer;
}

TEST(a_linear_layer_starts_uniform_within_one_over_the_root_of_its_inputs)
{
    amp_list *parameters = amp_module_parameters(amp_nn_linear(100, 400, true));
    assert_memory_equal(amp_tensor_shape(amp_list_find(parameters, "weight")),
                        ((int64_t[]){400, 100}), 2 * sizeof(int64_t));
    for (int64_t i = 0; i < 2; i++) {
        amp_tensor *values = amp_reshape(amp_list_tensor(parameters, i), AMP_DIMS(-1));
        amp_tensor *squares = amp_mul(values, values);
        double largest = element(squares, (int64_t)amp_item(amp_argmax(squares, 0, false)));
        assert_near(sqrt(largest), 0.099, 0.001);
        assert_near(amp_item(amp_mean(values)), 0, 0.01);
    }
    amp_manual_seed(1);
    assert_int_equal(fingerprint(amp_module_parameters(amp_nn_linear(100, 400, true))),
                     fingerprint(parameters));
    assert_fails_null(amp_nn_linear(INT64_MAX, 2, true), AMP_ERR_SHAPE, "nn_linear");
    assert_non_null(amp_nn_linear(0, 2, true));
}

TEST(a_sequence_runs_its_children_in_order)
{
    amp_module *net = SEQUENCE(affine(2, -3), amp_nn_relu());
    assert_ok(amp_module_add_child(net, "last", affine(10, 1)));
    amp_tensor *x = amp_reshape(FLOATS("cpu", 1, 2), AMP_DIMS(2, 1));
    assert_values(amp_forward(net, x), 1, 11);
    assert_ptr_equal(amp_forward(amp_nn_sequential(NULL, 0), x), x);
    assert_fails_null(amp_forward(net, FLOATS("cpu", 1, 2)), AMP_ERR_SHAPE, "linear");
    assert_fails_null(amp_nn_sequential(NULL, 2), AMP_ERR_ARGUMENT, "2 modules");
    assert_fails_null(SEQUENCE(net, amp_nn_linear(-1, 1, true)), AMP_ERR_SHAPE, "nn_linear");
}

TEST(an_activation_layer_applies_the_op_of_its_name)
{
    amp_tensor *x = FLOATS("cpu", -1);
    assert_near(amp_item(amp_forward(amp_nn_sigmoid(), x)), 1 / (1 + exp(1)), 1e-6);
    assert_near(amp_item(amp_forward(amp_nn_tanh(), x)), tanh(-1), 1e-6);
    assert_near(amp_item(amp_forward(amp_nn_silu(), x)), -1 / (1 + exp(1)), 1e-6);
    assert_near(amp_item(amp_forward(amp_nn_gelu(), x)), -erfc(sqrt(0.5)) / 2, 1e-6);
    assert_near(amp_item(amp_forward(amp_nn_gelu_tanh(), x)), amp_item(amp_gelu_tanh(x)), 0);
}

TEST(parameters_are_named_by_path_and_shared_ones_appear_once)
{
    amp_module *shared = affine(3, 0);
    amp_module *net = SEQUENCE(shared, SEQUENCE(amp_nn_relu(), amp_nn_linear(1, 1, false)), shared);
    assert_ok(amp_module_add_parameter(net, "gain", FLOATS("cpu", 1)));
    const char *const names[] = {"gain", "0.weight", "0.bias", "1.1.weight"};
    amp_list *parameters = amp_module_parameters(net);
    assert_int_equal(amp_list_count(parameters), LENGTH(names));
    for (int32_t i = 0; i < LENGTH(names); i++) {
        assert_string_equal(amp_list_name(parameters, i), names[i]);
        assert_ptr_equal(amp_list_tensor(parameters, i), amp_module_parameter(net, names[i]));
        assert_true(amp_requires_grad(amp_list_tensor(parameters, i)));
    }
    assert_ptr_equal(amp_module_child(net, "2"), shared);

    const char *const missing[] = {"", "0", "0.", ".0.bias", "0.weigh", "gain.x", "1.1.bias"};
    for (int32_t i = 0; i < LENGTH(missing); i++)
        assert_fails_null(amp_module_parameter(net, missing[i]), AMP_ERR_ARGUMENT, "no parameter");
    assert_fails_null(amp_module_child(net, "gain"), AMP_ERR_ARGUMENT, "no child");
}

TEST(bad_members_are_refused)
{
    amp_module *inner = affine(1, 0), *outer = SEQUENCE(SEQUENCE(inner));
    amp_tensor *x = FLOATS("cpu", 1);
    assert_fails(amp_module_add_parameter(inner, "", x), AMP_ERR_ARGUMENT, "empty");
    assert_fails(amp_module_add_parameter(inner, "a.b", x), AMP_ERR_ARGUMENT, "dot");
    assert_fails(amp_module_add_parameter(outer, "0", x), AMP_ERR_ARGUMENT, "already");
    assert_false(amp_requires_grad(x));
    assert_fails(amp_module_add_parameter(inner, "n", amp_scalar_int(1)), AMP_ERR_DTYPE, "int64");
    assert_fails(amp_module_add_parameter(inner, "y", amp_neg(trainable(x))), AMP_ERR_STATE,
                 "leaf");
    assert_fails(amp_module_add_child(inner, "loop", outer), AMP_ERR_ARGUMENT, "itself");
    assert_fails(amp_module_add_child(inner, "loop", inner), AMP_ERR_ARGUMENT, "itself");
    assert_fails_null(amp_forward(own_module(NULL), amp_scalar(1)), AMP_ERR_ARGUMENT, "forward");
    assert_int_equal(amp_list_count(amp_module_parameters(outer)), 2);
}

TEST(the_training_flag_reaches_every_child)
{
    amp_module *net = SEQUENCE(SEQUENCE(amp_nn_relu()));
    assert_true(amp_module_is_training(amp_module_child(net, "0.0")));
    assert_ok(amp_module_set_training(net, false));
    assert_false(amp_module_is_training(amp_module_child(net, "0.0")));
}

/* ---- The user's own ---- */

static amp_tensor *residual(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *y = amp_add(x, amp_forward(amp_module_child(self, "inner"), x));
    return amp_scope_return(scope, y);
}

TEST(a_module_of_ones_own_follows_autocast_and_is_differentiable)
{
    amp_module *block = own_module(residual), *inner = affine(3, 1 + 0x1p-12);
    assert_ok(amp_module_add_child(block, "inner", inner));
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    amp_tensor *y = amp_forward(SEQUENCE(block, block), FLOATS("cpu", 2));
    assert_values(y, 37);
    assert_ok(amp_backward(y));
    assert_values(amp_get_grad(amp_module_parameter(inner, "weight")), 9 + 4 * 2);
}

static amp_tensor *fail_silently(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)self, (void)x, (void)user_data;
    return NULL;
}

static amp_tensor *fail_in_scope(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)self, (void)user_data;
    amp_scope scope = amp_scope_begin();
    amp_transpose(x, 0, 5);
    return amp_scope_end(scope) == AMP_OK ? amp_retain(x) : NULL;
}

TEST(a_forward_that_fails_is_explained_with_or_without_a_scope)
{
    const struct {
        amp_module *module;
        amp_status code;
        const char *message;
    } cases[] = {
        {own_module(fail_silently), AMP_ERR_CALLBACK, "\"mine\" returned NULL"},
        {own_module(fail_in_scope), AMP_ERR_INDEX, "transpose"},
        {own_module(residual), AMP_ERR_ARGUMENT, "no child \"inner\""},
    };
    amp_tensor *x = amp_zeros(AMP_DIMS(1), AMP_FLOAT32, "cpu");
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        amp_module *net = SEQUENCE(cases[i].module);
        amp_error_set(AMP_ERR_STATE, "an old error, long dealt with");
        assert_fails_null(amp_forward(net, x), cases[i].code, cases[i].message);
        amp_scope scope = amp_scope_begin();
        assert_null(amp_forward(net, x));
        assert_fails(amp_scope_end(scope), cases[i].code, cases[i].message);
        amp_release(net);
        amp_release(cases[i].module);
    }
    amp_release(x);
}

static void count_and_fail(void *count)
{
    ++*(int *)count;
    amp_error_set(AMP_ERR_CALLBACK, "from destroy");
}

TEST(destroy_runs_once_and_cannot_hide_an_error)
{
    int destroyed = 0;
    amp_module_def def = {sizeof def, NULL, fail_silently, count_and_fail, .user_data = &destroyed};
    amp_scope scope = amp_scope_begin();
    assert_fails_null(amp_module_new(&def), AMP_ERR_ARGUMENT, "the name");
    def.name = "counted";
    SEQUENCE(amp_module_new(&def));
    amp_error_set(AMP_ERR_STATE, "the real one");
    assert_int_equal(destroyed, 0);
    assert_fails(amp_scope_end(scope), AMP_ERR_STATE, "the real one");
    assert_int_equal(destroyed, 1);
}

/* ---- Saved state ---- */

static amp_module *with_buffer(amp_module *layer, double count)
{
    assert_ok(amp_module_add_buffer(layer, "count", vector("cpu", AMP_INT64, VALUES(count))));
    return layer;
}

TEST(a_state_has_buffers_and_every_name_and_loads_from_any_device)
{
    amp_module *shared = with_buffer(affine(3, 1), 7), *saved = SEQUENCE(shared, shared);
    assert_ok(amp_module_to(saved, "cuda", AMP_FLOAT16));
    amp_list *values = amp_module_get_state(saved);
    assert_int_equal(amp_list_count(amp_module_parameters(saved)), 2);
    assert_int_equal(amp_list_count(values), 6);
    assert_string_equal(amp_list_name(values, 5), "1.count");
    assert_dtype(amp_list_tensor(values, 5), AMP_INT64);

    amp_module *net = SEQUENCE(with_buffer(affine(0, 0), 0), with_buffer(affine(0, 0), 0));
    assert_ok(amp_module_set_state(net, values));
    assert_values(amp_forward(net, FLOATS("cpu", 2)), 22);
    assert_values(amp_module_buffer(net, "1.count"), 7);
}

TEST(a_state_that_does_not_fit_changes_nothing)
{
    amp_module *net = SEQUENCE(affine(3, 1), affine(1, 0));
    const struct {
        amp_module *source;
        amp_status code;
        const char *message;
    } cases[] = {
        {SEQUENCE(affine(0, 0)), AMP_ERR_ARGUMENT, "\"1.weight\" is missing"},
        {SEQUENCE(affine(0, 0), with_buffer(affine(0, 0), 0)), AMP_ERR_ARGUMENT, "\"1.count\""},
        {SEQUENCE(affine(0, 0), amp_nn_linear(2, 1, true)), AMP_ERR_SHAPE, "\"1.weight\""},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        assert_fails(amp_module_set_state(net, amp_module_get_state(cases[i].source)),
                     cases[i].code, cases[i].message);
        assert_values(amp_forward(net, FLOATS("cpu", 2)), 7);
    }
}

/* ---- Moving ---- */

TEST(moving_keeps_handles_values_and_gradients)
{
    amp_module *net = SEQUENCE(affine(3, 1));
    amp_tensor *weight = amp_module_parameter(net, "0.weight");
    assert_ok(amp_backward(amp_forward(net, FLOATS("cpu", 2))));
    assert_ok(amp_module_to(net, "cuda:1", AMP_BFLOAT16));
    assert_ok(amp_module_to(net, "xpu", AMP_DTYPE_DEFAULT));
    assert_string_equal(amp_tensor_device(weight), "xpu:0");
    assert_dtype(weight, AMP_BFLOAT16);
    amp_tensor *y = amp_forward(net, vector("xpu", AMP_BFLOAT16, VALUES(5)));
    assert_values(y, 16);
    assert_ok(amp_backward(y));
    assert_values(amp_get_grad(weight), 7);
}

TEST(a_move_that_fails_moves_nothing)
{
    amp_module *net = SEQUENCE(affine(1, 0), affine(1, 0));
    assert_ok(amp_module_to(amp_module_child(net, "1"), "cpu", AMP_FLOAT64));
    assert_fails(amp_module_to(net, "xpu", AMP_DTYPE_DEFAULT), AMP_ERR_DTYPE, "no float64");
    assert_fails(amp_module_to(net, "cuda", AMP_INT64), AMP_ERR_DTYPE, "int64");
    assert_fails(amp_module_to(net, "cuda:2", AMP_FLOAT16), AMP_ERR_DEVICE, "cuda:2");
    assert_string_equal(amp_tensor_device(amp_module_parameter(net, "0.weight")), "cpu");
}

TEST(buffers_are_saved_and_moved_but_not_trained)
{
    amp_module *layer = affine(2, 3), *net = SEQUENCE(layer, layer);
    assert_fails(amp_module_add_buffer(layer, "mean", WEIGHTS("cpu", 1)), AMP_ERR_STATE, "detach");
    assert_fails(amp_module_add_buffer(layer, "bias", FLOATS("cpu", 1)), AMP_ERR_ARGUMENT, "bias");
    assert_ok(amp_module_add_buffer(layer, "mean", FLOATS("cpu", 4)));
    assert_fails_null(amp_module_parameter(net, "0.mean"), AMP_ERR_ARGUMENT, "no parameter");
    assert_int_equal(amp_list_count(amp_module_parameters(net)), 2);
    assert_int_equal(amp_list_count(amp_module_get_state(net)), 6);
    assert_string_equal(amp_list_name(amp_module_get_state(net), 5), "1.mean");
    assert_ok(amp_module_to(net, "cuda", AMP_FLOAT16));
    assert_dtype(amp_module_buffer(net, "1.mean"), AMP_FLOAT16);
    assert_values(amp_module_buffer(net, "1.mean"), 4);
}

TEST(a_move_does_not_round_another_modules_buffer)
{
    amp_module *student = affine(2, 3), *teacher = affine(2, 3);
    amp_tensor *table = FLOATS("cpu", 257);
    assert_ok(amp_module_add_buffer(student, "table", table));
    assert_ok(amp_module_add_buffer(teacher, "table", table));
    assert_fails(amp_module_to(student, NULL, AMP_BFLOAT16), AMP_ERR_STATE, "another module's");
    assert_ok(amp_module_to(student, "cuda", AMP_FLOAT64));
    assert_values(table, 257);
    assert_ok(amp_module_to(SEQUENCE(student, teacher), NULL, AMP_BFLOAT16));
    assert_values(table, 256);
}

TEST(a_state_is_loaded_whole_or_not_at_all)
{
    amp_module *layer = affine(2, 3), *net = SEQUENCE(layer, layer);
    amp_tensor *weight = amp_module_parameter(layer, "weight");
    amp_tensor *bias = amp_module_parameter(layer, "bias");
    amp_list *traded = amp_list_new();
    amp_list_append(traded, "1.weight", amp_reshape(bias, AMP_DIMS(1, 1)));
    assert_fails(amp_module_set_state(net, traded), AMP_ERR_ARGUMENT, "\"0.bias\" is missing");
    assert_values(weight, 2);
    amp_list_append(traded, "0.bias", amp_reshape(weight, AMP_DIMS(1)));
    assert_ok(amp_module_set_state(net, traded));
    assert_values(amp_forward(layer, FLOATS("cpu", 10)), 32);
    amp_list_append(traded, "1.bias", FLOATS("cpu", 1, 2));
    assert_fails(amp_module_set_state(net, traded), AMP_ERR_SHAPE, "\"1.bias\" has shape [2]");
    assert_values(weight, 3);
}

static amp_tensor *scale_by_extra(amp_module *self, amp_tensor *x, const amp_list *extras,
                                  void *calls)
{
    (void)self;
    ++*(int *)calls;
    amp_tensor *factor = amp_list_find_optional(extras, "factor");
    return amp_is_none(factor) ? amp_retain(x) : amp_mul(x, factor);
}

TEST(extras_reach_a_sequences_children_and_get_gradients_through_a_checkpoint)
{
    static int calls;
    amp_module_def def;
    amp_module_def_init(&def, sizeof def);
    def.forward_with = scale_by_extra;
    def.user_data = &calls;
    amp_module *scale = amp_module_new(&def), *net = SEQUENCE(scale, affine(2, 1), scale);
    amp_tensor *x = amp_full(5, AMP_DIMS(1), AMP_FLOAT32, "cpu");
    assert_near(amp_item(amp_forward(net, x)), 11, 0);
    for (int checkpointed = 0; checkpointed < 2; checkpointed++) {
        amp_tensor *factor = amp_full(3, AMP_DIMS(1), AMP_FLOAT32, "cpu");
        amp_list *extras = amp_list_new();
        assert_ok(amp_set_requires_grad(factor, true));
        assert_ok(amp_list_append(extras, "factor", factor));
        assert_ok(amp_module_set_checkpointed(net, checkpointed));
        calls = 0;
        amp_tensor *y = amp_forward_with(net, x, extras);
        assert_near(amp_item(y), (2 * 5 * 3 + 1) * 3, 0);
        assert_ok(amp_backward(y));
        assert_near(amp_item(amp_get_grad(factor)), 4 * 5 * 3 + 1, 0);
        assert_int_equal(calls, checkpointed ? 4 : 2);
    }
}

TEST(a_parameter_can_be_removed)
{
    amp_module *layer = affine(2, 1);
    assert_ok(amp_module_remove_parameter(layer, "weight"));
    amp_list *left = amp_module_parameters(layer);
    assert_int_equal(amp_list_count(left), 1);
    assert_string_equal(amp_list_name(left, 0), "bias");
    assert_fails(amp_module_remove_parameter(layer, "weight"), AMP_ERR_ARGUMENT,
                 "has no parameter");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(a_linear_layer_starts_uniform_within_one_over_the_root_of_its_inputs),
        SCOPED(a_sequence_runs_its_children_in_order),
        SCOPED(an_activation_layer_applies_the_op_of_its_name),
        SCOPED(parameters_are_named_by_path_and_shared_ones_appear_once),
        SCOPED(bad_members_are_refused),
        SCOPED(a_parameter_can_be_removed),
        SCOPED(extras_reach_a_sequences_children_and_get_gradients_through_a_checkpoint),
        SCOPED(the_training_flag_reaches_every_child),
        SCOPED(a_module_of_ones_own_follows_autocast_and_is_differentiable),
        UNSCOPED(a_forward_that_fails_is_explained_with_or_without_a_scope),
        UNSCOPED(destroy_runs_once_and_cannot_hide_an_error),
        SCOPED(a_state_has_buffers_and_every_name_and_loads_from_any_device),
        SCOPED(a_state_that_does_not_fit_changes_nothing),
        SCOPED(moving_keeps_handles_values_and_gradients),
        SCOPED(a_move_that_fails_moves_nothing),
        SCOPED(buffers_are_saved_and_moved_but_not_trained),
        SCOPED(a_move_does_not_round_another_modules_buffer),
        SCOPED(a_state_is_loaded_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
