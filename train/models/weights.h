/* Reading a model's weights from a file, under whichever names it has them. The rules at the top of
 * layers.h hold here too. */
#ifndef AMPKIT_TRAIN_MODELS_WEIGHTS_H
#define AMPKIT_TRAIN_MODELS_WEIGHTS_H

#include "models/model.h"

/* Before the names of a training state's weights. */
#define RUN_PREFIX "model."

/* NULL if the file has no such key. */
const char *metadata_value(const amp_safetensors *file, const char *key);

bool is_training_state(const amp_safetensors *file);

typedef struct weight_file weight_file;

/* Weights of transformers, of PEFT or of a training state. */
weight_file *weight_file_open(const char *path, const amp_config *config);

const char *weight_file_path(const weight_file *file);
bool weight_file_has(const weight_file *file, const char *name);

/* A tensor that it has, by the model's name for it: as stored, and on the CPU. */
amp_tensor *weight_file_read(const weight_file *file, const char *name);

typedef enum load_order {
    LOAD_ONE_BY_ONE,    /* in the least memory; a failure may leave some loaded */
    LOAD_ALL_OR_NOTHING /* by holding the new values beside the old */
} load_order;

/* The file must have just the tensors of `targets`. `origin`, unless it is NULL, gets their
 * fingerprints. */
amp_status weight_file_load(const weight_file *file, const amp_list *targets, load_order order,
                            model_origin *origin);

/* What the `loaded_fingerprint` of these tensors would be now. */
amp_status weights_fingerprint(const amp_list *weights, uint64_t *fingerprint);

#endif
