/* A monitor's results as structs, as text and as JSON. */
#include "base/memory.h"
#include "base/options.h"
#include "monitor/monitor.h"
#include "monitor/text.h"

#include <inttypes.h>
#include <string.h>

enum { TOLD_OF_EACH_KIND = 3 };

static const char *const kind_names[FINDING_KINDS] = {
    "data",      "weights",      "forward_overflow", "backward_overflow", "invalid_operation",
    "underflow", "lost_updates", "float8_clipped",   "float8_flushed",    "quantization_error"};

static amp_status catch_up(const char *call, amp_monitor *self)
{
    TRY(require_handle(self, call, "the monitor"));
    return findings_refresh(self);
}

static amp_finding finding_from(const amp_monitor *self, const monitor_event *what,
                                const char *told)
{
    const list_entry *state = self->outline.state->entries;
    amp_finding finding = {.kind = what->kind,
                           .dtype = what->dtype,
                           .step = what->step,
                           .module = self->outline.modules[what->module_index].path,
                           .op = what->op[0] ? what->op : NULL,
                           .parameter = what->parameter >= 0 ? state[what->parameter].name : NULL,
                           .text = told,
                           .share = lost_share(what->counts),
                           .input_count = what->input_count,
                           .in_backward = what->in_backward};
    memcpy(finding.input_magnitudes, what->magnitudes, sizeof what->magnitudes);
    return finding;
}

int64_t amp_monitor_finding_count(amp_monitor *monitor)
{
    return catch_up("monitor_finding_count", monitor) == AMP_OK ? monitor->finding_count : -1;
}

amp_status amp_monitor_get_finding(amp_monitor *monitor, int64_t index, amp_finding *finding,
                                   size_t size)
{
    const char *call = "monitor_get_finding";
    TRY(catch_up(call, monitor));
    if (index < 0 || index >= monitor->finding_count)
        return FAIL(AMP_ERR_INDEX, "%s: there is no finding %" PRId64 "; the monitor has %" PRId64,
                    call, index, monitor->finding_count);
    const listed_finding *listed = &monitor->findings[index];
    amp_finding ours = finding_from(monitor, &listed->what, listed->text);
    return sized_write(call, finding, size, &ours, sizeof ours);
}

static const char *keep(amp_monitor *self, char *made)
{
    free(self->text);
    return self->text = made;
}

/* ---- Text ---- */

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void list_findings(const amp_monitor *self, text *out)
{
    for (int64_t first = 0, end = 0; first < self->finding_count; first = end) {
        amp_finding_kind kind = self->findings[first].what.kind;
        for (; end < self->finding_count && self->findings[end].what.kind == kind; end++)
            if (end - first < TOLD_OF_EACH_KIND)
                text_add(out, "\n- %s", self->findings[end].text);
        if (end - first > TOLD_OF_EACH_KIND)
            text_add(out, "\n- And %" PRId64 " more of that kind.",
                     end - first - TOLD_OF_EACH_KIND);
    }
}

const char *amp_monitor_summary(amp_monitor *monitor)
{
    if (catch_up("monitor_summary", monitor) != AMP_OK)
        return NULL;
    text out = {0};
    int64_t count = monitor->finding_count;
    if (count == 0)
        text_add(&out, "No findings");
    else
        text_add(&out, "%" PRId64 " finding%s", count, plural(count));
    text_add(&out, " in %" PRId64 " watched step%s%s", monitor->watched_steps,
             plural(monitor->watched_steps), count ? ":" : ".");
    list_findings(monitor, &out);
    if (monitor_event_is_absorbed(&monitor->first_fault)) {
        char *told = monitor_event_describe(monitor, &monitor->first_fault);
        out.failed = out.failed || !told;
        text_add(&out, "\n%s", told ? told : "");
        free(told);
    }
    return keep(monitor, text_finish(&out));
}

/* ---- JSON ---- */

static json_t *finding_json(const amp_monitor *self, const monitor_event *what, const char *told)
{
    amp_finding finding = finding_from(self, what, told);
    json_t *magnitudes = json_array();
    for (int32_t i = 0; i < finding.input_count; i++)
        magnitudes = json_with(magnitudes, json_finite(finding.input_magnitudes[i]));
    return json_pack("{ss sI so so sb so ss so so ss}", "kind", kind_names[finding.kind], "step",
                     (json_int_t)finding.step, "module", json_text(finding.module), "op",
                     json_text(finding.op), "in_backward", finding.in_backward, "parameter",
                     json_text(finding.parameter), "dtype", amp_dtype_name(finding.dtype),
                     "input_magnitudes", magnitudes, "share", json_finite(finding.share), "text",
                     told);
}

static json_t *first_fault_json(const amp_monitor *self)
{
    if (!self->first_fault.step)
        return json_null();
    char *told = monitor_event_describe(self, &self->first_fault);
    json_t *fault = finding_json(self, &self->first_fault, told);
    free(told);
    return fault;
}

static json_t *count_json(double estimate)
{
    return json_integer(llround(fmin(estimate, 0x1p62)));
}

static json_t *histogram_json(const histogram *values)
{
    if (values->narrowest == AMP_DTYPE_DEFAULT)
        return json_null();
    int32_t first = 0, end = EXPONENTS;
    while (end > 0 && values->counts[end - 1] == 0)
        end--;
    while (first < end && values->counts[first] == 0)
        first++;
    json_t *counts = json_array();
    for (int32_t i = first; i < end; i++)
        counts = json_with(counts, count_json(values->counts[i]));
    return json_pack("{ss si so so so so}", "dtype", amp_dtype_name(values->narrowest),
                     "lowest_exponent", end ? LOWEST_EXPONENT + first : 0, "counts", counts,
                     "zeros", count_json(values->zeros), "nonfinite", count_json(values->nonfinite),
                     "largest", json_finite(values->largest));
}

static json_t *module_json(const amp_monitor *self, int64_t index, loss_counts updates)
{
    const module_entry *where = &self->outline.modules[index];
    const module_stats *stats = &self->modules[index];
    return json_pack("{so so so so so so so so so}", "path", json_text(where->path), "type",
                     json_text(where->module ? where->module->def.name : NULL), "activations",
                     histogram_json(&stats->activations), "gradients",
                     histogram_json(&stats->gradients), "underflow_share",
                     json_finite(lost_share(stats->underflow.total)), "float8_clipped_share",
                     json_finite(lost_share(stats->clipped.total)), "float8_flushed_share",
                     json_finite(lost_share(stats->flushed.total)), "lost_update_share",
                     json_finite(lost_share(updates)), "quantization_error",
                     json_finite(lost_share(stats->inexact.counts)));
}

/* What lies outside the model, such as the loss, comes last. */
static json_t *modules_json(const amp_monitor *self)
{
    const outline *model = &self->outline;
    loss_counts *updates = memory_new((size_t)model->count, sizeof *updates);
    if (!updates)
        return NULL;
    for (int64_t i = 0; i < model->state->count; i++)
        loss_counts_add(&updates[model->owners[i]], self->updates[i].counts);
    json_t *modules = json_array();
    for (int64_t i = ROOT; i <= model->count; i++)
        modules =
            json_with(modules, module_json(self, i % model->count, updates[i % model->count]));
    free(updates);
    return modules;
}

static json_t *mean_json(metric_sum values)
{
    return json_finite(values.count > 0 ? values.sum / values.count : NAN);
}

/* Takes over `all`, and adds each metric's series, and its initial value under "initial". */
static json_t *with_metrics(json_t *all, const history *past)
{
    json_t *initial = json_object();
    int failures = 0;
    for (int metric = 0; metric < METRICS; metric++) {
        json_t *series = json_array();
        for (int64_t i = 0; i < past->count; i++)
            series = json_with(series, mean_json(past->points[i].metrics[metric]));
        failures |= json_object_set_new(all, metric_keys[metric], series);
        failures |=
            json_object_set_new(initial, metric_keys[metric], mean_json(past->initial[metric]));
    }
    if ((json_object_set_new(all, "initial", initial) | failures) == 0)
        return all;
    json_decref(all);
    return NULL;
}

static json_t *history_json(const amp_monitor *self)
{
    enum { LOSS, LOW, HIGH, SCALE, SKIPPED, NONFINITE, SERIES };
    json_t *series[SERIES];
    for (int32_t i = 0; i < SERIES; i++)
        series[i] = json_array();
    for (int64_t i = 0; i < self->history.count; i++) {
        const history_point *point = &self->history.points[i];
        bool has_loss = point->finite > 0;
        json_t *values[SERIES] = {
            json_finite(has_loss ? point->loss_sum / (double)point->finite : NAN),
            json_finite(has_loss ? point->loss_low : NAN),
            json_finite(has_loss ? point->loss_high : NAN),
            json_finite(point->scale > 0 ? point->scale : NAN),
            json_integer(point->skipped),
            json_integer(point->nonfinite)};
        for (int32_t s = 0; s < SERIES; s++)
            series[s] = json_with(series[s], values[s]);
    }
    json_t *all = json_pack(
        "{sI so so so so so so}", "steps_per_point", (json_int_t)1 << self->history.doublings,
        "loss", series[LOSS], "loss_low", series[LOW], "loss_high", series[HIGH], "scale",
        series[SCALE], "skipped", series[SKIPPED], "nonfinite", series[NONFINITE]);
    return with_metrics(all, &self->history);
}

const char *amp_monitor_json(amp_monitor *monitor)
{
    if (catch_up("monitor_json", monitor) != AMP_OK)
        return NULL;
    json_t *findings = json_array();
    for (int64_t i = 0; i < monitor->finding_count; i++)
        findings = json_with(
            findings, finding_json(monitor, &monitor->findings[i].what, monitor->findings[i].text));
    json_t *all =
        json_pack("{si so sI sI sI so so so so}", "ampkit_monitor", MONITOR_JSON_VERSION, "name",
                  json_text(monitor->name), "first_step", (json_int_t)monitor->steps_before + 1,
                  "steps", (json_int_t)(monitor->step - monitor->steps_before), "watched_steps",
                  (json_int_t)monitor->watched_steps, "findings", findings, "first_nonfinite",
                  first_fault_json(monitor), "modules", modules_json(monitor), "history",
                  history_json(monitor));
    return keep(monitor, json_finish(all));
}
