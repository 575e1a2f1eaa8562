/* Fails each allocation of a piece of work in turn. */
#include "core/faulty_heap.h"
#include "core/scaling.h"
#include "core/trainer.h"
#include "support/folder.h"

#include <string.h>

/* One try at the work. It runs on a new thread, whose own tables are so allocated afresh and freed
 * at its end, and reports through the last fields. */
typedef struct attempt {
    trainer_setup setup;
    int earlier_steps;
    bool is_8bit; /* the optimizer is replaced by one that also clips */
    int64_t successes, failures;
    bool injected;     /* an allocation failed */
    const char *fault; /* what went wrong after that */
    uint64_t result;
} attempt;

static void require(attempt *self, bool holds, const char *fault)
{
    if (!holds && !self->fault)
        self->fault = fault;
}

static void start_failing(const attempt *self)
{
    heap_fail_after(self->successes, self->failures);
}

/* Whether the work failed. It need not have: the pool asks twice before it gives up. */
static bool stop_failing(attempt *self, amp_status status)
{
    self->injected = heap_stop_failing();
    if (status == AMP_OK)
        return false;
    require(self, self->injected && status == AMP_ERR_MEMORY, "the error has the wrong code");
    require(self, strstr(amp_error_message(), "out of memory"), "the message names no cause");
    amp_error_clear();
    return true;
}

/* Once with a single failure, and once with memory gone for good. */
static void fail_each_allocation(void *(*work)(void *), attempt base)
{
    attempt clean = base;
    run_on_thread(work, &clean);
    assert_null(clean.fault);
    const int64_t failures[] = {1, INT64_MAX};
    for (int32_t i = 0; i < LENGTH(failures); i++) {
        base.failures = failures[i];
        for (base.successes = 0;; base.successes++) {
            attempt next = base;
            int64_t blocks = heap_live_blocks();
            run_on_thread(work, &next);
            require(&next, heap_live_blocks() == blocks, "memory leaked");
            require(&next, next.result == clean.result, "the result differs");
            if (next.fault)
                fail_msg("with allocation %d failing, %s", (int)next.successes, next.fault);
            if (!next.injected)
                break;
        }
        assert_true(base.successes > 0);
    }
}

/* All that training changes. */
static uint64_t progress_of(const trainer *model)
{
    amp_scaler_state scale = {0};
    amp_scaler_get_state(model->scaler, &scale, sizeof scale);
    return fingerprint(model->parameters) + fingerprint(amp_optimizer_get_state(model->optimizer)) +
           (uint64_t)scale.scale + (uint64_t)scale.growth_tracker;
}

static void *take_a_step(void *argument)
{
    attempt *self = argument;
    amp_scope scope = amp_scope_begin();
    trainer model = trainer_new(self->setup);
    if (self->is_8bit) {
        amp_optimizer_options options;
        amp_optimizer_options_init(&options, sizeof options, AMP_ADAMW8BIT);
        options.max_grad_norm = 0.125;
        model.optimizer = amp_optimizer_new(model.parameters, &options);
    }
    for (int step = 0; step < self->earlier_steps; step++)
        trainer_step(&model, NULL);
    uint64_t before = progress_of(&model);

    start_failing(self);
    if (stop_failing(self, trainer_step(&model, NULL))) {
        require(self, progress_of(&model) == before, "the failed step changed something");
        trainer_step(&model, NULL);
    }
    self->result = progress_of(&model);
    require(self, self->result != before, "the step did nothing");
    require(self, amp_scope_end(scope) == AMP_OK, "the next step failed");
    return NULL;
}

DEVICE_TEST(a_failed_step_leaves_no_trace)
{
    const amp_dtype precisions[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};
    for (int32_t i = 0; i < LENGTH(precisions); i++)
        for (int earlier = 0; earlier < 2; earlier++)
            fail_each_allocation(take_a_step, (attempt){.setup = {device, precisions[i], 4, 1},
                                                        .earlier_steps = earlier});
    if (strcmp(device, "cuda") != 0) /* which has no such kernel */
        fail_each_allocation(take_a_step,
                             (attempt){.setup = {device, AMP_BFLOAT16, 4, 1}, .is_8bit = true});
}

/* Whether the monitor, the audit or the step ran out of memory, the next try gives the same. */
static void *diagnose_a_step(void *argument)
{
    attempt *self = argument;
    amp_scope scope = amp_scope_begin();
    trainer model = trainer_new(self->setup);
    uint64_t before = progress_of(&model);

    start_failing(self);
    amp_scope work = amp_scope_begin();
    amp_audit_options options;
    amp_audit_options_init(&options, sizeof options);
    options.tolerance = 1e-4;
    amp_audit_run(model.net, &model.x, 1, &options);
    amp_monitor *monitor = amp_monitor_new(model.net, NULL);
    amp_monitor_begin(monitor);
    trainer_step(&model, NULL);
    amp_monitor_end(monitor);
    amp_monitor_summary(monitor);
    if (stop_failing(self, amp_scope_end(work)) && progress_of(&model) == before)
        trainer_step(&model, NULL);
    self->result = progress_of(&model);
    require(self, amp_scope_end(scope) == AMP_OK, "the next step failed");
    return NULL;
}

TEST(a_failed_diagnosis_leaves_the_step_whole)
{
    fail_each_allocation(diagnose_a_step, (attempt){.setup = {"cpu", AMP_FLOAT16, 4, 1}});
}

static amp_status twice(amp_context *context, amp_tensor *const *x, int32_t count, void *data)
{
    (void)count;
    (void)data;
    amp_scope scope = amp_scope_begin();
    amp_context_return(context, amp_add(x[0], x[0]));
    return amp_scope_end(scope);
}

/* Through a checkpoint with dropout, an override, a user's function and a second derivative. */
static amp_status take_penalty_grads(amp_module *net, amp_tensor *x, uint64_t *result)
{
    amp_function doubling = {
        .size = sizeof doubling, .name = "twice", .forward = twice, .backward = twice};
    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.create_graph = true;
    amp_manual_seed(2);
    amp_scope scope = amp_scope_begin();
    amp_custom_fwd(&doubling, "cpu", AMP_FLOAT32);
    amp_custom_bwd(&doubling, "cpu");
    amp_autocast_begin("cpu", AMP_BFLOAT16);
    amp_override_module_begin(amp_module_child(net, "0"), AMP_POLICY_FP32);
    amp_tensor *y = amp_forward(net, x);
    y = amp_list_tensor(amp_apply(&doubling, &y, 1), 0);
    amp_list *parameters = amp_module_parameters(net);
    amp_tensor *derivative =
        amp_list_tensor(amp_grad(amp_sum(amp_mul(y, y)), parameters, &options), 0);
    amp_list *grads = amp_grad(amp_sum(derivative), parameters, NULL);
    *result = bits_as_float32(amp_item(amp_sum(amp_list_tensor(grads, 0))));
    return amp_scope_end(scope);
}

static void *differentiate_twice(void *argument)
{
    attempt *self = argument;
    amp_scope scope = amp_scope_begin();
    amp_manual_seed(1);
    amp_module *net =
        amp_nn_sequential((amp_module *[]){amp_nn_linear(4, 4, true), amp_nn_dropout(0.2)}, 2);
    amp_module_set_checkpointed(net, true);
    amp_tensor *x = amp_randn(AMP_DIMS(2, 4), AMP_FLOAT32, "cpu");
    start_failing(self);
    if (stop_failing(self, take_penalty_grads(net, x, &self->result)))
        take_penalty_grads(net, x, &self->result);
    require(self, amp_scope_end(scope) == AMP_OK, "the next try failed");
    return NULL;
}

TEST(failed_functions_and_checkpoints_leave_no_trace)
{
    fail_each_allocation(differentiate_twice, (attempt){0});
}

static void *build(void *argument)
{
    attempt *self = argument;
    start_failing(self);
    amp_scope scope = amp_scope_begin();
    trainer_new(self->setup);
    bool has_raw_scaler = amp_raw_scaler_new(NULL) != NULL; /* its error does not stick */
    amp_status status = amp_scope_end(scope);
    stop_failing(self, has_raw_scaler ? status : amp_error_code());
    return NULL;
}

static amp_module *two_layers(const char *device)
{
    amp_module *net = amp_nn_sequential(
        (amp_module *[]){amp_nn_linear(4, 4, true), amp_nn_linear(4, 3, true)}, 2);
    amp_module_to(net, device, AMP_DTYPE_DEFAULT);
    return net;
}

static void *run_in_float8(void *argument)
{
    attempt *self = argument;
    amp_float8_config config;
    amp_float8_config_init(&config, sizeof config);
    amp_float8_config_set_recipe(&config, "rowwise_with_gw_hp");
    config.keep_input_in_float8 = true;
    amp_scope scope = amp_scope_begin();
    amp_module *net = two_layers(self->setup.device);
    amp_tensor *x = amp_randn(AMP_DIMS(2, 3, 4), AMP_FLOAT32, self->setup.device);
    start_failing(self);
    amp_float8_convert(net, &config, NULL, NULL);
    amp_float8_convert(amp_module_child(net, "1"), NULL, NULL, NULL);
    amp_autocast_begin(self->setup.device, AMP_BFLOAT16);
    amp_backward(amp_sum(amp_forward(net, x)));
    stop_failing(self, amp_scope_end(scope));
    return NULL;
}

static void *run_block_formats(void *argument)
{
    attempt *self = argument;
    amp_quantize_options options;
    amp_quantize_options_init(&options, sizeof options);
    options.format = "nvfp4";
    amp_scope scope = amp_scope_begin();
    amp_module *net = two_layers(self->setup.device);
    amp_tensor *x = amp_randn(AMP_DIMS(2, 3, 4), AMP_FLOAT32, self->setup.device);
    start_failing(self);
    amp_recipe_convert(net, "int8", NULL, NULL);
    amp_recipe_convert(amp_module_child(net, "1"), "nvfp4", NULL, NULL);
    amp_backward(amp_sum(amp_forward(net, x)));
    amp_quantized value;
    amp_quantize(x, &options, &value, sizeof value);
    amp_dequantize(&value, AMP_BFLOAT16);
    stop_failing(self, amp_scope_end(scope));
    return NULL;
}

DEVICE_TEST(failed_quantized_layers_leak_nothing)
{
    fail_each_allocation(run_in_float8, (attempt){.setup.device = device});
    fail_each_allocation(run_block_formats, (attempt){.setup.device = device});
}

TEST(failed_construction_leaks_nothing)
{
    fail_each_allocation(build, (attempt){.setup = {"cuda", AMP_FLOAT16, 4, 1}});
}

static void *move_and_reload(void *argument)
{
    attempt *self = argument;
    amp_scope scope = amp_scope_begin();
    trainer model = trainer_new(self->setup);
    trainer_step(&model, NULL);
    uint64_t before = progress_of(&model);

    start_failing(self);
    amp_optimizer_set_state(model.optimizer, amp_optimizer_get_state(model.optimizer));
    bool failed = stop_failing(self, amp_module_to(model.net, "cuda", AMP_FLOAT64));
    require(self, progress_of(&model) == before, "a value changed");
    for (int64_t i = 0; i < amp_list_count(model.parameters); i++) {
        amp_dtype dtype = amp_tensor_dtype(amp_list_tensor(model.parameters, i));
        require(self, dtype == (failed ? AMP_FLOAT32 : AMP_FLOAT64), "only a part was moved");
    }
    amp_scope_end(scope);
    return NULL;
}

TEST(a_failed_move_or_load_changes_nothing)
{
    fail_each_allocation(move_and_reload, (attempt){.setup = {"cpu", AMP_FLOAT16, 4, 1}});
}

static amp_training_state parts_of(const trainer *model)
{
    return (amp_training_state){sizeof(amp_training_state), model->parameters, &model->optimizer, 1,
                                .scaler = model->scaler};
}

static void *save(void *argument)
{
    attempt *self = argument;
    amp_scope scope = amp_scope_begin();
    trainer model = trainer_new(self->setup);
    trainer_step(&model, NULL);
    amp_training_state parts = parts_of(&model);
    start_failing(self);
    stop_failing(self, amp_training_state_save("run", &parts, 0));
    require(self, entries_in_folder() == 1, "a temporary file was left");
    amp_scope_end(scope);
    return NULL;
}

static void *resume(void *argument)
{
    attempt *self = argument;
    amp_scope scope = amp_scope_begin();
    trainer model = trainer_new(self->setup);
    amp_training_state parts = parts_of(&model);
    uint64_t before = progress_of(&model);
    start_failing(self);
    if (stop_failing(self, amp_training_state_load("run", &parts, NULL))) {
        require(self, progress_of(&model) == before, "a part was loaded");
        amp_training_state_load("run", &parts, NULL);
    }
    self->result = progress_of(&model);
    amp_scope_end(scope);
    return NULL;
}

TEST(a_failed_save_or_resume_changes_nothing)
{
    assert_int_equal(enter_new_folder(NULL), 0);
    fail_each_allocation(save, (attempt){.setup = {"cuda", AMP_FLOAT16, 4, 1}});
    fail_each_allocation(resume, (attempt){.setup = {"cuda", AMP_FLOAT16, 4, 1}});
    assert_int_equal(leave_new_folder(NULL), 0);
}

/* This loop zeroes its gradients in place, so it relies on the scaler to forget their stage. */
static void *unscale_and_go_on(void *argument)
{
    attempt *self = argument;
    amp_scope scope = amp_scope_begin();
    amp_tensor *a = amp_zeros(AMP_DIMS(1), AMP_FLOAT32, "cuda"), *b = amp_clone(a);
    amp_module *holder = amp_nn_relu();
    amp_module_add_parameter(holder, "a", a);
    amp_module_add_parameter(holder, "b", b);
    amp_list *both = amp_module_parameters(holder);
    amp_optimizer *optimizer = amp_sgd(both, 1);
    amp_scaler *scaler = scaler_at("cuda", 8);
    scaled_backward(scaler, amp_add(a, b), 5);

    start_failing(self);
    if (!stop_failing(self, amp_scaler_unscale(scaler, optimizer)))
        amp_scaler_update(scaler);
    amp_fill(amp_get_grad(a), 0);
    amp_fill(amp_get_grad(b), 0);
    scaled_backward(scaler, amp_add(a, b), 1);
    amp_scaler_step(scaler, optimizer);
    require(self, amp_item(a) == -1 && amp_item(b) == -1, "the next step went wrong");
    amp_scope_end(scope);
    return NULL;
}

TEST(an_unscale_that_failed_halfway_is_forgotten)
{
    fail_each_allocation(unscale_and_go_on, (attempt){0});
}

/* Nests regions deeply enough for their stack to grow. */
static void *nest_regions(void *argument)
{
    enum { DEPTH = 40 };
    attempt *self = argument;
    amp_no_grad_begin();
    amp_autocast_begin("cpu", AMP_FLOAT16);
    amp_scope scope = amp_scope_begin();
    start_failing(self);
    for (int i = 0; i < DEPTH; i++) {
        amp_no_grad_begin();
        amp_autocast_begin("cpu", AMP_BFLOAT16);
    }
    for (int i = 0; i < DEPTH; i++) {
        amp_autocast_end();
        amp_no_grad_end();
    }
    stop_failing(self, amp_scope_end(scope));
    require(self, !amp_is_grad_enabled() && amp_get_autocast_dtype("cpu") == AMP_FLOAT16,
            "an outer region was closed");
    require(self,
            amp_no_grad_end() == AMP_OK && amp_autocast_end() == AMP_OK && amp_is_grad_enabled() &&
                !amp_is_autocast_enabled("cpu"),
            "an outer region cannot be closed");
    return NULL;
}

TEST(the_end_of_a_region_that_failed_to_open_closes_no_other)
{
    fail_each_allocation(nest_regions, (attempt){0});
}

static amp_status pass_on(amp_context *context, amp_tensor *const *x, int32_t count, void *data)
{
    (void)count, (void)data;
    return amp_context_return(context, x[0]);
}

static amp_status traced_loss(amp_context *context, amp_tensor *const *x, int32_t count, void *net)
{
    (void)count;
    amp_function same = {sizeof same, "same", .forward = pass_on, .backward = pass_on};
    amp_scope scope = amp_scope_begin();
    amp_autocast_begin("cpu", AMP_BFLOAT16);
    amp_tensor *y = amp_dropout(amp_forward(net, x[0]), 0.5, amp_default_generator());
    amp_tensor *total = amp_zeros(NULL, 0, AMP_FLOAT32, "cpu");
    amp_add_inplace(total, amp_sum(amp_mul(amp_list_tensor(amp_apply(&same, &y, 1), 0), y)));
    amp_context_return(context, total);
    return amp_scope_end(scope);
}

static amp_status trace_and_replay(amp_graph *graph, const trainer *model)
{
    amp_scope scope = amp_scope_begin();
    amp_manual_seed(1);
    amp_optimizer_zero_grad(model->optimizer);
    amp_graph_call(graph, &model->x, 1);
    amp_manual_seed(1);
    amp_backward(amp_list_tensor(amp_graph_call(graph, &model->x, 1), 0));
    amp_graph_print(graph, 0, AMP_GRAPH_DOT, NULL, 0);
    return amp_scope_end(scope);
}

static void *use_a_graph(void *argument)
{
    attempt *self = argument;
    amp_scope scope = amp_scope_begin();
    trainer model = trainer_new(self->setup);
    amp_module_set_checkpointed(model.net, true);
    amp_function loss = {sizeof loss, "loss", .forward = traced_loss, .user_data = model.net};
    amp_graph *graph = amp_compile(&loss, NULL);

    start_failing(self);
    if (stop_failing(self, trace_and_replay(graph, &model)))
        trace_and_replay(graph, &model);
    amp_trace_info info = {0};
    amp_graph_get_trace(graph, 0, &info, sizeof info);
    require(self, info.replays > 0 && amp_graph_trace_count(graph) == 1,
            "it was not captured once");
    self->result = fingerprint(LIST(amp_get_grad(amp_list_tensor(model.parameters, 0))));
    require(self, amp_scope_end(scope) == AMP_OK, "the next try failed");
    return NULL;
}

TEST(a_failed_trace_or_replay_can_be_tried_again)
{
    fail_each_allocation(use_a_graph, (attempt){.setup = {"cpu", AMP_BFLOAT16, 4, 1}});
}

/* The op with and without class weights, and so by both of its backwards. */
static amp_status run_fused_losses(const trainer *model, uint64_t *result)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *weight = amp_detach(amp_clone(model->x));
    int64_t rows = amp_tensor_shape(model->x)[0];
    amp_tensor *labels = amp_zeros(&rows, 1, AMP_INT64, "cpu");
    amp_tensor *bias = amp_zeros(&rows, 1, AMP_FLOAT32, "cpu");
    amp_set_requires_grad(weight, true);
    amp_set_requires_grad(bias, true);
    amp_linear_cross_entropy_options options;
    amp_linear_cross_entropy_options_init(&options, sizeof options);
    options.chunk_rows = rows - 1;
    amp_backward(amp_linear_cross_entropy(model->x, weight, bias, labels, &options));
    options.class_weight = amp_full(2, &rows, 1, AMP_FLOAT32, "cpu");
    amp_status status =
        amp_backward(amp_linear_cross_entropy(model->x, weight, bias, labels, &options));
    if (status == AMP_OK && result)
        *result = fingerprint(LIST(amp_get_grad(weight), amp_get_grad(bias)));
    return amp_scope_end(scope);
}

static amp_status run_raw_calls(void)
{
    const float x[] = {1, 2, 3, 4}, weight[] = {1, -1, 2, 0}, one = 1;
    const int64_t labels[] = {0, 1};
    float out[4] = {0}, sums[2];
    amp_linear_grads grads = {.weight = amp_matrix_dense(out, AMP_FLOAT32, 2, 2), .bias = sums};
    amp_images images = amp_images_nchw(x, AMP_FLOAT32, 1, 2, 2, 1), result = images;
    amp_images filter = amp_images_nchw(weight, AMP_FLOAT32, 2, 2, 1, 1), grad_filter = filter;
    result.data = grad_filter.data = out;
    amp_status status = amp_raw_linear_cross_entropy_backward(
        NULL, grads, &one, amp_matrix_dense(x, AMP_FLOAT32, 2, 2),
        amp_matrix_dense(weight, AMP_FLOAT32, 2, 2), labels, NULL);
    status = status ? status : amp_raw_conv2d(result, images, filter, NULL, NULL);
    status = status ? status : amp_raw_conv2d_grad_input(result, images, filter, NULL);
    return status ? status : amp_raw_conv2d_grad_weight(grad_filter, sums, images, images, NULL);
}

static void *use_losses_and_raw_calls(void *argument)
{
    attempt *self = argument;
    amp_scope scope = amp_scope_begin();
    trainer model = trainer_new(self->setup);
    start_failing(self);
    amp_status status = run_raw_calls();
    stop_failing(self, status ? status : run_fused_losses(&model, NULL));
    require(self, run_raw_calls() == AMP_OK && run_fused_losses(&model, &self->result) == AMP_OK,
            "the next try failed");
    amp_scope_end(scope);
    return NULL;
}

TEST(failed_losses_and_raw_calls_leak_nothing)
{
    fail_each_allocation(use_losses_and_raw_calls, (attempt){.setup = {"cpu", AMP_FLOAT32, 4, 1}});
}

/* The ops that are composed of others, each feeding the next. */
static amp_status run_picking(uint64_t *result)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *leaf = amp_eye(3, 3, AMP_FLOAT32, "cuda"), *order = NULL;
    amp_set_requires_grad(leaf, true);
    amp_tensor *x = amp_add_scaled(amp_sin(leaf), amp_cos(leaf), 2);
    amp_tensor *weights = amp_detach(amp_max_with_indices(x, 0, false, NULL));
    amp_tensor *labels = amp_multinomial(weights, 3, false, amp_generator_new(1));
    amp_tensor *mask = amp_gt(x, amp_scalar(1.95)), *picks[] = {amp_none(), labels};
    amp_index_put(x, &mask, 1, amp_neg(amp_index(x, &mask, 1)));
    amp_index_put(x, picks, 2, amp_topk(x, 3, 0, true, &order));
    x = amp_embedding_padded(labels, amp_gather(x, 1, order), 0);
    amp_loss_options options;
    amp_loss_options_init(&options, sizeof options);
    amp_tensor *binary = amp_binary_cross_entropy_with_logits_weighted(
        x, amp_outer(weights, weights), weights, weights, &options);
    options.label_smoothing = 0.5;
    amp_tensor *loss = amp_add(binary, amp_cross_entropy_weighted(x, labels, weights, &options));
    if (amp_backward(loss) == AMP_OK && result)
        *result = fingerprint(LIST(amp_get_grad(leaf)));
    return amp_scope_end(scope);
}

static void *use_picking(void *argument)
{
    attempt *self = argument;
    start_failing(self);
    stop_failing(self, run_picking(NULL));
    require(self, run_picking(&self->result) == AMP_OK, "the next try failed");
    return NULL;
}

TEST(failed_indexing_leaks_nothing)
{
    fail_each_allocation(use_picking, (attempt){0});
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        UNSCOPED(failed_functions_and_checkpoints_leave_no_trace),
        ON("cpu", begin_unscoped_test, a_failed_step_leaves_no_trace),
        ON("cuda", begin_unscoped_test, a_failed_step_leaves_no_trace),
        UNSCOPED(a_failed_diagnosis_leaves_the_step_whole),
        ON("cpu", begin_unscoped_test, failed_quantized_layers_leak_nothing),
        ON("cuda", begin_unscoped_test, failed_quantized_layers_leak_nothing),
        UNSCOPED(a_failed_trace_or_replay_can_be_tried_again),
        UNSCOPED(failed_losses_and_raw_calls_leak_nothing),
        UNSCOPED(failed_indexing_leaks_nothing),
        UNSCOPED(failed_construction_leaks_nothing),
        UNSCOPED(a_failed_move_or_load_changes_nothing),
        UNSCOPED(a_failed_save_or_resume_changes_nothing),
        UNSCOPED(an_unscale_that_failed_halfway_is_forgotten),
        UNSCOPED(the_end_of_a_region_that_failed_to_open_closes_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
