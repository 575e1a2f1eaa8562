/* The monitor of a run, and --report. Every run has a monitor, which without --report watches only
 * a batch that is replayed. */
#ifndef AMPKIT_CLI_DIAGNOSIS_H
#define AMPKIT_CLI_DIAGNOSIS_H

#include "settings.h"

#include <ampkit/monitor.h>

amp_monitor *diagnosis_monitor(const run_settings *settings, amp_module *network,
                               amp_scaler *scaler, int64_t steps_done);

void diagnosis_begin_step(const run_settings *settings, amp_monitor *monitor, bool is_last);

/* A loss that is not finite will spoil the weights, and so hide its cause from later steps. If this
 * is the first, it has the rest of the step watched, and asks for the forward pass again. */
bool diagnosis_wants_forward_again(const run_settings *settings, amp_monitor *monitor,
                                   const amp_tensor *loss);

void diagnosis_end_step(amp_monitor *monitor, double loss);

/* Why the one batch that a monitor has watched overflows, in a static text. Collective. */
const char *diagnosis_cause(amp_monitor *replayed);

/* Prints the findings if the run `ended_well`, and in any case writes the report: rank 0's, or that
 * of the rank which met inf or NaN first. Collective, unless the run failed for another reason. */
bool diagnosis_finish(const run_settings *settings, amp_monitor *monitor, bool ended_well);

/* Writes runs' data, from amp_monitor_json(), to the report's path. */
bool diagnosis_save(const run_settings *settings, const char *const *runs, int32_t count);

#endif
