#include "flags.h"

#include "failure.h"
#include "names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const flag_def flags[FLAG_COUNT] = {
    [FLAG_MODEL] = {"model", "NAME", FOR_EVERY_MODEL, .help = "one of the models below",
                    .fallback = "mlp"},
    [FLAG_DATA] = {"data", "PATH", FOR_SOME_MODELS,
                   .help = "a folder of IDX files, or a text or token file"},
    [FLAG_DATA_FORMAT] = {"data-format", "NAME", FOR_SOME_MODELS,
                          .help = "what a file with no token header is: text, bytes or uint16"},
    [FLAG_PRECISION] = {"precision", "NAME", FOR_EVERY_MODEL,
                        .help = "one of the precisions below"},
    [FLAG_FP8_RECIPE] = {"fp8-recipe", "NAME", FOR_EVERY_MODEL,
                         .help = "tensorwise (default), rowwise or rowwise_with_gw_hp"},
    [FLAG_FP8_KEEP_INPUTS] = {"fp8-keep-inputs", NULL, FOR_EVERY_MODEL,
                              .help = "save fp8 layers' inputs for backward in float8"},
    [FLAG_KEEP_BF16] = {"keep-bf16", "LAYERS", FOR_EVERY_MODEL,
                        .help = "leave these out of 8 bits, as in 'h.0.*,lm_head'"},
    [FLAG_WEIGHTS] = {"weights", "NAME", FOR_ONE_RUN,
                      .help = "fp32 (default), bf16, bf16-nearest or bf16-master"},
    [FLAG_OPTIMIZER] = {"optimizer", "NAME", FOR_EVERY_MODEL,
                        .help = "sgd, adam, adamw or adamw8bit", .fallback = "adamw",
                        .needs_steps = true},
    [FLAG_DEVICE] = {"device", "NAME", FOR_EVERY_MODEL, .help = "one that 'ampkit info' lists",
                     .fallback = "cpu"},
    [FLAG_BACKEND] = {"backend", "FILE", FOR_EVERY_COMMAND,
                      .help = "load a device's back end from this shared object"},
    [FLAG_THREADS] = {"threads", "N", FOR_EVERY_MODEL,
                      .help = "CPU threads (default: OMP_NUM_THREADS, or all)"},
    [FLAG_SEED] = {"seed", "N", FOR_EVERY_MODEL, .help = "fixes the weights and the batches",
                   .fallback = "0"},
    [FLAG_STEPS] = {"steps", "N", FOR_EVERY_MODEL, .help = "train for this many batches",
                    .needs_steps = true},
    [FLAG_EPOCHS] = {"epochs", "N", FOR_SOME_MODELS,
                     .help = "train for this many passes over the data", .needs_steps = true},
    [FLAG_BATCH_SIZE] = {"batch-size", "N", FOR_EVERY_MODEL, .help = "examples in a batch"},
    [FLAG_LR] = {"lr", "RATE", FOR_EVERY_MODEL, .help = "the learning rate", .needs_steps = true},
    [FLAG_LAYERS] = {"layers", "N", FOR_SOME_MODELS, .help = "the number of layers"},
    [FLAG_WIDTH] = {"width", "N", FOR_SOME_MODELS, .help = "the features between layers"},
    [FLAG_HEADS] = {"heads", "N", FOR_SOME_MODELS,
                    .help = "attention heads; they divide the width"},
    [FLAG_CONTEXT] = {"context", "N", FOR_SOME_MODELS, .help = "tokens in an example"},
    [FLAG_POSITIONS] = {"positions", "N", FOR_SOME_MODELS,
                        .help = "the longest context that the model can take"},
    [FLAG_VOCABULARY] = {"vocabulary", "N", FOR_SOME_MODELS,
                         .help = "how many tokens the model knows"},
    [FLAG_CHECKPOINT_ACTIVATIONS] = {"checkpoint-activations", NULL, FOR_EVERY_MODEL,
                                     .help = "keep fewer activations, and compute them again"},
    [FLAG_COMPILE] = {"compile", NULL, FOR_EVERY_MODEL,
                      .help = "run each step as an optimised graph", .needs_steps = true},
    [FLAG_INIT] = {"init", "PATH", FOR_EVERY_MODEL,
                   .help = "start from a GPT-2 folder, a safetensors file or a run"},
    [FLAG_SAVE] = {"save", "FILE", FOR_ONE_RUN,
                   .help = "save the run at its end, or on Ctrl-C, SIGTERM or SIGHUP"},
    [FLAG_SAVE_EVERY] = {"save-every", "N", FOR_ONE_RUN, .help = "also save after every N steps"},
    [FLAG_STOP_AFTER] = {"stop-after", "N", FOR_ONE_RUN,
                         .help = "stop and save at step N of a longer run"},
    [FLAG_RESUME] = {"resume", "FILE", FOR_ONE_RUN,
                     .help = "go on with a saved run, with the flags that it had"},
    [FLAG_OVERWRITE] = {"overwrite", NULL, FOR_EVERY_MODEL,
                        .help = "let --save and --report replace files that exist",
                        .needs_steps = true},
    [FLAG_EXCHANGE] = {"exchange", "NAME", FOR_ONE_RUN,
                       .help = "under mpirun, send gradients in fp32, bf16 or fp16"},
    [FLAG_REPORT] = {"report", "FILE", FOR_EVERY_MODEL,
                     .help = "monitor the run, and write an .html page or .json data",
                     .needs_steps = true},
    [FLAG_MONITOR_EVERY] = {"monitor-every", "N", FOR_EVERY_MODEL,
                            .help = "watch one step in N for the report", .fallback = "50",
                            .needs_steps = true},
    [FLAG_TOLERANCE] = {"tolerance", "SHARE", FOR_AUDITS, .help = "the relative error to allow",
                        .fallback = "0.05"},
    [FLAG_JSON] = {"json", NULL, FOR_EVERY_COMMAND, .help = "print the result as one JSON object"},
    [FLAG_HELP] = {"help", NULL, FOR_EVERY_COMMAND, .help = "print this help"},
    [FLAG_VERSION] = {"version", NULL, FOR_EVERY_COMMAND, .help = "print the version"},
};

static const char *flag_name(int index)
{
    return index < FLAG_COUNT ? flags[index].name : NULL;
}

static bool is_flag(const char *word)
{
    return strncmp(word, "--", 2) == 0;
}

static bool find_flag(const char *word, int *id)
{
    if (strcmp(word, "-h") == 0)
        word = "--help";
    if (word[0] != '-')
        return WRONG_CALL("'%s' follows no flag; see --help", word);

    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
    *id = is_flag(typed) ? names_find(flag_name, typed + 2) : -1;
    if (*id >= 0)
        return true;
    const char *nearest = names_nearest(flag_name, typed + strspn(typed, "-"));
    if (nearest)
        return WRONG_CALL("unknown flag '%s'; did you mean --%s?", typed, nearest);
    return WRONG_CALL("unknown flag '%s'; see --help", typed);
}

/* Returns how many words the flag and its value take up; 0 after a failure. */
static int parse_flag(char *const *words, flag_values *values)
{
    int id = 0;
    if (!find_flag(words[0], &id))
        return 0;
    const flag_def *flag = &flags[id];
    const char *equals = strchr(words[0], '=');
    if (!flag->placeholder) {
        values->of[id] = "";
        return !equals || WRONG_CALL("--%s takes no value", flag->name);
    }
    const char *value = equals ? equals + 1 : words[1];
    if (!value || !value[0] || (!equals && is_flag(value)))
        return WRONG_CALL("--%s needs a value: %s", flag->name, flag->help);
    values->of[id] = value;
    return equals ? 1 : 2;
}

bool flags_parse(char *const *words, flag_values *values)
{
    *values = (flag_values){{NULL}};
    while (*words) {
        int taken = parse_flag(words, values);
        if (taken == 0)
            return false;
        words += taken;
    }
    return true;
}

/* A long double holds any seed. */
bool flag_texts_agree(const char *a, const char *b)
{
    if (!a || !b)
        return a == b;
    char *a_end = NULL, *b_end = NULL;
    return strcmp(a, b) == 0 || (strtold(a, &a_end) == strtold(b, &b_end) && !*a_end && !*b_end);
}
