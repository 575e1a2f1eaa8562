/* Training code that knows its device by name alone. */
#include "core/fixture.h"
#include "core/trainer.h"
#include "devices/chosen_device.h"

#include <ampkit/backend.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *last_device(void)
{
    static char name[48];
    snprintf(name, sizeof name, "%s:%d", chosen.name, chosen.device_count - 1);
    return name;
}

static amp_status call_module(amp_context *context, amp_tensor *const *x, int32_t count,
                              void *module)
{
    (void)count;
    amp_scope scope = amp_scope_begin();
    amp_context_return(context, amp_forward(module, x[0]));
    return amp_scope_end(scope);
}

static amp_graph *compiled(amp_module *module)
{
    amp_function function;
    amp_function_init(&function, sizeof function);
    function.forward = call_module;
    function.user_data = module;
    return amp_compile(&function, NULL);
}

TEST(gradients_come_back_along_every_move)
{
    amp_tensor *on_host = WEIGHTS("cpu", 1, 2, 3), *on_last = WEIGHTS(last_device(), 4, 5, 6);
    amp_tensor *there = amp_to_device(amp_to_device(on_host, chosen.name), last_device());
    assert_string_equal(amp_tensor_device(there), last_device());
    amp_tensor *product = amp_to_device(amp_mul(there, on_last), "toy:1");
    assert_ok(amp_backward(amp_sum(amp_to_device(product, "cpu"))));
    assert_values(amp_get_grad(on_host), 4, 5, 6);
    assert_values(amp_get_grad(on_last), 1, 2, 3);
    assert_string_equal(amp_tensor_device(amp_get_grad(on_host)), "cpu");
    assert_string_equal(amp_tensor_device(amp_get_grad(on_last)), last_device());
}

TEST(a_module_moves_with_its_gradients)
{
    amp_module *layer = amp_nn_linear(2, 1, false);
    amp_tensor *weight = amp_module_parameter(layer, "weight");
    assert_ok(amp_backward(amp_forward(layer, FLOATS("cpu", 1, 2))));
    assert_ok(amp_module_to(layer, last_device(), AMP_DTYPE_DEFAULT));
    assert_string_equal(amp_tensor_device(amp_get_grad(weight)), last_device());
    assert_ok(amp_backward(amp_forward(layer, FLOATS(last_device(), 10, 20))));
    assert_ok(amp_module_to(layer, "cpu", AMP_DTYPE_DEFAULT));
    assert_values(amp_get_grad(weight), 11, 22);
}

/* The optimizer's moments and the scaler's state have to follow. */
TEST(a_run_can_move_between_steps)
{
    trainer_setup setup = {"cpu", AMP_FLOAT16, 16, 3};
    trainer staying = trainer_new(setup), moving = trainer_new(setup);
    const char *const route[] = {"cpu", chosen.name, last_device(), "cpu"};
    for (int32_t step = 0; step < 2 * LENGTH(route); step++) {
        const char *device = moving.setup.device = route[step / 2];
        assert_ok(amp_module_to(moving.net, device, AMP_DTYPE_DEFAULT));
        moving.x = amp_to_device(moving.x, device);
        moving.labels = amp_to_device(moving.labels, device);
        double expected = 0, loss = 0;
        assert_ok(trainer_step(&staying, &expected));
        assert_ok(trainer_step(&moving, &loss));
        assert_near(loss, expected, 2e-3 * expected);
    }
    assert_int_equal(amp_optimizer_step_count(moving.optimizer), 2 * LENGTH(route));
}

/* ---- Host reads ---- */

static amp_backend real;
static int64_t waits;

static amp_status counted_download(amp_backend_device device, void *dst, amp_buffer src,
                                   size_t bytes)
{
    waits++;
    return real.download(device, dst, src, bytes);
}

static amp_status counted_synchronize(amp_backend_device device)
{
    waits++;
    return real.synchronize(device);
}

/* The same device again, through a table that counts each wait. */
static const char *watch_device(void)
{
    assert_ok(amp_backend_get(chosen.name, &real, sizeof real));
    amp_backend watched = real;
    watched.download = counted_download;
    watched.synchronize = counted_synchronize;
    assert_ok(amp_device_type_register("watched", AMP_FLOAT16, chosen.name));
    assert_ok(amp_backend_attach("watched", &watched));
    return "watched";
}

static amp_tensor *attend(amp_module *self, amp_tensor *x, void *unused)
{
    (void)self, (void)unused;
    amp_scope scope = amp_scope_begin();
    amp_tensor *y = amp_add(x, amp_scaled_dot_product_attention(x, x, x, NULL));
    return amp_scope_return(scope, amp_reshape(amp_mul(y, amp_scalar(0.5)), AMP_DIMS(4, 1, 4, 8)));
}

static amp_module *one_of_each_layer(void)
{
    amp_module_def attention;
    amp_module_def_init(&attention, sizeof attention);
    attention.forward = attend;
    amp_module *layers[] = {
        amp_nn_embedding(5, 8),        amp_nn_layer_norm(AMP_DIMS(8), 1e-5, true),
        amp_module_new(&attention),    amp_nn_conv2d(1, 2, 3, 3, true, NULL),
        amp_nn_batch_norm(2, NULL),    amp_nn_relu(),
        amp_nn_max_pool2d(2, 2, NULL), amp_nn_flatten(),
        amp_nn_dropout(0.1),           amp_nn_linear(6, 6, true),
        amp_nn_linear(6, 4, true)};
    amp_float8_convert(layers[LENGTH(layers) - 2], NULL, NULL, NULL);
    amp_module_set_checkpointed(layers[2], true);
    return amp_nn_sequential(layers, LENGTH(layers));
}

TEST(a_scaled_step_never_waits_for_the_device)
{
    const char *device = watch_device();
    amp_module *net = one_of_each_layer();
    assert_ok(amp_module_to(net, device, AMP_DTYPE_DEFAULT));
    amp_list *parameters = amp_module_parameters(net);
    amp_optimizer *optimizer = amp_adamw(parameters, 1e-2);
    amp_optimizer_set_schedule(optimizer, &(amp_schedule){sizeof(amp_schedule), 2, 8, 0.1});
    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.init_scale = 0x1p24; /* so that steps are skipped too */
    options.backoff_factor = 0x1p-7;
    amp_scaler *scaler = amp_scaler_new(device, &options);
    amp_graph *graph = compiled(net); /* for every other step */
    amp_tensor *loss = NULL;

    for (int step = 0; step < 6; step++) {
        const int64_t text[] = {0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 0};
        amp_autocast_begin(device, AMP_DTYPE_DEFAULT);
        amp_tensor *x = amp_from_data(text, AMP_DIMS(4, 4), AMP_INT64, device);
        amp_tensor *logits =
            step % 2 ? amp_list_tensor(amp_graph_call(graph, &x, 1), 0) : amp_forward(net, x);
        loss = amp_cross_entropy(logits, amp_from_data(text, AMP_DIMS(4), AMP_INT64, device));
        amp_autocast_end();
        amp_backward(amp_scaler_scale(scaler, loss));
        amp_scaler_unscale(scaler, optimizer);
        amp_clip_grad_norm(parameters, 1);
        amp_scaler_step(scaler, optimizer);
        amp_scaler_update(scaler);
        assert_ok(amp_optimizer_zero_grad(optimizer));
    }
    assert_ok(amp_error_code());
    assert_int_equal(waits, 0);
    assert_true(isfinite(amp_item(loss)));
    assert_int_equal(waits, 1);
    assert_in_range(amp_optimizer_step_count(optimizer), 1, 5);
}

/* ---- Two autocast regions at once ---- */

typedef struct split_model {
    amp_module *on_host, *on_device;
    int runs;
    amp_dtype host_dtype, device_dtype; /* of the latest run */
} split_model;

static amp_tensor *split_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)self;
    split_model *model = user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *hidden = amp_forward(model->on_host, x);
    amp_tensor *y = amp_forward(model->on_device, amp_to_device(hidden, chosen.name));
    model->runs++;
    model->host_dtype = amp_tensor_dtype(hidden);
    model->device_dtype = amp_tensor_dtype(y);
    return amp_scope_return(scope, amp_relu(y));
}

static amp_module *split_module(split_model *model)
{
    amp_manual_seed(5);
    *model = (split_model){amp_nn_linear(16, 16, true), amp_nn_linear(16, 16, true), .runs = 0};
    amp_module_def def;
    amp_module_def_init(&def, sizeof def);
    def.forward = split_forward;
    def.user_data = model;
    amp_module *whole = amp_module_new(&def);
    amp_module_to(model->on_device, chosen.name, AMP_DTYPE_DEFAULT);
    amp_module_add_child(whole, "on_host", model->on_host);
    amp_module_add_child(whole, "on_device", model->on_device);
    return whole;
}

static amp_dtype the_other_low_dtype(amp_dtype dtype)
{
    return dtype == AMP_FLOAT16 ? AMP_BFLOAT16 : AMP_FLOAT16;
}

/* A hash of the result and the gradients, through `graph` unless it is NULL. Backward runs outside
 * both regions. */
static uint64_t split_step(amp_module *whole, amp_graph *graph, amp_dtype on_host,
                           amp_dtype on_device)
{
    amp_manual_seed(9);
    amp_tensor *x = amp_randn(AMP_DIMS(4, 16), AMP_FLOAT32, "cpu");
    amp_autocast_begin("cpu", on_host);
    amp_autocast_begin(chosen.name, on_device);
    amp_tensor *y =
        graph ? amp_list_tensor(amp_graph_call(graph, &x, 1), 0) : amp_forward(whole, x);
    amp_autocast_end();
    amp_autocast_end();
    amp_list *results = amp_grad(amp_sum(y), amp_module_parameters(whole), NULL);
    assert_ok(amp_list_append(results, "", y));
    return fingerprint(results);
}

TEST(a_checkpoint_replays_both_devices_autocast)
{
    split_model model;
    amp_module *whole = split_module(&model);
    amp_dtype on_host = the_other_low_dtype(chosen.autocast_dtype);
    uint64_t plain = split_step(whole, NULL, on_host, AMP_DTYPE_DEFAULT);
    amp_module_set_checkpointed(whole, true);
    assert_int_equal(split_step(whole, NULL, on_host, AMP_DTYPE_DEFAULT), plain);
    assert_int_equal(model.runs, 3);
    assert_int_equal(model.host_dtype, on_host);
    assert_int_equal(model.device_dtype, chosen.autocast_dtype);
}

TEST(a_graph_guards_each_device_s_autocast)
{
    static const struct {
        amp_dtype on_host, on_device;
    } regions[] = {
        {AMP_BFLOAT16, AMP_FLOAT16}, {AMP_BFLOAT16, AMP_BFLOAT16}, {AMP_FLOAT16, AMP_BFLOAT16}};
    for (int checkpointed = 0; checkpointed < 2; checkpointed++) {
        split_model model;
        amp_module *whole = split_module(&model);
        amp_module_set_checkpointed(whole, checkpointed);
        amp_graph *graph = compiled(whole);
        for (int32_t i = 0; i < 2 * LENGTH(regions); i++) {
            amp_dtype on_host = regions[i % 3].on_host, on_device = regions[i % 3].on_device;
            assert_int_equal(split_step(whole, graph, on_host, on_device),
                             split_step(whole, NULL, on_host, on_device));
        }
        assert_int_equal(amp_graph_trace_count(graph), LENGTH(regions));
        const char *const causes[] = {"", chosen.name, "cpu"};
        for (int32_t i = 0; i < LENGTH(regions); i++) {
            amp_trace_info trace = {0};
            assert_ok(amp_graph_get_trace(graph, i, &trace, sizeof trace));
            assert_null(trace.obstacle);
            assert_true(trace.replays > 0);
            assert_non_null(strstr(trace.reason, causes[i]));
        }
    }
}

/* ---- Errors ---- */

TEST(operands_on_two_devices_are_refused)
{
    amp_tensor *here = FLOATS("cpu", 1, 2), *there = FLOATS(last_device(), 1, 2);
    char message[96];
    snprintf(message, sizeof message, "the operands are on cpu and %s", last_device());
    assert_fails_null(amp_add(here, there), AMP_ERR_DEVICE, message);
    assert_fails_null(amp_matmul(here, there), AMP_ERR_DEVICE, message);
    assert_fails(amp_add_inplace(here, there), AMP_ERR_DEVICE, message);
    assert_fails_null(amp_add(FLOATS("toy:1", 1, 2), FLOATS(chosen.name, 1, 2)), AMP_ERR_DEVICE,
                      "are on toy:1 and");
    snprintf(message, sizeof message, "%s:%d", chosen.name, chosen.device_count);
    assert_fails_null(amp_to_device(here, message), AMP_ERR_DEVICE, message);
}

TEST(running_out_of_memory_loses_nothing)
{
    char message[96];
    snprintf(message, sizeof message, "out of memory on %s", last_device());
    assert_fails_null(amp_empty(AMP_DIMS(1LL << 40), AMP_FLOAT32, last_device()), AMP_ERR_MEMORY,
                      message);
    amp_tensor *small = FLOATS("cpu", 1, 2);
    amp_tensor *vast = amp_expand(amp_detach(FLOATS(last_device(), 3)), AMP_DIMS(1LL << 40));
    assert_fails(amp_list_to(LIST(small, vast), last_device(), AMP_FLOAT16), AMP_ERR_MEMORY,
                 message);
    assert_string_equal(amp_tensor_device(small), "cpu");
    assert_values(amp_to_device(small, last_device()), 1, 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCOPED(gradients_come_back_along_every_move),
        SCOPED(a_module_moves_with_its_gradients),
        SCOPED(a_run_can_move_between_steps),
        SCOPED(a_scaled_step_never_waits_for_the_device),
        SCOPED(a_checkpoint_replays_both_devices_autocast),
        SCOPED(a_graph_guards_each_device_s_autocast),
        SCOPED(operands_on_two_devices_are_refused),
        SCOPED(running_out_of_memory_loses_nothing),
    };
    int status = choose_device(argc, argv);
    return status ? status : cmocka_run_group_tests(tests, NULL, NULL);
}
