/* A precision's recipe, which a model's linear layers have only while a call runs in it. */
#ifndef AMPKIT_TRAIN_MODELS_RECIPE_H
#define AMPKIT_TRAIN_MODELS_RECIPE_H

#include "base/precision.h"

#include <ampkit/float8.h>
#include <ampkit/model.h>

typedef struct model_recipe {
    const amp_precision_info *precision;
    const amp_float8_config *float8; /* NULL, for the defaults */
    const char *keep_bf16;           /* NULL, or patterns and commas */
} model_recipe;

/* Takes the place of any other call's. It costs nothing if `recipe` is in use already, so a caller
 * repeats it after each callback, which may have run the model in another precision. */
amp_status recipe_begin(amp_model *model, const model_recipe *recipe);

/* Must come before the recipe's memory goes, and works after an error too. */
void recipe_end(amp_model *model);

#endif
