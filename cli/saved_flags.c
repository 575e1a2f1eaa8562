#include "saved_flags.h"

#include "failure.h"
#include "float8.h"
#include "json_output.h"

#include <stdio.h>
#include <string.h>

typedef enum on_resume {
    FORGOTTEN, /* belongs to one process */
    FREE,
    RESCHEDULES, /* other data too, whose epochs may have another length */
    FIXED        /* the weights or the position in the data would lose their meaning */
} on_resume;

static const on_resume roles[FLAG_COUNT] = {
    [FLAG_MODEL] = FIXED,          [FLAG_LAYERS] = FIXED,       [FLAG_WIDTH] = FIXED,
    [FLAG_HEADS] = FIXED,          [FLAG_POSITIONS] = FIXED,    [FLAG_VOCABULARY] = FIXED,
    [FLAG_CONTEXT] = FIXED,        [FLAG_SEED] = FIXED,         [FLAG_BATCH_SIZE] = FIXED,
    [FLAG_STEPS] = RESCHEDULES,    [FLAG_EPOCHS] = RESCHEDULES, [FLAG_LR] = RESCHEDULES,
    [FLAG_DATA] = RESCHEDULES,     [FLAG_PRECISION] = FREE,     [FLAG_FP8_RECIPE] = FREE,
    [FLAG_FP8_KEEP_INPUTS] = FREE, [FLAG_EXCHANGE] = FREE,      [FLAG_WEIGHTS] = FREE,
};

/* A path need not be UTF-8. */
static bool is_text(const char *value)
{
    json_t *text = json_string(value);
    json_decref(text);
    return text != NULL;
}

const char *const *saved_flags_write(saved_flags *self, const flag_values *values)
{
    const char **next = self->metadata;
    for (int id = 0; id < FLAG_COUNT; id++) {
        if (roles[id] == FORGOTTEN || !values->of[id] || !is_text(values->of[id]))
            continue;
        snprintf(self->keys[id], sizeof self->keys[id], SAVED_FLAG_PREFIX "%s", flags[id].name);
        *next++ = self->keys[id];
        *next++ = values->of[id];
    }
    *next = NULL;
    return self->metadata;
}

flag_values saved_flags_read(const amp_safetensors *file)
{
    const size_t prefix = strlen(SAVED_FLAG_PREFIX);
    flag_values values = {{NULL}};
    for (const char *const *pair = amp_safetensors_metadata(file); pair[0]; pair += 2)
        for (int id = 0; id < FLAG_COUNT; id++)
            if (roles[id] != FORGOTTEN && strncmp(pair[0], SAVED_FLAG_PREFIX, prefix) == 0 &&
                strcmp(pair[0] + prefix, flags[id].name) == 0)
                values.of[id] = pair[1];
    return values;
}

bool saved_flags_resume(const flag_values *saved, flag_values *given, bool *new_schedule)
{
    bool has_length = given->of[FLAG_STEPS] || given->of[FLAG_EPOCHS];
    flag_values kept = *saved;
    if (given->of[FLAG_PRECISION] &&
        !flag_texts_agree(given->of[FLAG_PRECISION], saved->of[FLAG_PRECISION]))
        float8_drop_flags(&kept);
    *new_schedule = false;
    for (int id = 0; id < FLAG_COUNT; id++) {
        const char *ours = given->of[id], *theirs = kept.of[id];
        bool superseded = has_length && (id == FLAG_STEPS || id == FLAG_EPOCHS);
        if (flag_texts_agree(ours, theirs) || (!ours && !superseded))
            given->of[id] = theirs;
        else if (roles[id] == RESCHEDULES)
            *new_schedule = true;
        else if (roles[id] == FIXED && theirs)
            return FAIL("%s: is from a run with --%s %s, which cannot go on with --%s %s",
                        given->of[FLAG_RESUME], flags[id].name, theirs, flags[id].name, ours);
    }
    return true;
}
