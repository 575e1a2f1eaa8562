#include "models/gpt_config.h"

#include "failure.h"
#include "names.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

static bool parse_stream(FILE *stream, const char *path, json_t **json)
{
    char start[32] = "";
    if (fread(start, 1, sizeof start - 1, stream) == 0 && feof(stream))
        return FAIL("%s: is empty", path);
    if (!check_not_lfs_pointer(path, start, sizeof start))
        return false;
    /* Editors on Windows add byte order marks. */
    if (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0)
        return FAIL("%s: is in UTF-16; save it as UTF-8", path);
    if (ferror(stream) || fseek(stream, memcmp(start, "\xef\xbb\xbf", 3) ? 0 : 3, SEEK_SET) != 0)
        return FAIL("%s: cannot be read: %s", path, strerror(errno));
    json_error_t error;
    *json = json_loadf(stream, JSON_ALLOW_NUL, &error);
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
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return FAIL("%s: cannot be opened: %s", path, strerror(errno));
    json_t *json = NULL;
    bool ok = parse_stream(stream, path, &json) && read_config(path, json, config);
    json_decref(json);
    fclose(stream);
    return ok;
}
