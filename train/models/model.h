/* A model, as the rest of the library sees it. */
#ifndef AMPKIT_TRAIN_MODELS_MODEL_H
#define AMPKIT_TRAIN_MODELS_MODEL_H

#include "base/text.h"
#include "models/config.h"
#include "models/linear.h"

/* One weight of the model without its adapters. A tied one appears once. */
typedef struct model_weight {
    amp_text *name;      /* the parameter's */
    amp_tensor *tensor;  /* borrowed; not to be used if there is a `layer` */
    linear_layer *layer; /* of which it is the weight, if LoRA may adapt that; else NULL */
} model_weight;

/* Where the weights were loaded from. */
typedef struct model_origin {
    amp_text *name;   /* an absolute path or a name on the hub; NULL if nothing holds them */
    amp_text *commit; /* NULL unless it is on the hub */
    uint64_t stored_fingerprint, loaded_fingerprint; /* before and after the change of dtype */
} model_origin;

enum { METADATA_KEYS = 6 };

/* It retains the handles. */
struct amp_model {
    amp_handle handle;
    amp_config *config;
    amp_module *module;
    const char *device;
    amp_dtype dtype;
    bool checkpoints_activations;
    const struct model_recipe *recipe; /* borrowed from the call that is running; or NULL */
    model_weight *weights;
    int64_t weight_count;
    model_origin origin;

    amp_tokenizer *tokenizer; /* amp_tokenizer_none() if it has none, or one that is unreadable */
    amp_status tokenizer_status; /* AMP_OK unless it is unreadable */
    char tokenizer_error[1024];

    amp_lora_options lora; /* its rank is 0 without adapters, and its targets are NULL */

    const char *metadata[2 * METADATA_KEYS + 1];
    amp_text *metadata_texts[METADATA_KEYS]; /* those of its values that nothing else holds */
};

/* Checks the caller's options, which may be NULL, and fills in the defaults. */
amp_status model_read_options(const char *call, amp_model_options *ours,
                              const amp_model_options *theirs);

/* A new reference. If it `is_loading`, its weights are not set. */
amp_model *model_build(amp_config *config, const amp_model_options *options, bool is_loading);

/* Retains its texts. */
void model_set_origin(amp_model *model, model_origin origin);

/* Without a tokenizer, it has no special tokens. */
amp_tokenizer_info model_tokenizer_info(const amp_model *model);

/* ---- For export, with peft.h. Each call returns a new reference. ---- */

/* The name under which transformers stores weight `index`. */
amp_text *model_stored_name(const amp_model *model, int64_t index);

/* Its value with any adapter merged in, which is then float32. */
amp_tensor *model_merged_weight(const amp_model *model, int64_t index);

#endif
