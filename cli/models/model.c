#include "models/model.h"

#include "models/perceptrons.h"

const model_def *const models[] = {&mlp_model, &recipe_model, NULL};

const char *model_name(int index)
{
    return models[index] ? models[index]->name : NULL;
}
