/* Building texts and JSON. Numbers are written the same way in any locale. */
#ifndef AMPKIT_MONITOR_TEXT_H
#define AMPKIT_MONITOR_TEXT_H

#include "base/error.h"

#include <jansson.h>

enum { MONITOR_JSON_VERSION = 1 };

/* A zeroed one is empty. */
typedef struct text {
    char *bytes;
    int64_t length, capacity;
    bool failed;
} text;

void text_add(text *self, const char *format, ...) PRINTF_LIKE(2);

/* A user's name, made safe for a terminal: control characters, and bytes that are not UTF-8,
 * become U+FFFD. A very long one is cut short. */
void text_add_name(text *self, const char *name);

/* The same, cut after about `longest` bytes. */
void text_add_cut(text *self, const char *string, int64_t longest);

/* Where a path is: `in module "a.b"`, "in the model itself" or "outside the model". */
void text_add_location(text *self, const char *path);

/* Such as "12%", "0.03%" or "inf". */
void text_add_percent(text *self, double share);

/* Gives up the text, for the caller to free. NULL, with the error recorded, if memory ran out. */
char *text_finish(text *self);

/* null for inf and NaN, which JSON cannot spell. */
json_t *json_finite(double number);

/* null for NULL. Bytes that are not UTF-8 become U+FFFD. */
json_t *json_text(const char *string);

/* Appends `value` and returns `array`. If either is NULL or memory runs out, both are released and
 * it gives NULL, so that one check at the end is enough. */
json_t *json_with(json_t *array, json_t *value);

/* As text_finish(), and it releases `value`, which may be NULL. */
char *json_finish(json_t *value);

#endif
