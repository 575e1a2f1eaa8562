/* What a saved run remembers in its metadata, so that --resume needs nothing else: its flags, and
 * the place and the fingerprint of its data. */
#ifndef AMPKIT_CLI_SAVED_RUN_H
#define AMPKIT_CLI_SAVED_RUN_H

#include "data/dataset.h"

#include <limits.h>

/* It borrows from its file, and from itself, so it must not move. */
typedef struct saved_run {
    flag_values flags;
    const char *data_fingerprint; /* NULL in version 1, and for data that has no files */
    char data_path[PATH_MAX];
} saved_run;

void saved_run_read(saved_run *self, const amp_safetensors *file);

/* Adds to `given` the saved flags that it lacks, and refuses those that contradict them. Tells
 * whether the run's length or rate is now another. */
bool saved_run_add_flags(const saved_run *self, flag_values *given, bool *new_schedule);

/* Refuses to resume on other data than the run's own, unless --data asks for that. */
bool saved_run_check_data(const run_settings *settings, const dataset *data, bool *is_other_data);

/* It borrows from the settings, and from itself. */
typedef struct run_metadata {
    const char *pairs[2 * (FLAG_COUNT + 1) + 1];
    char keys[FLAG_COUNT][48];
    char data_path[PATH_MAX], data_path_in_hex[2 * PATH_MAX], data_fingerprint[17];
} run_metadata;

/* Call it just after the data is read, since its files may move during the run. */
bool saved_run_describe(run_metadata *metadata, const run_settings *settings, const dataset *data);

#endif
