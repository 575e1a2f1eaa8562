#include "base/json.h"

#include <ampkit/files.h>

json_t *json_object_from_text(const char *text, int64_t bytes, const char *name)
{
    json_error_t error;
    json_t *json = json_loadb(text, (size_t)bytes, JSON_ALLOW_NUL, &error);
    if (!json)
        return FAIL_NULL(AMP_ERR_FORMAT, "%s: is not sound JSON: line %d: %s", name, error.line,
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
