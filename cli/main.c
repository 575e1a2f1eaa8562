/* The ampkit program: finds the command, runs it, and reports its failure. */
#include "commands/command.h"
#include "failure.h"
#include "help.h"
#include "names.h"
#include "ranks.h"

#include <ampkit/device.h>

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

static const command_def *const commands[] = {&info_command, &train_command, &compare_command,
                                              &audit_command, NULL};

static const char *command_name(int index)
{
    return commands[index] ? commands[index]->name : NULL;
}

static bool find_command(const char *word, const command_def **command)
{
    int index = names_find(command_name, word);
    if (index >= 0) {
        *command = commands[index];
        return true;
    }
    const char *nearest = names_nearest(command_name, word);
    if (nearest)
        return WRONG_CALL("unknown command '%s'; did you mean %s?", word, nearest);
    return WRONG_CALL("unknown command '%s'; try %s", word, names_list(command_name).text);
}

static bool run_command(const command_def *command, const flag_values *given)
{
    for (int id = 0; id < FLAG_COUNT; id++)
        if (given->of[id] && !command_takes(command, &flags[id]))
            return WRONG_CALL("%s has no use for --%s", command->name, flags[id].name);
    if (given->of[FLAG_BACKEND] && !amp_backend_load(given->of[FLAG_BACKEND]))
        return succeeded(amp_error_code());
    return command->run(given);
}

static bool run(char *const *words)
{
    bool wants_help = *words && strcmp(*words, "help") == 0;
    words += wants_help;
    const command_def *command = NULL;
    if (*words && **words != '-' && !find_command(*words++, &command))
        return false;
    flag_values given;
    if (!flags_parse(words, &given))
        return false;

    wants_help = wants_help || given.of[FLAG_HELP];
    if (wants_help && command)
        help_print_command(command);
    else if (wants_help)
        help_print_overview(commands);
    else if (given.of[FLAG_VERSION])
        printf("ampkit %s\n", amp_version());
    else if (command)
        return run_command(command, &given);
    else
        return WRONG_CALL("name a command: %s; see --help", names_list(command_name).text);
    return true;
}

int main(int argc, char **argv)
{
    /* For the terminal's character set. Numbers keep their decimal points. */
    setlocale(LC_CTYPE, "");
    if (ranks_join() && run(argc > 0 ? argv + 1 : argv) && (fflush(stdout) != 0 || ferror(stdout)))
        failure_record(EXIT_FAILED_RUN, "cannot write the result: %s", strerror(errno));
    return ranks_leave();
}
