/* What --init or --resume says of the model. */
#include "arguments/settings.h"
#include "failure.h"
#include "output/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const preset *preset_named(const char *name)
{
    int index = name ? names_find(preset_name, name) : -1;
    return index < 0 ? NULL : &presets[index];
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

const char *saved_setting(const settings *self, const char *name)
{
    return self->saved ? amp_saved_run_setting(self->saved, name) : NULL;
}

double resumed_number(const settings *self, const char *name, double otherwise)
{
    const char *text = self->flags.of[FLAG_RESUME] ? saved_setting(self, name) : NULL;
    return text ? strtod(text, NULL) : otherwise;
}

/* Weights may come with no description, which the flags then give. Any number of heads fits the
 * same weights, so for those a default would be a silent guess. */
static bool flags_describe_model(const settings *self)
{
    return self->preset ? !(self->preset->has & HAS_TEXT) || self->flags.of[FLAG_HEADS]
                        : is_file(self->source);
}

static bool load_config(settings *self, bool is_saved_run)
{
    if (!is_saved_run && self->preset && !(self->preset->has & HAS_TEXT))
        return true;
    self->config = amp_config_load(self->source, &self->hub);
    if (!self->config && amp_error_code() == AMP_ERR_STATE && flags_describe_model(self))
        amp_error_clear();
    else
        amp_config_get_info(self->config, &self->model, sizeof self->model);
    return all_is_well();
}

void set_size(settings *self, flag_id id, int64_t size)
{
    snprintf(self->sizes[id], sizeof self->sizes[id], "%" PRId64, size);
    self->flags.of[id] = self->sizes[id];
}

static bool impose_size(settings *self, flag_id id, int64_t size)
{
    const char *value = self->flags.of[id];
    if (size == 0 || (flags[id].model_needs & ~self->preset->has))
        return true;
    if (value && flag_integer(&self->flags, id, size) != size)
        return FAIL("%s: is a model with --%s %" PRId64 ", not %s", self->source, flags[id].name,
                    size, value);
    if (!value)
        set_size(self, id, size);
    return true;
}

/* Adapters that exist keep their settings, and a resumed run gets no new ones. */
static bool impose_adapters(settings *self)
{
    const char **values = self->flags.of;
    if (self->model.lora_rank == 0)
        return !values[FLAG_RESUME] || !values[FLAG_LORA] ||
               FAIL("%s: is from a run without --lora; use --init to add adapters", self->source);
    for (int id = 0; id < FLAG_COUNT; id++) {
        if (flags[id].needs != &flags[FLAG_LORA])
            continue;
        const char *theirs = saved_setting(self, flags[id].name);
        if (values[id] && !flag_texts_agree(values[id], theirs))
            return FAIL("%s: has adapters already, which --%s cannot change; drop it, or merge "
                        "them first with 'ampkit export'",
                        self->source, flags[id].name);
        values[id] = theirs;
    }
    return impose_size(self, FLAG_LORA, self->model.lora_rank);
}

static bool impose_config(settings *self, const preset *saved)
{
    const amp_config_info *model = &self->model;
    const preset *fitting = preset_for(model);
    if (self->preset && self->preset != fitting)
        return FAIL("%s: its \"model_type\" is \"%s\", so it is no --model %s", self->source,
                    model->model_type, self->preset->name);
    if (!self->preset)
        self->preset = fitting && (saved || !is_pretrained(self)) ? fitting : &fine_tuning;
    return impose_size(self, FLAG_LAYERS, model->layers) &&
           impose_size(self, FLAG_WIDTH, model->width) &&
           impose_size(self, FLAG_HEADS, model->heads) &&
           impose_size(self, FLAG_POSITIONS, model->positions) &&
           impose_size(self, FLAG_VOCABULARY, model->vocabulary) && impose_adapters(self);
}

bool source_read(settings *self)
{
    const flag_values *values = &self->flags;
    /* A run that is resumed has left its first weights behind. */
    self->source = values->of[FLAG_RESUME] ? values->of[FLAG_RESUME] : values->of[FLAG_INIT];
    self->preset = preset_named(values->of[FLAG_MODEL]);
    amp_hub_options_init(&self->hub, sizeof self->hub);
    self->hub.progress = show_download;
    if (values->of[FLAG_REVISION])
        self->hub.revision = values->of[FLAG_REVISION];
    self->saved = self->source && is_file(self->source) ? amp_saved_run_open(self->source) : NULL;
    const preset *saved = preset_named(saved_setting(self, flags[FLAG_MODEL].name));
    if (!all_is_well() || (self->source && !load_config(self, saved)) ||
        (self->config && !impose_config(self, saved)))
        return false;
    self->preset = self->preset ? self->preset : &presets[0];
    return true;
}

const char *model_name(const settings *self)
{
    const preset *named = self->preset == &fine_tuning ? preset_for(&self->model) : self->preset;
    return named ? named->name : self->model.model_type;
}
