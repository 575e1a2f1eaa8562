#include "core/fixture.h"

enum { WIDTH = 16, BLOCKS = 3 };

/* Blocks of dropout and layers, one of which they all share. Wrapped, the blocks are checkpoints
 * inside a checkpoint. */
static amp_module *make_net(const char *device, bool wrapped)
{
    amp_manual_seed(3);
    amp_module *shared = amp_nn_linear(WIDTH, WIDTH, true), *parts[BLOCKS + 1];
    for (int32_t i = 0; i < BLOCKS; i++) {
        amp_module *own = amp_nn_linear(WIDTH, WIDTH, true);
        parts[i] = amp_nn_sequential(
            (amp_module *[]){own, amp_nn_relu(), amp_nn_dropout(0.25), shared}, 4);
        amp_module_set_checkpointed(parts[i], wrapped);
    }
    parts[BLOCKS] = amp_nn_dropout(0.5);
    amp_module *trunk = amp_nn_sequential(parts, BLOCKS + 1);
    amp_module_set_checkpointed(trunk, wrapped);
    amp_module *net =
        amp_nn_sequential((amp_module *[]){shared, trunk, amp_nn_dropout(0.1), shared}, 4);
    assert_ok(amp_module_to(net, device, AMP_DTYPE_DEFAULT));
    return net;
}

/* The gradients of two backward passes, and the next random numbers. */
static uint64_t outcome(const char *device, amp_dtype low, bool wrapped)
{
    amp_module *net = make_net(device, wrapped);
    amp_tensor *x = amp_randn(AMP_DIMS(8, WIDTH), AMP_FLOAT32, device);
    amp_autocast_begin(device, low);
    amp_override_module_begin(amp_module_child(net, "1.1.0"), AMP_POLICY_FP32);
    amp_tensor *loss = amp_mse_loss(amp_forward(net, x), x);
    amp_override_end();
    amp_autocast_end();

    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.retain_graph = true;
    assert_ok(amp_backward_with(loss, &options));
    amp_autocast_begin(device, low == AMP_FLOAT16 ? AMP_BFLOAT16 : AMP_FLOAT16);
    amp_override_begin("linear", AMP_POLICY_FP32);
    assert_ok(amp_backward(loss));
    amp_override_end();
    amp_autocast_end();

    amp_list *parameters = amp_module_parameters(net),
             *results = LIST(amp_rand(AMP_DIMS(4), AMP_FLOAT32, "cpu"));
    for (int64_t i = 0; i < amp_list_count(parameters); i++)
        assert_ok(amp_list_append(results, "", amp_get_grad(amp_list_tensor(parameters, i))));
    return fingerprint(results);
}

DEVICE_TEST(gradients_are_the_unwrapped_models_bit_for_bit)
{
    assert_true(outcome(device, AMP_BFLOAT16, true) == outcome(device, AMP_BFLOAT16, false));
    assert_true(outcome(device, AMP_FLOAT16, true) == outcome(device, AMP_FLOAT16, false));
    assert_true(outcome(device, AMP_FLOAT16, true) != outcome(device, AMP_BFLOAT16, true));
}

static const char *const all_devices[] = {"cpu", "cuda", "xpu"};

/* Goes through a matmul on each device, and draws from a generator of its own. */
static amp_tensor *tour(amp_tensor *x, amp_generator *generator)
{
    for (int32_t i = 0; i < LENGTH(all_devices); i++) {
        x = amp_dropout(amp_to_device(amp_cast(x, AMP_FLOAT32), all_devices[i]), 0.2, generator);
        x = amp_matmul(x, x);
    }
    return amp_sum(x);
}

static amp_status tour_body(amp_context *context, amp_tensor *const *inputs, int32_t count,
                            void *generator)
{
    amp_scope scope = amp_scope_begin();
    amp_context_return(context, tour(inputs[count - 1], generator));
    return amp_scope_end(scope);
}

static amp_status no_op(amp_context *context, amp_tensor *const *inputs, int32_t count, void *data)
{
    (void)count;
    (void)data;
    return amp_context_return(context, inputs[0]);
}

static uint64_t gradient_of_tour(bool recompute)
{
    amp_manual_seed(1);
    amp_tensor *x = trainable(amp_rand(AMP_DIMS(3, 3), AMP_FLOAT32, "cpu"));
    amp_generator *generator = amp_generator_new(9);
    amp_scope regions = amp_scope_begin();
    amp_autocast_begin("cuda", AMP_BFLOAT16);
    amp_autocast_begin("xpu", AMP_FLOAT16);
    amp_function body = {
        .size = sizeof body, .name = "tour", .forward = tour_body, .user_data = generator};
    amp_tensor *y =
        recompute ? amp_list_tensor(amp_checkpoint(&body, (amp_tensor *[]){amp_none(), x}, 2), 0)
                  : tour(x, generator);
    assert_ok(amp_backward(amp_scope_return(regions, y)));
    return fingerprint(LIST(amp_get_grad(x), amp_randperm(9, generator)));
}

TEST(recomputation_restores_every_device_type_and_any_generator)
{
    assert_true(gradient_of_tour(true) == gradient_of_tour(false));
}

typedef struct memory_use {
    int64_t held, peak; /* after forward, and through backward, beyond weights and gradients */
} memory_use;

static memory_use memory_of_deep_net(bool checkpointed)
{
    enum { SEGMENTS = 4, LAYERS_EACH = 4, BATCH = 4096, WIDE = 32 };
    amp_scope scope = amp_scope_begin();
    amp_module *segments[SEGMENTS];
    for (int32_t s = 0; s < SEGMENTS; s++) {
        amp_module *layers[2 * LAYERS_EACH];
        for (int32_t i = 0; i < LENGTH(layers); i++)
            layers[i] = i % 2 ? amp_nn_relu() : amp_nn_linear(WIDE, WIDE, true);
        segments[s] = amp_nn_sequential(layers, LENGTH(layers));
        amp_module_set_checkpointed(segments[s], checkpointed);
    }
    amp_module *net = amp_nn_sequential(segments, SEGMENTS);
    amp_tensor *x = amp_randn(AMP_DIMS(BATCH, WIDE), AMP_FLOAT32, "cpu");
    int64_t before = memory_of("cpu").bytes_in_use;
    amp_memory_reset_peak("cpu");
    amp_scope forward = amp_scope_begin();
    amp_tensor *loss = amp_scope_return(forward, amp_mean(amp_forward(net, x)));
    memory_use use = {.held = memory_of("cpu").bytes_in_use - before};
    amp_backward(loss);
    use.peak = memory_of("cpu").peak_bytes_in_use - before;
    assert_ok(amp_scope_end(scope));
    return use;
}

TEST(sixteen_layers_in_four_segments_need_at_most_half_the_memory)
{
    memory_use plain = memory_of_deep_net(false), wrapped = memory_of_deep_net(true);
    print_message("held %.3f, peak %.3f of the plain model's\n",
                  (double)wrapped.held / (double)plain.held,
                  (double)wrapped.peak / (double)plain.peak);
    assert_true(4 * wrapped.held <= plain.held);
    assert_true(2 * wrapped.peak <= plain.peak);
}

/* relu of the first `length` elements, `repeats` times. */
typedef struct fickle {
    int64_t length;
    int repeats;
    bool fails;
} fickle;

static amp_status fickle_body(amp_context *context, amp_tensor *const *inputs, int32_t count,
                              void *data)
{
    const fickle *how = data;
    if (how->fails)
        return amp_error_set(AMP_ERR_CALLBACK, "not twice");
    amp_scope scope = amp_scope_begin();
    amp_tensor *x = amp_narrow(inputs[count - 1], 0, 0, how->length);
    for (int i = 0; i < how->repeats; i++)
        x = amp_relu(x);
    amp_context_return(context, amp_sum(x));
    return amp_scope_end(scope);
}

TEST(a_second_run_that_differs_is_an_error)
{
    static const struct {
        fickle second;
        amp_status code;
        const char *message;
    } cases[] = {
        {{3, 2, false},
         AMP_ERR_STATE,
         "\"fickle\": the second run differs from the first: it saves float32 [3]"},
        {{2, 1, false},
         AMP_ERR_STATE,
         "\"fickle\" differs from the first: it saves 1 tensors in place of 2"},
        {{2, 3, false}, AMP_ERR_STATE, "it saves 3 tensors"},
        {{2, 2, true}, AMP_ERR_CALLBACK, "recomputation of \"fickle\": not twice"},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        fickle how = {2, 2, false};
        amp_function body = {
            .size = sizeof body, .name = "fickle", .forward = fickle_body, .user_data = &how};
        amp_tensor *x = WEIGHTS("cpu", 1, 2, 3);
        amp_autocast_begin("cpu", AMP_FLOAT16);
        amp_tensor *y = amp_list_tensor(amp_checkpoint(&body, &x, 1), 0);
        amp_autocast_end();
        how = cases[i].second;
        assert_fails(amp_backward(y), cases[i].code, cases[i].message);
        assert_true(amp_is_grad_enabled() && !amp_is_autocast_enabled("cpu"));
    }
}

TEST(a_change_between_the_runs_is_an_error)
{
    for (int change_weight = 0; change_weight < 2; change_weight++) {
        amp_module *layer = amp_nn_linear(2, 2, true);
        amp_module_set_checkpointed(layer, true);
        amp_tensor *x = FLOATS("cpu", 1, 2);
        amp_autocast_begin("cpu", AMP_BFLOAT16);
        amp_tensor *y = amp_sum(amp_forward(layer, x));
        amp_autocast_end();
        assert_ok(
            amp_fill(change_weight ? amp_detach(amp_module_parameter(layer, "weight")) : x, 0));
        assert_fails(amp_backward(y), AMP_ERR_STATE, "changed in place");
    }
}

TEST(with_nothing_recorded_it_is_a_plain_call)
{
    amp_function body = {.size = sizeof body, .name = "same", .forward = no_op};
    amp_tensor *x = WEIGHTS("cpu", 1);
    assert_ok(amp_no_grad_begin());
    assert_ptr_equal(amp_list_tensor(amp_checkpoint(&body, &x, 1), 0), x);
}

DEVICE_TEST(dropout_keeps_the_mean_and_its_gradient_has_the_same_mask)
{
    amp_tensor *x = trainable(amp_full(1, AMP_DIMS(40000), AMP_FLOAT32, device));
    amp_module *layer = amp_nn_dropout(0.75);
    amp_tensor *y = amp_forward(layer, x);
    assert_near(amp_item(amp_mean(y)), 1, 0.03);
    assert_near(amp_item(amp_mean(amp_mul(y, y))), 4 * amp_item(amp_mean(y)), 1e-6);
    assert_ok(amp_backward(amp_sum(y)));
    assert_true(fingerprint(LIST(y)) == fingerprint(LIST(amp_get_grad(x))));
    assert_near(amp_item(amp_sum(amp_dropout(x, 1, amp_default_generator()))), 0, 0);
    assert_ok(amp_module_set_training(layer, false));
    assert_ptr_equal(amp_forward(layer, x), x);
    assert_fails_null(amp_nn_dropout(1.5), AMP_ERR_ARGUMENT, "1.5");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(gradients_are_the_unwrapped_models_bit_for_bit),
        SCOPED(recomputation_restores_every_device_type_and_any_generator),
        SCOPED(sixteen_layers_in_four_segments_need_at_most_half_the_memory),
        SCOPED(a_second_run_that_differs_is_an_error),
        SCOPED(a_change_between_the_runs_is_an_error),
        SCOPED(with_nothing_recorded_it_is_a_plain_call),
        SCOPED_ON_EACH_DEVICE(dropout_keeps_the_mean_and_its_gradient_has_the_same_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
