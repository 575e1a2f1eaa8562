/* The flags that a saved run remembers, so that --resume needs no others. */
#ifndef AMPKIT_CLI_ARGUMENTS_RESUME_H
#define AMPKIT_CLI_ARGUMENTS_RESUME_H

#include "arguments/flags.h"

/* Adds the saved flags that `values` lacks, and refuses those that contradict them. They last as
 * long as the innermost scope. */
bool resume_add_flags(flag_values *values);

/* For amp_trainer_options.settings. It borrows from the values. */
typedef struct remembered_flags {
    const char *pairs[2 * FLAG_COUNT + 1];
} remembered_flags;

remembered_flags flags_to_remember(const flag_values *values);

/* Forgets the flags that `precision` has no use for. */
void flags_drop_recipe(flag_values *values, const char *precision);

#endif
