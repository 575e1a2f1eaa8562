#include "output/table.h"

#include "arguments/names.h"
#include "output/json.h"

#include <math.h>
#include <string.h>

enum { TITLE_WIDTH = 21, CELL_WIDTH = 13 };

typedef struct table_row {
    const char *title, *key, *unit;
    double factor;
    int decimals;
    bool always; /* else only if some run has a value */
} table_row;

static const table_row rows[] = {
    {"time per step", "step_ms", " ms", 1, 2, true},
    {"tokens per second", "tokens_per_second", "", 1, 0, false},
    {"speed against fp32", "speedup", "x", 1, 2, false},
    {"peak tensor memory", "peak_tensor_mb", " MiB", 1, 1, true},
    {"peak process memory", "peak_rss_mb", " MiB", 1, 1, false},
    {"final loss", "final_loss", "", 1, 4, true},
    {"validation at start", "initial_validation_loss", "", 1, 4, false},
    {"validation loss", "validation_loss", "", 1, 4, false},
    {"test accuracy", "accuracy", "%", 100, 2, false},
    {"skipped steps", "skipped_steps", "", 1, 0, true},
    {"loss scale", "loss_scale", "", 1, 0, true},
};

static void print_count(const json_t *report, const char *key, const char *noun)
{
    double count = json_number_at(report, key);
    printf("%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_caption(const json_t *report)
{
    const char *isa = json_text_at(report, "isa");
    printf("\n%s: ", json_text_at(report, "model"));
    print_count(report, "parameters", "parameter");
    printf(", ");
    print_count(report, "steps", "step");
    printf(" of batch %.0f, on %s (%s%s",
           json_number_at(report, "batch_size") * json_number_at(report, "grad_accum"),
           json_text_at(report, "device"), isa, isa[0] ? ", " : "");
    if (json_number_at(report, "ranks") > 1)
        printf("%.0f ranks of ", json_number_at(report, "ranks"));
    print_count(report, "threads", "thread");
    printf(")\n\n");
}

static int column_width(const json_t *report)
{
    int name = (int)strlen(json_text_at(report, "precision"));
    return name + 2 > CELL_WIDTH ? name + 2 : CELL_WIDTH;
}

static void print_heading(const json_t *reports)
{
    int width = printf("%*s", TITLE_WIDTH, "");
    for (size_t run = 0; run < json_array_size(reports); run++) {
        const json_t *report = json_array_get(reports, run);
        width += printf("%*s", column_width(report), json_text_at(report, "precision"));
    }
    putchar('\n');
    for (int i = 0; i < width; i++)
        putchar('-');
    putchar('\n');
}

static void print_cell(const table_row *row, const json_t *report)
{
    double value = json_number_at(report, row->key) * row->factor;
    char cell[32];
    /* Where the fixed form would show too many digits, or none but zeros. */
    bool extreme = value >= 1e7 || (value > 0 && value < pow(10, -row->decimals));
    if (isnan(value))
        snprintf(cell, sizeof cell, "%s", json_object_get(report, "failed") ? "failed" : "NaN");
    else if (extreme)
        snprintf(cell, sizeof cell, "%.3g%s", value, row->unit);
    else
        snprintf(cell, sizeof cell, "%.*f%s", row->decimals, value, row->unit);
    printf(" %*s", column_width(report) - 1, cell);
}

static bool any_has(const json_t *reports, const char *key)
{
    for (size_t run = 0; run < json_array_size(reports); run++)
        if (!isnan(json_number_at(json_array_get(reports, run), key)))
            return true;
    return false;
}

void table_print(const json_t *reports)
{
    print_caption(json_array_get(reports, 0));
    print_heading(reports);
    /* A run that had finished already has no loss, and NaN would suggest that it diverged. */
    bool took_steps = json_number_at(json_array_get(reports, 0), "steps") != 0;
    for (const table_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!(row->always && took_steps) && !any_has(reports, row->key))
            continue;
        printf("%-*s", TITLE_WIDTH, row->title);
        for (size_t run = 0; run < json_array_size(reports); run++)
            print_cell(row, json_array_get(reports, run));
        putchar('\n');
    }
}
