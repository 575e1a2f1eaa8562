/* The program's commands. */
#ifndef AMPKIT_CLI_COMMAND_H
#define AMPKIT_CLI_COMMAND_H

#include "flags.h"

typedef struct command_def {
    const char *name;
    const char *summary; /* one line, for the list of commands */
    const char *description, *examples;
    bool trains; /* whether it takes the flags of a run */
    bool saves;  /* and those that save and resume one */
    bool audits; /* or those of a model alone, and the audit's */
    bool (*run)(const flag_values *given);
} command_def;

static inline bool command_takes(const command_def *command, const flag_def *flag)
{
    if (command->audits || flag->reach == FOR_AUDITS)
        return command->audits && flag->reach != FOR_ONE_RUN && !flag->needs_steps;
    return flag->reach == FOR_ONE_RUN ? command->saves
                                      : command->trains || flag->reach == FOR_EVERY_COMMAND;
}

extern const command_def info_command, train_command, compare_command, audit_command;

#endif
