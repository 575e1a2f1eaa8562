/* A small classifier and its whole training step. Nothing here asserts, so it can run on any
 * thread and while allocations fail. */
#ifndef AMPKIT_TESTS_CORE_TRAINER_H
#define AMPKIT_TESTS_CORE_TRAINER_H

#include <ampkit/ampkit.h>

typedef struct trainer_setup {
    const char *device;
    amp_dtype precision; /* float16 brings the scaler, clipping and AdamW; the others use SGD */
    int64_t width;
    uint64_t seed;
} trainer_setup;

typedef struct trainer {
    trainer_setup setup;
    amp_module *net;
    amp_list *parameters;
    amp_optimizer *optimizer;
    amp_scaler *scaler;
    amp_tensor *x, *labels;
} trainer;

/* The open scope owns what this makes, and has its error. */
trainer trainer_new(trainer_setup setup);

/* One iteration, in a scope of its own. `loss` may be NULL; reading it waits for the device. */
amp_status trainer_step(const trainer *self, double *loss);

#endif
