/* The program's commands. */
#ifndef AMPKIT_CLI_COMMAND_H
#define AMPKIT_CLI_COMMAND_H

#include "arguments/flags.h"
#include "failure.h"

typedef struct command_def {
    const char *name;
    const char *summary; /* one line, for the list of commands */
    const char *description, *examples;
    int bit; /* of command_bit */
    bool runs_on_ranks;
    bool (*run)(const flag_values *given);
} command_def;

static inline bool command_takes(const command_def *command, const flag_def *flag)
{
    return (flag->commands & command->bit) != 0;
}

/* Refuses a call of `command` without the flag. */
static inline bool command_needs(const command_def *command, const flag_values *given, flag_id id)
{
    return given->of[id] || USAGE_ERROR("%s needs --%s %s: %s", command->name, flags[id].name,
                                        flags[id].placeholder, flags[id].help);
}

extern const command_def info_command, train_command, eval_command, generate_command,
    tokenize_command, export_command, compare_command, audit_command;

#endif
