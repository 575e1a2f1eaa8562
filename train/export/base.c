/* An export can do without the model's origin, so errors here are dropped. */
#include "export/files.h"

const char *find_origin(const amp_model *model, int32_t parts)
{
    const model_origin *origin = &model->origin;
    if (!origin->commit)
        return origin->name ? origin->name->data : NULL;
    amp_hub_options hub;
    amp_hub_options_init(&hub, sizeof hub);
    hub.revision = origin->commit->data;
    const amp_text *path = amp_hub_resolve(origin->name->data, parts, &hub);
    if (!path)
        amp_error_clear();
    return path ? path->data : NULL;
}

/* A fingerprint is a sum over the weights, so one at a time will do. */
static bool has_loaded_weights(const weight_file *file, const amp_model *model)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < model->weight_count; i++) {
        const char *name = model->weights[i].name->data;
        if (!weight_file_has(file, name))
            return false;
        uint64_t term = 0;
        amp_scope scope = amp_scope_begin();
        amp_list *one = amp_list_new();
        amp_list_append(one, name, weight_file_read(file, name));
        weights_fingerprint(one, &term);
        if (amp_scope_end(scope) != AMP_OK)
            return false;
        sum += term;
    }
    return sum == model->origin.stored_fingerprint;
}

const weight_file *open_unchanged_base(const amp_model *model)
{
    const char *path = find_origin(model, AMP_HUB_WEIGHTS);
    const weight_file *file = path ? weight_file_open(path, model->config) : NULL;
    if (file && has_loaded_weights(file, model))
        return file;
    amp_error_clear();
    return NULL;
}
