/* What a command is asked to do: its flags with their defaults, and the library's options for them.
 */
#ifndef AMPKIT_CLI_ARGUMENTS_SETTINGS_H
#define AMPKIT_CLI_ARGUMENTS_SETTINGS_H

#include "arguments/presets.h"
#include "arguments/resume.h"

#include <ampkit/train.h>

/* It borrows from itself, so it must not move. The command's scope owns its handles. */
typedef struct settings {
    flag_values flags;
    const preset *preset;
    const char *source;         /* of the weights: --resume or --init; or NULL */
    const amp_saved_run *saved; /* NULL unless the source is a file */
    amp_config *config;         /* NULL unless the source says what model it is */
    amp_config_info model;      /* of that */
    amp_hub_options hub;
    char device[64];
    const char *isa; /* the device's */
    amp_precision_info precision;
    amp_float8_config float8;
    amp_trainer_options training;

    char sizes[FLAG_COUNT][24]; /* flags' values that come from the source */
    char title[256];
    const char *inputs[4];
    remembered_flags remembered;
} settings;

/* Reads no weights and no data. It also sets the threads and the seed. */
bool settings_read(settings *self, const flag_values *given);

/* Whether the model is built as its source says, and not from the flags and the data. */
static inline bool is_pretrained(const settings *self)
{
    return self->config && self->model.task == AMP_TASK_LANGUAGE_MODEL;
}

/* A setting of the run that the source is; or NULL. */
const char *saved_setting(const settings *self, const char *name);

void set_size(settings *self, flag_id id, int64_t size);

/* One that has no flag, and that a resumed run keeps. */
double resumed_number(const settings *self, const char *name, double otherwise);

/* The --model, or else the model's type. */
const char *model_name(const settings *self);

/* ---- source.c ---- */

/* Finds the preset and the configuration, adds the flags that the source tells, and refuses those
 * that contradict it. */
bool source_read(settings *self);

#endif
