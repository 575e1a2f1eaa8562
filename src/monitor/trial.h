/* One run of an audited batch, compared with the fp32 run. */
#ifndef AMPKIT_MONITOR_TRIAL_H
#define AMPKIT_MONITOR_TRIAL_H

#include "autocast/override.h"
#include "engine/context.h"
#include "monitor/outline.h"
#include "tensor/generator.h"

#include <math.h>

typedef struct trial_errors {
    double output, gradient;
} trial_errors;

static inline double worse_error(trial_errors errors)
{
    return fmax(errors.output, errors.gradient);
}

/* The audit's scope owns the handles. */
typedef struct trial_setup {
    const outline *model;
    const user_function *function; /* NULL: the model's forward */
    amp_tensor *const *inputs;
    int32_t input_count;
    const char *device_type;
    amp_dtype dtype;

    /* Set by trial_prepare() */
    amp_list *parameters; /* those that are trained, named by their number */
    amp_list *guarded;    /* what a run may change in place: the model's state, and the inputs */
    amp_list *originals;  /* a copy of each */
    draw_log draws;
    double loss_scale;
    amp_list *outputs, *gradients; /* in fp32 */
} trial_setup;

/* The model's state, and then the inputs, among which amp_none() may be. */
static inline amp_tensor *trial_tensor(const trial_setup *self, int64_t index)
{
    const amp_list *state = self->model->state;
    return index < state->count ? state->entries[index].tensor : self->inputs[index - state->count];
}

/* Makes the fp32 run. Needs an open scope. Destroy the setup even after a failure. */
amp_status trial_prepare(trial_setup *self);
void trial_destroy(trial_setup *self);

/* Runs the batch under autocast and `pins`. */
amp_status trial_run(trial_setup *self, const pinning *pins, int64_t count, trial_errors *errors);

#endif
