/* The page's frame, its runs and its findings. */
#include "monitor/page/page.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

enum { MOST_NAMED = 12, MOST_KINDS = 16, LONGEST_TEXT = 2000 };

void put_text(page *self, const char *string)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    text mended = {0};
    text_add_cut(&mended, string ? string : "", LONGEST_TEXT);
    char *safe = text_finish(&mended);
    self->out.failed = self->out.failed || !safe;
    for (const char *next = safe; next && *next;) {
        int plain = (int)strcspn(next, special);
        PUT(self, "%.*s", plain, next);
        next += plain;
        if (*next)
            PUT(self, "%s", entities[strchr(special, *next++) - special]);
    }
    free(safe);
}

void put_path(page *self, const char *path)
{
    if (path && *path)
        put_text(self, path);
    else
        PUT(self, "%s", path ? "(the model itself)" : "(outside the model)");
}

void put_percent(page *self, double share)
{
    text percent = {0};
    text_add_percent(&percent, share);
    char *spelled = text_finish(&percent);
    self->out.failed = self->out.failed || !spelled;
    put_text(self, spelled);
    free(spelled);
}

void put_run_name(page *self, int32_t run)
{
    PUT(self, "<span class=\"run r%d\">", run);
    put_text(self, string_in(self->runs[run], "name"));
    PUT(self, "</span>");
}

void put_count(page *self, double count)
{
    if (!(count >= 1000 && count < 1e18)) {
        PUT(self, "%.0f", count);
        return;
    }
    put_count(self, floor(count / 1000));
    PUT(self, ",%03.0f", floor(fmod(count, 1000)));
}

static const json_t *findings_of(const json_t *run)
{
    return json_object_get(run, "findings");
}

static bool is_fault(const json_t *finding)
{
    return isnan(number_in(finding, "share"));
}

static double sum_of(const json_t *series)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(series); i++)
        sum += json_number_value(json_array_get(series, i));
    return sum;
}

/* ---- The top ---- */

static void put_header(page *self, const char *title)
{
    size_t count = 0;
    bool has_fault = false, has_nonfinite_loss = false;
    for (int32_t run = 0; run < self->run_count; run++) {
        const json_t *findings = findings_of(self->runs[run]);
        count += json_array_size(findings);
        has_fault =
            has_fault || (json_array_size(findings) && is_fault(json_array_get(findings, 0)));
        has_nonfinite_loss =
            has_nonfinite_loss || sum_of(series_of(self->runs[run], "nonfinite")) > 0;
    }
    PUT(self, "<header><div><p class=\"eyebrow\">ampkit &middot; mixed-precision report</p><h1>");
    put_text(self, title);
    PUT(self, "</h1></div>");
    if (count > 0)
        PUT(self, "<p class=\"status %s\">%zu finding%s</p>", has_fault ? "bad" : "warn", count,
            count == 1 ? "" : "s");
    else if (has_nonfinite_loss)
        PUT(self, "<p class=\"status warn\">Inf or NaN in a step that was not watched</p>");
    else
        PUT(self, "<p class=\"status good\">No findings</p>");
    PUT(self, "</header>\n");
}

/* The mean over the last tenth, since one batch's loss is mostly noise. */
static double final_loss(const json_t *run)
{
    const json_t *losses = series_of(run, "loss");
    size_t count = json_array_size(losses);
    double sum = 0, known = 0;
    for (size_t i = count - (count + 9) / 10; i < count; i++) {
        double loss = number_of(json_array_get(losses, i));
        bool is_gap =
            isnan(loss) && !json_integer_value(json_array_get(series_of(run, "nonfinite"), i));
        sum += is_gap ? 0 : loss;
        known += !is_gap;
    }
    return known > 0 ? sum / known : NAN;
}

static void put_figure(page *self, const char *label, double count)
{
    PUT(self, "<div><dt>%s</dt><dd>", label);
    put_count(self, count);
    PUT(self, "</dd></div>");
}

static void put_runs(page *self)
{
    PUT(self, "<div class=\"runs\">");
    for (int32_t i = 0; i < self->run_count; i++) {
        const json_t *run = self->runs[i];
        double loss = final_loss(run);
        PUT(self, "<section class=\"card\">");
        put_run_name(self, i);
        PUT(self, "<dl><div><dt>Final loss</dt><dd>");
        if (isfinite(loss))
            PUT(self, "%#.4g", loss);
        else
            PUT(self, "%s", json_array_size(series_of(run, "loss")) ? "not finite" : "&ndash;");
        PUT(self, "</dd></div>");
        put_figure(self, "Steps", number_in(run, "steps"));
        put_figure(self, "Skipped", sum_of(series_of(run, "skipped")));
        if (self->run_count == 1)
            put_figure(self, "Watched", number_in(run, "watched_steps"));
        PUT(self, "</dl></section>\n");
    }
    PUT(self, "</div>\n");
}

/* ---- Findings ---- */

static const char *heading_of(const json_t *finding)
{
    static const char *const headings[][2] = {{"data", "Inf or NaN in the data"},
                                              {"weights", "Inf or NaN in a weight"},
                                              {"forward_overflow", "Forward overflow"},
                                              {"backward_overflow", "Backward overflow"},
                                              {"invalid_operation", "Invalid operation"},
                                              {"underflow", "Gradients underflow"},
                                              {"lost_updates", "Updates round away"},
                                              {"float8_clipped", "Float8 values clipped"},
                                              {"float8_flushed", "Quantized values flushed"},
                                              {"quantization_error", "Large quantization error"}};
    const char *kind = string_in(finding, "kind");
    for (int32_t i = 0; kind && i < COUNT_OF(headings); i++)
        if (strcmp(kind, headings[i][0]) == 0)
            return headings[i][1];
    return "Finding";
}

/* The rest of a kind differ only in where they are, and how much. */
static void put_others(page *self, const json_t *findings, size_t first, size_t end)
{
    PUT(self, "<p class=\"also\">Also");
    for (size_t i = first; i < end && i < first + MOST_NAMED; i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *parameter = string_in(finding, "parameter");
        PUT(self, " <span><code>");
        put_path(self, parameter ? parameter : string_in(finding, "module"));
        PUT(self, "</code> ");
        put_percent(self, number_in(finding, "share"));
        PUT(self, "</span>");
    }
    if (end - first > MOST_NAMED)
        PUT(self, " and %zu more", end - first - MOST_NAMED);
    PUT(self, "</p>");
}

static void put_kind(page *self, int32_t run, size_t first, size_t end)
{
    const json_t *findings = findings_of(self->runs[run]), *worst = json_array_get(findings, first);
    PUT(self, "<li class=\"%s\"><div><b>%s</b>", is_fault(worst) ? "bad" : "warn",
        heading_of(worst));
    if (self->run_count > 1)
        put_run_name(self, run);
    PUT(self, "</div><div><p>");
    put_text(self, string_in(worst, "text"));
    PUT(self, "</p>");
    if (end > first + 1)
        put_others(self, findings, first + 1, end);
    PUT(self, "</div></li>\n");
}

/* Returns how many kinds it wrote. */
static size_t put_findings_of(page *self, int32_t run)
{
    const json_t *findings = findings_of(self->runs[run]);
    size_t count = json_array_size(findings), told = 0;
    for (size_t first = 0, end = 0; first < count && told < MOST_KINDS; first = end, told++) {
        const char *heading = heading_of(json_array_get(findings, first));
        while (end < count && heading_of(json_array_get(findings, end)) == heading)
            end++;
        put_kind(self, run, first, end);
    }
    return told;
}

static void put_findings(page *self)
{
    size_t told = 0;
    double watched = 0;
    PUT(self, "<section class=\"card\"><h2>Findings</h2><ul class=\"findings\">\n");
    for (int32_t run = 0; run < self->run_count; run++) {
        told += put_findings_of(self, run);
        watched += number_in(self->runs[run], "watched_steps");
    }
    PUT(self, "</ul>");
    if (told == 0)
        PUT(self, "<p class=\"note\">%s</p>",
            watched > 0 ? "The steps that were watched had no inf or NaN beyond what a scaler "
                          "absorbs, and lost no gradients, float8 values or updates that matter."
                        : "No step was watched.");
    PUT(self, "</section>\n");
}

char *page_render(const char *title, const json_t *runs)
{
    page self = {.run_count = (int32_t)json_array_size(runs)};
    for (int32_t i = 0; i < self.run_count; i++)
        self.runs[i] = json_array_get(runs, (size_t)i);
    PUT(&self, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" "
               "content=\"default-src 'none';style-src 'unsafe-inline'\">\n<title>");
    put_text(&self, title);
    PUT(&self, "</title>\n");
    put_style(&self);
    PUT(&self, "</head><body><main style=\"--runs:%d\">\n", self.run_count);
    put_header(&self, title);
    put_runs(&self);
    put_findings(&self);
    put_charts(&self);
    put_ranges(&self);
    PUT(&self, "</main></body></html>\n");
    return text_finish(&self.out);
}
