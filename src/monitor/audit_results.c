/* An audit's results as a struct, as text and as JSON. */
#include "base/options.h"
#include "monitor/audit.h"
#include "monitor/text.h"

#include <inttypes.h>

enum { RANKS_TOLD = 10, COLUMN = 10 };

static void tell_errors(text *out, trial_errors errors)
{
    text_add(out, "the output is off by ");
    text_add_percent(out, errors.output);
    text_add(out, " and the gradients by ");
    text_add_percent(out, errors.gradient);
}

static void tell_path(text *out, const char *path)
{
    text_add_name(out, *path ? path : "(the model itself)");
}

static void tell_column(text *out, double error)
{
    int64_t start = out->length;
    text_add_percent(out, error);
    text_add(out, "%*s", COLUMN - (int)(out->length - start), "");
}

static void tell_ranking(const amp_audit *self, text *out)
{
    if (self->ranked_count > 0)
        text_add(out, "\n\nThe error that each module adds alone:\n  output    gradient  module");
    for (int64_t i = 0; i < self->ranked_count && i < RANKS_TOLD; i++) {
        text_add(out, "\n  ");
        tell_column(out, self->ranking[i].errors.output);
        tell_column(out, self->ranking[i].errors.gradient);
        tell_path(out, self->outline.places[self->ranking[i].place].path);
    }
    if (self->ranked_count > RANKS_TOLD)
        text_add(out, "\n  and %" PRId64 " more", self->ranked_count - RANKS_TOLD);
}

static char *summary_of(const amp_audit *self)
{
    text out = {0};
    text_add(&out, "Under %s autocast%s, ", amp_dtype_name(self->dtype),
             self->has_float8 ? " with float8 layers" : "");
    tell_errors(&out, self->before);
    text_add(&out, "; the tolerance is ");
    text_add_percent(&out, self->tolerance);
    text_add(&out, ".\n%s", audit_accepts(self, self->before) ? "No override is needed." : "");
    for (int64_t i = 0; i < self->chosen_count; i++) {
        text_add(&out, "%s", i == 0 ? "Override to fp32: " : ", ");
        tell_path(&out, self->paths[i]);
    }
    if (self->chosen_count > 0) {
        text_add(&out, ".\nThen ");
        tell_errors(&out, self->after);
        text_add(&out, ".%s", audit_accepts(self, self->after) ? "" : "\n");
    }
    if (!audit_accepts(self, self->after))
        text_add(&out, "No override of a module is enough: the error comes from ops outside the "
                       "model, or from overrides of ops.");
    tell_ranking(self, &out);
    return text_finish(&out);
}

static char *json_of(const amp_audit *self)
{
    json_t *ranking = json_array(), *overrides = json_array();
    for (const ranked_module *next = self->ranking; next < self->ranking + self->ranked_count;
         next++)
        ranking =
            json_with(ranking, json_pack("{so so so}", "path",
                                         json_text(self->outline.places[next->place].path),
                                         "output_error", json_finite(next->errors.output),
                                         "gradient_error", json_finite(next->errors.gradient)));
    for (int64_t i = 0; i < self->chosen_count; i++)
        overrides = json_with(overrides, json_text(self->paths[i]));
    return json_finish(
        json_pack("{ss sf so so so so so sb so}", "dtype", amp_dtype_name(self->dtype), "tolerance",
                  self->tolerance, "output_error", json_finite(self->before.output),
                  "gradient_error", json_finite(self->before.gradient), "overrides", overrides,
                  "overridden_output_error", json_finite(self->after.output),
                  "overridden_gradient_error", json_finite(self->after.gradient),
                  "within_tolerance", audit_accepts(self, self->after), "ranking", ranking));
}

amp_status audit_describe(amp_audit *self)
{
    self->summary = summary_of(self);
    self->json = json_of(self);
    return error_stuck();
}

amp_status amp_audit_get_result(const amp_audit *audit, amp_audit_result *result, size_t size)
{
    const char *call = "audit_get_result";
    TRY(require_handle(audit, call, "the audit"));
    amp_audit_result ours = {.output_error = audit->before.output,
                             .gradient_error = audit->before.gradient,
                             .overridden_output_error = audit->after.output,
                             .overridden_gradient_error = audit->after.gradient,
                             .overrides = audit->paths,
                             .override_count = audit->chosen_count,
                             .within_tolerance = audit_accepts(audit, audit->after)};
    return sized_write(call, result, size, &ours, sizeof ours);
}

const char *amp_audit_summary(const amp_audit *audit)
{
    return require_handle(audit, "audit_summary", "the audit") == AMP_OK ? audit->summary : NULL;
}

const char *amp_audit_json(const amp_audit *audit)
{
    return require_handle(audit, "audit_json", "the audit") == AMP_OK ? audit->json : NULL;
}
