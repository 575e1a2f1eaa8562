#include "diagnosis.h"

#include "failure.h"
#include "models/model.h"
#include "ranks.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

/* All ranks stop for an overflow together, so they can still agree on a report. */
static bool stopped_for_overflow;

amp_monitor *diagnosis_monitor(const run_settings *settings, amp_module *network,
                               amp_scaler *scaler, int64_t steps_done)
{
    amp_monitor_options options;
    amp_monitor_options_init(&options, sizeof options);
    options.every = settings->report ? settings->monitor_every : 0;
    options.steps_done = steps_done;
    options.scaler = scaler;
    options.name = settings->precision->name;
    return amp_monitor_new(network, &options);
}

/* The earliest finding of inf or NaN; its step is 0 if there is none. */
static amp_finding first_fault(amp_monitor *monitor)
{
    amp_finding first;
    bool found = amp_monitor_finding_count(monitor) > 0 &&
                 amp_monitor_get_finding(monitor, 0, &first, sizeof first) == AMP_OK;
    return found && isnan(first.share) ? first : (amp_finding){0};
}

void diagnosis_begin_step(const run_settings *settings, amp_monitor *monitor, bool is_last)
{
    if (is_last && settings->report)
        amp_monitor_watch_next(monitor, false);
    amp_monitor_begin(monitor);
}

bool diagnosis_wants_forward_again(const run_settings *settings, amp_monitor *monitor,
                                   const amp_tensor *loss)
{
    if (!settings->report || !loss || isfinite(amp_item(loss)) || first_fault(monitor).step)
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

/* ---- Each rank sees only its share of a batch. All must make these calls together. ---- */

/* The lowest of the ranks that met inf or NaN first, or else rank 0. */
static int32_t rank_at_fault(amp_monitor *monitor)
{
    int64_t step = first_fault(monitor).step;
    double never = 0x1p62, own_rank = amp_comm_rank(amp_comm_world());
    double claim = step ? (double)step * ranks_count() + own_rank : never;
    return ranks_reduce(&claim, 1, AMP_COMM_MIN) && claim < never
               ? (int32_t)fmod(claim, ranks_count())
               : 0;
}

/* That rank's `text`, for the caller to free; or NULL. */
static char *text_of_rank(int32_t rank, const char *text)
{
    bool is_ours = text && rank == amp_comm_rank(amp_comm_world());
    double bytes = is_ours ? (double)strlen(text) + 1 : 1;
    if (!ranks_reduce(&bytes, 1, AMP_COMM_MAX))
        return NULL;
    int64_t count = (int64_t)bytes / (int64_t)sizeof count + 1;
    char *words = allocate(count, sizeof count);
    if (!words)
        return NULL;
    memcpy(words, is_ours ? text : "", is_ours ? (size_t)bytes : 1);
    amp_scope scope = amp_scope_begin();
    amp_tensor *shared = amp_from_data(words, &count, 1, AMP_INT64, "cpu");
    amp_comm_broadcast(amp_comm_world(), shared, rank);
    amp_tensor_read(shared, words, AMP_INT64, count);
    if (amp_scope_end(scope) == AMP_OK)
        return words;
    free(words);
    return NULL;
}

const char *diagnosis_cause(amp_monitor *replayed)
{
    static char cause[2048];
    stopped_for_overflow = true;
    int32_t rank = rank_at_fault(replayed);
    char *told = text_of_rank(rank, first_fault(replayed).text);
    if (!told)
        return amp_error_message();
    if (!*told)
        snprintf(cause, sizeof cause, "Every op of the batch is finite: the gradients overflow %s.",
                 ranks_count() > 1 ? "in the exchange, or when they are unscaled"
                                   : "when they are unscaled");
    else if (ranks_count() > 1)
        snprintf(cause, sizeof cause, "The cause is in rank %d's share of the batch. %s", rank,
                 told);
    else
        snprintf(cause, sizeof cause, "%s", told);
    free(told);
    return cause;
}

/* ---- The report ---- */

bool diagnosis_save(const run_settings *settings, const char *const *runs, int32_t count)
{
    const char *data = settings->data ? settings->data : "random data", *slash = strrchr(data, '/');
    char title[PATH_MAX];
    snprintf(title, sizeof title, "%s on %s", settings->model->name,
             slash && slash[1] ? slash + 1 : data);
    return succeeded(amp_report_save(settings->report, title, runs, count));
}

/* The other ranks got its inf or NaN with the gradients, and know nothing of the cause. */
static bool finish_as_rank(const run_settings *settings, amp_monitor *monitor, bool ended_well,
                           int32_t rank)
{
    char name[64];
    snprintf(name, sizeof name, "%s, rank %d", settings->precision->name, rank);
    char *summary = text_of_rank(rank, amp_monitor_summary(monitor));
    char *theirs = text_of_rank(rank, amp_monitor_json(monitor));
    json_t *run = theirs ? json_loads(theirs, 0, NULL) : NULL;
    json_object_set_new(run, "name", json_string(name));
    char *renamed = json_dumps(run, JSON_REAL_PRECISION(8));
    if (summary && ended_well)
        fprintf(stderr, "%s: %s\n", name, summary);
    bool saved = !ranks_is_first() || diagnosis_save(settings, (const char *[]){renamed}, 1);
    json_decref(run);
    free(renamed);
    free(theirs);
    free(summary);
    return saved;
}

bool diagnosis_finish(const run_settings *settings, amp_monitor *monitor, bool ended_well)
{
    if (!settings->report || !monitor)
        return true;
    int32_t rank = ended_well || stopped_for_overflow ? rank_at_fault(monitor) : 0;
    if (rank > 0)
        return finish_as_rank(settings, monitor, ended_well, rank);
    const char *summary = ended_well ? amp_monitor_summary(monitor) : NULL;
    if (summary)
        fprintf(stderr, "%s: %s\n", settings->precision->name, summary);
    const char *run = amp_monitor_json(monitor);
    return !ranks_is_first() || diagnosis_save(settings, &run, 1);
}
