#include "arguments/load.h"
#include "commands/command.h"
#include "output/json.h"
#include "output/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* A model's text could drive a terminal; a pipe gets it as it is. */
static bool print_piece(const char *piece, int64_t bytes, void *user_data)
{
    (void)user_data;
    if (isatty(STDOUT_FILENO)) {
        char *safe = terminal_text(piece, bytes);
        fputs(safe ? safe : "", stdout);
        free(safe);
    } else {
        fwrite(piece, 1, (size_t)bytes, stdout);
    }
    return fflush(stdout) == 0;
}

static amp_generate_options options_of(const settings *run)
{
    const flag_values *values = &run->flags;
    amp_generate_options options;
    amp_generate_options_init(&options, sizeof options);
    options.precision = run->precision.name;
    options.max_tokens = flag_integer(values, FLAG_MAX_TOKENS, options.max_tokens);
    options.temperature = flag_number(values, FLAG_TEMPERATURE, options.temperature);
    options.top_k = flag_integer(values, FLAG_TOP_K, options.top_k);
    options.top_p = flag_number(values, FLAG_TOP_P, options.top_p);
    options.seed = run->training.seed;
    options.chat = values->of[FLAG_CHAT] != NULL;
    options.system = values->of[FLAG_SYSTEM];
    options.on_text = values->of[FLAG_JSON] ? NULL : print_piece;
    return options;
}

static bool generate(const flag_values *given)
{
    settings run;
    if (!command_needs(&generate_command, given, FLAG_INIT) ||
        !command_needs(&generate_command, given, FLAG_PROMPT) || !settings_read(&run, given))
        return false;
    amp_generate_options options = options_of(&run);
    amp_generation made;
    amp_model *model = load_pretrained(&run, inference_dtype(&run));
    if (amp_generate(model, given->of[FLAG_PROMPT], &options, &made, sizeof made) != AMP_OK)
        return false;
    if (given->of[FLAG_JSON])
        return json_print(json_pack(
            "{so so sI so so}", "text",
            json_from_bytes(amp_text_data(made.text), amp_text_size(made.text)), "tokens",
            json_from_tensor(made.tokens), "prompt_tokens", (json_int_t)made.prompt_tokens,
            "prompt_ms", json_from_number(1e3 * made.prompt_seconds), "tokens_per_second",
            json_from_number(made.tokens_per_second)));
    putchar('\n');
    return true;
}

const command_def generate_command = {
    .name = "generate",
    .summary = "have a language model go on from a prompt, or answer it",
    .description =
        "Prints the text that follows the prompt, as it is made. It ends at the model's\n"
        "end token, at its last position, or after --max-tokens.",
    .examples = "  ampkit generate --init tuned --chat --prompt 'Who are you?'\n"
                "  ampkit generate --init distilbert/distilgpt2 --prompt Once --temperature 0.8",
    .bit = GENERATE,
    .run = generate,
};
