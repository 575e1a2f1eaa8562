#include "recipe.h"

#include "failure.h"
#include "names.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* ---- Flags ---- */

static bool read_float8_flags(run_settings *settings)
{
    const char **texts = settings->values.of;
    flag_id given = texts[FLAG_FP8_RECIPE] ? FLAG_FP8_RECIPE : FLAG_FP8_KEEP_INPUTS;
    if (!settings->precision && texts[given])
        settings->precision = precision_named("fp8");
    if (!settings->precision || !settings->precision->takes_fp8_flags)
        return !texts[given] || WRONG_CALL("--%s needs --precision fp8, not %s", flags[given].name,
                                           texts[FLAG_PRECISION]);
    if (!texts[FLAG_FP8_RECIPE])
        texts[FLAG_FP8_RECIPE] = amp_float8_recipe_name(0);
    if (names_find(amp_float8_recipe_name, texts[FLAG_FP8_RECIPE]) < 0)
        return WRONG_CALL("--fp8-recipe takes %s, not '%s'",
                          names_list(amp_float8_recipe_name).text, texts[FLAG_FP8_RECIPE]);
    amp_float8_config_init(&settings->float8, sizeof settings->float8);
    settings->float8.keep_input_in_float8 = texts[FLAG_FP8_KEEP_INPUTS] != NULL;
    return succeeded(amp_float8_config_set_recipe(&settings->float8, texts[FLAG_FP8_RECIPE]));
}

bool recipe_read_flags(run_settings *settings)
{
    if (!read_float8_flags(settings))
        return false;
    return !settings->values.of[FLAG_KEEP_BF16] ||
           (settings->precision && settings->precision->has_recipe) ||
           WRONG_CALL("--keep-bf16 needs a --precision of 8 bits or fewer, such as int8");
}

void recipe_drop_flags(flag_values *values, const precision_def *precision)
{
    if (!precision || !precision->takes_fp8_flags)
        values->of[FLAG_FP8_RECIPE] = values->of[FLAG_FP8_KEEP_INPUTS] = NULL;
    if (!precision || !precision->has_recipe)
        values->of[FLAG_KEEP_BF16] = NULL;
}

/* ---- Choosing layers ---- */

typedef struct pattern {
    const char *text;
    bool has_matched;
} pattern;

typedef struct layer_choice {
    pattern *kept; /* ends with a NULL text */
    amp_module *last;
    bool keeps_last;
} layer_choice;

static bool is_kept(const layer_choice *self, const char *path)
{
    bool any = false;
    for (pattern *each = self->kept; each->text; each++)
        if (fnmatch(each->text, path, 0) == 0)
            any = each->has_matched = true;
    return any;
}

static bool survey(amp_module *layer, const char *path, void *choice)
{
    ((layer_choice *)choice)->last = layer;
    is_kept(choice, path);
    return false;
}

static bool is_converted(amp_module *layer, const char *path, void *choice)
{
    const layer_choice *self = choice;
    return !is_kept(self, path) && !(self->keeps_last && layer == self->last);
}

static bool convert(const run_settings *settings, amp_module *network, layer_choice *choice)
{
    const precision_def *precision = settings->precision;
    if (!succeeded(amp_float8_convert(network, NULL, survey, choice)))
        return false;
    for (const pattern *each = choice->kept; each->text; each++)
        if (!each->has_matched)
            return WRONG_CALL("--keep-bf16: no linear layer is called '%s'; 'ampkit audit' lists "
                              "the model's modules",
                              each->text);
    return succeeded(precision->takes_fp8_flags
                         ? amp_float8_convert(network, &settings->float8, is_converted, choice)
                         : amp_recipe_convert(network, precision->name, is_converted, choice));
}

bool recipe_convert_network(const run_settings *settings, amp_module *network)
{
    if (!settings->precision->has_recipe)
        return true;
    const char *given =
        settings->values.of[FLAG_KEEP_BF16] ? settings->values.of[FLAG_KEEP_BF16] : "";
    size_t bytes = strlen(given) + 1;
    char *list = copy_of(given, bytes), *rest = NULL;
    layer_choice choice = {allocate((int64_t)bytes, sizeof(pattern)),
                           .keeps_last = !settings->precision->is_int8};
    bool ok = list && choice.kept;
    if (ok) {
        pattern *next = choice.kept;
        for (char *text = strtok_r(list, ", ", &rest); text; text = strtok_r(NULL, ", ", &rest))
            *next++ = (pattern){text, false};
        *next = (pattern){NULL, false};
        ok = convert(settings, network, &choice);
    }
    free(choice.kept);
    free(list);
    return ok;
}
