#include "arguments/settings.h"

#include "failure.h"
#include "process/ranks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* ---- Defaults ---- */

static bool check_model_takes_flags(const settings *self)
{
    for (int id = 0; id < FLAG_COUNT; id++)
        if (self->flags.of[id] && (flags[id].model_needs & ~self->preset->has))
            return USAGE_ERROR("--model %s has no use for --%s", self->preset->name,
                               flags[id].name);
    return true;
}

static void add_defaults(settings *self)
{
    const char **values = self->flags.of;
    flag_values defaults = self->preset->defaults;
    /* A default must not cut short the length that was asked for. */
    if (values[FLAG_STEPS] || values[FLAG_EPOCHS])
        defaults.of[FLAG_STEPS] = defaults.of[FLAG_EPOCHS] = NULL;
    if (self->preset != &fine_tuning)
        defaults.of[FLAG_MODEL] = self->preset->name;
    if (is_pretrained(self)) /* the library's suits fine-tuning */
        defaults.of[FLAG_LR] = NULL;
    else
        defaults.of[FLAG_CLIP] = "0";
    for (int id = 0; id < FLAG_COUNT; id++)
        values[id] = values[id] ? values[id] : defaults.of[id];
}

/* The positions follow the context, or else cut its default short. */
static bool fit_context(settings *self, bool was_given)
{
    const char **values = self->flags.of;
    int64_t positions = flag_integer(&self->flags, FLAG_POSITIONS, 0);
    if (positions == 0) {
        values[FLAG_POSITIONS] = values[FLAG_CONTEXT];
    } else if (flag_integer(&self->flags, FLAG_CONTEXT, 0) > positions) {
        if (was_given)
            return USAGE_ERROR("--context %s is more than the model's %s positions",
                               values[FLAG_CONTEXT], values[FLAG_POSITIONS]);
        values[FLAG_CONTEXT] = values[FLAG_POSITIONS];
    }
    return true;
}

static bool check_heads(const settings *self)
{
    const flag_values *values = &self->flags;
    return is_pretrained(self) ||
           flag_integer(values, FLAG_WIDTH, 0) % flag_integer(values, FLAG_HEADS, 1) == 0 ||
           USAGE_ERROR("--heads %s does not divide --width %s", values->of[FLAG_HEADS],
                       values->of[FLAG_WIDTH]);
}

/* ---- The device and the precision ---- */

/* A name that is no device's is a usage error; hardware that is not there fails the run. */
static bool read_device(settings *self)
{
    const char *device = flag_text(&self->flags, FLAG_DEVICE);
    amp_device_type_info type;
    if (amp_device_type_get_info(device, &type, sizeof type) != AMP_OK) {
        amp_error_clear();
        return USAGE_ERROR("--device takes %s, with or without an index such as :0, not '%s'",
                           names_list(amp_device_type_name).text, device);
    }
    if (type.device_count == 0)
        return FAIL("there is no %s device: %s", type.name, type.description);
    if (amp_synchronize(device) != AMP_OK) {
        amp_error_clear();
        return FAIL("there is no device %s; 'ampkit info' lists them", device);
    }
    self->isa = type.isa;
    if (ranks_count() > 1 && type.device_count > 1 && !strchr(device, ':'))
        snprintf(self->device, sizeof self->device, "%s:%d", type.name,
                 ranks_on_host().local_rank % type.device_count);
    else
        snprintf(self->device, sizeof self->device, "%s", device);
    return true;
}

static bool read_precision(settings *self)
{
    const char **values = self->flags.of;
    flag_id of_fp8 = values[FLAG_FP8_RECIPE] ? FLAG_FP8_RECIPE : FLAG_FP8_KEEP_INPUTS;
    const char *name = !values[FLAG_PRECISION] && values[of_fp8] ? "fp8" : values[FLAG_PRECISION];
    if (amp_precision_get_info(name, self->device, &self->precision, sizeof self->precision))
        return false;
    values[FLAG_PRECISION] = self->precision.name;
    if (!self->precision.is_float8)
        return !values[of_fp8] ||
               USAGE_ERROR("--%s needs --precision fp8, not %s", flags[of_fp8].name, name);
    if (!values[FLAG_FP8_RECIPE])
        values[FLAG_FP8_RECIPE] = amp_float8_recipe_name(0);
    amp_float8_config_init(&self->float8, sizeof self->float8);
    self->float8.keep_input_in_float8 = values[FLAG_FP8_KEEP_INPUTS] != NULL;
    return amp_float8_config_set_recipe(&self->float8, values[FLAG_FP8_RECIPE]) == AMP_OK;
}

/* ---- The trainer's options ---- */

static void read_optimizer(settings *self, amp_trainer_options *options)
{
    flag_values *values = &self->flags;
    options->optimizer =
        (amp_algorithm)names_find(flags[FLAG_OPTIMIZER].choices, flag_text(values, FLAG_OPTIMIZER));
    /* Who asks for 8-bit moments is short of memory, and the weights and gradients take more. */
    if (options->optimizer == AMP_ADAMW8BIT && is_pretrained(self) && !values->of[FLAG_RESUME] &&
        !values->of[FLAG_WEIGHTS] && !values->of[FLAG_LORA] &&
        self->precision.autocast == AMP_BFLOAT16)
        values->of[FLAG_WEIGHTS] = "bf16-master";
    options->weights = values->of[FLAG_WEIGHTS];
    options->lr = flag_number(values, FLAG_LR, options->lr);
    options->weight_decay = flag_number(values, FLAG_WEIGHT_DECAY, options->weight_decay);
    options->max_grad_norm = flag_number(values, FLAG_CLIP, options->max_grad_norm);
    options->warmup_steps = flag_integer(values, FLAG_WARMUP, options->warmup_steps);
    options->beta2 = resumed_number(self, "beta2", self->preset->beta2);
    options->final_lr_factor =
        resumed_number(self, "final_lr_factor", self->preset->final_lr_factor);
}

static void read_batches(const settings *self, amp_trainer_options *options)
{
    const flag_values *values = &self->flags;
    options->steps = flag_integer(values, FLAG_STEPS, 0);
    options->epochs = flag_integer(values, FLAG_EPOCHS, 0);
    options->batch_size = flag_integer(values, FLAG_BATCH_SIZE, 0);
    options->grad_accum = flag_integer(values, FLAG_GRAD_ACCUM, 0);
    options->seed = (uint64_t)flag_integer(values, FLAG_SEED, 0);
    options->eval_every = flag_integer(values, FLAG_EVAL_EVERY, 0);
    options->eval_batches = values->of[FLAG_VAL_DATA] ? 0 : self->preset->eval_batches;
    options->eval_first = is_pretrained(self) || values->of[FLAG_VAL_DATA] || options->eval_every;
}

static void read_files(settings *self, amp_trainer_options *options)
{
    const flag_values *values = &self->flags;
    options->save = values->of[FLAG_SAVE];
    options->save_every = flag_integer(values, FLAG_SAVE_EVERY, 0);
    options->stop_after = flag_integer(values, FLAG_STOP_AFTER, 0);
    options->resume = values->of[FLAG_RESUME];
    options->log = values->of[FLAG_LOG];
    options->report = values->of[FLAG_REPORT];
    options->monitor_every = flag_integer(values, FLAG_MONITOR_EVERY, 0);
    options->overwrite = values->of[FLAG_OVERWRITE] != NULL;

    const char *data = values->of[FLAG_DATA] ? values->of[FLAG_DATA] : "random data";
    const char *slash = strrchr(data, '/');
    snprintf(self->title, sizeof self->title, "%s on %s", model_name(self),
             slash && slash[1] ? slash + 1 : data);
    options->title = self->title;
    const char *inputs[] = {values->of[FLAG_DATA], values->of[FLAG_VAL_DATA],
                            options->resume ? NULL : self->source};
    for (int i = 0, count = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i])
            self->inputs[count++] = inputs[i];
    options->inputs = self->inputs;
    self->remembered = flags_to_remember(values);
    options->settings = self->remembered.pairs;
}

static void read_training(settings *self, const flag_values *given)
{
    const flag_values *values = &self->flags;
    amp_trainer_options *options = &self->training;
    amp_trainer_options_init(options, sizeof *options);
    options->precision = self->precision.name;
    options->float8 = self->precision.is_float8 ? &self->float8 : NULL;
    options->keep_bf16 = values->of[FLAG_KEEP_BF16];
    options->exchange = flag_dtype(values, FLAG_EXCHANGE);
    options->compile = values->of[FLAG_COMPILE] != NULL;
    options->check_memory = !values->of[FLAG_NO_MEMORY_CHECK];
    options->shard_optimizer = !values->of[FLAG_NO_SHARDING];
    options->other_data = given->of[FLAG_DATA] != NULL;
    read_optimizer(self, options);
    read_batches(self, options);
    read_files(self, options);
}

bool settings_read(settings *self, const flag_values *given)
{
    *self = (settings){.flags = *given};
    const char **values = self->flags.of;
    if ((values[FLAG_RESUME] && !resume_add_flags(&self->flags)) || !source_read(self) ||
        !flags_check_needs(&self->flags) || !check_model_takes_flags(self))
        return false;
    if (values[FLAG_RESUME] && !values[FLAG_DATA] && (self->preset->has & HAS_FILES))
        return FAIL("%s: does not name its data; give --data", self->source);
    bool has_context = values[FLAG_CONTEXT] != NULL;
    add_defaults(self);
    if (!fit_context(self, has_context) || !check_heads(self) || !read_device(self) ||
        !read_precision(self))
        return false;
    read_training(self, given);
    amp_set_num_threads(ranks_share_threads((int32_t)flag_integer(&self->flags, FLAG_THREADS, 0)));
    amp_manual_seed(self->training.seed);
    return all_is_well();
}
