/* One run: train a model, then test it. */
#ifndef AMPKIT_CLI_TRAINING_H
#define AMPKIT_CLI_TRAINING_H

#include "engines.h"
#include "evaluation.h"

typedef struct run_result {
    int64_t parameters;
    int64_t first_step, total_steps; /* where this run began in the schedule, and its length */
    int64_t steps, skipped_steps;    /* of this run alone */
    double *losses, *step_seconds;   /* one per step */
    double loss_scale;
    engine_counts engines; /* of the steps alone */
    evaluation tested;
    double peak_tensor_bytes;
    double saved_tensor_bytes; /* the most that a step held between forward and backward */
} run_result;

/* The result must be freed whether or not the run succeeds. */
bool training_run(const run_settings *settings, run_result *result);

void run_result_free(run_result *result);

#endif
