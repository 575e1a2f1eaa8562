#include "arguments/load.h"
#include "commands/command.h"

#include <inttypes.h>
#include <stdio.h>

/* Straight from the tensors, since a text is one example of any length. */
static void print_numbers(amp_tensor *numbers, const char *separator)
{
    const int64_t *values = amp_tensor_data(amp_contiguous(amp_cast(numbers, AMP_INT64)));
    for (int64_t i = 0; values && i < amp_tensor_numel(numbers); i++)
        printf("%s%" PRId64, i ? separator : "", values[i]);
}

static void print_example(const amp_list *example, bool as_json)
{
    fputs(as_json ? "{\"tokens\": [" : "", stdout);
    print_numbers(amp_list_find(example, "tokens"), as_json ? ", " : " ");
    if (as_json) {
        fputs("], \"trained\": [", stdout);
        print_numbers(amp_list_find(example, "trained"), ", ");
    }
    fputs(as_json ? "]}" : "\n", stdout);
}

static bool tokenize(const flag_values *given)
{
    settings run;
    if (!command_needs(&tokenize_command, given, FLAG_INIT) ||
        !command_needs(&tokenize_command, given, FLAG_DATA) || !settings_read(&run, given))
        return false;
    if (!is_pretrained(&run))
        return FAIL("%s: is no language model, so it has no tokenizer", run.source);
    run.flags.of[FLAG_CONTEXT] = "0"; /* the examples alone, whatever their length */
    amp_dataset *data = load_data(&run, FLAG_DATA, 1);
    amp_dataset_info info;
    if (amp_dataset_get_info(data, &info, sizeof info) != AMP_OK)
        return false;
    bool as_json = given->of[FLAG_JSON] != NULL;
    fputs(as_json ? "{\"examples\": [" : "", stdout);
    for (int64_t i = 0; i < info.examples && all_is_well(); i++) {
        amp_scope scope = amp_scope_begin();
        fputs(as_json && i ? ", " : "", stdout);
        print_example(amp_dataset_example(data, i), as_json);
        amp_scope_end(scope);
    }
    fputs(as_json ? "]}\n" : "", stdout);
    return all_is_well();
}

const command_def tokenize_command = {
    .name = "tokenize",
    .summary = "show the tokens that a model gets from a data set",
    .description = "Prints the token ids of each example, a line each. With --json, each has its\n"
                   "`tokens`, and `trained`, which is 1 for those that the loss is on.",
    .examples = "  ampkit tokenize --init HuggingFaceTB/SmolLM2-135M-Instruct --data chats.jsonl",
    .bit = TOKENIZE,
    .run = tokenize,
};
