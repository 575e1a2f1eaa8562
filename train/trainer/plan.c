/* Estimating a run's memory, and refusing at once what cannot fit. */
#include "base/host_memory.h"
#include "base/text.h"
#include "trainer/options.h"
#include "trainer/ranks.h"

#include <math.h>

#define GIB 0x1p30
enum { SUGGESTED_RANK = 16, MOST_SUGGESTED_RANKS = 64 };

/* All that the estimate depends on, so that a remedy can change one thing and estimate again. */
typedef struct workload {
    amp_config_info model;
    amp_plan_options shape;
    amp_dtype autocast;
    const weight_format *weights;
    amp_algorithm optimizer;
    int64_t batch_size; /* of one forward pass, on all ranks together */
    int64_t ranks;
    bool is_sharded;
} workload;

static bool has_lora(const workload *self)
{
    return self->shape.lora_rank > 0;
}

static amp_dtype weights_dtype(const workload *self)
{
    if (self->weights)
        return self->weights->dtype;
    return has_lora(self) && self->autocast == AMP_BFLOAT16 ? AMP_BFLOAT16 : AMP_FLOAT32;
}

/* For one trained value of `width` bytes. */
static double state_bytes(const workload *self, double width)
{
    bool has_master = self->weights && self->weights->master;
    double moments = self->optimizer == AMP_SGD ? 0 : 2;
    return has_master + moments * (self->optimizer == AMP_ADAMW8BIT ? 1 : has_master ? 4 : width);
}

static double activation_bytes(const workload *self)
{
    const amp_config_info *model = &self->model;
    bool is_text = model->task == AMP_TASK_LANGUAGE_MODEL;
    int64_t rows = (self->batch_size - 1) / self->ranks + 1;
    double tokens = (double)rows * (is_text ? (double)self->shape.context : 1);
    double layers = (double)max_int(model->layers, 1);
    double width = self->autocast == AMP_DTYPE_DEFAULT ? 4 : 2;
    double one_layer = tokens * (double)model->saved_values_per_layer * width;
    if (!self->shape.checkpoint_activations)
        return layers * one_layer;
    return one_layer + layers * tokens * (double)model->width * 4;
}

static amp_plan estimate(const workload *self)
{
    const amp_config_info *model = &self->model;
    amp_plan plan = {.dtype = weights_dtype(self)};
    double all = (double)model->parameters, width = (double)amp_dtype_size(plan.dtype);
    double quantized = self->shape.quantize_base ? (double)model->linear_parameters : 0;
    double adapters = (double)self->shape.lora_rank * (double)model->lora_parameters_per_rank;
    double trained = has_lora(self) ? adapters : all, trained_width = has_lora(self) ? 4 : width;
    bool casts_weights = self->autocast != AMP_DTYPE_DEFAULT && self->autocast != plan.dtype;
    plan.weights = (all - quantized) * width + quantized + 4 * adapters;
    plan.gradients = trained * trained_width;
    double shards = self->is_sharded ? (double)self->ranks : 1;
    plan.optimizer_state = trained * state_bytes(self, trained_width) / shards;
    plan.activations = activation_bytes(self);
    if (casts_weights && !self->shape.checkpoint_activations)
        plan.activations += 2 * fmax((double)model->linear_parameters - quantized, 0);
    /* Backward frees activations as it makes gradients, so this is an estimate from below. */
    plan.total = plan.weights + plan.optimizer_state + fmax(plan.gradients, plan.activations);
    plan.total = fmax(plan.total, all * width); /* a base is loaded before it is quantized */
    return plan;
}

/* ---- Remedies. Each changes the workload, or gives false if it does not apply. ---- */

static bool checkpoint_activations(workload *self)
{
    return self->shape.checkpoint_activations = true;
}

static bool accumulate(workload *self)
{
    self->batch_size = 1;
    return true;
}

static bool use_8_bit_moments(workload *self)
{
    self->optimizer = AMP_ADAMW8BIT;
    self->weights = weight_format_named("bf16-master");
    return !has_lora(self) && self->autocast == AMP_BFLOAT16;
}

static bool use_lora(workload *self)
{
    bool applies = !has_lora(self) && self->model.lora_parameters_per_rank > 0;
    self->shape.lora_rank = SUGGESTED_RANK;
    self->weights = NULL;
    return applies;
}

static bool quantize_base(workload *self)
{
    self->shape.quantize_base = true;
    return has_lora(self);
}

static bool halve_context(workload *self)
{
    self->shape.context /= 2;
    return self->model.task == AMP_TASK_LANGUAGE_MODEL;
}

static const struct {
    bool (*apply)(workload *self);
    const char *advice;
} remedies[] = {
    {checkpoint_activations, "`checkpoint_activations`"},
    {accumulate, "`batch_size` 1 with a larger `grad_accum`"},
    {use_8_bit_moments, "`optimizer` adamw8bit with `weights` bf16-master"},
    {use_lora, "`lora` 16"},
    {quantize_base, "`lora_base` int8"},
    {halve_context, "half the `context`"},
};

/* Adds remedies in the order of what they cost, each with the total so far, until the run fits. */
static amp_text *advice_for(workload load, double available)
{
    amp_text *advice = text_new("", 0);
    double total = estimate(&load).total;
    for (int i = 0; i < COUNT_OF(remedies) && total > available && advice; i++) {
        workload changed = load;
        if (!remedies[i].apply(&changed) || estimate(&changed).total > 0.98 * total)
            continue;
        load = changed;
        total = estimate(&load).total;
        const amp_text *more =
            text_format("%s %s (%.3g GiB)", advice->size ? ", then" : "; it needs less with",
                        remedies[i].advice, total / GIB);
        text_append(advice, amp_text_data(more), more ? more->size : 0);
    }
    return advice;
}

static int64_t rows_in_batch(const amp_dataset *data, int64_t batch_size)
{
    if (!data || amp_dataset_batch_count(data, AMP_SPLIT_TRAIN, batch_size) <= 0)
        return batch_size;
    amp_batch_options first;
    amp_batch_options_init(&first, sizeof first);
    first.batch_size = batch_size;
    return amp_dataset_batch_rows(data, 0, &first);
}

/* The remedy that changes nothing of the run. It is empty if no number of ranks will do. */
static amp_text *advice_on_ranks(workload load, double available)
{
    while (++load.ranks <= MOST_SUGGESTED_RANKS)
        if (estimate(&load).total <= available)
            return text_format("; as it is, it fits on %d MPI ranks with this much memory each",
                               (int)load.ranks);
    return text_new("", 0);
}

amp_status plan_memory(const amp_config *config, const run_options *options,
                       const amp_plan_options *shape, double held_bytes, amp_plan *plan)
{
    int64_t rows = rows_in_batch(shape->data, options->given.batch_size);
    workload load = {.shape = *shape,
                     .autocast = options->precision.autocast,
                     .weights = options->weights,
                     .optimizer = options->given.optimizer,
                     .batch_size = rows,
                     .ranks = rank_count(),
                     .is_sharded = options->given.shard_optimizer};
    TRY(amp_config_get_info(config, &load.model, sizeof load.model));
    if (!has_lora(&load))
        load.shape.lora_rank = load.model.lora_rank;
    *plan = estimate(&load);
    plan->available = is_on_host(options->device)
                          ? host_memory_available(host_ranks().local_size) + held_bytes
                          : INFINITY;
    if (plan->total <= plan->available || !options->given.check_memory)
        return AMP_OK;
    const amp_text *advice = advice_for(load, plan->available);
    const amp_text *on_ranks = advice_on_ranks(load, plan->available);
    return FAIL(AMP_ERR_MEMORY,
                "this run needs at least %.3g GiB of memory (weights %.3g, gradients %.3g, "
                "optimizer %.3g, activations %.3g), and %.3g GiB are available%s%s",
                plan->total / GIB, plan->weights / GIB, plan->gradients / GIB,
                plan->optimizer_state / GIB, plan->activations / GIB, plan->available / GIB,
                advice ? advice->data : "", on_ranks ? on_ranks->data : "");
}

static const amp_plan_options defaults = {.size = sizeof defaults, .device = "cpu", .context = 256};

void amp_plan_options_init(amp_plan_options *options, size_t size)
{
    WRITE_STRUCT(options, size, defaults);
}

amp_status amp_trainer_plan(const amp_config *config, const amp_trainer_options *options,
                            const amp_plan_options *shape, amp_plan *plan, size_t size)
{
    amp_plan_options our_shape = defaults;
    amp_plan ours = {0};
    TRY(CHECK_HANDLE(config));
    TRY(READ_OPTIONS(our_shape, shape));
    TRY(CHECK_POINTER(our_shape.device));
    TRY(WRITE_STRUCT(plan, size, ours));
    if (our_shape.context < 0 || our_shape.lora_rank < 0)
        return FAIL(AMP_ERR_ARGUMENT, "%s: the context and the rank cannot be negative", __func__);
    amp_scope scope = amp_scope_begin();
    run_options run;
    if (options_read(&run, options, our_shape.device) == AMP_OK)
        plan_memory(config, &run, &our_shape, 0, &ours);
    WRITE_STRUCT(plan, size, ours);
    return amp_scope_end(scope);
}
