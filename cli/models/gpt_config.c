#include "models/gpt_config.h"

#include "failure.h"
#include "names.h"

#include <ampkit/files.h>

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

enum { MAX_CONFIG_BYTES = 10 * 1000 * 1000 };

static bool parse_file(amp_file *file, const char *path, json_t **json)
{
    if (!succeeded(amp_file_decode_text(file)))
        return false;
    json_error_t error;
    *json = json_loadb(amp_file_data(file), (size_t)amp_file_size(file), JSON_ALLOW_NUL, &error);
    if (!*json)
        return FAIL("%s: is not sound JSON: line %d: %s", path, error.line, error.text);
    return json_is_object(*json) || FAIL("%s: is no JSON object", path);
}

static bool read_sizes(const char *path, const json_t *json, gpt_config *config)
{
    /* With the other names and the defaults that transformers has for them. */
    const struct {
        const char *key, *alias;
        int64_t fallback, *size;
    } sizes[] = {
        {"vocab_size", "vocab_size", 50257, &config->vocabulary},
        {"n_positions", "max_position_embeddings", 1024, &config->positions},
        {"n_layer", "num_hidden_layers", 12, &config->layers},
        {"n_embd", "hidden_size", 768, &config->width},
        {"n_head", "num_attention_heads", 12, &config->heads},
    };
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        const char *key = json_object_get(json, sizes[i].alias) ? sizes[i].alias : sizes[i].key;
        const json_t *value = json_object_get(json, key);
        double size = value ? json_number_value(value) : (double)sizes[i].fallback;
        if (size < 1 || size > INT32_MAX || size != floor(size))
            return FAIL("%s: \"%s\" must be a whole number from 1, without quotes", path, key);
        *sizes[i].size = (int64_t)size;
    }
    return config->width % config->heads == 0 ||
           FAIL("%s: its %" PRId64 " heads do not divide its width of %" PRId64, path,
                config->heads, config->width);
}

static bool is_among(const json_t *value, const json_t *choices)
{
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        if (json_is_number(value)
                ? json_is_number(choice) && json_number_value(value) == json_number_value(choice)
                : json_equal(value, choice))
            return true;
    }
    return false;
}

/* Takes over `choices`. A key that is absent has its default, which is among them. */
static bool require(const char *path, const json_t *json, const char *key, json_t *choices)
{
    const json_t *value = json_object_get(json, key);
    bool allowed = !value || is_among(value, choices);
    if (!allowed) {
        const size_t style = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
        char theirs[64] = "", ours[64] = "";
        json_dumpb(value, theirs, sizeof theirs - 1, style);
        json_dumpb(json_array_get(choices, 0), ours, sizeof ours - 1, style);
        failure_record(EXIT_FAILED_RUN, "%s: \"%s\" is %s, and --model gpt has only %s", path, key,
                       theirs, ours);
    }
    json_decref(choices);
    return allowed;
}

static bool read_config(const char *path, const json_t *json, gpt_config *config)
{
    return require(path, json, "model_type", json_pack("[s]", "gpt2")) &&
           read_sizes(path, json, config) &&
           require(path, json, "activation_function",
                   json_pack("[sss]", "gelu_new", "gelu_fast", "gelu_pytorch_tanh")) &&
           require(path, json, "layer_norm_epsilon", json_pack("[f]", GPT_NORM_EPS)) &&
           require(path, json, "n_inner",
                   json_pack("[In]", (json_int_t)config->width * GPT_MLP_WIDENING)) &&
           require(path, json, "scale_attn_weights", json_pack("[b]", true)) &&
           require(path, json, "scale_attn_by_inverse_layer_idx", json_pack("[b]", false)) &&
           require(path, json, "add_cross_attention", json_pack("[b]", false)) &&
           require(path, json, "tie_word_embeddings", json_pack("[b]", true));
}

bool gpt_config_read(const char *path, gpt_config *config)
{
    amp_scope scope = amp_scope_begin();
    json_t *json = NULL;
    bool ok = parse_file(amp_file_read(path, MAX_CONFIG_BYTES), path, &json) &&
              read_config(path, json, config);
    json_decref(json);
    amp_scope_end(scope);
    return ok;
}
