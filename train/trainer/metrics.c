/* What a run records of its steps and validations: the history, the log and the result. */
#include "base/json.h"
#include "trainer/ranks.h"
#include "trainer/trainer.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* Enough for a float32 to be read back exactly. */
enum { SIGNIFICANT_DIGITS = 10 };

/* ---- The log ---- */

/* A run that was killed may have left half a line. */
static void end_last_line(FILE *log)
{
    bool is_cut = fseek(log, -1, SEEK_END) == 0 && fgetc(log) != '\n';
    if (fseek(log, 0, SEEK_END) == 0 && is_cut)
        fputc('\n', log);
}

amp_status open_log(amp_trainer *self)
{
    const amp_trainer_options *given = &self->options.given;
    if (!given->log || self->log || own_rank() != 0)
        return AMP_OK;
    bool appends = given->resume && is_metrics_log(given->log);
    self->log = fopen(given->log, appends ? "a+e" : "we");
    if (!self->log)
        return FAIL(AMP_ERR_IO, "%s: cannot be written: %s", given->log, strerror(errno));
    if (appends)
        end_last_line(self->log);
    return AMP_OK;
}

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *log_line(const amp_trainer *self, const amp_event *event)
{
    json_int_t step = event->step;
    if (event->kind == AMP_EVENT_VALIDATION)
        return json_pack("{sI so so*}", "step", step, "validation_loss", number(event->loss),
                         "accuracy", isnan(event->accuracy) ? NULL : json_real(event->accuracy));
    return json_pack("{sI so so so so so}", "step", step, "loss", number(event->loss), "lr",
                     number(event->lr), "step_ms", number(1e3 * event->seconds),
                     "tokens_per_second", number(event->tokens / event->seconds), "loss_scale",
                     number(amp_scaler_get_scale(self->scaler)));
}

/* A full disk under the log must not cost the run. */
static void write_log(amp_trainer *self, const amp_event *event)
{
    json_t *line = log_line(self, event);
    if (json_dumpf(line, self->log, JSON_REAL_PRECISION(SIGNIFICANT_DIGITS)) != 0 ||
        fputc('\n', self->log) == EOF || fflush(self->log) != 0) {
        emit_warning("%s: cannot be written: %s; the run goes on without its log",
                     self->options.given.log, strerror(errno));
        fclose(self->log);
        self->log = NULL;
        self->options.given.log = NULL;
    }
    json_decref(line);
}

/* ---- Events ---- */

static amp_status record_step(amp_trainer *self, const amp_event *event)
{
    step_history *history = &self->history;
    TRY(RESERVE(history->losses, history->loss_capacity, history->count + 1));
    TRY(RESERVE(history->seconds, history->seconds_capacity, history->count + 1));
    history->losses[history->count] = event->loss;
    history->seconds[history->count++] = event->seconds;
    history->tokens += event->tokens;
    amp_monitor_record_metric(self->monitor, AMP_METRIC_LEARNING_RATE, event->lr);
    return amp_monitor_record_metric(self->monitor, AMP_METRIC_STEP_MS, 1e3 * event->seconds);
}

static amp_status record_validation(amp_trainer *self, const amp_event *event)
{
    if (event->step == 0)
        self->result.initial_validation_loss = event->loss;
    self->result.validation_loss = event->loss;
    self->result.accuracy = event->accuracy;
    return amp_monitor_record_metric(self->monitor, AMP_METRIC_VALIDATION_LOSS, event->loss);
}

amp_status record_event(amp_trainer *self, const amp_event *event)
{
    TRY(event->kind == AMP_EVENT_STEP ? record_step(self, event) : record_validation(self, event));
    if (self->log)
        write_log(self, event);
    return AMP_OK;
}

/* ---- The result ---- */

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts the values. */
static double median(double *values, int64_t count)
{
    if (count == 0)
        return NAN;
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The mean over the last tenth of the steps, since one batch's loss is mostly noise. */
static double final_loss(const step_history *history)
{
    int64_t count = (history->count + 9) / 10;
    double sum = 0;
    for (int64_t i = history->count - count; i < history->count; i++)
        sum += history->losses[i];
    return count ? sum / (double)count : NAN;
}

amp_status amp_trainer_get_result(amp_trainer *trainer, amp_trainer_result *result, size_t size)
{
    TRY(CHECK_HANDLE(trainer));
    step_history *history = &trainer->history;
    amp_trainer_result ours = trainer->result;
    double steps = history->count ? (double)history->count : NAN;
    ours.steps = history->count;
    ours.skipped_steps =
        history->count - (amp_optimizer_step_count(trainer->optimizer) - trainer->applied_before);
    ours.losses = history->losses;
    ours.final_loss = final_loss(history);
    ours.step_seconds = median(history->seconds, history->count);
    ours.tokens_per_second = history->tokens / steps / ours.step_seconds;
    ours.loss_scale = amp_scaler_get_scale(trainer->scaler);
    ours.sent_bytes = (bytes_sent() - trainer->sent_before) / steps;
    engines_summarize(&trainer->engines);
    ours.engines = trainer->engines.names;
    ours.engine_shares = trainer->engines.shares;
    ours.findings = trainer->findings ? trainer->findings->data : NULL;
    return WRITE_STRUCT(result, size, ours);
}
