/* The ampkit program: finds the command, runs it, and reports its failure. */
#include "arguments/help.h"
#include "arguments/names.h"
#include "commands/command.h"
#include "failure.h"
#include "process/ranks.h"

#include <ampkit/device.h>

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

static const command_def *const commands[] = {&info_command,     &train_command,    &eval_command,
                                              &generate_command, &tokenize_command, &export_command,
                                              &compare_command,  &audit_command,    NULL};

static const char *command_name(int32_t index)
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
        return USAGE_ERROR("unknown command '%s'; did you mean %s?", word, nearest);
    return USAGE_ERROR("unknown command '%s'; try %s", word, names_list(command_name).text);
}

static bool run_command(const command_def *command, const flag_values *given)
{
    for (int id = 0; id < FLAG_COUNT; id++)
        if (given->of[id] && !command_takes(command, &flags[id]))
            return USAGE_ERROR("%s has no use for --%s", command->name, flags[id].name);
    if (ranks_count() > 1 && !command->runs_on_ranks)
        return USAGE_ERROR("%s runs on one rank; only train and eval run under mpirun",
                           command->name);
    return flags_check(given) &&
           (!given->of[FLAG_BACKEND] || amp_backend_load(given->of[FLAG_BACKEND])) &&
           command->run(given);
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
        return USAGE_ERROR("name a command: %s; see --help", names_list(command_name).text);
    return true;
}

int main(int argc, char **argv)
{
    /* For the terminal's character set. Numbers keep their decimal points. */
    setlocale(LC_CTYPE, "");
    amp_scope scope = amp_scope_begin();
    if (ranks_join() && run(argc > 0 ? argv + 1 : argv) && (fflush(stdout) != 0 || ferror(stdout)))
        failure_record(EXIT_FAILED_RUN, "cannot write the result: %s", strerror(errno));
    failure outcome = failure_take();
    amp_scope_end(scope);
    return ranks_leave(&outcome);
}
