/* Reading the keys of a config.json. A key that is absent leaves the value as it is, so callers put
 * the default there first. Errors name the key. */
#ifndef AMPKIT_TRAIN_MODELS_FIELDS_H
#define AMPKIT_TRAIN_MODELS_FIELDS_H

#include "base/json.h"

/* NULL if the key is absent or null. */
json_t *field_get(const json_t *json, const char *key);

/* From 1 to INT32_MAX. With a default of 0 the key is required. */
amp_status field_size(const json_t *json, const char *key, int64_t *size);

/* Likewise, but never required, and null gives 0. */
amp_status field_optional_size(const json_t *json, const char *key, int64_t *size);

/* For these three, null is as good as absent. */
amp_status field_integer(const json_t *json, const char *key, int64_t least, int64_t most,
                         int64_t *number);
amp_status field_number(const json_t *json, const char *key, double least, double most,
                        double *number);
amp_status field_bool(const json_t *json, const char *key, bool *flag);

/* AMP_ERR_UNSUPPORTED unless the key is absent or among `choices`, an array that it takes over. */
amp_status field_require(const json_t *json, const char *key, json_t *choices);

/* AMP_ERR_UNSUPPORTED unless the key is absent, null, false or empty. */
amp_status field_require_unset(const json_t *json, const char *key);

/* Gives AMP_ERR_UNSUPPORTED, with the key's value and the `supported` ones. */
amp_status field_refuse(const json_t *json, const char *key, const char *supported);

/* Takes over `value`, which is NULL if there was no memory for it. */
amp_status field_set(json_t *json, const char *key, json_t *value);

#endif
