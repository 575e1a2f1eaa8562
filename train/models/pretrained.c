/* Loading a model by its name. */
#include "models/lora.h"
#include "models/saved_run.h"

#include <stdio.h>
#include <string.h>

amp_config *amp_config_load(const char *name, const amp_hub_options *options)
{
    if (CHECK_POINTER(name) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    model_source source;
    source_open(&source, name, options, 0);
    return amp_scope_return(scope, source.config);
}

static amp_tokenizer *tokenizer_of(const model_source *source)
{
    if (source->tokenizer_folder)
        return amp_tokenizer_open(source->tokenizer_folder->data);
    return source->tokenizer_json
               ? amp_tokenizer_new(source->tokenizer_json, source->tokenizer_config)
               : amp_tokenizer_none();
}

amp_tokenizer *amp_tokenizer_load(const char *name, const amp_hub_options *options)
{
    if (CHECK_POINTER(name) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    model_source source;
    bool is_open = source_open(&source, name, options, AMP_HUB_TOKENIZER) == AMP_OK;
    return amp_scope_return(scope, is_open ? tokenizer_of(&source) : NULL);
}

/* Token files need no tokenizer, so one that cannot be read fails only those who ask for it. */
static amp_status load_tokenizer(amp_model *model, const model_source *source)
{
    amp_tokenizer *tokenizer = tokenizer_of(source);
    if (tokenizer) {
        model->tokenizer = amp_retain(tokenizer);
        return AMP_OK;
    }
    model->tokenizer_status = last_error();
    if (model->tokenizer_status == AMP_ERR_MEMORY)
        return AMP_ERR_MEMORY;
    snprintf(model->tokenizer_error, sizeof model->tokenizer_error, "%s", amp_error_message());
    amp_error_clear();
    return AMP_OK;
}

static amp_status load_base(amp_model *model, const model_source *source)
{
    model_origin origin = source->origin;
    amp_scope scope = amp_scope_begin();
    weight_file_load(weight_file_open(source->weights->data, model->config),
                     amp_module_parameters(model->module), LOAD_ONE_BY_ONE, &origin);
    if (amp_scope_end(scope) != AMP_OK)
        return source->adapter ? locate_error("%s: its base model", source->adapter->data)
                               : last_error();
    model_set_origin(model, origin);
    const char *fingerprint = amp_text_data(fingerprint_text(origin.stored_fingerprint));
    if (fingerprint && source->fingerprint && strcmp(fingerprint, source->fingerprint) != 0)
        return FAIL(AMP_ERR_FORMAT,
                    "%s: its base model, %s, has other weights than those that it was trained on",
                    source->adapter->data, source->weights->data);
    return AMP_OK;
}

static amp_status load_adapter(amp_model *model, const model_source *source)
{
    amp_scope scope = amp_scope_begin();
    const weight_file *file = weight_file_open(source->adapter->data, model->config);
    if (lora_add_for_file(model, &source->lora, file) == AMP_OK)
        weight_file_load(
            file, source->weights ? lora_adapters(model) : amp_module_parameters(model->module),
            LOAD_ONE_BY_ONE, NULL);
    TRY(amp_scope_end(scope));
    return lora_quantize_base(model);
}

static amp_status load(amp_model *model, const model_source *source)
{
    TRY(CHECK_HANDLE(model));
    TRY(load_tokenizer(model, source));
    if (source->weights)
        TRY(load_base(model, source));
    if (source->adapter)
        TRY(load_adapter(model, source));
    /* What was read in another dtype would otherwise stay in the pool. */
    TRY(amp_memory_empty_cache("cpu"));
    return amp_module_set_training(model->module, false);
}

amp_model *amp_model_from_pretrained(const char *name, const amp_model_options *options)
{
    amp_model_options ours;
    if (CHECK_POINTER(name) != AMP_OK || model_read_options(__func__, &ours, options) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    model_source source;
    amp_model *model = NULL;
    if (source_open(&source, name, ours.hub, AMP_HUB_TOKENIZER | AMP_HUB_WEIGHTS) == AMP_OK) {
        model = model_build(source.config, &ours, true);
        load(model, &source);
    }
    return amp_scope_return(scope, model);
}

static amp_status replace_weights(amp_model *model, const char *path)
{
    bool has_lora = model->lora.rank > 0;
    if (has_lora && !model->origin.name && model->lora.quantize_base)
        return FAIL(AMP_ERR_STATE, "%s: cannot replace weights that have been quantized", path);
    const weight_file *file = weight_file_open(path, model->config);
    model_origin origin = {.name = lasting_path(path)};
    TRY(weight_file_load(file,
                         has_lora ? amp_model_state(model) : amp_module_parameters(model->module),
                         LOAD_ALL_OR_NOTHING, &origin));
    if (!has_lora)
        model_set_origin(model, origin);
    return AMP_OK;
}

amp_status amp_model_load_weights(amp_model *model, const char *path)
{
    TRY(CHECK_HANDLE(model));
    TRY(CHECK_POINTER(path));
    amp_scope scope = amp_scope_begin();
    replace_weights(model, path);
    return amp_scope_end(scope);
}
