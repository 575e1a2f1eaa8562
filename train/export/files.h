/* The files of an export. Each call needs an open scope, in which no error sticks. */
#ifndef AMPKIT_TRAIN_EXPORT_FILES_H
#define AMPKIT_TRAIN_EXPORT_FILES_H

#include "export/staging.h"
#include "models/weights.h"

/* ---- base.c: where the model came from ---- */

/* The local path of the `parts` of the model's origin. NULL, with no error, if there is none. */
const char *find_origin(const amp_model *model, int32_t parts);

/* The file that the model was loaded from. NULL, with no error, unless it has those weights still.
 */
const weight_file *open_unchanged_base(const amp_model *model);

/* ---- weights.c ---- */

amp_status write_merged_weights(const staging *out, const amp_model *model, amp_dtype dtype);
amp_status write_adapter_weights(const staging *out, const amp_model *model, amp_dtype dtype);

/* ---- configs.c ---- */

/* Takes over `json`, which is NULL if there was no memory for it. */
amp_status write_json(const staging *out, const char *name, json_t *json);

/* config.json, and a language model's generation_config.json. */
amp_status write_configs(const staging *out, const amp_model *model, amp_dtype dtype);

/* ---- tokenizer_files.c ---- */

amp_status write_tokenizer(const staging *out, const amp_model *model);

#endif
