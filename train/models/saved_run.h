/* What a training state says of its model. Every call needs an open scope. */
#ifndef AMPKIT_TRAIN_MODELS_SAVED_RUN_H
#define AMPKIT_TRAIN_MODELS_SAVED_RUN_H

#include "models/source.h"

/* Whether `path` is a training state. It needs no scope and records no error, and none may stick.
 */
bool is_saved_run(const char *path);

bool saved_run_has_model(const amp_safetensors *file);

/* Fills in the source's config and tokenizer, which borrows from `file`; and for a LoRA run `lora`,
 * and the base's origin and fingerprint. */
amp_status saved_run_read(model_source *source, amp_lora_options *lora, const amp_safetensors *file,
                          const char *path);

/* The config.json, for the caller to json_decref(), of a run that has only the program's flags. */
json_t *config_from_flags(const amp_safetensors *file, const char *path);

/* A fingerprint as metadata has it. */
amp_text *fingerprint_text(uint64_t fingerprint);

#endif
