#include "diagnosis.h"

#include "failure.h"
#include "models/model.h"
#include "ranks.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

amp_monitor *diagnosis_monitor(const run_settings *settings, amp_module *network,
                               amp_scaler *scaler, int64_t steps_done)
{
    amp_monitor_options options;
    amp_monitor_options_init(&options, sizeof options);
    options.every = settings->report && ranks_is_first() ? settings->monitor_every : 0;
    options.steps_done = steps_done;
    options.scaler = scaler;
    options.name = settings->precision->name;
    return amp_monitor_new(network, &options);
}

/* The finding of inf or NaN with the latest step. False if there is none. */
static bool find_latest_fault(amp_monitor *monitor, amp_finding *fault)
{
    bool found = false;
    amp_finding next;
    for (int64_t i = 0; i < amp_monitor_finding_count(monitor); i++) {
        if (amp_monitor_get_finding(monitor, i, &next, sizeof next) != AMP_OK || !isnan(next.share))
            break;
        *fault = next;
        found = true;
    }
    return found;
}

void diagnosis_begin_step(const run_settings *settings, amp_monitor *monitor, bool is_last)
{
    if (is_last && settings->report && ranks_is_first())
        amp_monitor_watch_next(monitor, false);
    amp_monitor_begin(monitor);
}

bool diagnosis_wants_forward_again(const run_settings *settings, amp_monitor *monitor,
                                   const amp_tensor *loss)
{
    amp_finding fault;
    if (!settings->report || !loss || isfinite(amp_item(loss)) ||
        find_latest_fault(monitor, &fault))
        return false;
    amp_monitor_end(monitor);
    amp_monitor_watch_next(monitor, true);
    return amp_monitor_begin(monitor) == AMP_OK;
}

/* Recording waits for the scaler, so a device that reports an overflow late does it here. */
void diagnosis_end_step(amp_monitor *monitor, double loss)
{
    amp_monitor_end(monitor);
    amp_monitor_record(monitor, loss);
}

const char *diagnosis_cause(amp_monitor *monitor)
{
    amp_finding fault;
    if (find_latest_fault(monitor, &fault))
        return fault.text;
    return ranks_count() > 1 ? "This rank's share of the batch is finite: the cause lies with "
                               "another rank, or in the exchange."
                             : "Every op of the batch is finite: the gradients overflow when they "
                               "are unscaled.";
}

bool diagnosis_save(const run_settings *settings, const char *const *runs, int32_t count)
{
    const char *data = settings->data ? settings->data : "random data", *slash = strrchr(data, '/');
    char title[PATH_MAX];
    snprintf(title, sizeof title, "%s on %s", settings->model->name,
             slash && slash[1] ? slash + 1 : data);
    return succeeded(amp_report_save(settings->report, title, runs, count));
}

bool diagnosis_finish(const run_settings *settings, amp_monitor *monitor, bool ended_well)
{
    if (!settings->report || !monitor || !ranks_is_first())
        return true;
    const char *summary = ended_well ? amp_monitor_summary(monitor) : NULL;
    if (summary)
        fprintf(stderr, "%s: %s\n", settings->precision->name, summary);
    const char *run = amp_monitor_json(monitor);
    return diagnosis_save(settings, &run, 1);
}
