/* The flags, and their values as they were typed. */
#ifndef AMPKIT_CLI_ARGUMENTS_FLAGS_H
#define AMPKIT_CLI_ARGUMENTS_FLAGS_H

#include "arguments/names.h"

#include <ampkit/dtype.h>

typedef enum flag_id {
    FLAG_MODEL,
    FLAG_INIT,
    FLAG_REVISION,
    FLAG_DATA,
    FLAG_DATA_FORMAT,
    FLAG_VAL_DATA,
    FLAG_PRECISION,
    FLAG_FP8_RECIPE,
    FLAG_FP8_KEEP_INPUTS,
    FLAG_KEEP_BF16,
    FLAG_WEIGHTS,
    FLAG_LORA,
    FLAG_LORA_ALPHA,
    FLAG_LORA_DROPOUT,
    FLAG_LORA_TARGETS,
    FLAG_LORA_BASE,
    FLAG_OPTIMIZER,
    FLAG_LR,
    FLAG_WARMUP,
    FLAG_WEIGHT_DECAY,
    FLAG_CLIP,
    FLAG_STEPS,
    FLAG_EPOCHS,
    FLAG_BATCH_SIZE,
    FLAG_GRAD_ACCUM,
    FLAG_CONTEXT,
    FLAG_EVAL_EVERY,
    FLAG_LAYERS,
    FLAG_WIDTH,
    FLAG_HEADS,
    FLAG_POSITIONS,
    FLAG_VOCABULARY,
    FLAG_PROMPT,
    FLAG_CHAT,
    FLAG_SYSTEM,
    FLAG_MAX_TOKENS,
    FLAG_TEMPERATURE,
    FLAG_TOP_K,
    FLAG_TOP_P,
    FLAG_DEVICE,
    FLAG_BACKEND,
    FLAG_THREADS,
    FLAG_SEED,
    FLAG_CHECKPOINT_ACTIVATIONS,
    FLAG_COMPILE,
    FLAG_NO_MEMORY_CHECK,
    FLAG_EXCHANGE,
    FLAG_NO_SHARDING,
    FLAG_SAVE,
    FLAG_SAVE_EVERY,
    FLAG_STOP_AFTER,
    FLAG_RESUME,
    FLAG_EXPORT,
    FLAG_EXPORT_ADAPTER,
    FLAG_EXPORT_DTYPE,
    FLAG_LOG,
    FLAG_REPORT,
    FLAG_MONITOR_EVERY,
    FLAG_OVERWRITE,
    FLAG_TOLERANCE,
    FLAG_JSON,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT
} flag_id;

/* The default of a size that follows from the data or from another flag. */
#define AUTOMATIC "auto"

enum command_bit {
    INFO = 1,
    TRAIN = 2,
    COMPARE = 4,
    AUDIT = 8,
    EVAL = 16,
    GENERATE = 32,
    TOKENIZE = 64,
    EXPORT = 128
};

/* What a model must have for a flag to be of use. */
enum model_bit { HAS_FILES = 1, HAS_LAYERS = 2, HAS_TEXT = 4 };

typedef enum on_resume {
    FORGOTTEN, /* belongs to one process */
    REMEMBERED,
    FIXED /* or the weights or the position in the data would lose their meaning */
} on_resume;

typedef struct value_range {
    long double least, most; /* which hold any seed */
    bool is_whole, may_be_automatic;
    const char *description; /* of a number that is not whole */
} value_range;

typedef struct flag_def {
    const char *name;        /* without its dashes */
    const char *placeholder; /* for its value in the help; NULL if it takes none */
    int commands;            /* that take it */
    on_resume role;
    const char *help;
    const char *fallback;     /* the default, unless the model has one */
    const value_range *range; /* for a number */
    name_set *choices;        /* for a name */
    const char *takes;        /* says what those are, in place of their list */
    const char *option;       /* its name in the library's messages, if that is another */
    const struct flag_def *needs;
    int model_needs;
} flag_def;

extern const flag_def flags[FLAG_COUNT];

/* The flag for `length` bytes of an option's name, such as "save_every"; or NULL. */
const flag_def *flag_for_option(const char *name, size_t length);

/* NULL for a flag that was not given, and "" for one that takes no value. */
typedef struct flag_values {
    const char *of[FLAG_COUNT];
} flag_values;

/* Reads a NULL-terminated list of `--flag value` and `--flag=value`. Of a flag that is
 * given twice, the last counts. */
bool flags_parse(char *const *words, flag_values *values);

/* Holds each value to its flag's range or choices. */
bool flags_check(const flag_values *values);

/* Refuses a flag without the one that it needs. */
bool flags_check_needs(const flag_values *values);

/* These read a value that was checked, or else the flag's fallback. With neither, or for an
 * automatic size, they give `otherwise`. */
const char *flag_text(const flag_values *values, flag_id id);
int64_t flag_integer(const flag_values *values, flag_id id, int64_t otherwise);
double flag_number(const flag_values *values, flag_id id, double otherwise);

/* For a flag that names a dtype; AMP_DTYPE_DEFAULT if it was not given. */
amp_dtype flag_dtype(const flag_values *values, flag_id id);

/* Whether two values, or NULLs, are the same. Numbers are compared as numbers. */
bool flag_texts_agree(const char *a, const char *b);

#endif
