/* What --model names: a type of model with the defaults of its run. */
#ifndef AMPKIT_CLI_ARGUMENTS_PRESETS_H
#define AMPKIT_CLI_ARGUMENTS_PRESETS_H

#include "arguments/flags.h"

#include <ampkit/model.h>

/* Where Debian's dataset-fashion-mnist puts its files. */
#define FASHION_MNIST "/usr/share/datasets/fashion-mnist"

typedef struct preset {
    const char *name, *summary;
    const char *model_type;
    amp_task task;
    int has;            /* of model_bit */
    int min_image_side; /* 0 for a model that reads an image as features */
    double beta2, final_lr_factor;
    int64_t eval_batches; /* of the part that it holds out; 0 for all */
    flag_values defaults;
} preset;

/* The first is the default. */
extern const preset presets[];

/* For a pretrained language model, unless --model is given too. */
extern const preset fine_tuning;

/* NULL past the last. */
const char *preset_name(int32_t index);

/* The one that builds such a model; NULL if none does. */
const preset *preset_for(const amp_config_info *model);

#endif
