/* The program's commands. */
#ifndef AMPKIT_CLI_COMMAND_H
#define AMPKIT_CLI_COMMAND_H

#include "flags.h"

typedef struct command_def {
    const char *name;
    const char *summary; /* one line, for the list of commands */
    const char *description, *examples;
    bool trains; /* whether it takes the flags of a run */
    bool (*run)(const flag_values *given);
} command_def;

extern const command_def info_command, train_command, compare_command;

#endif
