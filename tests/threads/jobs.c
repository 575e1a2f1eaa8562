#include "threads/jobs.h"

#include "core/fixture.h"

#include <stdio.h>

/* Enough for the kernels to use several threads. */
enum { BATCH = 48, SIDE = 16, PIXELS = SIDE * SIDE, CLASSES = 8, STEPS = 3 };

/* ---- Models. Each takes [BATCH, PIXELS] to [BATCH, CLASSES]. ---- */

#define SEQUENCE(...)                                                                              \
    amp_nn_sequential((amp_module *const[]){__VA_ARGS__},                                          \
                      LENGTH(((amp_module *const[]){__VA_ARGS__})))

static amp_module *layer_of(amp_tensor *(*forward)(amp_module *, amp_tensor *, void *), void *data)
{
    amp_module_def def;
    amp_module_def_init(&def, sizeof def);
    def.forward = forward;
    def.user_data = data;
    return amp_module_new(&def);
}

static amp_tensor *drop_out(amp_module *self, amp_tensor *x, void *generator)
{
    (void)self;
    return amp_dropout(x, 0.25, generator);
}

static amp_tensor *as_images(amp_module *self, amp_tensor *x, void *unused)
{
    (void)self, (void)unused;
    return amp_reshape(x, AMP_DIMS(BATCH, 1, SIDE, SIDE));
}

static amp_tensor *attend(amp_module *self, amp_tensor *x, void *unused)
{
    (void)self, (void)unused;
    amp_scope scope = amp_scope_begin();
    amp_tensor *heads = amp_reshape(x, AMP_DIMS(2, 2, BATCH, -1));
    amp_tensor *mixed = amp_scaled_dot_product_attention(heads, heads, heads, NULL);
    return amp_scope_return(scope, amp_reshape(mixed, AMP_DIMS(BATCH, PIXELS)));
}

static amp_module *mlp(amp_generator *generator)
{
    return SEQUENCE(amp_nn_linear(PIXELS, PIXELS, true), amp_nn_gelu(),
                    layer_of(drop_out, generator), amp_nn_linear(PIXELS, CLASSES, true));
}

static amp_module *float8_mlp(amp_generator *generator)
{
    amp_module *net = mlp(generator);
    amp_float8_convert(net, NULL, NULL, NULL);
    return net;
}

static amp_module *convolutional(amp_generator *generator)
{
    (void)generator;
    return SEQUENCE(layer_of(as_images, NULL), amp_nn_conv2d(1, 8, 3, 3, true, NULL),
                    amp_nn_batch_norm(8, NULL), amp_nn_relu(), amp_nn_max_pool2d(2, 2, NULL),
                    amp_nn_flatten(), amp_nn_linear(8L * 7 * 7, CLASSES, true));
}

static amp_module *checkpointed_transformer(amp_generator *generator)
{
    amp_module *block = SEQUENCE(amp_nn_layer_norm(AMP_DIMS(PIXELS), 1e-5, true),
                                 amp_nn_linear(PIXELS, PIXELS, true), layer_of(attend, NULL),
                                 layer_of(drop_out, generator));
    amp_module_set_checkpointed(block, true);
    return SEQUENCE(block, amp_nn_linear(PIXELS, CLASSES, true));
}

/* ---- Jobs ---- */

typedef struct job {
    amp_module *(*make_model)(amp_generator *generator);
    const char *device;
    amp_dtype precision;
    bool is_compiled;
} job;

static const job jobs[] = {
    {mlp, "cpu", AMP_FLOAT32, true},
    {mlp, "cuda:1", AMP_FLOAT16, false},
    {float8_mlp, "cpu", AMP_BFLOAT16, false},
    {convolutional, "cpu", AMP_BFLOAT16, true},
    {convolutional, "xpu", AMP_FLOAT16, false},
    {checkpointed_transformer, "cpu", AMP_FLOAT16, true},
    {checkpointed_transformer, "cuda:1", AMP_BFLOAT16, false},
};

const int32_t job_count = LENGTH(jobs);

static amp_status run_module(amp_context *context, amp_tensor *const *inputs, int32_t count,
                             void *module)
{
    (void)count;
    amp_scope scope = amp_scope_begin();
    amp_context_return(context, amp_forward(module, inputs[0]));
    return amp_scope_end(scope);
}

static amp_graph *compiled(amp_module *module)
{
    amp_function function;
    amp_function_init(&function, sizeof function);
    function.forward = run_module;
    function.user_data = module;
    amp_graph_options options;
    amp_graph_options_init(&options, sizeof options);
    options.fullgraph = true;
    return amp_compile(&function, &options);
}

static amp_tensor *call(amp_graph *graph, amp_tensor *x)
{
    return amp_list_tensor(amp_graph_call(graph, &x, 1), 0);
}

common_inputs common_inputs_new(void)
{
    amp_module *layer = amp_nn_linear(PIXELS, PIXELS, false);
    common_inputs self = {.images = amp_randn(AMP_DIMS(BATCH, PIXELS), AMP_FLOAT32, "cpu"),
                          .frozen = compiled(layer)};
    self.labels = amp_argmax(amp_narrow(self.images, 1, 0, CLASSES), 1, false);
    amp_set_requires_grad(amp_module_parameter(layer, "weight"), false);
    return self;
}

typedef struct trainee {
    const job *job;
    amp_module *net;
    amp_graph *graph; /* NULL unless the job is compiled */
    amp_optimizer *optimizer;
    amp_scaler *scaler;
    amp_monitor *monitor;
} trainee;

/* The default generator serves all threads, so what it drew depends on their timing. */
static trainee trainee_new(const job *chosen, amp_generator *generator)
{
    trainee self = {chosen, .net = chosen->make_model(generator)};
    amp_list *parameters = amp_module_parameters(self.net);
    for (int64_t i = 0; i < amp_list_count(parameters); i++)
        amp_fill_normal(amp_detach(amp_list_tensor(parameters, i)), 0, 0.1, generator);
    amp_module_to(self.net, chosen->device, AMP_DTYPE_DEFAULT);
    self.graph = chosen->is_compiled ? compiled(self.net) : NULL;
    self.optimizer = amp_adamw(parameters, 0.01);

    amp_scaler_options scaling;
    amp_scaler_options_init(&scaling, sizeof scaling);
    scaling.enabled = chosen->precision == AMP_FLOAT16;
    scaling.init_scale = 256;
    scaling.growth_interval = 2;
    self.scaler = amp_scaler_new(chosen->device, &scaling);

    amp_monitor_options watching;
    amp_monitor_options_init(&watching, sizeof watching);
    watching.every = STEPS;
    self.monitor = amp_monitor_new(self.net, &watching);
    return self;
}

static void take_step(const trainee *self, const common_inputs *common)
{
    const char *device = self->job->device;
    amp_autocast_options autocast;
    amp_autocast_options_init(&autocast, sizeof autocast);
    autocast.enabled = self->job->precision != AMP_FLOAT32;
    autocast.dtype = autocast.enabled ? self->job->precision : AMP_DTYPE_DEFAULT;

    amp_scope step = amp_scope_begin();
    amp_monitor_begin(self->monitor);
    amp_autocast_begin_with(device, &autocast);
    amp_tensor *x = amp_to_device(call(common->frozen, common->images), device);
    amp_tensor *logits = self->graph ? call(self->graph, x) : amp_forward(self->net, x);
    amp_tensor *loss = amp_cross_entropy(logits, amp_to_device(common->labels, device));
    amp_autocast_end();
    amp_backward(amp_scaler_scale(self->scaler, loss));
    amp_scaler_unscale(self->scaler, self->optimizer);
    amp_clip_grad_norm(amp_module_parameters(self->net), 1);
    amp_scaler_step(self->scaler, self->optimizer);
    amp_scaler_update(self->scaler);
    amp_monitor_end(self->monitor);
    amp_optimizer_zero_grad(self->optimizer);
    amp_scope_end(step);
}

uint64_t job_run(int32_t index, const common_inputs *common, const char *path)
{
    amp_scope scope = amp_scope_begin();
    trainee self = trainee_new(&jobs[index], amp_generator_new((uint64_t)index));
    for (int step = 0; step < STEPS; step++)
        take_step(&self, common);
    if (amp_optimizer_step_count(self.optimizer) != STEPS)
        amp_error_set(AMP_ERR_OVERFLOW, "a step was skipped");
    amp_monitor_json(self.monitor);
    amp_safetensors_save(path, amp_module_get_state(self.net), NULL);
    amp_list *loaded = amp_safetensors_load(path, "cpu");
    uint64_t hash = loaded ? fingerprint(loaded) : 0;
    if (amp_scope_end(scope) == AMP_OK)
        return hash;
    fprintf(stderr, "job %d: %s\n", index, amp_error_message());
    return 0;
}
