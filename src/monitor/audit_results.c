/* An audit's results as a struct, as text and as JSON. */
#include "base/options.h"
#include "monitor/audit.h"
#include "monitor/text.h"

#include <inttypes.h>

enum { RANKS_TOLD = 10, COLUMN = 10 };

static void describe_errors(text *out, trial_errors errors)
{
    text_add(out, "the output is off by ");
    text_add_percent(out, errors.output);
    text_add(out, " and the gradients by ");
    text_add_percent(out, errors.gradient);
}

static void describe_path(text *out, const char *path)
{
    text_add_name(out, *path ? path : "(the model itself)");
}

static void describe_column(text *out, double error)
{
    int64_t start = out->length;
    text_add_percent(out, error);
    text_add(out, "%*s", COLUMN - (int)(out->length - start), "");
}

static void describe_ranking(const amp_audit *self, text *out)
{
    if (self->ranked_count > 0)
        text_add(out, "\n\nThe error that each module adds alone:\n  output    gradient  module");
    for (int64_t i = 0; i < self->ranked_count && i < RANKS_TOLD; i++) {
        text_add(out, "\n  ");
        describe_column(out, self->ranking[i].errors.output);
        describe_column(out, self->ranking[i].errors.gradient);
        describe_path(out, self->outline.modules[self->ranking[i].module_index].path);
    }
    if (self->ranked_count > RANKS_TOLD)
        text_add(out, "\n  and %" PRId64 " more", self->ranked_count - RANKS_TOLD);
}

static void describe_fix(text *out, const char *advice, const audit_fix *found)
{
    for (int64_t i = 0; i < found->count; i++) {
        text_add(out, "%s", i == 0 ? advice : ", ");
        describe_path(out, found->paths[i]);
    }
    if (found->count == 0)
        return;
    text_add(out, ".\nThen ");
    describe_errors(out, found->errors);
    text_add(out, ".");
}

static void describe_unquantized(const amp_audit *self, text *out)
{
    text_add(out, "\n\nWith no recipe, ");
    describe_errors(out, self->without_recipes);
    text_add(out, ".\n%s", self->unquantized.count == 0 ? "Every layer can keep its recipe." : "");
    describe_fix(
        out, self->dtype == AMP_BFLOAT16 ? "Keep in bf16: " : "Keep in fp16: ", &self->unquantized);
}

static char *summary_of(const amp_audit *self)
{
    text out = {0};
    text_add(&out, "Under %s autocast", amp_dtype_name(self->dtype));
    if (self->recipe)
        text_add(&out, " with %s layers", self->recipe);
    text_add(&out, ", ");
    describe_errors(&out, self->before);
    text_add(&out, "; the tolerance is ");
    text_add_percent(&out, self->tolerance);
    text_add(&out, ".\n%s", audit_accepts(self, self->before) ? "No override is needed." : "");
    describe_fix(&out, "Override to fp32: ", &self->overrides);
    if (self->overrides.count > 0 && !audit_accepts(self, self->overrides.errors))
        text_add(&out, "\n");
    if (!audit_accepts(self, self->overrides.errors))
        text_add(&out, "No override of a module is enough: the error comes from ops outside the "
                       "model, or from overrides of ops.");
    if (self->recipe)
        describe_unquantized(self, &out);
    describe_ranking(self, &out);
    return text_finish(&out);
}

static json_t *paths_json(const audit_fix *found)
{
    json_t *paths = json_array();
    for (int64_t i = 0; i < found->count; i++)
        paths = json_with(paths, json_text(found->paths[i]));
    return paths;
}

static char *json_of(const amp_audit *self)
{
    json_t *ranking = json_array();
    for (const ranked_module *next = self->ranking; next < self->ranking + self->ranked_count;
         next++)
        ranking =
            json_with(ranking, json_pack("{so so so}", "path",
                                         json_text(self->outline.modules[next->module_index].path),
                                         "output_error", json_finite(next->errors.output),
                                         "gradient_error", json_finite(next->errors.gradient)));
    return json_finish(json_pack(
        "{ss sf so so so so so sb so so so so}", "dtype", amp_dtype_name(self->dtype), "tolerance",
        self->tolerance, "output_error", json_finite(self->before.output), "gradient_error",
        json_finite(self->before.gradient), "overrides", paths_json(&self->overrides),
        "overridden_output_error", json_finite(self->overrides.errors.output),
        "overridden_gradient_error", json_finite(self->overrides.errors.gradient),
        "within_tolerance", audit_accepts(self, self->overrides.errors), "unquantized",
        paths_json(&self->unquantized), "unquantized_output_error",
        json_finite(self->unquantized.errors.output), "unquantized_gradient_error",
        json_finite(self->unquantized.errors.gradient), "ranking", ranking));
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
                             .overridden_output_error = audit->overrides.errors.output,
                             .overridden_gradient_error = audit->overrides.errors.gradient,
                             .overrides = audit->overrides.paths,
                             .override_count = audit->overrides.count,
                             .within_tolerance = audit_accepts(audit, audit->overrides.errors),
                             .unquantized = audit->unquantized.paths,
                             .unquantized_count = audit->unquantized.count,
                             .unquantized_output_error = audit->unquantized.errors.output,
                             .unquantized_gradient_error = audit->unquantized.errors.gradient};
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
