#include "commands/command.h"
#include "failure.h"
#include "models/model.h"
#include "ranks.h"
#include "recipe.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct audited {
    const model_def *model;
    amp_module *network;
} audited;

/* Returns the outputs and the loss, for the inputs and the targets. */
static amp_status run_batch(amp_context *context, amp_tensor *const *tensors, int32_t count,
                            void *user_data)
{
    (void)count;
    const audited *self = user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *outputs = amp_forward(self->network, tensors[0]);
    amp_context_return(context, outputs);
    amp_context_return(context, self->model->loss(outputs, tensors[1]));
    return amp_scope_end(scope);
}

static bool read_tolerance(const char *text, double *tolerance)
{
    char *end = NULL;
    *tolerance = strtod(text, &end);
    return (!*end && *tolerance > 0 && isfinite(*tolerance)) ||
           WRONG_CALL("--tolerance takes a share above 0, such as 0.05, not '%s'", text);
}

static bool audit_first_batch(const run_settings *settings, dataset *data, double tolerance)
{
    audited self = {settings->model, settings->model->make_network(settings, data)};
    amp_module_to(self.network, settings->device, AMP_DTYPE_DEFAULT);
    if (settings->init && !pretrained_load(settings->init, settings->model, self.network))
        return false;
    if (!recipe_convert_network(settings, self.network))
        return false;

    amp_function function;
    amp_function_init(&function, sizeof function);
    function.forward = run_batch;
    function.user_data = &self;
    amp_audit_options options;
    amp_audit_options_init(&options, sizeof options);
    options.dtype = settings->precision->autocast;
    options.tolerance = tolerance;
    options.function = &function;
    batch examples = data->train_batch(data, 0);
    const amp_audit *found = amp_audit_run(
        self.network, (amp_tensor *[]){examples.inputs, examples.targets}, 2, &options);
    if (found)
        puts(settings->values.of[FLAG_JSON] ? amp_audit_json(found) : amp_audit_summary(found));
    return found != NULL;
}

static bool audit(const flag_values *given)
{
    run_settings settings;
    double tolerance = 0;
    if (ranks_count() > 1)
        return WRONG_CALL("audit runs on one rank");
    if (!settings_read(given, &settings) ||
        !read_tolerance(settings.values.of[FLAG_TOLERANCE], &tolerance))
        return false;
    if (settings.precision->autocast == AMP_DTYPE_DEFAULT)
        return WRONG_CALL("audit sets a low precision against fp32, so it cannot be fp32 itself");
    amp_scope scope = amp_scope_begin();
    amp_set_num_threads((int32_t)settings.threads);
    amp_manual_seed((uint64_t)settings.seed);
    dataset *data = settings.model->open_data(&settings);
    bool done = data && audit_first_batch(&settings, data, tolerance);
    if (data)
        data->close(data);
    return succeeded(amp_scope_end(scope)) && done;
}

const command_def audit_command = {
    .name = "audit",
    .summary = "rank a model's modules by the error that low precision adds",
    .description =
        "Runs a model's first batch in fp32 and in a low precision, ranks the modules by\n"
        "the error that each adds, and names the few to keep in fp32 so that the output\n"
        "and the gradients are within the tolerance. In 8 bits or fewer, it also names\n"
        "the layers to give to --keep-bf16.",
    .examples = "  ampkit audit --model cnn --precision fp16\n"
                "  ampkit audit --model gpt --init run.safetensors --precision fp8 --json",
    .audits = true,
    .run = audit,
};
