/* LoRA on a whole model. The rules at the top of layers.h hold here too. */
#ifndef AMPKIT_TRAIN_MODELS_LORA_H
#define AMPKIT_TRAIN_MODELS_LORA_H

#include "models/weights.h"

enum { MAX_LORA_RANK = 1 << 16 };

/* The length of the layer's path, with which its weight's name starts. */
int lora_path_length(const model_weight *weight);

/* Adds unset adapters to the layers for which `file` has them, and freezes the rest. */
amp_status lora_add_for_file(amp_model *model, const amp_lora_options *options,
                             const weight_file *file);

/* Quantizes the frozen linear layers one by one, if the model's options say so. */
amp_status lora_quantize_base(amp_model *model);

/* The adapters themselves, under their parameters' names. */
amp_list *lora_adapters(const amp_model *model);

#endif
