/* A run in a process of its own.
 *
 * Peak resident memory belongs to a process, and a run leaves warm caches behind. Only
 * runs that each start afresh can be compared. */
#ifndef AMPKIT_CLI_SEPARATE_RUN_H
#define AMPKIT_CLI_SEPARATE_RUN_H

#include "arguments/flags.h"

#include <jansson.h>

/* Runs `ampkit train --json` and returns its report, or NULL if it failed: it has then said
 * why, unless an error sticks. */
json_t *train_in_separate_process(const flag_values *values, int *exit_status);

/* Whether this process is such a run. */
bool is_separate_run(void);

#endif
