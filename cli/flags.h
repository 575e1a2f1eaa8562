/* The flags, and their values as they were typed. */
#ifndef AMPKIT_CLI_FLAGS_H
#define AMPKIT_CLI_FLAGS_H

#include <stdbool.h>

typedef enum flag_id {
    FLAG_MODEL,
    FLAG_DATA,
    FLAG_DATA_FORMAT,
    FLAG_PRECISION,
    FLAG_FP8_RECIPE,
    FLAG_FP8_KEEP_INPUTS,
    FLAG_KEEP_BF16,
    FLAG_WEIGHTS,
    FLAG_OPTIMIZER,
    FLAG_DEVICE,
    FLAG_BACKEND,
    FLAG_THREADS,
    FLAG_SEED,
    FLAG_STEPS,
    FLAG_EPOCHS,
    FLAG_BATCH_SIZE,
    FLAG_LR,
    FLAG_LAYERS,
    FLAG_WIDTH,
    FLAG_HEADS,
    FLAG_CONTEXT,
    FLAG_POSITIONS,
    FLAG_VOCABULARY,
    FLAG_CHECKPOINT_ACTIVATIONS,
    FLAG_COMPILE,
    FLAG_INIT,
    FLAG_SAVE,
    FLAG_SAVE_EVERY,
    FLAG_STOP_AFTER,
    FLAG_RESUME,
    FLAG_OVERWRITE,
    FLAG_EXCHANGE,
    FLAG_REPORT,
    FLAG_MONITOR_EVERY,
    FLAG_TOLERANCE,
    FLAG_JSON,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT
} flag_id;

/* The default of a size that follows from the data or from another flag. */
#define AUTOMATIC "auto"

typedef enum flag_reach {
    FOR_EVERY_COMMAND,
    FOR_EVERY_MODEL,
    FOR_AUDITS,
    FOR_ONE_RUN,    /* of any model, but not for several side by side */
    FOR_SOME_MODELS /* those that give it a default */
} flag_reach;

typedef struct flag_def {
    const char *name;        /* without its dashes */
    const char *placeholder; /* for its value in the help; NULL if it takes none */
    flag_reach reach;
    bool needs_steps; /* so an audit, which takes none, has no use for it */
    const char *help;
    const char *fallback; /* the default, unless the model has one */
} flag_def;

extern const flag_def flags[FLAG_COUNT];

/* NULL for a flag that was not given, and "" for one that takes no value. */
typedef struct flag_values {
    const char *of[FLAG_COUNT];
} flag_values;

/* Reads a NULL-terminated list of `--flag value` and `--flag=value`. Of a flag that is
 * given twice, the last counts. */
bool flags_parse(char *const *words, flag_values *values);

/* Whether two values, or NULLs, are the same. Numbers are compared as numbers. */
bool flag_texts_agree(const char *a, const char *b);

#endif
