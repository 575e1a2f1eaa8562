#include "arguments/help.h"

#include "arguments/names.h"
#include "arguments/presets.h"

#include <ampkit/precision.h>

#include <stdio.h>
#include <string.h>

enum { PAGE_COLUMNS = 79, NAME_COLUMNS = 10, FLAG_COLUMNS = 20 };

void help_print_overview(const command_def *const *commands)
{
    printf("Usage: ampkit COMMAND [FLAGS]\n\n"
           "Trains and fine-tunes models with automatic mixed precision.\n\n"
           "Commands:\n");
    for (; *commands; commands++)
        printf("  %-*s%s\n", NAME_COLUMNS, (*commands)->name, (*commands)->summary);
    printf("\nExamples:\n"
           "  ampkit train --init HuggingFaceTB/SmolLM2-135M-Instruct --data chats.jsonl \\\n"
           "               --export tuned\n"
           "  ampkit generate --init tuned --chat --prompt 'Who are you?'\n"
           "  ampkit compare\n\n"
           "'ampkit COMMAND --help' lists its flags, and 'ampkit --version' the version.\n"
           "The exit status is 0, 1 for a failed run, or 2 for a usage error.\n");
}

static void print_flag(const flag_def *flag)
{
    int column = printf("  --%s %s", flag->name, flag->placeholder ? flag->placeholder : "");
    if (column >= FLAG_COLUMNS)
        column = printf("\n") - 1;
    printf("%*s%s", FLAG_COLUMNS - column, "", flag->help);
    if (flag->fallback)
        printf(" (default: %s)", flag->fallback);
    putchar('\n');
}

static void print_model(const command_def *command, const preset *model)
{
    printf("  %-*s%s", NAME_COLUMNS, model->name, model->summary);
    int column = PAGE_COLUMNS;
    for (int id = 0; id < FLAG_COUNT; id++) {
        const char *value = model->defaults.of[id];
        if (!value || !command_takes(command, &flags[id]))
            continue;
        if (column + strlen(" -- ") + strlen(flags[id].name) + strlen(value) > PAGE_COLUMNS)
            column = printf("\n %*s", NAME_COLUMNS, "") - 1;
        column += printf(" --%s %s", flags[id].name, value);
    }
    putchar('\n');
}

void help_print_command(const command_def *command)
{
    printf("Usage: ampkit %s [FLAGS]\n\n%s\n\nFlags:\n", command->name, command->description);
    for (int id = 0; id < FLAG_COUNT; id++)
        if (command_takes(command, &flags[id]))
            print_flag(&flags[id]);
    if (command_takes(command, &flags[FLAG_PRECISION]))
        printf("\nPrecisions:\n  %s\n", names_list(amp_precision_name).text);
    if (command_takes(command, &flags[FLAG_MODEL])) {
        printf("\nModels, and their defaults:\n");
        print_model(command, &fine_tuning);
        for (int i = 0; preset_name(i); i++)
            print_model(command, &presets[i]);
    }
    printf("\nExamples:\n%s\n", command->examples);
}
