/* Chooses which events to report as findings, and describes them. */
#include "base/memory.h"
#include "formats/limits.h"
#include "monitor/monitor.h"
#include "monitor/text.h"

#include <inttypes.h>

/* The least severity that is reported. Healthy runs lose many values, but only those that are too
 * small to matter. */
static const double thresholds[FINDING_KINDS] = {[AMP_FINDING_UNDERFLOW] = 0.01,
                                                 [AMP_FINDING_LOST_UPDATES] = 0.25,
                                                 [AMP_FINDING_FLOAT8_CLIPPED] = 0.01,
                                                 [AMP_FINDING_FLOAT8_FLUSHED] = 0.05};

/* ---- Sentences ---- */

typedef struct description {
    text text;
    const monitor_event *what;
    const char *path, *parameter, *dtype;
} description;

static void describe_op(description *self)
{
    text_add(&self->text, "%s", self->what->in_backward ? "the backward of " : "");
    text_add_name(&self->text, self->what->op);
    text_add(&self->text, " ");
    text_add_location(&self->text, self->path);
}

static void describe_magnitudes(description *self)
{
    int32_t count = self->what->input_count;
    for (int32_t i = 0; i < count; i++) {
        const char *first = count == 1 ? " Its input reaches " : " Its inputs reach ";
        const char *later = i == count - 1 ? " and " : ", ";
        text_add(&self->text, "%s%.3g%s", i == 0 ? first : later, self->what->magnitudes[i],
                 i == count - 1 ? "." : "");
    }
}

static const char *nonfinite_name(const monitor_event *what)
{
    return what->worst == NOT_A_NUMBER ? "NaN" : "inf";
}

static void describe_data(description *self)
{
    text_add(&self->text, "the data held %s when it reached ", nonfinite_name(self->what));
    describe_op(self);
    text_add(&self->text,
             ", as input %d. No precision or loss scale cures that: check the batch and how it is "
             "prepared.",
             self->what->nonfinite_input);
}

static void describe_weights(description *self)
{
    text_add(&self->text, "\"");
    text_add_name(&self->text, self->parameter);
    text_add(&self->text, "\" already held %s when it was read by ", nonfinite_name(self->what));
    describe_op(self);
    text_add(&self->text, "%s",
             self->what->follows_healthy_step
                 ? ". No op of the step before made it, so that step's update did, or another "
                   "rank's gradients, or code between the steps. If it was the update, lower the "
                   "learning rate or keep the weights in float32."
                 : ". An earlier step or a loaded file put it there: watch every step to find "
                   "which, or lower the learning rate.");
}

/* Returns whether a wider type would have held it. */
static bool describe_overflow(description *self)
{
    describe_op(self);
    text_add(&self->text, " overflowed %s", self->dtype);
    double max = float_limits_of(self->what->dtype).max;
    bool is_narrow = max < 1e38;
    if (is_narrow)
        text_add(&self->text, ", which ends at %g", max);
    text_add(&self->text, ".");
    describe_magnitudes(self);
    return is_narrow;
}

static void describe_forward_overflow(description *self)
{
    bool is_narrow = describe_overflow(self);
    text_add(&self->text, " No loss scale cures an overflow in the forward pass: %s.",
             is_narrow ? "use bfloat16, override it to fp32, or lower the learning rate if the "
                         "values have grown in training"
                       : "lower the learning rate, or scale the values down");
}

static void describe_backward_overflow(description *self)
{
    bool is_narrow = describe_overflow(self);
    double scale = self->what->scale;
    if (monitor_event_is_absorbed(self->what))
        text_add(&self->text,
                 " The loss scale was %g. The scaler skips such a step and backs off, which is "
                 "normal.",
                 scale);
    else if (!is_narrow)
        text_add(&self->text, " The gradients have exploded: lower the learning rate.");
    else if (scale > 1)
        text_add(&self->text,
                 " The loss scale was at its minimum, %g: lower the scaler's min_scale, or use "
                 "bfloat16.",
                 scale);
    else if (scale > 0)
        text_add(&self->text,
                 " The loss scale was down to %g, so the gradients themselves are too large: lower "
                 "the learning rate, or use bfloat16.",
                 scale);
    else
        text_add(&self->text, " Use a gradient scaler, which backs off, and give it to the monitor "
                              "too; or use bfloat16.");
}

static void describe_invalid(description *self)
{
    describe_op(self);
    text_add(&self->text, " made %s from finite values, as log(0), 0 / 0 and sqrt(-1) do.",
             nonfinite_name(self->what));
    describe_magnitudes(self);
    text_add(&self->text, " No loss scale cures that: keep its inputs in range, with a clamp or an "
                          "epsilon that their dtype can hold.");
}

/* As in "40% of the gradients (12% by magnitude) ". */
static void describe_shares(description *self, const char *things)
{
    text_add_percent(&self->text, lost_share(self->what->counts));
    text_add(&self->text, " of the %s ", things);
    if (lost_share(self->what->counts) == 1)
        return;
    text_add(&self->text, "(");
    text_add_percent(&self->text, lost_l1_share(self->what->counts));
    text_add(&self->text, " by magnitude) ");
}

static void describe_underflow(description *self)
{
    describe_shares(self, "gradients");
    text_add(&self->text, "from ");
    describe_op(self);
    text_add(&self->text, " underflowed to 0 in %s. ", self->dtype);
    if (self->what->scale > 0)
        text_add(&self->text, "The loss scale was %g: let it grow higher, or use bfloat16.",
                 self->what->scale);
    else
        text_add(&self->text, "Scale the loss with a gradient scaler, or use bfloat16.");
}

static void describe_lost_updates(description *self)
{
    describe_shares(self, "updates");
    text_add(&self->text, "to \"");
    text_add_name(&self->text, self->parameter);
    text_add(&self->text,
             "\" rounded away: they are below half the spacing of %s at its values. Switch on the "
             "optimizer's stochastic rounding, or keep the weights in float32.",
             self->dtype);
}

static const char *float8_loss_name(const monitor_event *what)
{
    if (what->kind == AMP_FINDING_FLOAT8_CLIPPED)
        return "were clipped. Scale them down before the cast";
    if (what->has_blocks)
        return "were flushed to 0, since outliers set their blocks' scales. Clamp the outliers";
    if (what->float8_scales == 0)
        return "were flushed to 0. Scale them up before the cast";
    return what->float8_scales == 1
               ? "were flushed to 0, since a few outliers set the scale. Use row-wise scales"
               : "were flushed to 0, since outliers set their rows' scales. Clamp the outliers";
}

static void describe_float8(description *self)
{
    describe_shares(self, "values");
    text_add(&self->text, "of a %s pass's cast to %s ",
             self->what->in_backward ? "backward" : "forward", self->dtype);
    text_add_location(&self->text, self->path);
    text_add(&self->text, " %s, or leave the module out of %s.", float8_loss_name(self->what),
             self->what->has_blocks ? "the recipe" : "float8");
}

static void describe_quantization_error(description *self)
{
    describe_op(self);
    text_add(&self->text, " was off by ");
    text_add_percent(&self->text, monitor_event_severity(self->what));
    text_add(&self->text, " under the recipe %s, where over ", self->what->recipe);
    text_add_percent(&self->text, self->what->error_limit);
    text_add(&self->text,
             " is unusual. Leave the layer out of the conversion, so that it stays in 16 bits.");
}

char *monitor_event_describe(const amp_monitor *self, const monitor_event *what)
{
    static void (*const tellers[FINDING_KINDS])(description *) = {describe_data,
                                                                  describe_weights,
                                                                  describe_forward_overflow,
                                                                  describe_backward_overflow,
                                                                  describe_invalid,
                                                                  describe_underflow,
                                                                  describe_lost_updates,
                                                                  describe_float8,
                                                                  describe_float8,
                                                                  describe_quantization_error};
    description told = {
        .what = what,
        .path = self->outline.modules[what->module_index].path,
        .parameter = what->parameter >= 0 ? self->outline.state->entries[what->parameter].name : "",
        .dtype = amp_dtype_name(what->dtype)};
    if (what->kind != AMP_FINDING_LOST_UPDATES) /* which is a sum over the steps */
        text_add(&told.text, "In step %" PRId64 ", ", what->step);
    tellers[what->kind](&told);
    return text_finish(&told.text);
}

/* ---- The list ---- */

void findings_forget(amp_monitor *self)
{
    while (self->finding_count > 0)
        free(self->findings[--self->finding_count].text);
    self->has_findings = false;
}

static amp_status consider(amp_monitor *self, const monitor_event *what)
{
    bool is_fault = (int)what->kind < FAULT_KINDS;
    double threshold = what->recipe ? what->error_limit : thresholds[what->kind];
    if (!what->step || !(is_fault || monitor_event_severity(what) >= threshold))
        return AMP_OK;
    TRY(RESERVE(self->findings, self->finding_capacity, self->finding_count + 1));
    char *told = monitor_event_describe(self, what);
    if (!told)
        return AMP_ERR_MEMORY;
    self->findings[self->finding_count++] = (listed_finding){*what, told};
    return AMP_OK;
}

static int by_urgency(const void *left, const void *right)
{
    const monitor_event *a = &((const listed_finding *)left)->what;
    const monitor_event *b = &((const listed_finding *)right)->what;
    if ((int)a->kind < FAULT_KINDS && (int)b->kind < FAULT_KINDS && a->step != b->step)
        return a->step < b->step ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (monitor_event_severity(a) != monitor_event_severity(b))
        return monitor_event_severity(a) > monitor_event_severity(b) ? -1 : 1;
    int64_t order = a->module_index != b->module_index ? a->module_index - b->module_index
                                                       : a->parameter - b->parameter;
    return (order > 0) - (order < 0);
}

amp_status findings_refresh(amp_monitor *self)
{
    if (self->has_findings)
        return AMP_OK;
    findings_forget(self);
    for (int32_t kind = 0; kind < FAULT_KINDS; kind++)
        TRY(consider(self, &self->faults[kind]));
    for (const module_stats *next = self->modules; next < self->modules + self->outline.count;
         next++) {
        TRY(consider(self, &next->underflow.worst));
        TRY(consider(self, &next->clipped.worst));
        TRY(consider(self, &next->flushed.worst));
        TRY(consider(self, &next->inexact));
    }
    /* Float32 weights lose updates too when a schedule ends, and there is no wider type to
     * suggest. */
    for (int64_t i = 0; i < self->outline.state->count; i++)
        if (dtype_is_below_float32(self->updates[i].dtype))
            TRY(consider(self, &self->updates[i]));
    if (self->finding_count > 1)
        qsort(self->findings, (size_t)self->finding_count, sizeof *self->findings, by_urgency);
    self->has_findings = !self->is_watching;
    return AMP_OK;
}
