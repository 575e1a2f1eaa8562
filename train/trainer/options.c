#include "trainer/options.h"

#include "base/host_memory.h"

#include <math.h>
#include <string.h>

static const weight_format weight_formats[] = {
    {"fp32", AMP_FLOAT32, .stochastic = false},
    {"bf16", AMP_BFLOAT16, .stochastic = true},
    {"bf16-stochastic", AMP_BFLOAT16, .stochastic = true},
    {"bf16-nearest", AMP_BFLOAT16, .stochastic = false},
    {"bf16-master", AMP_BFLOAT16, .stochastic = true, .master = true},
};

const char *amp_weight_format_name(int32_t index)
{
    return index >= 0 && index < COUNT_OF(weight_formats) ? weight_formats[index].name : NULL;
}

const weight_format *weight_format_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(weight_formats); i++)
        if (strcmp(weight_formats[i].name, name) == 0)
            return &weight_formats[i];
    return FAIL_NULL(AMP_ERR_ARGUMENT, "`weights`: there is no format called '%s'", name);
}

const weight_format *default_bf16_format(const run_options *self)
{
    amp_algorithm algorithm = self->given.optimizer;
    bool has_master =
        (algorithm == AMP_ADAMW || algorithm == AMP_ADAMW8BIT) && is_on_host(self->device);
    return weight_format_named(has_master ? "bf16-master" : "bf16");
}

static const amp_trainer_options defaults = {.size = sizeof defaults,
                                             .lr = NAN,
                                             .beta2 = 0.95,
                                             .weight_decay = NAN,
                                             .max_grad_norm = 1,
                                             .warmup_steps = -1,
                                             .final_lr_factor = 0.1,
                                             .batch_size = 2,
                                             .grad_accum = 1,
                                             .monitor_every = 50,
                                             .optimizer = AMP_ADAMW,
                                             .exchange = AMP_DTYPE_DEFAULT,
                                             .eval_first = true,
                                             .check_memory = true,
                                             .shard_optimizer = true};

void amp_trainer_options_init(amp_trainer_options *options, size_t size)
{
    WRITE_STRUCT(options, size, defaults);
}

static amp_status check_ranges(const amp_trainer_options *given)
{
    const double most_steps = 0x1p62;
    const struct {
        const char *name;
        double value, least, most;
    } ranges[] = {
        {"lr", isnan(given->lr) ? 0 : given->lr, 0, 1e300},
        {"beta2", given->beta2, 0, 1},
        {"weight_decay", isnan(given->weight_decay) ? 0 : given->weight_decay, 0, 1e300},
        {"max_grad_norm", given->max_grad_norm, 0, 1e300},
        {"warmup_steps", (double)given->warmup_steps, -1, INT32_MAX},
        {"final_lr_factor", given->final_lr_factor, 0, 1},
        {"steps", (double)given->steps, 0, INT32_MAX},
        {"epochs", (double)given->epochs, 0, INT32_MAX},
        {"batch_size", (double)given->batch_size, 1, INT32_MAX},
        {"grad_accum", (double)given->grad_accum, 1, INT32_MAX},
        {"eval_every", (double)given->eval_every, 0, 2 * most_steps},
        {"eval_batches", (double)given->eval_batches, 0, 2 * most_steps},
        {"save_every", (double)given->save_every, 0, 2 * most_steps},
        {"stop_after", (double)given->stop_after, 0, 2 * most_steps},
        {"monitor_every", (double)given->monitor_every, 1, 2 * most_steps},
    };
    for (int i = 0; i < COUNT_OF(ranges); i++)
        if (!(ranges[i].value >= ranges[i].least && ranges[i].value <= ranges[i].most))
            return FAIL(AMP_ERR_ARGUMENT, "`%s` must be from %g to %g, not %g", ranges[i].name,
                        ranges[i].least, ranges[i].most, ranges[i].value);
    if (!amp_algorithm_name(given->optimizer))
        return FAIL(AMP_ERR_ARGUMENT, "`optimizer`: there is none numbered %d", given->optimizer);
    return AMP_OK;
}

static amp_status check_combinations(const run_options *self)
{
    const amp_trainer_options *given = &self->given;
    if (given->save_every && !given->save)
        return FAIL(AMP_ERR_ARGUMENT, "`save_every` needs `save`");
    if (given->keep_bf16 && !self->precision.has_recipe)
        return FAIL(AMP_ERR_ARGUMENT,
                    "`keep_bf16` needs a `precision` of 8 bits or fewer, such as int8");
    if (given->float8 && !self->precision.is_float8)
        return FAIL(AMP_ERR_ARGUMENT, "`float8` needs `precision` fp8, not %s",
                    self->precision.name);
    if (self->weights && self->weights->dtype != AMP_FLOAT32 &&
        self->weights->dtype != self->precision.autocast)
        return FAIL(AMP_ERR_ARGUMENT,
                    "`weights` %s needs `precision` bf16 or one of fewer bits, not %s",
                    self->weights->name, self->precision.name);
    if (given->exchange == AMP_FLOAT16 && !self->precision.needs_scaler)
        return FAIL(AMP_ERR_ARGUMENT, "`exchange` fp16 needs the scaler of `precision` fp16, or it "
                                      "would lose small gradients; try `exchange` bf16");
    return AMP_OK;
}

amp_status options_read(run_options *self, const amp_trainer_options *given, const char *device)
{
    *self = (run_options){.given = defaults, .device = device};
    TRY(CHECK_HANDLE(device));
    TRY(amp_options_read("trainer", &self->given, sizeof self->given, given));
    TRY(check_ranges(&self->given));
    TRY(amp_precision_get_info(self->given.precision, device, &self->precision,
                               sizeof self->precision));
    amp_float8_config_init(&self->float8, sizeof self->float8);
    TRY(amp_options_read("trainer", &self->float8, sizeof self->float8, self->given.float8));
    self->recipe = (model_recipe){&self->precision, &self->float8, self->given.keep_bf16};
    if (self->given.weights && !(self->weights = weight_format_named(self->given.weights)))
        return last_error();
    return check_combinations(self);
}

amp_status options_keep(run_options *self)
{
    amp_trainer_options *given = &self->given;
    const char **strings[] = {&given->save,   &given->resume, &given->log,
                              &given->report, &given->title,  &self->recipe.keep_bf16};
    for (int i = 0; i < COUNT_OF(strings); i++)
        if (*strings[i] && !(*strings[i] = string_list_add(&self->strings, *strings[i])))
            return last_error();
    given->precision = given->keep_bf16 = given->weights = NULL;
    given->settings = given->inputs = NULL;
    given->float8 = NULL;
    return AMP_OK;
}

const char *string_list_add(string_list *list, const char *string)
{
    if (RESERVE(list->items, list->capacity, list->count + 2) != AMP_OK)
        return NULL;
    char *copy = list->items[list->count] = copy_bytes(string, strlen(string) + 1);
    if (copy)
        list->items[++list->count] = NULL;
    return copy;
}

void string_list_free(string_list *list)
{
    for (int64_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free((void *)list->items);
}
