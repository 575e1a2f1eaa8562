/* The C interface of graphs: host state, skipping, users' functions, memory and bad input. */
#include "graph/graphs.h"

#include <ampkit/backend.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define assert_holds(text, word) assert_non_null(strstr(text, word))

static amp_tensor *run_module(amp_tensor *const *x, void *module)
{
    return amp_forward(module, x[0]);
}

static amp_module *new_network(const char *device)
{
    amp_module *layers[] = {amp_nn_linear(8, 16, true), amp_nn_dropout(0.5), amp_nn_relu(),
                            amp_nn_linear(16, 4, true)};
    amp_module *network = amp_nn_sequential(layers, LENGTH(layers));
    amp_module_to(network, device, AMP_DTYPE_DEFAULT);
    return network;
}

static amp_tensor *new_batch(const char *device)
{
    return trainable(amp_randn(AMP_DIMS(5, 8), AMP_FLOAT32, device));
}

static void assert_traces_again(subject *function, amp_tensor *x, const char *reason)
{
    int32_t traces = amp_graph_trace_count(function->graph);
    for (int32_t turn = 0; turn < 2; turn++)
        assert_int_equal(outcome(function, true, &x, 1), outcome(function, false, &x, 1));
    assert_int_equal(amp_graph_trace_count(function->graph), traces + 1);
    assert_holds(trace_info(function, traces).reason, reason);
    assert_int_equal(trace_info(function, traces).replays, 1);
}

static void compile_static(subject *function, const char *(*guard)(int32_t, void *))
{
    amp_graph_options options;
    amp_graph_options_init(&options, sizeof options);
    options.assume_static = true;
    options.guard = guard;
    compile(function, &options);
}

DEVICE_TEST(a_modules_mode_structure_and_parameters_are_followed)
{
    amp_module *network = new_network(device);
    amp_tensor *x = new_batch(device);
    subject function = {run_module, network, 0, NULL};
    compile(&function, NULL);
    amp_autocast_begin(device, AMP_DTYPE_DEFAULT);
    assert_traces_again(&function, x, "the first call");
    amp_module_set_checkpointed(network, true);
    assert_traces_again(&function, x, "its work differs after op");
    amp_module_set_training(amp_module_child(network, "1"), false);
    assert_traces_again(&function, x, "its work differs after op");
    amp_set_autocast_cache_enabled(false);
    assert_traces_again(&function, x, "cache is off");
    amp_float8_convert(network, NULL, NULL, NULL);
    assert_traces_again(&function, x, "its work differs after op");
    assert_int_equal(function.calls, 10);
}

DEVICE_TEST(a_skipped_function_is_guarded_on_parameters_and_autocast)
{
    amp_module *network = new_network(device);
    amp_tensor *x = new_batch(device);
    subject function = {run_module, network, 0, NULL};
    compile_static(&function, NULL);
    assert_traces_again(&function, x, "the first call");
    amp_autocast_begin(device, AMP_DTYPE_DEFAULT);
    assert_traces_again(&function, x, "is on, was off");
    amp_set_requires_grad(amp_module_parameter(network, "0.bias"), false);
    assert_traces_again(&function, x, "requires_grad of a parameter or other tensor is off");
    amp_override_module_begin(amp_module_child(network, "3"), AMP_POLICY_FP32);
    assert_traces_again(&function, x, "the overrides");
    assert_ok(amp_policy_register("unrelated", NULL, AMP_POLICY_FP32));
    assert_traces_again(&function, x, "a policy has been registered");
    assert_int_equal(function.calls, 5);
}

static amp_tensor *exceeds_one(amp_tensor *const *x, void *data)
{
    (void)data;
    return amp_gt(x[0], amp_scalar(1));
}

TEST(a_newly_registered_policy_is_followed)
{
    subject function = {exceeds_one, NULL, 0, NULL};
    amp_tensor *x = FLOATS("cpu", 1.001);
    compile(&function, NULL);
    amp_autocast_begin("cpu", AMP_DTYPE_DEFAULT);
    assert_values(CALL(&function, x), 1);
    assert_ok(amp_policy_register("compare", "cpu", AMP_POLICY_LOWER));
    assert_values(CALL(&function, x), 0);
}

static amp_tensor *negate(amp_tensor *const *x, void *data)
{
    (void)data;
    return amp_neg(amp_is_none(x[0]) ? amp_scalar(0) : x[0]);
}

TEST(an_inputs_dtype_device_and_presence_are_guarded)
{
    subject function = {negate, NULL, 0, NULL};
    compile_static(&function, NULL);
    assert_traces_again(&function, FLOATS("cuda", 1), "the first call");
    assert_traces_again(&function, FLOATS("cuda:1", 1), "the device of input 0 is cuda:1, was");
    assert_traces_again(&function, vector("cuda:1", AMP_INT64, VALUES(1)), "is int64, was float32");
    assert_traces_again(&function, amp_none(), "input 0 is now absent");
    assert_traces_again(&function, amp_scalar(2), "input 0 is now given");
    assert_values(CALL(&function, amp_scalar(5)), -5);
}

/* ---- The host's own state ---- */

typedef struct host_state {
    int32_t step;
    amp_tensor *weights[2];
} host_state;

static amp_tensor *use_host_state(amp_tensor *const *x, void *data)
{
    host_state *state = data;
    float step = (float)++state->step;
    amp_tensor *offset = amp_from_data(&step, AMP_DIMS(1), AMP_FLOAT32, "cpu");
    amp_tensor *scaled = amp_mul(amp_mul(x[0], amp_scalar(step)), state->weights[state->step % 2]);
    return state->step == 3 ? amp_sub(scaled, offset) : amp_add(scaled, offset);
}

TEST(variables_pointers_and_branches_are_followed)
{
    host_state counter = {0, {FLOATS("cpu", 10), FLOATS("cpu", 100)}};
    subject function = {use_host_state, &counter, 0, NULL};
    compile(&function, NULL);
    const double expected[] = {101, 22, 297, 44};
    for (int32_t i = 0; i < LENGTH(expected); i++)
        assert_values(CALL(&function, FLOATS("cpu", 1)), expected[i]);
    assert_int_equal(amp_graph_trace_count(function.graph), 2);
    assert_string_equal(trace_info(&function, 1).reason, "its work differs after op 2");
}

static amp_tensor *write_through_pointer(amp_tensor *const *x, void *element)
{
    amp_tensor *before = amp_neg(x[0]);
    *(float *)element = 5;
    return amp_add(before, x[0]);
}

TEST(a_write_through_an_earlier_pointer_is_seen_in_order)
{
    amp_tensor *x = FLOATS("cpu", 1);
    subject function = {write_through_pointer, amp_tensor_mutable_data(x), 0, NULL};
    compile(&function, NULL);
    assert_values(CALL(&function, x), 4);
}

/* Overwrites the first with its sum with the second. */
static void *add_on_thread(void *tensors)
{
    amp_tensor **pair = tensors;
    amp_add_inplace(pair[0], pair[1]);
    return NULL;
}

static void add_elsewhere(amp_tensor *target, amp_tensor *addend)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, add_on_thread, (amp_tensor *[]){target, addend}),
                     0);
    pthread_join(thread, NULL);
}

static amp_tensor *share_with_thread(amp_tensor *const *x, void *data)
{
    (void)data;
    amp_tensor *before = amp_mul(x[0], amp_scalar(10));
    add_elsewhere(x[0], x[1]);
    add_elsewhere(x[1], amp_mul(x[0], amp_scalar(100)));
    return amp_add(before, x[1]);
}

TEST(another_thread_may_read_a_result_or_change_an_input)
{
    subject function = {share_with_thread, NULL, 0, NULL};
    compile(&function, NULL);
    for (int32_t turn = 0; turn < 2; turn++)
        assert_values(CALL(&function, FLOATS("cpu", 1), FLOATS("cpu", 2)), 312);
}

static double host_factor;

static amp_tensor *scale_by_host_factor(amp_tensor *const *x, void *traced_factors)
{
    ((double *)traced_factors)[host_factor > 2] = host_factor;
    return amp_mul(x[0], amp_scalar(host_factor));
}

static const char *guard_host_factor(int32_t trace, void *function)
{
    const double *traced_factors = ((const subject *)function)->data;
    return traced_factors[trace] == host_factor ? NULL : "the factor has changed";
}

TEST(a_guard_of_ones_own_covers_a_host_variable)
{
    double traced_factors[2];
    subject function = {scale_by_host_factor, traced_factors, 0, NULL};
    compile_static(&function, guard_host_factor);
    for (int32_t turn = 0; turn < 4; turn++) {
        host_factor = 2 + turn % 2;
        assert_values(CALL(&function, FLOATS("cpu", 1)), host_factor);
    }
    assert_int_equal(function.calls, 2);
    assert_string_equal(trace_info(&function, 1).reason, "the factor has changed");
}

/* ---- A user's function, which keeps in its data what backward needs ---- */

static amp_status scale_by_sum(amp_context *context, amp_tensor *const *x, int32_t count, void *sum)
{
    (void)count;
    amp_scope scope = amp_scope_begin();
    if (*(double *)sum == 0)
        *(double *)sum = amp_item(amp_sum(x[0]));
    amp_context_return(context, amp_mul(x[0], amp_scalar(*(double *)sum)));
    return amp_scope_end(scope);
}

static amp_tensor *apply_scaling(amp_tensor *const *x, void *data)
{
    (void)data;
    amp_function function;
    amp_function_init(&function, sizeof function);
    function.name = "scaling";
    function.forward = function.backward = scale_by_sum;
    function.user_data = calloc(1, sizeof(double));
    function.destroy = free;
    amp_tensor *doubled = amp_add(x[0], x[0]);
    return amp_neg(amp_list_tensor(amp_apply(&function, &doubled, 1), 0));
}

DEVICE_TEST(each_replay_calls_a_users_function_with_data_of_its_own)
{
    subject function = {apply_scaling, NULL, 0, NULL};
    assert_replays_exactly(&function, TENSOR_LIST(WEIGHTS(device, 1, 1)));
    amp_tensor *first = WEIGHTS(device, 1, 2), *second = WEIGHTS(device, 3, 4);
    amp_backward(amp_sum(amp_add(CALL(&function, first), CALL(&function, second))));
    assert_values(amp_get_grad(first), -12, -12);
    assert_values(amp_get_grad(second), -28, -28);
}

TEST(code_that_calls_one_is_not_skipped)
{
    subject function = {apply_scaling, NULL, 0, NULL};
    compile_static(&function, NULL);
    assert_values(CALL(&function, FLOATS("cpu", 1)), -4);
    assert_warned("runs eagerly: it calls a custom function");
    assert_values(CALL(&function, FLOATS("cpu", 2)), -16);
    assert_holds(graph_text(&function), "it calls a custom function");
}

/* ---- Reading values, and failing ---- */

static amp_tensor *divide_by_sum(amp_tensor *const *x, void *data)
{
    (void)data;
    return amp_div(x[0], amp_scalar(amp_item(amp_sum(x[0]))));
}

static amp_tensor *peek(amp_tensor *const *x, void *data)
{
    (void)data;
    const float *values = amp_tensor_data(x[0]);
    return amp_div(x[0], amp_scalar(values ? values[0] + values[1] : 1));
}

TEST(a_value_that_is_read_is_never_baked_in)
{
    subject readers[] = {{divide_by_sum, NULL, 0, NULL}, {peek, NULL, 0, NULL}};
    const char *places[] = {"with item, after op 1 (sum)", "with tensor_data, before its first op"};
    amp_graph_options strict;
    amp_graph_options_init(&strict, sizeof strict);
    strict.fullgraph = true;
    for (int32_t i = 0; i < LENGTH(readers); i++) {
        compile(&readers[i], NULL);
        assert_values(CALL(&readers[i], FLOATS("cpu", 1, 3)), 0.25, 0.75);
        assert_values(CALL(&readers[i], FLOATS("cpu", 1, 1)), 0.5, 0.5);
        assert_warned(places[i]);
        assert_holds(trace_info(&readers[i], 0).obstacle, places[i]);

        compile(&readers[i], &strict);
        assert_fails_null(CALL(&readers[i], FLOATS("cpu", 1, 3)), AMP_ERR_STATE, places[i]);
        assert_int_equal(amp_graph_trace_count(readers[i].graph), 0);
    }
}

static amp_tensor *take_a_step(amp_tensor *const *x, void *optimizer)
{
    amp_optimizer_step(optimizer);
    return x[0];
}

TEST(an_optimizers_step_is_not_left_out)
{
    amp_tensor *weight = WEIGHTS("cpu", 0);
    amp_set_grad(weight, FLOATS("cpu", 1));
    subject function = {take_a_step, amp_sgd(LIST(weight), 1), 0, NULL};
    compile(&function, NULL);
    for (int32_t turn = 0; turn < 6; turn++) {
        if (turn == 3)
            compile_static(&function, NULL);
        assert_ptr_equal(CALL(&function, weight), weight);
    }
    assert_warned("outside any op");
    assert_values(weight, -6);
}

static amp_tensor *change_state_and_multiply(amp_tensor *const *x, void *data)
{
    (void)data;
    amp_set_autocast_dtype("cpu", AMP_FLOAT16);
    amp_set_grad_enabled(false);
    return amp_matmul(x[0], x[1]);
}

TEST(a_failure_while_tracing_restores_the_state_and_keeps_nothing)
{
    subject function = {change_state_and_multiply, NULL, 0, NULL};
    compile(&function, NULL);
    assert_fails_null(CALL(&function, FLOATS("cpu", 1), FLOATS("cpu", 1, 2)), AMP_ERR_SHAPE,
                      "trace of \"subject\": matmul");
    assert_true(amp_is_grad_enabled() && !amp_is_tracing());
    assert_int_equal(amp_get_autocast_dtype("cpu"), AMP_BFLOAT16);
    assert_int_equal(amp_graph_trace_count(function.graph), 0);
}

TEST(bad_arguments_are_refused)
{
    subject function = {negate, NULL, 0, NULL};
    amp_function empty;
    amp_function_init(&empty, sizeof empty);
    assert_fails_null(amp_compile(&empty, NULL), AMP_ERR_ARGUMENT, "has no forward");
    assert_fails_null(amp_graph_call(NULL, NULL, 0), AMP_ERR_ARGUMENT, "the graph");
    compile(&function, NULL);
    assert_fails_null(amp_graph_call(function.graph, NULL, 1), AMP_ERR_ARGUMENT, "no list of 1");
    assert_int_equal(amp_graph_print(function.graph, 0, AMP_GRAPH_TEXT, NULL, 0), -1);
    assert_error(AMP_ERR_INDEX, "no trace 0");
    assert_fails(amp_trace_abandon(""), AMP_ERR_ARGUMENT, "empty");

    CALL(&function, FLOATS("cpu", 1));
    char start[6];
    assert_int_equal(amp_graph_print(function.graph, 0, AMP_GRAPH_TEXT, start, sizeof start),
                     strlen(graph_text(&function)));
    assert_string_equal(start, "graph");
    assert_int_equal(amp_graph_print(function.graph, 0, (amp_graph_format)2, NULL, 0), -1);
    assert_error(AMP_ERR_ARGUMENT, "not a format");
}

/* ---- Memory ---- */

static amp_backend host;
static int64_t allocations;

static void *count_allocation(amp_backend_device device, size_t bytes)
{
    allocations++;
    return host.allocate(device, bytes);
}

TEST(steady_replay_asks_the_device_for_no_memory)
{
    amp_backend_get("cpu", &host, sizeof host);
    amp_backend counting = host;
    counting.allocate = count_allocation;
    assert_ok(amp_device_type_register("counting", AMP_BFLOAT16, NULL));
    assert_ok(amp_backend_attach("counting", &counting));
    amp_tensor *x = new_batch("counting");
    subject function = {run_module, new_network("counting"), 0, NULL};
    compile(&function, NULL);
    int64_t settled = 0;
    for (int32_t turn = 0; turn < 20; turn++) {
        settled = turn == 3 ? allocations : settled;
        amp_autocast_begin("counting", AMP_DTYPE_DEFAULT);
        assert_int_not_equal(outcome(&function, true, &x, 1), 0);
        amp_autocast_end();
    }
    assert_true(settled > 0);
    assert_int_equal(allocations, settled);
}

static void *refuse_large(amp_backend_device device, size_t bytes)
{
    return bytes < 4000 ? host.allocate(device, bytes) : NULL;
}

static amp_tensor *keep_a_large_result(amp_tensor *const *x, void *kept)
{
    *(amp_tensor **)kept = amp_retain(amp_neg(amp_expand(x[0], AMP_DIMS(1000))));
    return x[0];
}

TEST(a_result_that_could_not_be_computed_is_an_error_to_use)
{
    amp_backend_get("cpu", &host, sizeof host);
    amp_backend small = host;
    small.allocate = refuse_large;
    assert_ok(amp_device_type_register("small", AMP_BFLOAT16, NULL));
    assert_ok(amp_backend_attach("small", &small));
    amp_tensor *kept = NULL;
    subject function = {keep_a_large_result, (void *)&kept, 0, NULL};
    compile(&function, NULL);
    assert_fails_null(CALL(&function, FLOATS("small", 1)), AMP_ERR_MEMORY, "out of memory");
    amp_tensor *first = amp_narrow(kept, 0, 0, 1);
    assert_fails_null(amp_neg(first), AMP_ERR_STATE, "has no value");
    assert_fails(amp_fill(first, 1), AMP_ERR_STATE, "has no value");
    assert_fails(amp_tensor_read(first, &(float){0}, AMP_FLOAT32, 1), AMP_ERR_STATE,
                 "has no value");
    amp_release(kept);
}

static amp_tensor *add_many_constants(amp_tensor *const *x, void *data)
{
    (void)data;
    amp_tensor *total = amp_retain(x[0]);
    for (int32_t i = 0; i < 64; i++) {
        amp_scope scope = amp_scope_begin();
        amp_tensor *ones = amp_full(1, AMP_DIMS(1 << 20), AMP_FLOAT32, "cpu");
        amp_tensor *next = amp_retain(amp_add(total, amp_sum(ones)));
        amp_scope_end(scope);
        amp_release(total);
        total = next;
    }
    amp_tensor *result = amp_clone(total);
    amp_release(total);
    return result;
}

TEST(a_loops_inputs_do_not_pile_up)
{
    subject function = {add_many_constants, NULL, 0, NULL};
    compile(&function, NULL);
    amp_memory_reset_peak("cpu");
    assert_values(CALL(&function, FLOATS("cpu", 0)), 64 << 20);
    assert_in_range(memory_of("cpu").peak_bytes_in_use, 4 << 20, 80 << 20);
}

DEVICE_TEST(a_replay_never_waits_and_outlives_its_graph)
{
    amp_tensor *x = new_batch(device);
    amp_scope scope = amp_scope_begin();
    subject function = {run_module, new_network(device), 0, NULL};
    compile(&function, NULL);
    int64_t downloads = cuda_downloads();
    CALL(&function, x);
    amp_backward(amp_scope_return(scope, amp_sum(CALL(&function, x))));
    assert_int_equal(cuda_downloads(), downloads);
    assert_int_equal(amp_tensor_numel(amp_get_grad(x)), 40);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(a_modules_mode_structure_and_parameters_are_followed),
        SCOPED_ON_EACH_DEVICE(a_skipped_function_is_guarded_on_parameters_and_autocast),
        SCOPED(a_newly_registered_policy_is_followed),
        SCOPED(variables_pointers_and_branches_are_followed),
        SCOPED(a_write_through_an_earlier_pointer_is_seen_in_order),
        SCOPED(another_thread_may_read_a_result_or_change_an_input),
        SCOPED(an_inputs_dtype_device_and_presence_are_guarded),
        SCOPED(a_guard_of_ones_own_covers_a_host_variable),
        SCOPED_ON_EACH_DEVICE(each_replay_calls_a_users_function_with_data_of_its_own),
        SCOPED(code_that_calls_one_is_not_skipped),
        SCOPED(a_value_that_is_read_is_never_baked_in),
        SCOPED(an_optimizers_step_is_not_left_out),
        SCOPED(a_failure_while_tracing_restores_the_state_and_keeps_nothing),
        SCOPED(bad_arguments_are_refused),
        SCOPED(steady_replay_asks_the_device_for_no_memory),
        SCOPED(a_result_that_could_not_be_computed_is_an_error_to_use),
        SCOPED(a_loops_inputs_do_not_pile_up),
        SCOPED_ON_EACH_DEVICE(a_replay_never_waits_and_outlives_its_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
