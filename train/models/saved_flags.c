/* Runs that name their model by the program's flags alone, as those of release 0.1 do. A flag may
 * be absent or "auto", so each size that the tensors show is taken from them. */
#include "models/saved_run.h"
#include "models/weights.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* 0, with an error, if the weight is missing. */
static json_int_t stored_size(const amp_safetensors *file, const char *name, int32_t dim)
{
    amp_stored_tensor_info info;
    if (amp_safetensors_get_info(file, name, &info, sizeof info) != AMP_OK)
        return 0;
    return dim < info.ndim ? info.shape[dim] : 0;
}

static json_int_t count_named(const amp_safetensors *file, const char *pattern)
{
    json_int_t count = 0;
    for (int64_t i = 0; i < amp_safetensors_count(file); i++)
        count += fnmatch(pattern, amp_safetensors_name(file, i), 0) == 0;
    return count;
}

/* Those runs had no dropout. */
static json_t *gpt_config(const amp_safetensors *file)
{
    const char *heads = metadata_value(file, "train.heads");
    return json_pack("{ss sI sI sI sI sI sf sf sf}", "model_type", "gpt2", "vocab_size",
                     stored_size(file, RUN_PREFIX "wte.weight", 0), "n_embd",
                     stored_size(file, RUN_PREFIX "wte.weight", 1), "n_positions",
                     stored_size(file, RUN_PREFIX "wpe.weight", 0), "n_layer",
                     count_named(file, RUN_PREFIX "h.*.ln_1.weight"), "n_head",
                     (json_int_t)(heads ? strtoll(heads, NULL, 10) : 0), "embd_pdrop", 0.0,
                     "attn_pdrop", 0.0, "resid_pdrop", 0.0);
}

static json_t *mlp_config_for(const amp_safetensors *file, const char *problem)
{
    json_int_t layers = count_named(file, RUN_PREFIX "*.weight");
    const char *flag = metadata_value(file, "train.width");
    char last[48];
    snprintf(last, sizeof last, RUN_PREFIX "%" PRId64 ".weight", 2 * max_int(layers - 1, 0));
    /* No tensor of a single layer has the width. */
    json_int_t width =
        layers == 1 && flag ? strtoll(flag, NULL, 10) : stored_size(file, RUN_PREFIX "0.weight", 0);
    return json_pack("{ss ss sI sI sI sI}", "model_type", "mlp", "problem_type", problem,
                     "num_hidden_layers", layers, "hidden_size", width, "num_features",
                     stored_size(file, RUN_PREFIX "0.weight", 1), "num_labels",
                     stored_size(file, last, 0));
}

static json_t *mlp_config(const amp_safetensors *file)
{
    return mlp_config_for(file, "single_label_classification");
}

static json_t *recipe_config(const amp_safetensors *file)
{
    return mlp_config_for(file, "regression");
}

/* The weights show only how many pixels are left after pooling, which is all that the model needs.
 * The images are taken for square if that fits. */
static json_t *cnn_config(const amp_safetensors *file)
{
    enum { SHRINKAGE = 4 };
    json_int_t channels = max_int(stored_size(file, RUN_PREFIX "3.weight", 0), 1);
    json_int_t pixels = min_int(stored_size(file, RUN_PREFIX "7.weight", 1) / channels, INT32_MAX);
    json_int_t rows = (json_int_t)sqrt((double)pixels);
    rows = rows > 0 && rows * rows == pixels ? rows : 1;
    return json_pack("{ss sI s[II] sI}", "model_type", "cnn", "num_channels",
                     stored_size(file, RUN_PREFIX "0.weight", 1), "image_size", SHRINKAGE * rows,
                     SHRINKAGE * (pixels / rows), "num_labels",
                     stored_size(file, RUN_PREFIX "9.weight", 0));
}

static const struct {
    const char *flag;
    json_t *(*config)(const amp_safetensors *file);
} models[] = {
    {"gpt", gpt_config}, {"mlp", mlp_config}, {"recipe", recipe_config}, {"cnn", cnn_config}};

json_t *config_from_flags(const amp_safetensors *file, const char *path)
{
    const char *flag = metadata_value(file, "train.model");
    int row = 0;
    while (row < COUNT_OF(models) && strcmp(models[row].flag, flag) != 0)
        row++;
    if (row == COUNT_OF(models))
        return FAIL_NULL(AMP_ERR_FORMAT, "%s: is a run of the unknown model '%.64s'", path, flag);
    amp_scope scope = amp_scope_begin();
    json_t *json = models[row].config(file);
    if (!json)
        record_error(AMP_ERR_MEMORY, "out of memory for a configuration");
    if (amp_scope_end(scope) == AMP_OK)
        return json;
    json_decref(json);
    return NULL;
}
