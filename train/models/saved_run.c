#include "models/saved_run.h"

#include "models/lora.h"
#include "models/peft.h"

#include <inttypes.h>
#include <string.h>

enum { CONFIG, GENERATION, LORA, FINGERPRINT, TOKENIZER, TOKENIZER_CONFIG };

static const char *const keys[METADATA_KEYS] = {
    [CONFIG] = "model.config",       [GENERATION] = "model.generation_config",
    [LORA] = "model.lora",           [FINGERPRINT] = "model.base_fingerprint",
    [TOKENIZER] = "model.tokenizer", [TOKENIZER_CONFIG] = "model.tokenizer_config"};

amp_text *fingerprint_text(uint64_t fingerprint)
{
    return text_format("%016" PRIx64, fingerprint);
}

/* ---- Writing ---- */

amp_list *amp_model_state(const amp_model *model)
{
    if (CHECK_HANDLE(model) != AMP_OK)
        return NULL;
    return model->lora.rank > 0 && model->origin.name ? lora_adapters(model)
                                                      : amp_module_get_state(model->module);
}

/* Sorted, so that a run that was resumed writes the bytes of one that was not. */
static amp_text *text_of_json(const json_t *json)
{
    char *bytes = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
    amp_text *text = bytes ? text_new(bytes, (int64_t)strlen(bytes))
                           : FAIL_NULL(AMP_ERR_MEMORY, "out of memory for a model's metadata");
    free(bytes);
    return text;
}

static amp_text *describe_lora(const amp_model *model)
{
    json_t *json = peft_config(model);
    amp_status status = field_set(json, "quantize_base", json_boolean(model->lora.quantize_base));
    amp_text *text = status == AMP_OK ? text_of_json(json) : NULL;
    json_decref(json);
    return text;
}

/* A text that has not changed stays where it is, so earlier callers may keep borrowing it. */
static void keep_text(amp_text **kept, amp_text *text)
{
    if (*kept && text && strcmp((*kept)->data, text->data) == 0)
        return;
    amp_release(*kept);
    *kept = amp_retain(text);
}

static amp_status describe(amp_model *model)
{
    const amp_config *config = model->config;
    bool has_lora = model->lora.rank > 0;
    amp_text **texts = model->metadata_texts;
    amp_scope scope = amp_scope_begin();
    keep_text(&texts[CONFIG], text_of_json(config->json));
    keep_text(&texts[GENERATION], config->generation ? text_of_json(config->generation) : NULL);
    keep_text(&texts[LORA], has_lora ? describe_lora(model) : NULL);
    keep_text(&texts[FINGERPRINT], has_lora && model->origin.name
                                       ? fingerprint_text(model->origin.stored_fingerprint)
                                       : NULL);
    return amp_scope_end(scope);
}

const char *const *amp_model_metadata(amp_model *model)
{
    if (CHECK_HANDLE(model) != AMP_OK || describe(model) != AMP_OK)
        return NULL;
    const char *values[METADATA_KEYS] = {NULL};
    for (int i = 0; i < METADATA_KEYS; i++)
        values[i] = model->metadata_texts[i] ? model->metadata_texts[i]->data : NULL;
    if (model->tokenizer != amp_tokenizer_none()) {
        values[TOKENIZER] = amp_tokenizer_json(model->tokenizer);
        values[TOKENIZER_CONFIG] = amp_tokenizer_config(model->tokenizer);
    }
    const char **next = model->metadata;
    for (int i = 0; i < METADATA_KEYS; i++) {
        if (!values[i])
            continue;
        *next++ = keys[i];
        *next++ = values[i];
    }
    *next = NULL;
    return model->metadata;
}

/* ---- Reading ---- */

bool is_saved_run(const char *path)
{
    amp_scope scope = amp_scope_begin();
    const amp_safetensors *file = amp_safetensors_open(path);
    bool found = file && is_training_state(file);
    amp_error_clear();
    amp_scope_end(scope);
    return found;
}

bool saved_run_has_model(const amp_safetensors *file)
{
    return metadata_value(file, keys[CONFIG]) || metadata_value(file, "train.model");
}

static json_t *read_json(const amp_safetensors *file, int key, const char *path)
{
    const char *text = metadata_value(file, keys[key]);
    json_t *json = json_object_from_text(text, (int64_t)strlen(text), keys[key]);
    if (!json)
        locate_error("%s", path);
    return json;
}

static amp_status read_lora(model_source *source, amp_lora_options *lora,
                            const amp_safetensors *file, const char *path)
{
    json_t *json = read_json(file, LORA, path);
    if (!json)
        return last_error();
    bool is_sound = peft_read_config(json, lora, &source->origin) == AMP_OK &&
                    field_bool(json, "quantize_base", &lora->quantize_base) == AMP_OK;
    json_decref(json);
    source->fingerprint = metadata_value(file, keys[FINGERPRINT]);
    return is_sound ? AMP_OK : locate_error("%s: %s", path, keys[LORA]);
}

amp_status saved_run_read(model_source *source, amp_lora_options *lora, const amp_safetensors *file,
                          const char *path)
{
    json_t *json = metadata_value(file, keys[CONFIG]) ? read_json(file, CONFIG, path)
                                                      : config_from_flags(file, path);
    if (!(source->config = config_new(json, path)))
        return last_error();
    if (metadata_value(file, keys[GENERATION]) &&
        !(source->config->generation = read_json(file, GENERATION, path)))
        return last_error();
    source->tokenizer_json = metadata_value(file, keys[TOKENIZER]);
    source->tokenizer_config = metadata_value(file, keys[TOKENIZER_CONFIG]);
    return metadata_value(file, keys[LORA]) ? read_lora(source, lora, file, path) : AMP_OK;
}
