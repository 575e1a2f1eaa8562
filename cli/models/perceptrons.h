/* The models that are linear layers with ReLU between. */
#ifndef AMPKIT_CLI_PERCEPTRONS_H
#define AMPKIT_CLI_PERCEPTRONS_H

#include "models/model.h"

extern const model_def mlp_model, recipe_model;

amp_optimizer *make_adamw_with_cosine_decay(const amp_list *parameters, double lr, int64_t steps);

#endif
