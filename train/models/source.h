/* Where a name leads: to a model's configuration, weights, adapter and tokenizer. Every call needs
 * an open scope, which owns the handles. */
#ifndef AMPKIT_TRAIN_MODELS_SOURCE_H
#define AMPKIT_TRAIN_MODELS_SOURCE_H

#include "models/model.h"

typedef struct model_source {
    amp_config *config;

    /* The weights, or under LoRA the base's. The path is NULL if the adapter's file has them too.
     */
    amp_text *weights;
    model_origin origin;
    const char *fingerprint; /* that they must have, in hex; or NULL */

    amp_text *adapter; /* a path; NULL without LoRA */
    amp_lora_options lora;

    /* The tokenizer is in the folder if there is one, and else in these texts, if they are. */
    amp_text *tokenizer_folder;
    const char *tokenizer_json, *tokenizer_config;
} model_source;

/* Besides the configuration it downloads only `parts`, a sum of amp_hub_part. */
amp_status source_open(model_source *source, const char *name, const amp_hub_options *hub,
                       int32_t parts);

/* The name by which a saved run finds this file or folder again, from any working directory. NULL,
 * with no error, if there is none that metadata can hold. */
amp_text *lasting_path(const char *path);

#endif
