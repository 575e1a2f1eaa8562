/* Reading the objects of tokenizer.json. Errors name the key. */
#ifndef AMPKIT_TRAIN_TOKENIZER_FIELDS_H
#define AMPKIT_TRAIN_TOKENIZER_FIELDS_H

#include "base/json.h"
#include "tokenizer/slice.h"

/* NULL if the key is absent or null. */
json_t *field(const json_t *object, const char *key);

/* "" unless it is a string. */
const char *field_text(const json_t *object, const char *key);

/* A JSON string's bytes. */
slice string_slice(const json_t *string);

/* These leave the value alone if the key is absent or null. */
amp_status read_flag(const json_t *object, const char *key, bool *value);
amp_status read_count(const json_t *object, const char *key, int64_t *value);

/* These require the key. What they give is borrowed from the object. */
amp_status read_string(const json_t *object, const char *key, slice *value);
amp_status read_character(const json_t *object, const char *key, slice *value);
amp_status read_array(const json_t *object, const char *key, const json_t **value);

/* One "type" of normalizer, pre-tokenizer, post-processor or decoder. */
typedef struct component_kind {
    const char *type;
    amp_status (*read)(void *target, const json_t *json);
} component_kind;

typedef struct component_family {
    const char *key;          /* in tokenizer.json */
    const char *sequence_key; /* of the members of a Sequence */
    const component_kind *kinds;
    int32_t count;
} component_family;

/* Reads the family's entry of `root`, if it has one, or each member of a Sequence in turn. */
amp_status read_components(const component_family *family, const json_t *root, void *target);

#endif
