/* One line of a JSONL file. */
#ifndef AMPKIT_TRAIN_DATA_JSON_LINE_H
#define AMPKIT_TRAIN_DATA_JSON_LINE_H

#include "base/json.h"

/* An object that the caller must json_decref(), or NULL after an error that names no place. `line`
 * ends with a NUL. */
json_t *json_object_from_line(const char *line);

/* NULL for a key that is absent or null. */
static inline json_t *json_value_at(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

#endif
