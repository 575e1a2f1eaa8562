/* PEFT's adapter_config.json, and its names for the adapters. */
#ifndef AMPKIT_TRAIN_MODELS_PEFT_H
#define AMPKIT_TRAIN_MODELS_PEFT_H

#include "models/model.h"

#define PEFT_CONFIG_FILE "adapter_config.json"
#define PEFT_WEIGHTS_FILE "adapter_model.safetensors"
#define PEFT_PREFIX "base_model.model."

/* Reads LoRA's options, and refuses by name what is not plain LoRA. The adapter's own tensors tell
 * which layers it is for. `base` gets the name and the commit, which may be NULL, from the scope.
 */
amp_status peft_read_config(const json_t *json, amp_lora_options *options, model_origin *base);

/* The adapter_config.json of a model with adapters, which the caller must json_decref(). Its base
 * is null if no file holds that. */
json_t *peft_config(const amp_model *model);

/* A new reference to the adapters themselves, under the names of PEFT_WEIGHTS_FILE. */
amp_list *peft_weights(const amp_model *model);

#endif
