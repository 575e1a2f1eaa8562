#include "output/json.h"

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

json_t *json_from_bytes(const char *text, int64_t bytes)
{
    char *valid = calloc((size_t)bytes + 1, strlen(REPLACEMENT_CHARACTER)), *end = valid;
    if (!valid)
        return NULL;
    for (int64_t at = 0; at < bytes;) {
        utf8proc_int32_t code = 0;
        int64_t length = utf8proc_iterate((const uint8_t *)text + at, bytes - at, &code);
        end = length > 0 ? mempcpy(end, text + at, (size_t)length)
                         : stpcpy(end, REPLACEMENT_CHARACTER);
        at += length > 0 ? length : 1;
    }
    json_t *string = json_stringn(valid, (size_t)(end - valid));
    free(valid);
    return string;
}

json_t *json_from_text(const char *text)
{
    return text ? json_from_bytes(text, (int64_t)strlen(text)) : json_null();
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

json_t *json_from_tensor(const amp_tensor *integers)
{
    int64_t count = amp_tensor_numel(integers);
    int64_t *values = count >= 0 ? calloc((size_t)count + 1, sizeof *values) : NULL;
    json_t *array = values && amp_tensor_read(integers, values, AMP_INT64, count) == AMP_OK
                        ? json_array()
                        : NULL;
    for (int64_t i = 0; array && i < count; i++)
        array = json_appended(array, json_integer(values[i]));
    free(values);
    return array;
}

json_t *json_appended(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

bool json_print(json_t *object)
{
    char *text = json_dumps(object, JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    json_decref(object);
    if (!text)
        return FAIL("out of memory for the result");
    puts(text);
    free(text);
    return true;
}
