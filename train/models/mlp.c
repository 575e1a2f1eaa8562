/* Linear layers with ReLU between them, to classify or to regress. */
#include "models/config.h"
#include "models/linear.h"
#include "models/sequence.h"

#include <math.h>
#include <string.h>

static amp_module *build(amp_config *config, builder *b)
{
    const amp_config_info *info = &config->info;
    int64_t last = info->layers - 1;
    /* The root of the depth balances the checkpoints against one segment's activations. */
    amp_module *mlp = sequence_new(b, 2 * last + 1, 2 * (int64_t)ceil(sqrt((double)info->layers)));
    for (int64_t i = 0; i <= last; i++) {
        amp_module *linear = default_linear_new(b, i > 0 ? info->width : info->features,
                                                i < last ? info->width : info->outputs);
        if (sequence_append(mlp, 2 * i, linear) != AMP_OK)
            return NULL;
        if (i < last)
            sequence_append(mlp, 2 * i + 1, amp_nn_relu());
    }
    return mlp;
}

static amp_status read_task(amp_config *config)
{
    TRY(field_require(config->json, "problem_type",
                      json_pack("[ssn]", "single_label_classification", "regression")));
    const char *problem = json_string_value(json_object_get(config->json, "problem_type"));
    bool regresses = problem && strcmp(problem, "regression") == 0;
    config->info.task = regresses ? AMP_TASK_REGRESSION : AMP_TASK_CLASSIFICATION;
    return AMP_OK;
}

static amp_status read_config(amp_config *config)
{
    amp_config_info *info = &config->info;
    info->width = 1024;
    TRY(read_task(config));
    TRY(config_read_layers(config, "num_hidden_layers", 3));
    TRY(field_size(config->json, "hidden_size", &info->width));
    TRY(field_size(config->json, "num_features", &info->features));
    TRY(field_size(config->json, "num_labels", &info->outputs));
    info->saved_values_per_layer = info->width;
    double parameters = 0;
    for (int64_t i = 0; i < info->layers; i++)
        parameters += (double)((i > 0 ? info->width : info->features) + 1) *
                      (double)(i < info->layers - 1 ? info->width : info->outputs);
    return config_set_parameters(config, parameters, 0, 0);
}

const model_type mlp_type = {.name = "mlp", .prefix = "", .read = read_config, .build = build};
