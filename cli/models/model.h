/* A model is a network together with its data, its loss and its optimizer. */
#ifndef AMPKIT_CLI_MODEL_H
#define AMPKIT_CLI_MODEL_H

#include "data/dataset.h"

/* The functions run inside the run's scope, which owns the handles that they make. */
typedef struct model_def {
    const char *name;
    const char *summary;
    flag_values defaults;
    dataset *(*open_data)(const run_settings *settings);
    amp_module *(*make_network)(const run_settings *settings, const dataset *data);
    amp_optimizer *(*make_optimizer)(const amp_list *parameters, amp_optimizer_options options,
                                     int64_t steps);
    amp_tensor *(*loss)(amp_tensor *outputs, amp_tensor *targets);
    /* Optional: the network's name for a tensor of a file, or NULL for one that it can do without.
     */
    const char *(*own_name)(const char *stored_name);
} model_def;

extern const model_def *const models[];

/* NULL past the last. */
const char *model_name(int index);

typedef amp_tensor *forward_function(amp_module *self, amp_tensor *x, void *user_data);

/* Frees `owned_data`, which may be NULL, with the module or on failure. */
amp_module *custom_module(const char *name, forward_function *forward, void *owned_data);

#endif
