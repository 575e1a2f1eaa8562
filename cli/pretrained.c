#include "pretrained.h"

#include "failure.h"
#include "models/gpt_config.h"
#include "names.h"
#include "saved_run.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The rate that trains a GPT-2 from nothing would undo what this one has learnt. */
#define FINE_TUNING_RATE "5e-5"

/* ---- Flags ---- */

static bool impose(flag_values *values, flag_texts *texts, flag_id id, const char *text)
{
    if (values->of[id] && !flag_texts_agree(values->of[id], text))
        return FAIL("%s: is a model with --%s %s, not %s", values->of[FLAG_INIT], flags[id].name,
                    text, values->of[id]);
    snprintf(texts->of[id], sizeof texts->of[id], "%s", text);
    values->of[id] = texts->of[id];
    return true;
}

static bool impose_size(flag_values *values, flag_texts *texts, flag_id id, int64_t size)
{
    char text[sizeof texts->of[id]];
    snprintf(text, sizeof text, "%" PRId64, size);
    return impose(values, texts, id, text);
}

static bool add_saved_flags(const flag_values *saved, flag_values *values, flag_texts *texts)
{
    static const flag_id of_the_network[] = {FLAG_MODEL, FLAG_LAYERS,    FLAG_WIDTH,
                                             FLAG_HEADS, FLAG_POSITIONS, FLAG_VOCABULARY};
    for (int i = 0; i < COUNT_OF(of_the_network); i++) {
        flag_id id = of_the_network[i];
        if (saved->of[id] && !impose(values, texts, id, saved->of[id]))
            return false;
    }
    return true;
}

static bool add_config_flags(const char *path, flag_values *values, flag_texts *texts)
{
    gpt_config config;
    if (!values->of[FLAG_LR])
        values->of[FLAG_LR] = FINE_TUNING_RATE;
    return gpt_config_read(path, &config) && impose(values, texts, FLAG_MODEL, gpt_model.name) &&
           impose_size(values, texts, FLAG_LAYERS, config.layers) &&
           impose_size(values, texts, FLAG_WIDTH, config.width) &&
           impose_size(values, texts, FLAG_HEADS, config.heads) &&
           impose_size(values, texts, FLAG_POSITIONS, config.positions) &&
           impose_size(values, texts, FLAG_VOCABULARY, config.vocabulary);
}

/* A folder has its config.json inside, and a file beside it. */
static bool add_flags_of_weights(flag_values *values, flag_texts *texts)
{
    const char *path = values->of[FLAG_INIT], *model = values->of[FLAG_MODEL];
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    bool is_gpt = model ? strcmp(model, gpt_model.name) == 0 : is_folder;
    if (!is_gpt)
        return true;
    const char *slash = strrchr(path, '/');
    size_t kept = slash ? (size_t)(slash + 1 - path) : 0;
    char config[PATH_MAX + sizeof "/config.json"];
    snprintf(config, sizeof config, "%.*s%sconfig.json", (int)(is_folder ? strlen(path) : kept),
             path, is_folder && path[kept] ? "/" : "");
    /* Any number of heads fits the same weights, so a default would be a silent guess. */
    bool is_described = values->of[FLAG_HEADS] && access(config, F_OK) != 0;
    return is_described || add_config_flags(config, values, texts);
}

bool pretrained_add_flags(flag_values *values, flag_texts *texts)
{
    amp_safetensors *file = amp_safetensors_open(values->of[FLAG_INIT]);
    if (!file)
        return succeeded(amp_error_code());
    saved_run saved;
    saved_run_read(&saved, file);
    bool ok = saved.flags.of[FLAG_MODEL] ? add_saved_flags(&saved.flags, values, texts)
                                         : add_flags_of_weights(values, texts);
    amp_release(file);
    return ok;
}

/* ---- Weights ---- */

static bool is_training_state(const amp_safetensors *file)
{
    const char *const *pair = amp_safetensors_metadata(file);
    while (pair && pair[0] && strcmp(pair[0], "ampkit.training_state") != 0)
        pair += 2;
    return pair && pair[0];
}

static bool are_equal(const amp_tensor *a, const amp_tensor *b)
{
    amp_dtype dtype = amp_tensor_dtype(a);
    int64_t count = amp_tensor_numel(a);
    return dtype == amp_tensor_dtype(b) && count == amp_tensor_numel(b) &&
           (count == 0 || memcmp(amp_tensor_data(a), amp_tensor_data(b),
                                 (size_t)count * amp_dtype_size(dtype)) == 0);
}

static bool add_weight(const char *path, const amp_safetensors *file, const char *stored_name,
                       const char *name, amp_list *weights)
{
    amp_tensor *weight = amp_safetensors_read(file, stored_name, "cpu");
    if (!weight)
        return succeeded(amp_error_code());
    const amp_tensor *twin = amp_list_find_optional(weights, name);
    if (amp_is_none(twin))
        return succeeded(amp_list_append(weights, name, weight));
    return are_equal(twin, weight) ||
           FAIL("%s: has two values for \"%s\", and the model ties them", path, name);
}

static bool load_weights(const char *path, const amp_safetensors *file, const model_def *model,
                         amp_module *network)
{
    amp_list *weights = amp_list_new();
    for (int64_t i = 0; i < amp_safetensors_count(file); i++) {
        const char *stored_name = amp_safetensors_name(file, i);
        const char *name = model->own_name ? model->own_name(stored_name) : stored_name;
        if (name && !add_weight(path, file, stored_name, name, weights))
            return false;
    }
    return amp_module_set_state(network, weights) == AMP_OK ||
           FAIL("%s: is from another model: %s", path, amp_error_message());
}

bool pretrained_load(const char *path, const model_def *model, amp_module *network)
{
    amp_scope scope = amp_scope_begin();
    const amp_safetensors *file = amp_safetensors_open(path);
    bool ok = true;
    if (is_training_state(file)) {
        amp_training_state state = {.size = sizeof state, .weights = amp_module_get_state(network)};
        amp_training_state_load(path, &state, NULL);
    } else if (file) {
        ok = load_weights(path, file, model, network);
    }
    return succeeded(amp_scope_end(scope)) && ok;
}
