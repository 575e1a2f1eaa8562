#include "json_output.h"

#include "failure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Enough for a float32 to be read back exactly. */
enum { SIGNIFICANT_DIGITS = 10 };

json_t *json_from_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_from_text(const char *text)
{
    if (!text)
        return json_null();
    char *valid = allocate((int64_t)strlen(text) + 1, strlen(REPLACEMENT_CHARACTER));
    if (!valid)
        return NULL;
    for (char *end = valid; *text;) {
        utf8proc_int32_t code = 0;
        int64_t length = utf8proc_iterate((const uint8_t *)text, (int64_t)strnlen(text, 4), &code);
        end = length > 0 ? stpncpy(end, text, (size_t)length) : stpcpy(end, REPLACEMENT_CHARACTER);
        text += length > 0 ? length : 1;
    }
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

double json_number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool json_print(const json_t *object)
{
    char *text = json_dumps(object, JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    if (!text)
        return FAIL("out of memory for the result");
    puts(text);
    free(text);
    return true;
}
