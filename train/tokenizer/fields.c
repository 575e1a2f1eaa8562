#include "tokenizer/fields.h"

#include "tokenizer/unicode.h"

#include <string.h>

enum { MAX_NESTING = 8 };

json_t *field(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(field(object, key));
    return text ? text : "";
}

slice string_slice(const json_t *string)
{
    return slice_of(json_string_value(string), (int64_t)json_string_length(string));
}

static amp_status wrong_field(const char *key, const char *expected)
{
    return FAIL(AMP_ERR_FORMAT, "\"%s\" must be %s", key, expected);
}

amp_status read_flag(const json_t *object, const char *key, bool *value)
{
    const json_t *json = field(object, key);
    if (json && !json_is_boolean(json))
        return wrong_field(key, "true or false");
    *value = json ? json_is_true(json) : *value;
    return AMP_OK;
}

amp_status read_count(const json_t *object, const char *key, int64_t *value)
{
    const json_t *json = field(object, key);
    if (json && (!json_is_integer(json) || json_integer_value(json) < 0))
        return wrong_field(key, "a whole number, 0 or more");
    *value = json ? json_integer_value(json) : *value;
    return AMP_OK;
}

amp_status read_string(const json_t *object, const char *key, slice *value)
{
    *value = string_slice(field(object, key));
    return value->bytes ? AMP_OK : wrong_field(key, "a string");
}

amp_status read_character(const json_t *object, const char *key, slice *value)
{
    TRY(read_string(object, key, value));
    int64_t end = 0;
    next_code(*value, &end); /* of an empty string, its NUL */
    return end == value->size ? AMP_OK : wrong_field(key, "one character");
}

amp_status read_array(const json_t *object, const char *key, const json_t **value)
{
    *value = field(object, key);
    return json_is_array(*value) ? AMP_OK : wrong_field(key, "an array");
}

static amp_status read_component(const component_family *family, const json_t *json, void *target,
                                 int depth)
{
    slice type;
    TRY(read_string(json, "type", &type));
    for (int32_t i = 0; i < family->count; i++)
        if (strcmp(family->kinds[i].type, type.bytes) == 0)
            return family->kinds[i].read(target, json) == AMP_OK ? AMP_OK
                                                                 : locate_error("%s", type.bytes);
    if (strcmp(type.bytes, "Sequence") != 0)
        return FAIL(AMP_ERR_UNSUPPORTED, "the type %s is not supported", type.bytes);
    if (depth == MAX_NESTING)
        return FAIL(AMP_ERR_FORMAT, "Sequences nest more than %d deep", MAX_NESTING);
    const json_t *members = NULL;
    TRY(read_array(json, family->sequence_key, &members));
    for (size_t i = 0; i < json_array_size(members); i++)
        TRY(read_component(family, json_array_get(members, i), target, depth + 1));
    return AMP_OK;
}

amp_status read_components(const component_family *family, const json_t *root, void *target)
{
    const json_t *json = field(root, family->key);
    return !json || read_component(family, json, target, 0) == AMP_OK
               ? AMP_OK
               : locate_error("%s", family->key);
}
