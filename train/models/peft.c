#include "models/peft.h"

#include "models/lora.h"

#include <math.h>
#include <string.h>

/* ---- Reading ---- */

static amp_status check_plain_lora(const json_t *json)
{
    static const char *const variants[] = {"use_dora",          "use_qalora",
                                           "use_bdlora",        "lora_bias",
                                           "modules_to_save",   "rank_pattern",
                                           "alpha_pattern",     "layer_replication",
                                           "target_parameters", "trainable_token_indices",
                                           "arrow_config",      "alora_invocation_tokens",
                                           "kasa_config",       "monteclora_config",
                                           "megatron_config"};
    TRY(field_require(json, "peft_type", json_pack("[s]", "LORA")));
    TRY(field_require(json, "task_type", json_pack("[sn]", "CAUSAL_LM")));
    TRY(field_require(json, "bias", json_pack("[s]", "none")));
    /* The other ways to start change the base too. */
    TRY(field_require(json, "init_lora_weights",
                      json_pack("[bbsss]", true, false, "gaussian", "eva", "orthogonal")));
    for (int i = 0; i < COUNT_OF(variants); i++)
        TRY(field_require_unset(json, variants[i]));
    return AMP_OK;
}

static amp_text *optional_text(const json_t *json, const char *key)
{
    const char *text = json_string_value(json_object_get(json, key));
    return text && *text ? text_format("%s", text) : NULL;
}

amp_status peft_read_config(const json_t *json, amp_lora_options *options, model_origin *base)
{
    bool is_rank_stabilised = false;
    amp_lora_options_init(options, sizeof *options);
    options->rank = 8;
    options->alpha = 8;
    TRY(check_plain_lora(json));
    TRY(field_integer(json, "r", 1, MAX_LORA_RANK, &options->rank));
    TRY(field_number(json, "lora_alpha", 0, 1e300, &options->alpha));
    TRY(field_number(json, "lora_dropout", 0, 1, &options->dropout));
    TRY(field_bool(json, "use_rslora", &is_rank_stabilised));
    if (is_rank_stabilised)
        options->alpha *= sqrt((double)options->rank);
    base->name = optional_text(json, "base_model_name_or_path");
    base->commit = optional_text(json, "revision");
    return AMP_OK;
}

/* ---- Writing ---- */

/* "q_proj.weight", of "layers.0.self_attn.q_proj.weight" */
static const char *short_name(const model_weight *weight)
{
    const char *name = weight->name->data;
    const char *dot = memrchr(name, '.', (size_t)lora_path_length(weight));
    return dot ? dot + 1 : name;
}

static bool adapts_all_called(const amp_model *model, const char *name)
{
    for (int64_t i = 0; i < model->weight_count; i++) {
        const model_weight *weight = &model->weights[i];
        if (weight->layer && !weight->layer->lora_a && strcmp(short_name(weight), name) == 0)
            return false;
    }
    return true;
}

static bool contains(const json_t *array, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}

/* A layer's short name if all that share it are adapted, and else its whole path. */
static json_t *target_of(const amp_model *model, const model_weight *weight)
{
    const char *name = short_name(weight);
    if (adapts_all_called(model, name))
        return json_stringn(name, strlen(name) - strlen(".weight"));
    return json_sprintf("%s%.*s", model->config->type->prefix, lora_path_length(weight),
                        weight->name->data);
}

static json_t *target_modules(const amp_model *model, bool *is_transposed)
{
    json_t *targets = json_array();
    for (int64_t i = 0; targets && i < model->weight_count; i++) {
        const model_weight *weight = &model->weights[i];
        if (!weight->layer || !weight->layer->lora_a)
            continue;
        *is_transposed = weight->layer->transposed;
        json_t *target = target_of(model, weight);
        if (!contains(targets, target) && json_array_append(targets, target) != 0) {
            json_decref(targets);
            targets = NULL;
        }
        json_decref(target);
    }
    return targets;
}

json_t *peft_config(const amp_model *model)
{
    const amp_lora_options *lora = &model->lora;
    const model_origin *base = &model->origin;
    bool is_transposed = false, is_whole = lora->alpha == floor(lora->alpha) && lora->alpha < 1e15;
    json_t *targets = target_modules(model, &is_transposed);
    json_t *alpha = is_whole ? json_integer((json_int_t)lora->alpha) : json_real(lora->alpha);
    json_t *json =
        json_pack("{ss ss ss? ss? sI so sf so sb ss}", "peft_type", "LORA", "task_type",
                  "CAUSAL_LM", "base_model_name_or_path", base->name ? base->name->data : NULL,
                  "revision", base->commit ? base->commit->data : NULL, "r", (json_int_t)lora->rank,
                  "lora_alpha", alpha, "lora_dropout", lora->dropout, "target_modules", targets,
                  "fan_in_fan_out", is_transposed, "bias", "none");
    return json ? json : FAIL_NULL(AMP_ERR_MEMORY, "out of memory for LoRA's options");
}

amp_list *peft_weights(const amp_model *model)
{
    amp_scope scope = amp_scope_begin();
    const amp_list *adapters = lora_adapters(model);
    amp_list *renamed = amp_list_new();
    for (int64_t i = 0; i < amp_list_count(adapters); i++) {
        const amp_text *name = text_format(PEFT_PREFIX "%s%s", model->config->type->prefix,
                                           amp_list_name(adapters, i));
        amp_list_append(renamed, amp_text_data(name), amp_list_tensor(adapters, i));
    }
    return amp_scope_return(scope, renamed);
}
