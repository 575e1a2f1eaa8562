#include "monitor/text.h"

#include "base/memory.h"

#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

enum { LONGEST_NAME = 400, SIGNIFICANT_DIGITS = 8 };

static bool make_room(text *self, int64_t count)
{
    self->failed =
        self->failed || RESERVE(self->bytes, self->capacity, self->length + count + 1) != AMP_OK;
    return !self->failed;
}

static void add_bytes(text *self, const char *bytes, int64_t count)
{
    if (!make_room(self, count))
        return;
    memcpy(self->bytes + self->length, bytes, (size_t)count);
    self->length += count;
}

void text_add(text *self, const char *format, ...)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), theirs = uselocale(plain);
    va_list measuring, writing;
    va_start(measuring, format);
    va_copy(writing, measuring);
    int length = vsnprintf(NULL, 0, format, measuring);
    if (make_room(self, length))
        self->length += vsnprintf(self->bytes + self->length, (size_t)length + 1, format, writing);
    va_end(writing);
    va_end(measuring);
    uselocale(theirs);
    if (plain)
        freelocale(plain);
}

static void add_mended(text *self, const char *string, bool keeps_controls, int64_t longest)
{
    for (const char *next = string; *next;) {
        if (next - string >= longest) {
            text_add(self, "...");
            return;
        }
        utf8proc_int32_t code = 0;
        int64_t count = utf8proc_iterate((const uint8_t *)next, (int64_t)strnlen(next, 4), &code);
        if (count < 0 || (!keeps_controls && utf8proc_category(code) == UTF8PROC_CATEGORY_CC))
            text_add(self, REPLACEMENT_CHARACTER);
        else
            add_bytes(self, next, count);
        next += count > 0 ? count : 1;
    }
}

void text_add_name(text *self, const char *name)
{
    text_add_cut(self, name, LONGEST_NAME);
}

void text_add_cut(text *self, const char *string, int64_t longest)
{
    add_mended(self, string, false, longest);
}

void text_add_location(text *self, const char *path)
{
    if (!path || !*path) {
        text_add(self, "%s", path ? "in the model itself" : "outside the model");
        return;
    }
    text_add(self, "in module \"");
    text_add_name(self, path);
    text_add(self, "\"");
}

void text_add_percent(text *self, double share)
{
    double percent = 100 * share;
    if (!isfinite(share))
        text_add(self, "inf");
    else if (percent > 0 && percent < 0.001)
        text_add(self, "<0.001%%");
    else
        text_add(self, percent >= 10 && percent < 1e6 ? "%.0f%%" : "%.2g%%", percent);
}

char *text_finish(text *self)
{
    if (make_room(self, 0)) {
        self->bytes[self->length] = '\0';
        return self->bytes;
    }
    free(self->bytes);
    return NULL;
}

json_t *json_finite(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_text(const char *string)
{
    if (!string)
        return json_null();
    json_t *value = json_string(string);
    if (value)
        return value;
    text mended = {0};
    add_mended(&mended, string, true, INT64_MAX);
    char *valid = text_finish(&mended);
    value = json_string(valid);
    free(valid);
    return value;
}

json_t *json_with(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static int add_dumped(const char *bytes, size_t count, void *out)
{
    add_bytes(out, bytes, (int64_t)count);
    return 0;
}

char *json_finish(json_t *value)
{
    text out = {0};
    if (json_dump_callback(value, add_dumped, &out, JSON_REAL_PRECISION(SIGNIFICANT_DIGITS)) != 0) {
        error_record(AMP_ERR_MEMORY, "out of memory for a JSON text");
        out.failed = true;
    }
    json_decref(value);
    return text_finish(&out);
}
