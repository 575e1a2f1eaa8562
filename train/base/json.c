#include "base/json.h"

#include <ampkit/files.h>

#include <errno.h>
#include <string.h>

/* Python's integers have any size, and transformers writes 1e30 as one for "no limit". Each that is
 * too large becomes a real, with "e2" for its last two digits. `text` ends in a NUL. */
static void make_large_integers_real(char *text)
{
    bool in_string = false;
    for (char *at = text; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
        if (in_string || !strchr("-0123456789", *at))
            continue;
        char *end = NULL, *number_end = at + strspn(at, "+-.eE0123456789");
        errno = 0;
        long long value = strtoll(at, &end, 10);
        if (value != 0 && errno == ERANGE && end == number_end) {
            end[-2] = 'e';
            end[-1] = '2';
        }
        at = number_end - 1;
    }
}

json_t *json_from_text(const char *text, int64_t bytes, json_error_t *error)
{
    json_t *json = json_loadb(text, (size_t)bytes, JSON_ALLOW_NUL, error);
    if (json || json_error_code(error) != json_error_numeric_overflow)
        return json;
    char *copy = allocate(bytes + 1, 1);
    if (!copy)
        return NULL;
    make_large_integers_real(memcpy(copy, text, (size_t)bytes));
    json = json_loadb(copy, (size_t)bytes, JSON_ALLOW_NUL, error);
    free(copy);
    return json;
}

json_t *json_object_from_text(const char *text, int64_t bytes, const char *name)
{
    json_error_t error;
    json_t *json = json_from_text(text, bytes, &error);
    if (!json)
        return FAIL_NULL(AMP_ERR_FORMAT, "%s: is not valid JSON: line %d: %s", name, error.line,
                         error.text);
    if (json_is_object(json))
        return json;
    json_decref(json);
    return FAIL_NULL(AMP_ERR_FORMAT, "%s: is no JSON object", name);
}

json_t *json_object_from_file(const char *path, int64_t max_bytes)
{
    amp_scope scope = amp_scope_begin();
    amp_file *file = amp_file_read(path, max_bytes);
    json_t *json = amp_file_decode_text(file) == AMP_OK
                       ? json_object_from_text(amp_file_data(file), amp_file_size(file), path)
                       : NULL;
    amp_scope_end(scope);
    return json;
}
