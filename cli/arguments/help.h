/* The help pages, made from the tables of commands, flags and models. */
#ifndef AMPKIT_CLI_HELP_H
#define AMPKIT_CLI_HELP_H

#include "commands/command.h"

/* Takes a NULL-terminated list. */
void help_print_overview(const command_def *const *commands);

void help_print_command(const command_def *command);

#endif
