/* The flags that a saved run remembers in its metadata, so that --resume needs no others. */
#ifndef AMPKIT_CLI_SAVED_FLAGS_H
#define AMPKIT_CLI_SAVED_FLAGS_H

#include "flags.h"

#include <ampkit/safetensors.h>

#define SAVED_FLAG_PREFIX "train."

typedef struct saved_flags {
    char keys[FLAG_COUNT][48];
    const char *metadata[2 * FLAG_COUNT + 1];
} saved_flags;

/* Returns metadata that borrows from both arguments. */
const char *const *saved_flags_write(saved_flags *self, const flag_values *values);

/* The flags in a file's metadata. They borrow from the file. */
flag_values saved_flags_read(const amp_safetensors *file);

/* Adds to `given` the saved flags that it lacks, and refuses those that contradict them. Tells
 * whether the run's length or rate is now another. */
bool saved_flags_resume(const flag_values *saved, flag_values *given, bool *new_schedule);

#endif
