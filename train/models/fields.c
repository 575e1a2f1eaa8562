#include "models/fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct value_text {
    char text[80];
} value_text;

static value_text text_of(const json_t *value)
{
    value_text result = {""};
    char *whole = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    snprintf(result.text, sizeof result.text, "%s", whole ? whole : "absent");
    free(whole);
    return result;
}

json_t *field_get(const json_t *json, const char *key)
{
    json_t *value = json_object_get(json, key);
    return json_is_null(value) ? NULL : value;
}

static bool is_whole(const json_t *value, int64_t least, int64_t most)
{
    double number = json_number_value(value);
    return json_is_number(value) && number == floor(number) && number >= (double)least &&
           number <= (double)most;
}

amp_status field_size(const json_t *json, const char *key, int64_t *size)
{
    const json_t *value = json_object_get(json, key);
    if (!value)
        return *size > 0 ? AMP_OK : FAIL(AMP_ERR_FORMAT, "\"%s\" is missing", key);
    if (!is_whole(value, 1, INT32_MAX))
        return FAIL(AMP_ERR_FORMAT,
                    "\"%s\" must be a whole number from 1 to %d, without quotes, not %s", key,
                    INT32_MAX, text_of(value).text);
    *size = (int64_t)json_number_value(value);
    return AMP_OK;
}

amp_status field_optional_size(const json_t *json, const char *key, int64_t *size)
{
    if (json_is_null(json_object_get(json, key)))
        *size = 0;
    return field_get(json, key) ? field_size(json, key, size) : AMP_OK;
}

amp_status field_integer(const json_t *json, const char *key, int64_t least, int64_t most,
                         int64_t *number)
{
    const json_t *value = field_get(json, key);
    if (!value)
        return AMP_OK;
    if (!is_whole(value, least, most))
        return FAIL(AMP_ERR_FORMAT,
                    "\"%s\" must be a whole number from %" PRId64 " to %" PRId64 ", not %s", key,
                    least, most, text_of(value).text);
    *number = (int64_t)json_number_value(value);
    return AMP_OK;
}

amp_status field_number(const json_t *json, const char *key, double least, double most,
                        double *number)
{
    const json_t *value = field_get(json, key);
    if (!value)
        return AMP_OK;
    double given = json_number_value(value);
    if (!json_is_number(value) || given < least || given > most)
        return FAIL(AMP_ERR_FORMAT, "\"%s\" must be a number from %g to %g, not %s", key, least,
                    most, text_of(value).text);
    *number = given;
    return AMP_OK;
}

amp_status field_bool(const json_t *json, const char *key, bool *flag)
{
    const json_t *value = field_get(json, key);
    if (!value)
        return AMP_OK;
    if (!json_is_boolean(value))
        return FAIL(AMP_ERR_FORMAT, "\"%s\" must be true or false, not %s", key,
                    text_of(value).text);
    *flag = json_is_true(value);
    return AMP_OK;
}

amp_status field_refuse(const json_t *json, const char *key, const char *supported)
{
    return FAIL(AMP_ERR_UNSUPPORTED, "\"%s\" is %s, and ampkit has only %s", key,
                text_of(json_object_get(json, key)).text, supported);
}

static bool is_among(const json_t *value, const json_t *choices)
{
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        if (json_is_number(value)
                ? json_is_number(choice) && json_number_value(value) == json_number_value(choice)
                : json_equal(value, choice))
            return true;
    }
    return false;
}

amp_status field_require(const json_t *json, const char *key, json_t *choices)
{
    if (!choices)
        return FAIL(AMP_ERR_MEMORY, "out of memory for the choices of \"%s\"", key);
    const json_t *value = json_object_get(json, key);
    amp_status status = !value || is_among(value, choices)
                            ? AMP_OK
                            : field_refuse(json, key, text_of(json_array_get(choices, 0)).text);
    json_decref(choices);
    return status;
}

amp_status field_require_unset(const json_t *json, const char *key)
{
    const json_t *value = field_get(json, key);
    bool is_empty = (json_is_object(value) && json_object_size(value) == 0) ||
                    (json_is_array(value) && json_array_size(value) == 0);
    if (!value || json_is_false(value) || is_empty)
        return AMP_OK;
    return FAIL(AMP_ERR_UNSUPPORTED, "\"%s\" is %s, which ampkit does not implement", key,
                text_of(value).text);
}

amp_status field_set(json_t *json, const char *key, json_t *value)
{
    if (json_object_set_new(json, key, value) != 0)
        return FAIL(AMP_ERR_MEMORY, "out of memory for \"%s\"", key);
    return AMP_OK;
}
