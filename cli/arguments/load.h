/* The model and the data that the settings name. The command's scope owns them. */
#ifndef AMPKIT_CLI_ARGUMENTS_LOAD_H
#define AMPKIT_CLI_ARGUMENTS_LOAD_H

#include "arguments/settings.h"

#define DEFAULT_HOLDOUT 0.1

typedef struct loaded {
    amp_model *model;
    amp_dataset *data;
} loaded;

/* Checks the outputs and the memory first, and sets the options' validation data. */
bool load_for_training(settings *self, loaded *result);

/* With that share of the data held out, and weights of `dtype`. */
bool load(const settings *self, double holdout, amp_dtype dtype, loaded *result);

/* The model of --init, with no data. */
amp_model *load_pretrained(const settings *self, amp_dtype dtype);

/* The data of flag `which`, by the source's tokenizer. It reads no weights. */
amp_dataset *load_data(const settings *self, flag_id which, double holdout);

/* What a model that only runs is loaded in. */
static inline amp_dtype inference_dtype(const settings *self)
{
    return is_pretrained(self) && self->precision.autocast == AMP_BFLOAT16 ? AMP_BFLOAT16
                                                                           : AMP_FLOAT32;
}

#endif
