/* Making a monitor, and deciding which steps it watches. */
#include "monitor/monitor.h"

#include "base/memory.h"
#include "base/options.h"
#include "base/region.h"
#include "scaler/floor.h"

#include <inttypes.h>

#define MOST_STEPS (INT64_MAX / 2)

static const amp_monitor_options defaults = {.every = 1, .name = "run"};
static _Thread_local amp_monitor *stepping; /* retained by the step's region */

void amp_monitor_options_init(amp_monitor_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

static void destroy_monitor(void *handle)
{
    amp_monitor *self = handle;
    findings_forget(self);
    outline_destroy(&self->outline);
    amp_release(self->scaler);
    free(self->findings);
    free(self->modules);
    free(self->updates);
    free(self->name);
    free(self->text);
}

static amp_status set_up(amp_monitor *self, amp_module *model, const amp_monitor_options *theirs)
{
    const char *call = "monitor_new";
    amp_monitor_options options = defaults;
    TRY(sized_read(call, &options, sizeof options, theirs));
    TRY(require_pointer(options.name, call, "the name"));
    if (options.every < 0 || options.steps_done < 0 || options.steps_done > MOST_STEPS)
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: every (%" PRId64 ") and steps_done (%" PRId64 ") must be counts, from 0",
                    call, options.every, options.steps_done);
    TRY(outline_build(call, &self->outline, model, options.outline));
    self->every = options.every;
    self->step = self->steps_before = options.steps_done;
    if (options.scaler && amp_scaler_is_enabled(options.scaler))
        self->scaler = amp_retain(options.scaler);
    self->least_scale = self->scaler ? fmax(scaler_floor(self->scaler), 1) : 1;
    self->name = memory_copy_text(options.name);
    self->modules = memory_new((size_t)self->outline.count, sizeof *self->modules);
    self->updates = memory_new((size_t)self->outline.state->count, sizeof *self->updates);
    return error_stuck();
}

amp_monitor *amp_monitor_new(amp_module *model, const amp_monitor_options *options)
{
    if (require_handle(model, "monitor_new", "the model") != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    amp_monitor *self = scope_adopt(object_new(sizeof *self, destroy_monitor));
    if (self)
        set_up(self, model, options);
    return scope_return(scope, self);
}

/* ---- Steps ---- */

bool monitor_is_in_step(void)
{
    return stepping != NULL;
}

static void leave_step(const void *saved)
{
    amp_monitor *self = *(amp_monitor *const *)saved;
    if (self->is_watching) {
        watch_end(self);
        findings_forget(self);
    }
    self->is_watching = false;
    stepping = NULL;
    atomic_store(&self->is_in_step, false);
    amp_release(self);
}

/* 0 with no scaler. */
static amp_status read_scale(const amp_monitor *self, double *scale)
{
    amp_scaler_state state = {0};
    if (self->scaler)
        TRY(amp_scaler_get_state(self->scaler, &state, sizeof state));
    *scale = state.scale;
    return AMP_OK;
}

/* Until leave_step(), no other thread gets this far. */
static amp_status claim(amp_monitor *self)
{
    TRY(require_handle(self, "monitor_begin", "the monitor"));
    if (stepping)
        return FAIL(AMP_ERR_STATE, "monitor_begin: a monitor's step is open on this thread");
    if (atomic_exchange(&self->is_in_step, true))
        return FAIL(AMP_ERR_STATE, "monitor_begin: this monitor's step is open on another thread; "
                                   "give each thread a monitor of its own");
    if (region_open(leave_step, (const void *)&self, sizeof(amp_monitor *)) != AMP_OK) {
        atomic_store(&self->is_in_step, false);
        return error_last();
    }
    stepping = amp_retain(self);
    return AMP_OK;
}

static amp_status enter_step(amp_monitor *self)
{
    TRY(claim(self));
    int64_t done = self->step - self->steps_before;
    bool is_due = self->watches_next || (self->every > 0 && done % self->every == 0);
    double scale = 0;
    self->watch.failure = AMP_OK;
    if (is_due && (read_scale(self, &scale) != AMP_OK || watch_begin(self, scale) != AMP_OK)) {
        region_close(leave_step);
        return error_last();
    }
    self->step += !(self->repeats_next && done > 0);
    if (is_due && self->latest_watched != self->step) {
        self->latest_watched = self->step;
        self->watched_steps++;
    }
    self->is_watching = is_due;
    self->watches_next = self->repeats_next = false;
    return AMP_OK;
}

amp_status amp_monitor_begin(amp_monitor *monitor)
{
    amp_status status = enter_step(monitor);
    return status == AMP_OK ? AMP_OK : region_failed(leave_step, status);
}

amp_status amp_monitor_end(amp_monitor *monitor)
{
    /* After a begin that failed in a scope, this closes the placeholder that it left. */
    bool may_close = monitor == stepping || error_stuck() != AMP_OK;
    bool closed = may_close && region_close(leave_step);
    TRY(require_handle(monitor, "monitor_end", "the monitor"));
    if (!closed)
        return FAIL(AMP_ERR_STATE, "monitor_end: this monitor has no step open on this thread");
    if (monitor->watch.failure != AMP_OK)
        return FAIL(monitor->watch.failure, "monitor_end: the watching was cut short: %s",
                    monitor->watch.failure_message);
    return AMP_OK;
}

amp_status amp_monitor_watch_next(amp_monitor *monitor, bool again)
{
    TRY(require_handle(monitor, "monitor_watch_next", "the monitor"));
    monitor->watches_next = true;
    monitor->repeats_next = again;
    return AMP_OK;
}

amp_status amp_monitor_record(amp_monitor *monitor, double loss)
{
    TRY(require_handle(monitor, "monitor_record", "the monitor"));
    if (monitor->step == monitor->steps_before)
        return FAIL(AMP_ERR_STATE, "monitor_record: no step has begun yet");
    double scale = 0;
    amp_status status = read_scale(monitor, &scale);
    bool skipped = monitor->scaler && !amp_scaler_last_step_applied(monitor->scaler);
    history_add(&monitor->history, monitor->step - monitor->steps_before - 1, loss, scale, skipped);
    return status;
}

amp_status amp_monitor_record_metric(amp_monitor *monitor, amp_metric metric, double value)
{
    TRY(require_handle(monitor, "monitor_record_metric", "the monitor"));
    if ((uint32_t)metric >= METRICS)
        return FAIL(AMP_ERR_ARGUMENT, "monitor_record_metric: there is no metric %d", (int)metric);
    history_add_metric(&monitor->history, monitor->step - monitor->steps_before - 1, metric, value);
    return AMP_OK;
}
