/* Each module's histograms, against the ranges of the formats. */
#include "base/memory.h"
#include "formats/limits.h"
#include "monitor/counts.h"
#include "monitor/page/page.h"

enum { WIDTH = 360, ROW_HEIGHT = 44, MOST_CURVES = 600, SIDES = 2 };

/* A tail with less than this share does not stretch the axis. */
#define NEGLIGIBLE 0.002

static const char *const sides[SIDES] = {"activations", "gradients"};

/* A row is an array: each run's entry for one path, or null, and then the row's tone or null. */
enum { TONE = MOST_RUNS };

typedef struct table {
    page *page;
    json_t *rows;     /* by "." and the path, or "" for what lies outside the model */
    double low, high; /* exponents */
} table;

static double x_of(const table *self, double exponent)
{
    return fmin(fmax((exponent - self->low) / (self->high - self->low), 0), 1) * WIDTH;
}

/* ---- Gathering ---- */

static json_t *row_for(table *self, const char *path)
{
    text spelled = {0};
    text_add(&spelled, "%s%s", path ? "." : "", path ? path : "");
    char *key = text_finish(&spelled);
    json_t *row = key ? json_object_get(self->rows, key) : NULL;
    if (key && !row) {
        row = json_array();
        for (int32_t i = 0; i <= TONE; i++)
            row = json_with(row, json_null());
        row = json_object_set_new(self->rows, key, row) == 0 ? row : NULL;
    }
    free(key);
    self->page->out.failed = self->page->out.failed || !row;
    return row;
}

typedef struct bins {
    double counts[EXPONENTS];
    double lowest, total, most;
    int32_t count;
} bins;

static bins bins_of(const json_t *values)
{
    const json_t *counts = json_object_get(values, "counts");
    bins found = {.lowest = number_in(values, "lowest_exponent")};
    for (; found.count < EXPONENTS && (size_t)found.count < json_array_size(counts);
         found.count++) {
        double count = json_number_value(json_array_get(counts, (size_t)found.count));
        found.counts[found.count] = count;
        found.total += count;
        found.most = fmax(found.most, count);
    }
    return found;
}

static void make_room_for(table *self, const json_t *values)
{
    bins found = bins_of(values);
    if (!(found.total > 0))
        return;
    int32_t first = 0;
    double tail = found.counts[0];
    while (first + 1 < found.count && tail < NEGLIGIBLE * found.total)
        tail += found.counts[++first];
    self->low = fmax(fmin(self->low, found.lowest + first - 1), LOWEST_EXPONENT - 1);
    self->high = fmin(fmax(self->high, log2(number_in(values, "largest")) + 2), 130);
}

static void gather(table *self, int32_t run)
{
    const json_t *modules = json_object_get(self->page->runs[run], "modules");
    for (size_t i = 0; i < json_array_size(modules); i++) {
        json_t *module = json_array_get(modules, i);
        json_array_set(row_for(self, string_in(module, "path")), (size_t)run, module);
        for (int32_t side = 0; side < SIDES; side++)
            make_room_for(self, json_object_get(module, sides[side]));
    }
    const json_t *findings = json_object_get(self->page->runs[run], "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        json_t *row = row_for(self, string_in(finding, "module"));
        if (!json_is_true(json_array_get(row, TONE)))
            json_array_set(row, TONE, json_boolean(isnan(number_in(finding, "share"))));
    }
}

/* ---- The formats ---- */

static void put_span(const table *self, double from, double to, int y, int height, const char *look)
{
    double left = x_of(self, log2(from));
    PUT(self->page, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" %s/>", left, y,
        x_of(self, log2(to)) - left, height, look);
}

static void put_ruler(const table *self)
{
    enum { PITCH = 17, FORMATS = 4, BARS = FORMATS * PITCH };
    static const amp_dtype dtypes[FORMATS] = {AMP_BFLOAT16, AMP_FLOAT16, AMP_FLOAT8_E5M2,
                                              AMP_FLOAT8_E4M3FN};
    static const char *const names[FORMATS] = {"&larr; bf16 &rarr;", "fp16", "fp8 e5m2",
                                               "fp8 e4m3"};
    PUT(self->page, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"The formats' ranges\">",
        WIDTH, BARS + 24);
    for (int32_t i = 0; i < FORMATS; i++) {
        float_limits limits = float_limits_of(dtypes[i]);
        int y = 5 + i * PITCH;
        put_span(self, float_min_subnormal(limits), limits.max, y, 14,
                 "rx=\"3\" class=\"subnormal\"");
        put_span(self, limits.min_normal, limits.max, y, 14, "rx=\"3\" class=\"format\"");
        double middle = (x_of(self, log2(limits.min_normal)) + x_of(self, log2(limits.max))) / 2;
        PUT(self->page, "<text class=\"mid name\" x=\"%.1f\" y=\"%.1f\">%s</text>", middle,
            y + 10.5, names[i]);
    }
    int spacing = 8 * (int)ceil((self->high - self->low) / 64);
    for (int at = spacing * (int)ceil((self->low + 1) / spacing); at < self->high - 1;
         at += spacing)
        PUT(self->page,
            "<text class=\"mid\" x=\"%.1f\" y=\"%d\">2<tspan dy=\"-5\" font-size=\"9\">%d</tspan>"
            "</text>",
            x_of(self, at), BARS + 21, at);
    PUT(self->page, "</svg>");
}

/* ---- Rows ---- */

static void put_histogram(const table *self, int32_t run, const json_t *values)
{
    bins found = bins_of(values);
    if (!(found.total > 0))
        return;
    PUT(self->page, "<g class=\"r%d\"><title>", run);
    put_text(self->page, string_in(values, "dtype"));
    PUT(self->page, ", largest %.3g, ", number_in(values, "largest"));
    double zeros = number_in(values, "zeros");
    put_percent(self->page, zeros / (zeros + found.total));
    PUT(self->page, " zeros</title><path class=\"hist\" d=\"");
    for (int32_t i = -1; i <= found.count; i++) {
        double count = i >= 0 && i < found.count ? found.counts[i] : 0;
        PUT(self->page, "%c%.0f %.1f", i < 0 ? 'M' : ' ', x_of(self, found.lowest + i + 0.5),
            ROW_HEIGHT - 3 - count / found.most * (ROW_HEIGHT - 9));
    }
    PUT(self->page, "\"/><path class=\"peak\" d=\"M%.1f %dv-8\"/></g>",
        x_of(self, log2(number_in(values, "largest"))), ROW_HEIGHT - 3);
}

static void put_cell(const table *self, const json_t *row, const char *side)
{
    PUT(self->page, "<td class=\"plot\"><svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">",
        WIDTH, ROW_HEIGHT);
    for (int32_t run = 0; run < self->page->run_count; run++)
        put_histogram(self, run, json_object_get(json_array_get(row, (size_t)run), side));
    PUT(self->page, "</svg></td>");
}

static void put_losses_of(page *self, int32_t run, const json_t *module)
{
    /* Even float32 weights lose some updates, so those have a higher threshold. */
    static const struct {
        const char *key, *label;
        double least;
    } losses[] = {{"underflow_share", "underflow", 0.01},
                  {"float8_flushed_share", "flushed", 0.01},
                  {"float8_clipped_share", "clipped", 0.01},
                  {"quantization_error", "matmul error", 0.05},
                  {"lost_update_share", "of updates", 0.2}};
    if (number_in(json_object_get(module, sides[0]), "nonfinite") > 0)
        PUT(self, "<span class=\"run r%d\">inf or NaN</span>", run);
    for (int32_t i = 0; i < COUNT_OF(losses); i++) {
        double share = number_in(module, losses[i].key);
        if (!(share >= losses[i].least))
            continue;
        PUT(self, "<span class=\"run r%d\">", run);
        put_percent(self, share);
        PUT(self, " %s</span>", losses[i].label);
    }
}

/* Any run's entry that has a histogram; NULL for a module that computes nothing itself. */
static const json_t *measured_entry(const json_t *row)
{
    for (size_t run = 0; run < MOST_RUNS; run++)
        for (int32_t side = 0; side < SIDES; side++)
            if (json_is_object(json_object_get(json_array_get(row, run), sides[side])))
                return json_array_get(row, run);
    return NULL;
}

static void put_row(const table *self, const char *key, const json_t *row)
{
    const json_t *tone = json_array_get(row, TONE);
    const char *mark = json_is_true(tone) ? "bad" : "warn";
    PUT(self->page, "<tr><th scope=\"row\" class=\"%s\">", json_is_null(tone) ? "" : mark);
    put_path(self->page, *key ? key + 1 : NULL);
    PUT(self->page, "<small>");
    put_text(self->page, *key ? string_in(measured_entry(row), "type") : "such as the loss");
    PUT(self->page, "</small></th>");
    for (int32_t side = 0; side < SIDES; side++)
        put_cell(self, row, sides[side]);
    PUT(self->page, "<td class=\"lost\">");
    for (int32_t run = 0; run < self->page->run_count; run++)
        put_losses_of(self->page, run, json_array_get(row, (size_t)run));
    PUT(self->page, "</td></tr>\n");
}

/* Rows with findings have first claim on the room. Returns how many were left out. */
static int64_t put_rows(const table *self)
{
    const char *key = NULL;
    json_t *row = NULL;
    int64_t room = MOST_CURVES / self->page->run_count, marked = 0, left_out = 0;
    json_object_foreach (self->rows, key, row)
        marked += !json_is_null(json_array_get(row, TONE));
    int64_t room_for_plain = room - marked;
    json_object_foreach (self->rows, key, row) {
        bool is_plain = json_is_null(json_array_get(row, TONE));
        if (is_plain && !measured_entry(row))
            continue;
        if ((is_plain ? room_for_plain-- : room--) > 0)
            put_row(self, key, row);
        else
            left_out++;
    }
    return left_out;
}

void put_ranges(page *self)
{
    table ranges = {self, json_object(), -30, 20};
    for (int32_t run = 0; run < self->run_count; run++)
        gather(&ranges, run);
    float_limits half = float_limits_of(AMP_FLOAT16);
    PUT(self,
        "<section class=\"card wide\"><h2>Ranges</h2><p class=\"note\">The magnitudes that each "
        "module computes, with a tick at the largest. The shaded band is fp16's range, and its "
        "fainter part is subnormal. Gradients include the loss scale. Float8 tensors are scaled "
        "to fit, so what counts there is the width.</p>");
    PUT(self, "<table style=\"--least:%.2f%%;--normal:%.2f%%;--most:%.2f%%\">",
        100 * x_of(&ranges, log2(float_min_subnormal(half))) / WIDTH,
        100 * x_of(&ranges, log2(half.min_normal)) / WIDTH,
        100 * x_of(&ranges, log2(half.max)) / WIDTH);
    PUT(self, "<colgroup><col style=\"width:16%%\"><col><col><col style=\"width:13%%\"></colgroup>"
              "<thead><tr><th>Module</th><th>Activations");
    put_ruler(&ranges);
    PUT(self, "</th><th>Gradients");
    put_ruler(&ranges);
    PUT(self, "</th><th>Lost</th></tr></thead><tbody>\n");
    int64_t left_out = put_rows(&ranges);
    PUT(self, "</tbody></table>");
    if (left_out > 0)
        PUT(self, "<p class=\"note\">%lld more modules are in the JSON alone.</p>",
            (long long)left_out);
    PUT(self, "</section>\n");
    json_decref(ranges.rows);
}
