#include "float8.h"

#include "failure.h"
#include "names.h"

bool float8_read_flags(run_settings *settings)
{
    const char **texts = settings->values.of;
    flag_id given = texts[FLAG_FP8_RECIPE] ? FLAG_FP8_RECIPE : FLAG_FP8_KEEP_INPUTS;
    if (!settings->precision && texts[given])
        settings->precision = &precisions[names_find(precision_name, "fp8")];
    if (!settings->precision || !settings->precision->has_float8_layers)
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

void float8_drop_flags(flag_values *values)
{
    values->of[FLAG_FP8_RECIPE] = values->of[FLAG_FP8_KEEP_INPUTS] = NULL;
}

static bool note_as_last(amp_module *layer, const char *path, void *last)
{
    (void)path;
    *(amp_module **)last = layer;
    return false;
}

static bool is_not(amp_module *layer, const char *path, void *last)
{
    (void)path;
    return layer != last;
}

void float8_convert_network(const run_settings *settings, amp_module *network)
{
    if (!settings->precision->has_float8_layers)
        return;
    amp_module *last = NULL;
    amp_float8_convert(network, NULL, note_as_last, (void *)&last);
    amp_float8_convert(network, &settings->float8, is_not, last);
}
