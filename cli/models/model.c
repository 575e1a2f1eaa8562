#include "models/model.h"

#include "models/cnn.h"
#include "models/gpt.h"
#include "models/perceptrons.h"

#include <stdlib.h>

const model_def *const models[] = {&mlp_model, &cnn_model, &gpt_model, &recipe_model, NULL};

const char *model_name(int index)
{
    return models[index] ? models[index]->name : NULL;
}

amp_module *custom_module(const char *name, forward_function *forward, void *owned_data)
{
    amp_module_def def;
    amp_module_def_init(&def, sizeof def);
    def.name = name;
    def.forward = forward;
    def.destroy = free;
    def.user_data = owned_data;
    amp_module *module = amp_module_new(&def);
    if (!module)
        free(owned_data);
    return module;
}
