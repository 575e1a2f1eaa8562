/* config.json and generation_config.json. */
#include "export/files.h"

#include <string.h>

static const char *const TOKEN_KEYS[] = {"bos_token_id", "eos_token_id", "pad_token_id"};

/* With 15 digits 1e-5 stays 1e-5, but not every number survives those. */
static char *dump(const json_t *json)
{
    char *text = json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_t *read_back = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    bool is_exact = json_equal(json, read_back);
    json_decref(read_back);
    if (is_exact)
        return text;
    free(text);
    return json_dumps(json, JSON_INDENT(2));
}

amp_status write_json(const staging *out, const char *name, json_t *json)
{
    char *text = json ? dump(json) : NULL;
    json_decref(json);
    if (!text)
        return FAIL(AMP_ERR_MEMORY, "out of memory for %s", name);
    size_t length = strlen(text);
    text[length] = '\n';
    amp_status status = staging_write(out, name, text, (int64_t)length + 1);
    free(text);
    return status;
}

/* ---- Special tokens ---- */

static json_t *token_or_null(const amp_model *model, int64_t token)
{
    return token >= 0 && token < model->config->info.vocabulary ? json_integer(token) : json_null();
}

/* For an absent key transformers would assume a token of the family's first model. */
static amp_status add_absent_tokens(json_t *config, const amp_model *model)
{
    amp_tokenizer_info info = model_tokenizer_info(model);
    if (!json_object_get(config, "bos_token_id"))
        TRY(field_set(config, "bos_token_id", token_or_null(model, info.bos)));
    if (!json_object_get(config, "eos_token_id"))
        TRY(field_set(config, "eos_token_id", token_or_null(model, info.eos)));
    return AMP_OK;
}

/* `tokens` is a token, a list of them, or anything else for none. */
static void add_new_tokens(json_t *list, json_t *tokens)
{
    for (size_t i = 0; i < json_array_size(tokens); i++)
        add_new_tokens(list, json_array_get(tokens, i));
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), tokens))
            return;
    if (json_is_integer(tokens))
        json_array_append(list, tokens);
}

/* Others stop only at this file's tokens. Training ends a text with the tokenizer's. */
static amp_status gather_end_tokens(json_t *generation, const json_t *config,
                                    const amp_model *model)
{
    json_t *list = json_array(), *own = token_or_null(model, model_tokenizer_info(model).eos);
    add_new_tokens(list, json_object_get(generation, "eos_token_id"));
    add_new_tokens(list, json_object_get(config, "eos_token_id"));
    add_new_tokens(list, own);
    size_t count = json_array_size(list);
    json_t *value = count == 1 ? json_array_get(list, 0) : list;
    amp_status status =
        list && count == 0 ? AMP_OK : field_set(generation, "eos_token_id", json_incref(value));
    json_decref(list);
    json_decref(own);
    return status;
}

/* ---- The files ---- */

static amp_status fill_generation(json_t *generation, const json_t *config, const amp_model *model)
{
    for (int32_t i = 0; i < COUNT_OF(TOKEN_KEYS) && !model->config->generation; i++)
        if (field_get(config, TOKEN_KEYS[i]))
            TRY(field_set(generation, TOKEN_KEYS[i],
                          json_incref(field_get(config, TOKEN_KEYS[i]))));
    /* With it, transformers may make the settings anew from config.json. */
    json_object_del(generation, "_from_model_config");
    return gather_end_tokens(generation, config, model);
}

static amp_status write_generation(const staging *out, const json_t *config, const amp_model *model)
{
    json_t *original = model->config->generation;
    json_t *generation = original ? json_copy(original) : json_object();
    if (!generation || fill_generation(generation, config, model) == AMP_OK)
        return write_json(out, "generation_config.json", generation);
    json_decref(generation);
    return last_error();
}

static amp_status write_both(const staging *out, json_t *config, const amp_model *model,
                             amp_dtype dtype)
{
    /* These name files that an export does not have. */
    static const char *const outdated[] = {"_name_or_path", "auto_map", "transformers_weights"};
    for (int32_t i = 0; i < COUNT_OF(outdated); i++)
        json_object_del(config, outdated[i]);
    /* Older releases of transformers know only the first. */
    TRY(field_set(config, "torch_dtype", json_string(amp_dtype_name(dtype))));
    TRY(field_set(config, "dtype", json_string(amp_dtype_name(dtype))));
    if (model->config->info.task == AMP_TASK_LANGUAGE_MODEL) {
        TRY(add_absent_tokens(config, model));
        TRY(write_generation(out, config, model));
    }
    return write_json(out, "config.json", json_incref(config));
}

amp_status write_configs(const staging *out, const amp_model *model, amp_dtype dtype)
{
    json_t *config = json_copy(model->config->json);
    amp_status status = config ? write_both(out, config, model, dtype)
                               : FAIL(AMP_ERR_MEMORY, "out of memory for config.json");
    json_decref(config);
    return status;
}
