#include "arguments/resume.h"

#include "failure.h"

#include <ampkit/train.h>

#include <errno.h>
#include <string.h>
#include <unistd.h>

remembered_flags flags_to_remember(const flag_values *values)
{
    remembered_flags self = {{NULL}};
    const char **next = self.pairs;
    for (int id = 0; id < FLAG_COUNT; id++) {
        if (flags[id].role != FORGOTTEN && values->of[id]) {
            *next++ = flags[id].name;
            *next++ = values->of[id];
        }
    }
    return self;
}

void flags_drop_recipe(flag_values *values, const char *precision)
{
    amp_precision_info info = {0};
    amp_precision_get_info(precision, NULL, &info, sizeof info);
    if (!info.is_float8)
        values->of[FLAG_FP8_RECIPE] = values->of[FLAG_FP8_KEEP_INPUTS] = NULL;
    if (!info.has_recipe)
        values->of[FLAG_KEEP_BF16] = NULL;
}

static bool check_exists(const flag_values *saved, const flag_values *given, flag_id id)
{
    const char *path = saved->of[id];
    return given->of[id] || !path || access(path, F_OK) == 0 ||
           FAIL("%s: was %s on %s: %s; give its new place with --%s", given->of[FLAG_RESUME],
                id == FLAG_DATA ? "trained" : "validated", path, strerror(errno), flags[id].name);
}

/* Release 0.1 did not clip, read a text as raw bytes, and rounded `--weights bf16` to nearest. */
static void upgrade_from_0_1(flag_values *saved)
{
    saved->of[FLAG_CLIP] = "0";
    if (saved->of[FLAG_CONTEXT])
        saved->of[FLAG_DATA_FORMAT] = "bytes";
    if (saved->of[FLAG_WEIGHTS] && strcmp(saved->of[FLAG_WEIGHTS], "bf16") == 0)
        saved->of[FLAG_WEIGHTS] = "bf16-nearest";
}

static flag_values saved_flags(const amp_saved_run *run, const flag_values *given)
{
    flag_values saved = {{NULL}};
    for (int id = 0; id < FLAG_COUNT; id++)
        if (flags[id].role != FORGOTTEN)
            saved.of[id] = amp_saved_run_setting(run, flags[id].name);
    if (given->of[FLAG_PRECISION])
        flags_drop_recipe(&saved, given->of[FLAG_PRECISION]);
    if (given->of[FLAG_STEPS] || given->of[FLAG_EPOCHS])
        saved.of[FLAG_STEPS] = saved.of[FLAG_EPOCHS] = NULL;
    if (!saved.of[FLAG_CLIP]) /* every later release saves it */
        upgrade_from_0_1(&saved);
    return saved;
}

bool resume_add_flags(flag_values *values)
{
    const char *path = values->of[FLAG_RESUME];
    const amp_saved_run *run = amp_saved_run_open(path);
    if (!run)
        return false;
    flag_values saved = saved_flags(run, values);
    if (!check_exists(&saved, values, FLAG_DATA) || !check_exists(&saved, values, FLAG_VAL_DATA))
        return false;
    for (int id = 0; id < FLAG_COUNT; id++) {
        const char *ours = values->of[id], *theirs = saved.of[id];
        if (!ours || flag_texts_agree(ours, theirs))
            values->of[id] = theirs;
        else if (flags[id].role == FIXED && theirs)
            return FAIL("%s: is from a run with --%s %s, which cannot go on with --%s %s", path,
                        flags[id].name, theirs, flags[id].name, ours);
    }
    return flags_check(values);
}
