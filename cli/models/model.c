#include "models/model.h"

#include "models/cnn.h"
#include "models/gpt.h"
#include "models/perceptrons.h"

#include <stdio.h>

const model_def *const models[] = {&mlp_model, &cnn_model, &gpt_model, &recipe_model, NULL};

const char *model_name(int index)
{
    return models[index] ? models[index]->name : NULL;
}

void sequence_append(amp_module *sequence, int64_t position, amp_module *layer)
{
    char name[24];
    snprintf(name, sizeof name, "%lld", (long long)position);
    amp_module_add_child(sequence, name, layer);
}
