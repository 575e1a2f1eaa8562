#include "saved_run.h"

#include "failure.h"
#include "json_output.h"
#include "recipe.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "train."
#define FINGERPRINT_KEY PREFIX "data_fingerprint"
/* Metadata must be UTF-8, and a path need not be. */
#define HEX_PATH_KEY PREFIX "data_in_hex"

typedef enum on_resume {
    FORGOTTEN, /* belongs to one process */
    FREE,
    RESCHEDULES, /* other data too, whose epochs may have another length */
    FIXED        /* the weights or the position in the data would lose their meaning */
} on_resume;

static const on_resume roles[FLAG_COUNT] = {
    [FLAG_MODEL] = FIXED,      [FLAG_LAYERS] = FIXED,         [FLAG_WIDTH] = FIXED,
    [FLAG_HEADS] = FIXED,      [FLAG_POSITIONS] = FIXED,      [FLAG_VOCABULARY] = FIXED,
    [FLAG_CONTEXT] = FIXED,    [FLAG_SEED] = FIXED,           [FLAG_OPTIMIZER] = FIXED,
    [FLAG_BATCH_SIZE] = FIXED, [FLAG_STEPS] = RESCHEDULES,    [FLAG_EPOCHS] = RESCHEDULES,
    [FLAG_LR] = RESCHEDULES,   [FLAG_DATA] = RESCHEDULES,     [FLAG_PRECISION] = FREE,
    [FLAG_FP8_RECIPE] = FREE,  [FLAG_FP8_KEEP_INPUTS] = FREE, [FLAG_KEEP_BF16] = FREE,
    [FLAG_EXCHANGE] = FREE,    [FLAG_WEIGHTS] = FREE,         [FLAG_DATA_FORMAT] = RESCHEDULES,
};

static void format_fingerprint(const dataset *data, char text[17])
{
    snprintf(text, 17, "%016" PRIx64, data->fingerprint(data));
}

/* ---- Writing ---- */

static bool is_utf8(const char *value)
{
    json_t *text = json_string(value);
    json_decref(text);
    return text != NULL;
}

static const char **add_pair(const char **next, const char *key, const char *value)
{
    next[0] = key;
    next[1] = value;
    return next + 2;
}

static const char **add_data(run_metadata *self, const char **next, const dataset *data)
{
    format_fingerprint(data, self->data_fingerprint);
    next = add_pair(next, FINGERPRINT_KEY, self->data_fingerprint);
    if (is_utf8(self->data_path))
        return add_pair(next, PREFIX "data", self->data_path);
    for (size_t i = 0; self->data_path[i]; i++)
        snprintf(self->data_path_in_hex + 2 * i, 3, "%02x", (unsigned char)self->data_path[i]);
    return add_pair(next, HEX_PATH_KEY, self->data_path_in_hex);
}

bool saved_run_describe(run_metadata *metadata, const run_settings *settings, const dataset *data)
{
    const char **next = metadata->pairs;
    if (data->fingerprint) {
        if (!realpath(settings->data, metadata->data_path))
            return FAIL("%s: has no absolute path: %s", settings->data, strerror(errno));
        next = add_data(metadata, next, data);
    }
    for (int id = 0; id < FLAG_COUNT; id++) {
        if (roles[id] == FORGOTTEN || id == FLAG_DATA || !settings->values.of[id])
            continue;
        snprintf(metadata->keys[id], sizeof metadata->keys[id], PREFIX "%s", flags[id].name);
        next = add_pair(next, metadata->keys[id], settings->values.of[id]);
    }
    *next = NULL;
    return true;
}

/* ---- Reading ---- */

static const char *decode_path(const char *hex, char path[PATH_MAX])
{
    size_t length = strnlen(hex, 2 * (size_t)(PATH_MAX - 1)) / 2;
    for (size_t i = 0; i < length; i++)
        path[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    path[length] = '\0';
    return path;
}

void saved_run_read(saved_run *self, const amp_safetensors *file)
{
    *self = (saved_run){.data_fingerprint = NULL};
    for (const char *const *pair = amp_safetensors_metadata(file); pair[0]; pair += 2) {
        if (strcmp(pair[0], FINGERPRINT_KEY) == 0)
            self->data_fingerprint = pair[1];
        if (strcmp(pair[0], HEX_PATH_KEY) == 0)
            self->flags.of[FLAG_DATA] = decode_path(pair[1], self->data_path);
        for (int id = 0; id < FLAG_COUNT; id++)
            if (roles[id] != FORGOTTEN && strncmp(pair[0], PREFIX, strlen(PREFIX)) == 0 &&
                strcmp(pair[0] + strlen(PREFIX), flags[id].name) == 0)
                self->flags.of[id] = pair[1];
    }
}

/* ---- Resuming ---- */

bool saved_run_check_data(const run_settings *settings, const dataset *data, bool *is_other_data)
{
    const saved_run *saved = settings->resumed;
    *is_other_data = false;
    if (!data->fingerprint)
        return true;
    if (!saved->flags.of[FLAG_DATA] && !settings->names_data)
        return FAIL("%s: does not name its data; give --data", settings->resume);
    if (!saved->data_fingerprint)
        return true;
    char fingerprint[17];
    format_fingerprint(data, fingerprint);
    *is_other_data = strcmp(fingerprint, saved->data_fingerprint) != 0;
    return !*is_other_data || settings->names_data ||
           FAIL("%s: is not the data that %s was trained on; restore it, or give --data to go on "
                "with other data",
                settings->data, settings->resume);
}

static bool check_data_exists(const saved_run *self, const flag_values *given)
{
    const char *path = self->flags.of[FLAG_DATA];
    return given->of[FLAG_DATA] || !path || access(path, F_OK) == 0 ||
           FAIL("%s: was trained on %s: %s; give its new place with --data", given->of[FLAG_RESUME],
                path, strerror(errno));
}

/* A run of version 1, with a context and no format, has been reading its file as raw bytes. */
static const char *data_format_of(const flag_values *saved, const char *given_data)
{
    bool is_own_data = !given_data || flag_texts_agree(given_data, saved->of[FLAG_DATA]);
    return !saved->of[FLAG_DATA_FORMAT] && saved->of[FLAG_CONTEXT] && is_own_data
               ? "bytes"
               : saved->of[FLAG_DATA_FORMAT];
}

bool saved_run_add_flags(const saved_run *self, flag_values *given, bool *new_schedule)
{
    if (!check_data_exists(self, given))
        return false;
    const flag_values *saved = &self->flags;
    bool has_length = given->of[FLAG_STEPS] || given->of[FLAG_EPOCHS];
    flag_values kept = *saved;
    kept.of[FLAG_DATA_FORMAT] = data_format_of(saved, given->of[FLAG_DATA]);
    if (given->of[FLAG_PRECISION])
        recipe_drop_flags(&kept, precision_named(given->of[FLAG_PRECISION]));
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
