/* Testing a trained network. */
#ifndef AMPKIT_CLI_EVALUATION_H
#define AMPKIT_CLI_EVALUATION_H

#include "data/dataset.h"

enum { SAMPLE_BYTES = 160 };

/* What does not apply to the data is NaN, or empty. */
typedef struct evaluation {
    double accuracy;
    double validation_loss;
    char sample[SAMPLE_BYTES + 1]; /* safe to print to a terminal */
} evaluation;

/* A failure sticks to the innermost scope. */
evaluation evaluate(const run_settings *settings, amp_module *network, dataset *data,
                    const amp_autocast_options *autocast);

#endif
