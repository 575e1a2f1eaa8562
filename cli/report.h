/* A run's report: the object that `train --json` prints, and that the table is drawn from. */
#ifndef AMPKIT_CLI_REPORT_H
#define AMPKIT_CLI_REPORT_H

#include "json_output.h"
#include "training.h"

/* NULL after recording a failure. Reorders the result's step times. */
json_t *report_new(const run_settings *settings, run_result *result);

#endif
