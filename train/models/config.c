#include "models/config.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LAYERS = 10000 };

/* Whole numbers up to here are exact in a double, and their bytes fit an int64_t. */
#define MAX_PARAMETERS 0x1p53

static const model_type *const types[] = {&gpt2_type,  &llama_type, &mistral_type, &qwen2_type,
                                          &qwen3_type, &mlp_type,   &cnn_type};

const char *amp_model_type_name(int32_t index)
{
    return index >= 0 && index < COUNT_OF(types) ? types[index]->name : NULL;
}

static const model_type *find_type(const json_t *json)
{
    const char *name = json_string_value(json_object_get(json, "model_type"));
    char known[256] = "";
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (name && strcmp(name, types[i]->name) == 0)
            return types[i];
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", types[i]->name);
    }
    field_refuse(json, "model_type", known);
    return NULL;
}

/* A language model, or its body alone, as in "LlamaModel". */
static bool is_language_model(const model_type *type, const char *class_name)
{
    size_t length = strlen(type->name);
    return strcmp(class_name, type->architecture) == 0 ||
           fnmatch("*ForCausalLM", class_name, 0) == 0 ||
           (strncasecmp(class_name, type->name, length) == 0 &&
            strcmp(class_name + length, "Model") == 0);
}

static amp_status read_architecture(amp_config *config)
{
    const char *ours = config->type->architecture;
    if (!ours)
        return AMP_OK;
    const json_t *classes = field_get(config->json, "architectures");
    bool fits = !classes || json_is_array(classes);
    for (size_t i = 0; fits && i < json_array_size(classes); i++) {
        const char *name = json_string_value(json_array_get(classes, i));
        fits = name && is_language_model(config->type, name);
    }
    return fits ? field_set(config->json, "architectures", json_pack("[s]", ours))
                : field_refuse(config->json, "architectures", ours);
}

static amp_status read_config(amp_config *config)
{
    if (!(config->type = find_type(config->json)) ||
        !(config->settings = allocate(1, config->type->settings_size)))
        return last_error();
    config->info = (amp_config_info){.size = sizeof config->info, .model_type = config->type->name};
    TRY(read_architecture(config));
    TRY(field_require_unset(config->json, "quantization_config"));
    TRY(field_require_unset(config->json, "pruned_heads"));
    TRY(field_require(config->json, "is_causal", json_pack("[bn]", true)));
    return config->type->read(config);
}

static void destroy_config(void *self)
{
    amp_config *config = self;
    json_decref(config->json);
    json_decref(config->generation);
    free(config->settings);
}

amp_config *config_new(json_t *json, const char *name)
{
    if (!json)
        return NULL;
    amp_scope scope = amp_scope_begin();
    amp_config *config = amp_handle_new(sizeof *config, destroy_config);
    if (config)
        config->json = json;
    else
        json_decref(json);
    if (config && read_config(config) != AMP_OK)
        locate_error("%s", name);
    return amp_scope_return(scope, config);
}

amp_status config_read_layers(amp_config *config, const char *key, int64_t fallback)
{
    config->info.layers = fallback;
    TRY(field_size(config->json, key, &config->info.layers));
    return field_integer(config->json, key, 1, MAX_LAYERS, &config->info.layers);
}

amp_status config_set_parameters(amp_config *config, double all, double linear,
                                 double lora_per_rank)
{
    if (all > MAX_PARAMETERS)
        return FAIL(AMP_ERR_SHAPE, "its sizes make %.3g parameters, which no memory can hold", all);
    config->info.parameters = (int64_t)all;
    config->info.linear_parameters = (int64_t)linear;
    config->info.lora_parameters_per_rank = (int64_t)lora_per_rank;
    return AMP_OK;
}

amp_config *amp_config_parse(const char *json)
{
    const char *name = "the configuration";
    if (CHECK_POINTER(json) != AMP_OK)
        return NULL;
    return config_new(json_object_from_text(json, (int64_t)strlen(json), name), name);
}

amp_status amp_config_get_info(const amp_config *config, amp_config_info *info, size_t size)
{
    TRY(CHECK_HANDLE(config));
    return WRITE_STRUCT(info, size, config->info);
}
