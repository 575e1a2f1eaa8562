/* The monitor of a run, and its report. Every run has a monitor, which without a report watches
 * only a batch that is replayed. */
#include "base/json.h"
#include "trainer/ranks.h"
#include "trainer/trainer.h"

#include <math.h>

amp_monitor *monitor_new(const amp_trainer *self)
{
    const amp_trainer_options *given = &self->options.given;
    amp_monitor_options options;
    amp_monitor_options_init(&options, sizeof options);
    options.every = given->report ? given->monitor_every : 0;
    options.steps_done = self->step;
    options.scaler = self->scaler;
    options.name = self->options.precision.name;
    return amp_monitor_new(amp_model_module(self->model), &options);
}

/* The earliest finding of inf or NaN; its step is 0 if there is none. */
static amp_finding first_nonfinite(amp_monitor *monitor)
{
    amp_finding first;
    bool found = amp_monitor_finding_count(monitor) > 0 &&
                 amp_monitor_get_finding(monitor, 0, &first, sizeof first) == AMP_OK;
    return found && isnan(first.share) ? first : (amp_finding){0};
}

bool has_found_nonfinite(amp_monitor *monitor)
{
    return first_nonfinite(monitor).step != 0;
}

/* The lowest of the ranks that met inf or NaN first, or else rank 0. The others got it with the
 * gradients, and know nothing of the cause. */
static int32_t rank_at_fault(amp_monitor *monitor)
{
    int64_t step = first_nonfinite(monitor).step;
    double never = 0x1p62, claim = step ? (double)step * rank_count() + own_rank() : never;
    return ranks_reduce(&claim, 1, AMP_COMM_MIN) == AMP_OK && claim < never
               ? (int32_t)fmod(claim, rank_count())
               : 0;
}

amp_text *overflow_cause(amp_monitor *replayed)
{
    int32_t rank = rank_at_fault(replayed);
    amp_text *told = text_of_rank(rank, first_nonfinite(replayed).text);
    if (told && told->size == 0)
        return text_format("Every op of the batch is finite: the gradients overflow %s.",
                           rank_count() > 1 ? "in the all-reduce, or when they are unscaled"
                                            : "when they are unscaled");
    if (told && rank_count() > 1)
        return text_format("The cause is in rank %d's share of the batch. %s", rank, told->data);
    return told;
}

/* ---- The report ---- */

static amp_text *renamed(const amp_text *run, const amp_text *name)
{
    json_t *json = run && name ? json_object_from_text(run->data, run->size, "the monitor") : NULL;
    if (!json)
        return NULL;
    json_object_set_new(json, "name", json_string(name->data));
    char *text = json_dumps(json, JSON_REAL_PRECISION(8));
    amp_text *result =
        text ? text_format("%s", text) : FAIL_NULL(AMP_ERR_MEMORY, "out of memory for the report");
    free(text);
    json_decref(json);
    return result;
}

amp_status write_report(amp_trainer *self, bool all_ranks_are_here)
{
    const char *path = self->options.given.report, *precision = self->options.precision.name;
    if (!path)
        return AMP_OK;
    int32_t rank = all_ranks_are_here ? rank_at_fault(self->monitor) : 0;
    const char *name = precision, *summary = NULL, *run = NULL;
    if (rank > 0) {
        const amp_text *with_rank = text_format("%s, rank %d", precision, rank);
        name = amp_text_data(with_rank);
        summary = amp_text_data(text_of_rank(rank, amp_monitor_summary(self->monitor)));
        run =
            amp_text_data(renamed(text_of_rank(rank, amp_monitor_json(self->monitor)), with_rank));
    } else {
        summary = amp_monitor_summary(self->monitor);
    }
    TRY(amp_error_stuck());
    amp_release(self->findings);
    self->findings = amp_retain(text_format("%s: %s", name, summary));
    if (own_rank() != 0)
        return amp_error_stuck();
    run = run ? run : amp_monitor_json(self->monitor);
    return amp_report_save(
        path, self->options.given.title ? self->options.given.title : "Training run", &run, 1);
}
