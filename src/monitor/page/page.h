/* The report: HTML and SVG with no script, drawn from monitors' JSON. */
#ifndef AMPKIT_MONITOR_PAGE_PAGE_H
#define AMPKIT_MONITOR_PAGE_PAGE_H

#include "monitor/text.h"

#include <math.h>

enum { MOST_RUNS = 8 };

/* The page for an array of runs, for the caller to free; or NULL. */
char *page_render(const char *title, const json_t *runs);

/* ---- For its sections ---- */

typedef struct page {
    text out;
    const json_t *runs[MOST_RUNS];
    int32_t run_count;
} page;

#define PUT(self, ...) text_add(&(self)->out, __VA_ARGS__)

/* The one way in for a user's text. */
void put_text(page *self, const char *string);

/* A module's path, or what stands for "" and for NULL. */
void put_path(page *self, const char *path);

void put_percent(page *self, double share);

/* A run's name after a dot of its colour. */
void put_run_name(page *self, int32_t run);

/* With thousands apart. */
void put_count(page *self, double count);

void put_style(page *self);
void put_charts(page *self);
void put_ranges(page *self);

/* Each is NaN for what is missing, or no number. */
static inline double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline double number_in(const json_t *parent, const char *key)
{
    return number_of(json_object_get(parent, key));
}

static inline const char *string_in(const json_t *parent, const char *key)
{
    return json_string_value(json_object_get(parent, key));
}

static inline const json_t *series_of(const json_t *run, const char *key)
{
    return json_object_get(json_object_get(run, "history"), key);
}

#endif
