/* A run's options, checked and with their names looked up. */
#ifndef AMPKIT_TRAIN_TRAINER_OPTIONS_H
#define AMPKIT_TRAIN_TRAINER_OPTIONS_H

#include "base/support.h"
#include "models/recipe.h"

#include <ampkit/train.h>

typedef struct weight_format {
    const char *name;
    amp_dtype dtype;
    bool stochastic, master;
} weight_format;

/* NULL, with an error, if there is none. */
const weight_format *weight_format_named(const char *name);

/* Copies of strings, followed by NULL once there is any. */
typedef struct string_list {
    char **items;
    int64_t count, capacity;
} string_list;

/* Returns the copy, or NULL after an error. */
const char *string_list_add(string_list *list, const char *string);
void string_list_free(string_list *list);

typedef struct run_options {
    amp_trainer_options given; /* borrows from the caller, until options_keep() */
    const char *device;
    amp_precision_info precision;
    amp_float8_config float8;
    model_recipe recipe;          /* borrows from those two */
    const weight_format *weights; /* NULL leaves them as they are */
    string_list strings;
} run_options;

amp_status options_read(run_options *self, const amp_trainer_options *given, const char *device);

/* Copies the strings that a run needs later, and forgets the lists. */
amp_status options_keep(run_options *self);

/* The format of bfloat16 weights for which none was asked. */
const weight_format *default_bf16_format(const run_options *self);

/* ---- outputs.c ---- */

enum { OUTPUT_KINDS = 3 };
enum { OWN_INPUTS = 3 }; /* the data, the validation data, and the base under adapters */

/* Checks the paths of the checkpoint, the report and the log, and stores a new reference to a lock
 * on each. `spared` are more inputs, or NULLs. */
amp_status claim_outputs(const amp_trainer_options *options, const char *const spared[OWN_INPUTS],
                         amp_path_lock *locks[OUTPUT_KINDS]);

/* Whether the file starts as a run's log does. */
bool is_metrics_log(const char *path);

/* ---- plan.c ---- */

/* Fills in `plan`, and refuses what cannot fit. `held_bytes` of it are allocated already. */
amp_status plan_memory(const amp_config *config, const run_options *options,
                       const amp_plan_options *shape, double held_bytes, amp_plan *plan);

/* ---- evaluate.c ---- */

amp_status check_data_suits_model(const amp_dataset *data, const amp_model *model);

amp_status evaluate(amp_model *model, amp_dataset *data, const run_options *options,
                    amp_evaluation *result);

#endif
