/* A checked config.json, and the table of model types that read it. */
#ifndef AMPKIT_TRAIN_MODELS_CONFIG_H
#define AMPKIT_TRAIN_MODELS_CONFIG_H

#include "models/fields.h"

#include <ampkit/model.h>

enum { MAX_CONFIG_BYTES = 10 * 1000 * 1000 };

struct builder;

typedef struct model_type {
    const char *name;         /* "model_type" */
    const char *architecture; /* transformers' class with the head; NULL if it has none */
    const char *prefix;       /* that this class puts before every weight's name but the head's */
    const void *variant;      /* for rows that share their functions */
    size_t settings_size;
    /* Checks config->json, and fills in config->settings and config->info. */
    amp_status (*read)(amp_config *config);
    /* Runs in a scope. A language model's forward gives the loss if its extras have "targets". */
    amp_module *(*build)(amp_config *config, struct builder *builder);
    /* Optional. The model's name for a stored tensor, less the prefix; NULL to pass over it. */
    const char *(*map_name)(const amp_config *config, const char *name);
} model_type;

extern const model_type gpt2_type, llama_type, mistral_type, qwen2_type, qwen3_type, mlp_type,
    cnn_type;

/* It does not change once its maker has returned it. */
struct amp_config {
    amp_handle handle;
    const model_type *type;
    json_t *json;       /* config.json, under the names that transformers writes */
    json_t *generation; /* generation_config.json, or NULL */
    void *settings;     /* the type's own */
    amp_config_info info;
};

/* A new reference. Takes over `json`, which is NULL after an error. Errors start with `name`. */
amp_config *config_new(json_t *json, const char *name);

/* For a type's `read`. The first reads a size that is the number of layers. The second takes counts
 * that may be too large for an integer, and refuses those. */
amp_status config_read_layers(amp_config *config, const char *key, int64_t fallback);
amp_status config_set_parameters(amp_config *config, double all, double linear,
                                 double lora_per_rank);

#endif
