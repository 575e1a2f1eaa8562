/* The models that are linear layers with ReLU between. */
#ifndef AMPKIT_CLI_PERCEPTRONS_H
#define AMPKIT_CLI_PERCEPTRONS_H

#include "models/model.h"

extern const model_def mlp_model, recipe_model;

amp_optimizer *optimizer_with_cosine_decay(const amp_list *parameters,
                                           amp_optimizer_options options, int64_t steps);

#endif
