#include "settings.h"

#include "data/tokens.h"
#include "failure.h"
#include "models/model.h"
#include "names.h"
#include "recipe.h"
#include "weights.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_THREADS = 1024, MAX_LAYERS = 10000 };

static bool read_choice(const flag_values *values, flag_id id, name_set *choices, int *index)
{
    const char *text = values->of[id] ? values->of[id] : flags[id].fallback;
    *index = names_find(choices, text);
    return *index >= 0 ||
           WRONG_CALL("--%s takes %s, not '%s'", flags[id].name, names_list(choices).text, text);
}

static bool read_integer(const flag_values *values, flag_id id, int64_t least, int64_t most,
                         int64_t *number)
{
    const char *text = values->of[id];
    if (!text)
        return true;
    char *end = NULL;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (*end || errno || *number < least || *number > most)
        return WRONG_CALL("--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                          flags[id].name, least, most, text);
    return true;
}

/* Leaves an automatic size at 0. */
static bool read_size(const flag_values *values, flag_id id, int64_t *size)
{
    return flag_texts_agree(values->of[id], AUTOMATIC) ||
           read_integer(values, id, 1, INT32_MAX, size);
}

static bool read_rate(const flag_values *values, flag_id id, double *rate)
{
    char *end = NULL;
    *rate = strtod(values->of[id], &end);
    if (*end || !isfinite(*rate) || *rate < 0)
        return WRONG_CALL("--%s takes a number from 0 up, such as 1e-3, not '%s'", flags[id].name,
                          values->of[id]);
    return true;
}

static bool read_numbers(const flag_values *values, run_settings *settings)
{
    return read_integer(values, FLAG_THREADS, 1, MAX_THREADS, &settings->threads) &&
           read_integer(values, FLAG_SEED, 0, INT64_MAX, &settings->seed) &&
           read_integer(values, FLAG_STEPS, 1, INT32_MAX, &settings->steps) &&
           read_integer(values, FLAG_EPOCHS, 1, INT32_MAX, &settings->epochs) &&
           read_integer(values, FLAG_BATCH_SIZE, 1, INT32_MAX, &settings->batch_size) &&
           read_integer(values, FLAG_LAYERS, 1, MAX_LAYERS, &settings->layers) &&
           read_integer(values, FLAG_WIDTH, 1, INT32_MAX, &settings->width) &&
           read_integer(values, FLAG_HEADS, 1, INT32_MAX, &settings->heads) &&
           read_integer(values, FLAG_CONTEXT, 1, INT32_MAX, &settings->context) &&
           read_size(values, FLAG_POSITIONS, &settings->positions) &&
           read_size(values, FLAG_VOCABULARY, &settings->vocabulary) &&
           read_rate(values, FLAG_LR, &settings->lr);
}

static bool read_saving(const flag_values *values, run_settings *settings)
{
    settings->save = values->of[FLAG_SAVE];
    settings->resume = values->of[FLAG_RESUME];
    flag_id timing = values->of[FLAG_SAVE_EVERY] ? FLAG_SAVE_EVERY : FLAG_STOP_AFTER;
    if (values->of[timing] && !settings->save)
        return WRONG_CALL("--%s needs --save FILE", flags[timing].name);
    return read_integer(values, FLAG_SAVE_EVERY, 1, INT64_MAX, &settings->save_every) &&
           read_integer(values, FLAG_STOP_AFTER, 1, INT64_MAX, &settings->stop_after);
}

static bool read_report(const flag_values *given, run_settings *settings)
{
    settings->report = given->of[FLAG_REPORT];
    if (given->of[FLAG_MONITOR_EVERY] && !settings->report)
        return WRONG_CALL("--monitor-every needs --report FILE");
    return read_integer(&settings->values, FLAG_MONITOR_EVERY, 1, INT64_MAX,
                        &settings->monitor_every);
}

static bool check_heads(const run_settings *settings)
{
    return !settings->heads || settings->width % settings->heads == 0 ||
           WRONG_CALL("--heads %" PRId64 " does not divide --width %" PRId64, settings->heads,
                      settings->width);
}

/* The positions follow the context, or else cut its default short. */
static bool fit_context(const flag_values *given, run_settings *settings)
{
    const char **texts = settings->values.of;
    if (!settings->positions) {
        settings->positions = settings->context;
        texts[FLAG_POSITIONS] = texts[FLAG_CONTEXT];
    } else if (settings->context > settings->positions) {
        if (given->of[FLAG_CONTEXT])
            return WRONG_CALL("--context %s is more than the model's %s positions",
                              texts[FLAG_CONTEXT], texts[FLAG_POSITIONS]);
        settings->context = settings->positions;
        texts[FLAG_CONTEXT] = texts[FLAG_POSITIONS];
    }
    return true;
}

static bool add_defaults(const flag_values *given, const model_def *model, flag_values *values)
{
    for (int id = 0; id < FLAG_COUNT; id++) {
        const char *fallback = model->defaults.of[id] ? model->defaults.of[id] : flags[id].fallback;
        if (given->of[id] && flags[id].reach == FOR_SOME_MODELS && !fallback)
            return WRONG_CALL("--model %s has no use for --%s", model->name, flags[id].name);
        values->of[id] = given->of[id] ? given->of[id] : fallback;
    }
    /* A default must not cut short the length that was asked for. */
    if (given->of[FLAG_STEPS] || given->of[FLAG_EPOCHS]) {
        values->of[FLAG_STEPS] = given->of[FLAG_STEPS];
        values->of[FLAG_EPOCHS] = given->of[FLAG_EPOCHS];
    }
    return true;
}

static bool read_precision(const flag_values *values, run_settings *settings)
{
    int index = 0;
    if (!read_choice(values, FLAG_PRECISION, precision_name, &index))
        return false;
    settings->precision = &precisions[index];
    return true;
}

static const char *optimizer_name(int index)
{
    return amp_algorithm_name((amp_algorithm)index);
}

static bool read_optimizer(const flag_values *values, run_settings *settings)
{
    int index = 0;
    if (!read_choice(values, FLAG_OPTIMIZER, optimizer_name, &index))
        return false;
    settings->optimizer = (amp_algorithm)index;
    return true;
}

static bool read_data_format(const flag_values *values, run_settings *settings)
{
    int index = 0;
    if (values->of[FLAG_DATA_FORMAT] &&
        !read_choice(values, FLAG_DATA_FORMAT, bare_format_name, &index))
        return false;
    settings->data_format = &bare_formats[index];
    return true;
}

/* A name that is no device's is a wrong call; hardware that is not there fails the run. */
static bool read_device(const flag_values *values, run_settings *settings)
{
    const char *device = values->of[FLAG_DEVICE];
    amp_device_type_info type;
    if (amp_device_type_get_info(device, &type, sizeof type) != AMP_OK)
        return WRONG_CALL("--device takes %s, with or without an index such as :0, not '%s'",
                          names_list(amp_device_type_name).text, device);
    if (type.device_count == 0)
        return FAIL("there is no %s device: %s", type.name, type.description);
    if (amp_synchronize(device) != AMP_OK)
        return FAIL("there is no device %s; 'ampkit info' lists them", device);
    settings->device = device;
    settings->isa = type.isa;
    if (!settings->precision)
        settings->precision = precision_for(type.autocast_dtype);
    settings->values.of[FLAG_PRECISION] = settings->precision->name;
    return true;
}

bool settings_read(const flag_values *given, run_settings *settings)
{
    /* A run that is resumed has left its first weights behind. */
    *settings = (run_settings){.init = given->of[FLAG_RESUME] ? NULL : given->of[FLAG_INIT]};
    flag_values known = *given, *values = &settings->values;
    int model = 0;
    if ((settings->init && !pretrained_add_flags(&known, &settings->texts)) ||
        !read_choice(&known, FLAG_MODEL, model_name, &model) ||
        !add_defaults(&known, models[model], values))
        return false;
    settings->model = models[model];
    settings->data = values->of[FLAG_DATA];
    settings->checkpoint_activations = given->of[FLAG_CHECKPOINT_ACTIVATIONS] != NULL;
    settings->compile = given->of[FLAG_COMPILE] != NULL;
    settings->overwrite = given->of[FLAG_OVERWRITE] != NULL;
    return read_data_format(values, settings) && read_numbers(values, settings) &&
           check_heads(settings) && fit_context(given, settings) && read_saving(values, settings) &&
           (!values->of[FLAG_PRECISION] || read_precision(values, settings)) &&
           recipe_read_flags(settings) && read_device(values, settings) &&
           read_optimizer(values, settings) && weights_read_flag(settings) &&
           read_report(given, settings);
}
