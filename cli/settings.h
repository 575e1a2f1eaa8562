/* What a run is asked to do: the flags, checked, with the defaults filled in. */
#ifndef AMPKIT_CLI_SETTINGS_H
#define AMPKIT_CLI_SETTINGS_H

#include "flags.h"
#include "precision.h"
#include "pretrained.h"

#include <ampkit/float8.h>
#include <ampkit/optim.h>
#include <ampkit/quant.h>

/* A flag that has no value and no default is 0 or NULL here. */
typedef struct run_settings {
    const struct model_def *model;
    const precision_def *precision;
    amp_float8_config float8; /* if the precision is fp8 */
    amp_dtype weights;        /* AMP_DTYPE_DEFAULT for fp32 */
    bool stochastic_rounding, master_weights;
    amp_algorithm optimizer;
    const char *data;
    const struct bare_format *data_format;
    const char *device;
    const char *isa; /* the device's */
    int64_t threads, seed;
    int64_t steps, epochs; /* at least one is set; the run ends at the first it reaches */
    int64_t batch_size, layers, width;
    int64_t heads, context, positions;
    int64_t vocabulary; /* 0 leaves it to the data */
    double lr;
    amp_dtype exchange; /* of gradients between ranks */
    bool checkpoint_activations, compile, overwrite;
    const char *init, *save, *resume, *report;
    int64_t save_every, stop_after, monitor_every;
    const struct saved_run *resumed;
    bool names_data;    /* --data was given, and is not just remembered */
    bool new_schedule;  /* the flags' length and rate replace those of the run that is resumed */
    flag_values values; /* all of the above, as text */
    flag_texts texts;
} run_settings;

bool settings_read(const flag_values *given, run_settings *settings);

#endif
