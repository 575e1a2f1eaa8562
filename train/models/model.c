#include "models/model.h"

#include "base/host_memory.h"

#include <string.h>

/* ---- Options ---- */

static const amp_model_options default_options = {.size = sizeof default_options, .device = "cpu"};

void amp_model_options_init(amp_model_options *options, size_t size)
{
    WRITE_STRUCT(options, size, default_options);
}

amp_status model_read_options(const char *call, amp_model_options *ours,
                              const amp_model_options *theirs)
{
    *ours = default_options;
    TRY(amp_options_read(call, ours, sizeof *ours, theirs));
    ours->dtype = ours->dtype == AMP_DTYPE_DEFAULT ? AMP_FLOAT32 : ours->dtype;
    if (ours->dtype != AMP_FLOAT32 && ours->dtype != AMP_BFLOAT16 && ours->dtype != AMP_FLOAT16)
        return FAIL(AMP_ERR_DTYPE, "%s: weights are float32, bfloat16 or float16, not %s", call,
                    amp_dtype_name(ours->dtype));
    amp_scope scope = amp_scope_begin();
    const amp_tensor *probe = amp_empty(AMP_DIMS(0), ours->dtype, ours->device);
    if (probe)
        ours->device = amp_tensor_device(probe);
    return amp_scope_end(scope);
}

/* ---- Building ---- */

void model_set_origin(amp_model *model, model_origin origin)
{
    amp_retain(origin.name);
    amp_retain(origin.commit);
    amp_release(model->origin.name);
    amp_release(model->origin.commit);
    model->origin = origin;
}

static void destroy_model(void *self)
{
    amp_model *model = self;
    for (int64_t i = 0; i < model->weight_count; i++)
        amp_release(model->weights[i].name);
    free(model->weights);
    for (int i = 0; i < METADATA_KEYS; i++)
        amp_release(model->metadata_texts[i]);
    model_set_origin(model, (model_origin){0});
    amp_release(model->tokenizer);
    amp_release(model->module);
    amp_release(model->config);
}

/* The system would grant each tensor, and kill the process once they were filled. */
static amp_status check_host_memory(const amp_config *config, const amp_model_options *options)
{
    double needed = (double)config->info.parameters * (double)amp_dtype_size(options->dtype);
    double memory = is_on_host(options->device) ? host_memory_available(1) : needed;
    if (needed <= memory)
        return AMP_OK;
    return FAIL(AMP_ERR_MEMORY,
                "out of memory: the model's weights take %.1f GiB in %s, and %.1f are available",
                needed / 0x1p30, amp_dtype_name(options->dtype), memory / 0x1p30);
}

static amp_status list_weights(amp_model *model, const builder *b)
{
    const amp_list *parameters = amp_module_parameters(model->module);
    if (!parameters ||
        !(model->weights = allocate(amp_list_count(parameters), sizeof *model->weights)))
        return last_error();
    model->weight_count = amp_list_count(parameters);
    for (int64_t i = 0, next = 0; i < model->weight_count; i++) {
        model_weight *weight = &model->weights[i];
        weight->name = amp_retain(text_format("%s", amp_list_name(parameters, i)));
        weight->tensor = amp_list_tensor(parameters, i);
        if (next < b->adaptable_count && b->adaptable[next]->weight == weight->tensor)
            weight->layer = b->adaptable[next++];
    }
    return AMP_OK;
}

amp_model *model_build(amp_config *config, const amp_model_options *options, bool is_loading)
{
    if (check_host_memory(config, options) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    builder b = {.device = options->device,
                 .dtype = options->dtype,
                 .checkpoint_activations = options->checkpoint_activations,
                 .is_loading = is_loading};
    amp_model *model = amp_handle_new(sizeof *model, destroy_model);
    if (model) {
        model->config = amp_retain(config);
        model->device = options->device;
        model->dtype = options->dtype;
        model->checkpoints_activations = options->checkpoint_activations;
        model->tokenizer = amp_tokenizer_none();
        amp_scope building = amp_scope_begin();
        model->module = amp_retain(amp_scope_return(building, config->type->build(config, &b)));
        list_weights(model, &b);
    }
    free((void *)b.adaptable);
    return amp_scope_return(scope, model);
}

amp_model *amp_model_new(amp_config *config, const amp_model_options *options)
{
    amp_model_options ours;
    if (CHECK_HANDLE(config) != AMP_OK || model_read_options(__func__, &ours, options) != AMP_OK)
        return NULL;
    return model_build(config, &ours, false);
}

/* ---- Its parts ---- */

amp_config *amp_model_config(const amp_model *model)
{
    return CHECK_HANDLE(model) == AMP_OK ? model->config : NULL;
}

amp_module *amp_model_module(const amp_model *model)
{
    return CHECK_HANDLE(model) == AMP_OK ? model->module : NULL;
}

const char *amp_model_device(const amp_model *model)
{
    return CHECK_HANDLE(model) == AMP_OK ? model->device : NULL;
}

amp_tokenizer *amp_model_tokenizer(const amp_model *model)
{
    if (CHECK_HANDLE(model) != AMP_OK)
        return NULL;
    if (model->tokenizer_status != AMP_OK)
        return FAIL_NULL(model->tokenizer_status, "%s", model->tokenizer_error);
    return model->tokenizer;
}

amp_tokenizer_info model_tokenizer_info(const amp_model *model)
{
    amp_tokenizer_info info = {.bos = -1, .eos = -1};
    if (model->tokenizer != amp_tokenizer_none())
        amp_tokenizer_get_info(model->tokenizer, &info, sizeof info);
    return info;
}

amp_status amp_model_get_info(const amp_model *model, amp_model_info *info, size_t size)
{
    TRY(CHECK_HANDLE(model));
    /* The first weight is an embedding, or has no adapter, so it is never quantized. */
    amp_model_info ours = {.dtype = amp_tensor_dtype(model->weights[0].tensor),
                           .lora_rank = model->lora.rank,
                           .has_stored_base = model->lora.rank > 0 && model->origin.name,
                           .has_quantized_base = model->lora.quantize_base,
                           .checkpoints_activations = model->checkpoints_activations};
    if (model->lora.rank > 0 && model->origin.name && !model->origin.commit)
        ours.base_path = model->origin.name->data;
    return WRITE_STRUCT(info, size, ours);
}

amp_text *model_stored_name(const amp_model *model, int64_t index)
{
    const char *name = model->weights[index].name->data;
    bool is_head = strcmp(name, "lm_head.weight") == 0;
    return text_format("%s%s", is_head ? "" : model->config->type->prefix, name);
}

amp_tensor *model_merged_weight(const amp_model *model, int64_t index)
{
    const model_weight *weight = &model->weights[index];
    return weight->layer ? linear_merged_weight(weight->layer) : amp_detach(weight->tensor);
}

/* ---- Running ---- */

static amp_tensor *batch_entry(const amp_list *batch, const char *name)
{
    amp_tensor *entry = amp_list_find_optional(batch, name);
    return amp_is_none(entry) ? FAIL_NULL(AMP_ERR_ARGUMENT, "the batch has no \"%s\"", name)
                              : entry;
}

/* Without "inputs", and unless it `has_targets` without those. */
static amp_list *extras_of(const amp_list *batch, bool has_targets)
{
    amp_list *extras = amp_list_new();
    for (int64_t i = 0; i < amp_list_count(batch); i++) {
        const char *name = amp_list_name(batch, i);
        if (strcmp(name, "inputs") != 0 && (has_targets || strcmp(name, "targets") != 0))
            amp_list_append(extras, name, amp_list_tensor(batch, i));
    }
    return extras;
}

static amp_tensor *run(amp_model *model, const amp_list *batch, bool has_targets)
{
    amp_tensor *inputs = batch_entry(batch, "inputs");
    if (inputs && amp_dtype_is_floating(amp_tensor_dtype(inputs)) && !is_autocast(inputs))
        inputs = amp_cast(inputs, amp_tensor_dtype(model->weights[0].tensor));
    return amp_forward_with(model->module, inputs, extras_of(batch, has_targets));
}

amp_tensor *amp_model_forward(amp_model *model, const amp_list *batch)
{
    if (CHECK_HANDLE(model) != AMP_OK || CHECK_HANDLE(batch) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    return amp_scope_return(scope, run(model, batch, false));
}

static amp_tensor *compute_loss(amp_model *model, const amp_list *batch)
{
    amp_tensor *targets = batch_entry(batch, "targets");
    amp_task task = model->config->info.task;
    if (task == AMP_TASK_LANGUAGE_MODEL)
        return run(model, batch, true);
    amp_tensor *outputs = run(model, batch, false);
    if (!is_autocast(outputs))
        outputs = upcast(outputs);
    return (task == AMP_TASK_REGRESSION ? amp_mse_loss : amp_cross_entropy)(outputs, targets);
}

amp_tensor *amp_model_loss(amp_model *model, const amp_list *batch)
{
    if (CHECK_HANDLE(model) != AMP_OK || CHECK_HANDLE(batch) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    return amp_scope_return(scope, amp_cast(compute_loss(model, batch), AMP_FLOAT32));
}
