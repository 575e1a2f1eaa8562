/* What all models are built from. Unless it says otherwise, a function here needs an open scope,
 * which owns the result, and relies on the first error sticking. */
#ifndef AMPKIT_TRAIN_MODELS_LAYERS_H
#define AMPKIT_TRAIN_MODELS_LAYERS_H

#include "base/support.h"

#include <ampkit/ampkit.h>

/* ---- Building ---- */

typedef struct builder {
    const char *device;
    amp_dtype dtype;
    bool checkpoint_activations;
    bool is_loading; /* so weights are left unset, and no random numbers are drawn */
    /* The linear layers that LoRA may adapt, in the order of their weights. */
    struct linear_layer **adaptable;
    int64_t adaptable_count, adaptable_capacity;
} builder;

typedef amp_tensor *forward_function(amp_module *self, amp_tensor *x, const amp_list *extras,
                                     void *user_data);

/* Its user data is a copy of the `bytes` at `settings`. */
amp_module *module_new(const char *name, forward_function *forward, const void *settings,
                       size_t bytes);

/* Gives `user_data` to `destroy` with the module, or at once on failure. */
amp_module *module_new_owning(const char *name, forward_function *forward, void *user_data,
                              void (*destroy)(void *));

/* Random weights are drawn in float32 on the CPU, so a seed gives the same ones everywhere. */
amp_tensor *normal_weight(const builder *b, const int64_t *shape, int32_t ndim, double std);
amp_tensor *uniform_weight(const builder *b, const int64_t *shape, int32_t ndim, double bound);
amp_tensor *constant_weight(const builder *b, int64_t length, double value);

/* Row `padding` of the weight gets no gradient; -1 for none. */
amp_module *embedding_new(amp_tensor *weight, int64_t padding);

amp_module *layer_norm_new(const builder *b, int64_t width, double eps);
amp_module *rms_norm_new(const builder *b, int64_t width, double eps);

/* ---- Forward ---- */

amp_tensor *run_child(const amp_module *self, const char *name, amp_tensor *x);
amp_tensor *run_child_with(const amp_module *self, const char *name, amp_tensor *x,
                           const amp_list *extras);

/* 0 after a failure. */
int64_t size_of(const amp_tensor *x, int32_t dim);

bool is_autocast(const amp_tensor *x);

/* Switches autocast off for x's device until the scope ends. */
void autocast_off(const amp_tensor *x);

/* x in float32 if it has 16 bits. */
amp_tensor *upcast(amp_tensor *x);

/* The start of a residual stream, which under autocast is float32 whatever the weights are. */
amp_tensor *residual_stream(amp_tensor *embeddings);

/* x as autocast would give it to a linear layer, so that several layers keep one copy of it. */
amp_tensor *shared_linear_input(amp_tensor *x);

/* first, first + 1, ... as int64 [1, count]. */
amp_tensor *counting_from(int64_t first, int64_t count, const char *device);

/* Whether `self` trains, and is not generating text meanwhile. */
bool uses_dropout(const amp_module *self);

/* Dropout from the default generator, if so. */
amp_tensor *module_dropout(const amp_module *self, amp_tensor *x, double p);

#endif
