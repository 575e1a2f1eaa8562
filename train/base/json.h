/* JSON files and texts, read through Jansson. */
#ifndef AMPKIT_TRAIN_BASE_JSON_H
#define AMPKIT_TRAIN_BASE_JSON_H

#include "base/support.h"

#include <jansson.h>

/* Any array or object, as json_loadb() gives it, but that integers may have any size. */
json_t *json_from_text(const char *text, int64_t bytes, json_error_t *error);

/* Each gives an object that the caller must json_decref(), or NULL after an error that names the
 * file, or `name`, and the line. A file may have a byte order mark. */
json_t *json_object_from_file(const char *path, int64_t max_bytes);
json_t *json_object_from_text(const char *text, int64_t bytes, const char *name);

#endif
