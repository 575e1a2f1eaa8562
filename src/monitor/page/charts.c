/* The loss, the loss scale and the metrics over time. */
#include "monitor/history.h"
#include "monitor/page/page.h"

enum { HEIGHT = 250, LEFT = 56, TOP = 8, BOTTOM = HEIGHT - 42, MOST_DRAWN = 100, MOST_TICKS = 12 };

/* A logarithmic axis is a linear one over exponents. */
typedef struct axis {
    double low, high;
    double base; /* 0 if it is linear */
} axis;

typedef struct chart {
    page *page;
    double width;
    axis steps, values;
} chart;

static double position_on(axis self, double value)
{
    double at = self.base > 0 ? log(value) / log(self.base) : value;
    return fmin(fmax((at - self.low) / (self.high - self.low), 0), 1);
}

static double x_of(const chart *self, double step)
{
    return LEFT + position_on(self->steps, step) * (self->width - LEFT - 8);
}

static double y_of(const chart *self, double value)
{
    return BOTTOM - position_on(self->values, value) * (BOTTOM - TOP);
}

/* The step in the middle of the run's points from `first` to before `end`. */
static double step_at(const json_t *run, size_t first, size_t end)
{
    double each = number_of(series_of(run, "steps_per_point"));
    double last = fmin((double)end * each, number_in(run, "steps")) - 1;
    return number_in(run, "first_step") + ((double)first * each + last) / 2;
}

/* ---- Axes ---- */

/* The least and the greatest of a series in all runs; low is above high if they have none. */
static axis span_of(const page *whole, const char *low_key, const char *high_key)
{
    axis span = {INFINITY, -INFINITY, 0};
    for (int32_t run = 0; run < whole->run_count; run++) {
        const json_t *lows = series_of(whole->runs[run], low_key);
        const json_t *highs = series_of(whole->runs[run], high_key);
        for (size_t i = 0; i < json_array_size(lows); i++) {
            span.low = fmin(span.low, number_of(json_array_get(lows, i)));
            span.high = fmax(span.high, number_of(json_array_get(highs, i)));
        }
    }
    return span;
}

/* 1, 2 or 5 times a power of ten, that divides the axis into about `parts`. */
static double tick_spacing(axis self, double parts, double least)
{
    double rough = (self.high - self.low) / parts, power = pow(10, floor(log10(rough)));
    double digit = 10;
    if (rough <= 5 * power)
        digit = rough <= 2 * power ? ceil(rough / power) : 5;
    return fmax(digit * power, least);
}

static double value_spacing(axis self)
{
    return tick_spacing(self, 6, self.base > 0);
}

static axis value_axis(axis span, double base)
{
    if (base > 0)
        span = (axis){log(span.low) / log(base), log(span.high) / log(base), base};
    if (!(span.high - span.low > 1e-6 * fabs(span.high))) {
        double margin = base > 0 || span.low == 0 ? 1 : fabs(span.low) / 10;
        span = (axis){span.low - margin, span.high + margin, base};
    }
    double spacing = value_spacing(span);
    return (axis){floor(span.low / spacing + 1e-9) * spacing,
                  ceil(span.high / spacing - 1e-9) * spacing, base};
}

static axis step_axis(const page *whole)
{
    axis span = {INFINITY, -INFINITY, 0};
    for (int32_t run = 0; run < whole->run_count; run++) {
        double first = number_in(whole->runs[run], "first_step");
        span.low = fmin(span.low, first - 1);
        span.high = fmax(span.high, first - 1 + fmax(number_in(whole->runs[run], "steps"), 1));
    }
    return span;
}

static void put_value_ticks(const chart *self)
{
    axis values = self->values;
    double spacing = value_spacing(values), first = ceil(values.low / spacing - 1e-9);
    for (int i = 0; i < MOST_TICKS && (first + i - 1e-9) * spacing <= values.high; i++) {
        double at = (first + i) * spacing + 0.0;
        double y = BOTTOM - (at - values.low) / (values.high - values.low) * (BOTTOM - TOP);
        PUT(self->page, "<path class=\"grid\" d=\"M%d %.1fH%.0f\"/>", LEFT, y, self->width - 8);
        PUT(self->page, "<text class=\"end\" x=\"%d\" y=\"%.1f\">", LEFT - 8, y + 4);
        if (values.base > 0 && (values.base == 2 || fabs(at) > 3))
            PUT(self->page, "%g<tspan dy=\"-5\" font-size=\"9\">%g</tspan>", values.base, at);
        else
            PUT(self->page, "%g", values.base > 0 ? pow(values.base, at) : at);
        PUT(self->page, "</text>");
    }
}

static void put_step_ticks(const chart *self)
{
    double spacing = tick_spacing(self->steps, 6, 1), first = ceil(self->steps.low / spacing);
    for (int i = 0; i < MOST_TICKS && (first + i) * spacing <= self->steps.high; i++) {
        double step = (first + i) * spacing;
        double x = x_of(self, step);
        bool would_stick_out = step >= 1e4 && x > self->width - 30;
        PUT(self->page, "<text class=\"%s\" x=\"%.1f\" y=\"%d\">", would_stick_out ? "end" : "mid",
            would_stick_out ? self->width : x, HEIGHT - 8);
        put_count(self->page, step);
        PUT(self->page, "</text>");
    }
    PUT(self->page, "<text x=\"0\" y=\"%d\">step</text>\n", HEIGHT - 8);
}

/* ---- Curves ---- */

/* Several points of a history, drawn as one. */
typedef struct knot {
    double step, mean, low, high;
    bool follows_gap;
} knot;

static int32_t knots_of(const json_t *run, knot *knots)
{
    const json_t *losses = series_of(run, "loss");
    size_t points = json_array_size(losses), group = (points + MOST_DRAWN - 1) / MOST_DRAWN;
    int32_t count = 0;
    bool gap = true;
    for (size_t first = 0; first < points; first += group) {
        size_t end = first + group < points ? first + group : points;
        knot next = {step_at(run, first, end), 0, INFINITY, -INFINITY, gap};
        double known = 0;
        for (size_t i = first; i < end; i++) {
            double loss = number_of(json_array_get(losses, i));
            gap = gap || json_integer_value(json_array_get(series_of(run, "nonfinite"), i));
            if (isnan(loss))
                continue;
            known++;
            next.mean += loss;
            next.low = fmin(next.low, number_of(json_array_get(series_of(run, "loss_low"), i)));
            next.high = fmax(next.high, number_of(json_array_get(series_of(run, "loss_high"), i)));
        }
        if (known == 0)
            continue;
        next.mean /= known;
        knots[count++] = next;
        gap = false;
    }
    return count;
}

static void put_loss(const chart *self, int32_t run)
{
    knot knots[MOST_DRAWN];
    int32_t count = knots_of(self->page->runs[run], knots);
    /* Runs mostly agree, so each is drawn narrower than the one under it. */
    PUT(self->page, "<g class=\"r%d\" style=\"--width:%.1f\"><path class=\"spread\" d=\"", run,
        1.5 + fmin(1.3, 4.0 / self->page->run_count) * (self->page->run_count - 1 - run));
    for (int32_t i = 0; i < 2 * count; i++) {
        const knot *at = &knots[i < count ? i : 2 * count - 1 - i];
        PUT(self->page, "%c%.1f %.1f", i ? 'L' : 'M', x_of(self, at->step),
            y_of(self, i < count ? at->high : at->low));
    }
    PUT(self->page, "\"/><path class=\"curve\" d=\"");
    for (const knot *at = knots; at < knots + count; at++)
        PUT(self->page, "%c%.1f %.1f%s", at->follows_gap ? 'M' : 'L', x_of(self, at->step),
            y_of(self, at->mean), at->follows_gap ? "h0" : "");
    PUT(self->page, "\"/></g>\n");
}

static void put_scale(const chart *self, int32_t run)
{
    const json_t *scales = series_of(self->page->runs[run], "scale");
    double before = NAN, x = 0;
    PUT(self->page, "<path class=\"curve r%d\" d=\"", run);
    for (size_t i = 0; i < json_array_size(scales); i++) {
        double scale = number_of(json_array_get(scales, i));
        if (!(scale > 0))
            continue;
        x = x_of(self, step_at(self->page->runs[run], i, i + 1));
        if (scale != before)
            PUT(self->page, isnan(before) ? "M%.1f %.1f" : "H%.1fV%.1f", x, y_of(self, scale));
        before = scale;
    }
    if (!isnan(before))
        PUT(self->page, "H%.1f", x);
    PUT(self->page, "\"/>\n");
}

static double initial_value(const json_t *run, amp_metric metric)
{
    return number_in(series_of(run, "initial"), metric_keys[metric]);
}

/* Points with no value are skipped, since a run validates only now and then. */
static void put_metric(const chart *self, int32_t run, amp_metric metric)
{
    const json_t *data = self->page->runs[run], *values = series_of(data, metric_keys[metric]);
    double initial = initial_value(data, metric);
    bool has_begun = !isnan(initial);
    PUT(self->page, "<path class=\"curve r%d\" d=\"", run);
    if (has_begun)
        PUT(self->page, "M%.1f %.1fh0", x_of(self, number_in(data, "first_step") - 1),
            y_of(self, initial));
    for (size_t i = 0; i < json_array_size(values); i++) {
        double value = number_of(json_array_get(values, i));
        if (isnan(value))
            continue;
        PUT(self->page, has_begun ? "L%.1f %.1f" : "M%.1f %.1fh0",
            x_of(self, step_at(data, i, i + 1)), y_of(self, value));
        has_begun = true;
    }
    PUT(self->page, "\"/>\n");
}

/* A tick under the plot for each point that counts any steps in the series. */
static void put_marks(const chart *self, int32_t run, const char *key, const char *style)
{
    const json_t *counts = series_of(self->page->runs[run], key);
    PUT(self->page, "<path class=\"%s r%d\" d=\"", style, run);
    for (size_t i = 0; i < json_array_size(counts); i++)
        if (json_integer_value(json_array_get(counts, i)) > 0)
            PUT(self->page, "M%.1f %dv9", x_of(self, step_at(self->page->runs[run], i, i + 1)),
                BOTTOM + 7);
    PUT(self->page, "\"/>\n");
}

/* ---- The cards ---- */

static void open_plot(const chart *self, const char *label)
{
    PUT(self->page, "</div><svg viewBox=\"0 0 %.0f %d\" role=\"img\" aria-label=\"%s by step\">",
        self->width, HEIGHT, label);
    put_value_ticks(self);
    put_step_ticks(self);
}

static void put_loss_card(chart self, axis span)
{
    page *whole = self.page;
    bool has_nonfinite = span_of(whole, "nonfinite", "nonfinite").high > 0;
    if (span.low > span.high)
        span = (axis){0, 1, 0};
    self.values = value_axis(span, span.low > 0 && span.high > 30 * span.low ? 10 : 0);
    PUT(whole, "<section class=\"card\"><div class=\"head\"><h2>Loss</h2>");
    for (int32_t run = 0; run < whole->run_count && whole->run_count > 1; run++)
        put_run_name(whole, run);
    PUT(whole, "%s", has_nonfinite ? "<span class=\"key\">&#10073; inf or NaN</span>" : "");
    open_plot(&self, "Loss");
    for (int32_t run = 0; run < whole->run_count; run++) {
        put_loss(&self, run);
        put_marks(&self, run, "nonfinite", "nan");
    }
    PUT(whole, "</svg></section>\n");
}

static void put_scale_card(chart self, axis span)
{
    page *whole = self.page;
    self.values = value_axis((axis){span.low / 2, span.high * 2, 0}, 2);
    PUT(whole, "<section class=\"card\"><div class=\"head\"><h2>Loss scale</h2><span>%s</span>",
        span_of(whole, "skipped", "skipped").high > 0 ? "&#10073; skipped step"
                                                      : "no skipped steps");
    open_plot(&self, "Loss scale");
    for (int32_t run = 0; run < whole->run_count; run++) {
        put_scale(&self, run);
        put_marks(&self, run, "skipped", "skip");
    }
    PUT(whole, "</svg></section>\n");
}

static const struct {
    const char *title;
    bool starts_at_zero;
} metric_cards[METRICS] = {[AMP_METRIC_VALIDATION_LOSS] = {"Validation loss", false},
                           [AMP_METRIC_LEARNING_RATE] = {"Learning rate", true},
                           [AMP_METRIC_STEP_MS] = {"Time per step, in ms", true}};

static axis metric_span(const page *whole, amp_metric metric)
{
    axis span = span_of(whole, metric_keys[metric], metric_keys[metric]);
    for (int32_t run = 0; run < whole->run_count; run++) {
        span.low = fmin(span.low, initial_value(whole->runs[run], metric));
        span.high = fmax(span.high, initial_value(whole->runs[run], metric));
    }
    return span;
}

static bool is_empty(axis span)
{
    return span.low > span.high;
}

static void put_metric_card(chart self, amp_metric metric)
{
    axis span = metric_span(self.page, metric);
    if (is_empty(span))
        return;
    span.low = metric_cards[metric].starts_at_zero ? fmin(span.low, 0) : span.low;
    self.values = value_axis(span, 0);
    const char *title = metric_cards[metric].title;
    PUT(self.page, "<section class=\"card\"><div class=\"head\"><h2>%s</h2>", title);
    open_plot(&self, title);
    for (int32_t run = 0; run < self.page->run_count; run++)
        put_metric(&self, run, metric);
    PUT(self.page, "</svg></section>\n");
}

void put_charts(page *self)
{
    if (!isfinite(span_of(self, "skipped", "skipped").high)) /* nothing was recorded */
        return;
    axis scales = span_of(self, "scale", "scale");
    bool has_scale = scales.low > 0 && scales.low <= scales.high;
    bool has_more = has_scale;
    for (int metric = 0; metric < METRICS; metric++)
        has_more = has_more || !is_empty(metric_span(self, metric));
    chart frame = {self, has_more ? 500 : 1060, step_axis(self), {0, 1, 0}};
    PUT(self, "<div class=\"charts\">");
    put_loss_card(frame, span_of(self, "loss_low", "loss_high"));
    if (has_scale)
        put_scale_card(frame, scales);
    for (int metric = 0; metric < METRICS; metric++)
        put_metric_card(frame, metric);
    PUT(self, "</div>\n");
}
