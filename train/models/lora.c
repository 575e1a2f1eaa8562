#include "models/lora.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const amp_lora_options default_options = {
    .size = sizeof default_options, .rank = 16, .alpha = NAN};

void amp_lora_options_init(amp_lora_options *options, size_t size)
{
    WRITE_STRUCT(options, size, default_options);
}

/* ---- Names ---- */

int lora_path_length(const model_weight *weight)
{
    return (int)(weight->name->size - (int64_t)strlen(".weight"));
}

static amp_text *factor_name(const model_weight *weight, char factor)
{
    return text_format("%.*s.lora_%c.weight", lora_path_length(weight), weight->name->data, factor);
}

amp_list *lora_adapters(const amp_model *model)
{
    amp_scope scope = amp_scope_begin();
    amp_list *adapters = amp_list_new();
    for (int64_t i = 0; i < model->weight_count; i++) {
        const model_weight *weight = &model->weights[i];
        if (!weight->layer || !weight->layer->lora_a)
            continue;
        amp_list_append(adapters, amp_text_data(factor_name(weight, 'A')), weight->layer->lora_a);
        amp_list_append(adapters, amp_text_data(factor_name(weight, 'B')), weight->layer->lora_b);
    }
    return amp_scope_return(scope, adapters);
}

/* ---- Choosing layers: a flag for each of the model's weights ---- */

/* As in PEFT, a target is the end of a layer's path in transformers, from a dot on. */
static bool is_target(const amp_model *model, int64_t index, const char *target, int64_t length)
{
    const amp_text *name = model_stored_name(model, index);
    int64_t start = name ? name->size - (int64_t)strlen(".weight") - length : -1;
    return start >= 0 && memcmp(name->data + start, target, (size_t)length) == 0 &&
           (start == 0 || name->data[start - 1] == '.');
}

static amp_status choose_target(const amp_model *model, const char *target, int length,
                                bool *chosen)
{
    bool has_matched = false;
    const model_weight *example = NULL;
    amp_scope scope = amp_scope_begin();
    for (int64_t i = 0; i < model->weight_count; i++) {
        example = !example && model->weights[i].layer ? &model->weights[i] : example;
        if (model->weights[i].layer && is_target(model, i, target, length))
            has_matched = chosen[i] = true;
    }
    if (!has_matched && example)
        record_error(AMP_ERR_ARGUMENT,
                     "LoRA's target '%.*s' is no linear layer of the blocks; it must be the end of "
                     "a path such as '%.*s'",
                     length, target, lora_path_length(example), example->name->data);
    return amp_scope_end(scope);
}

static amp_status choose_targets(const amp_model *model, const char *targets, bool *chosen)
{
    static const char separators[] = ", ";
    if (!targets) {
        for (int64_t i = 0; i < model->weight_count; i++)
            chosen[i] = model->weights[i].layer != NULL;
        return AMP_OK;
    }
    const char *next = targets + strspn(targets, separators);
    if (!*next)
        return FAIL(AMP_ERR_ARGUMENT, "LoRA's targets name no layer");
    while (*next) {
        size_t length = strcspn(next, separators);
        TRY(choose_target(model, next, (int)length, chosen));
        next += length + strspn(next + length, separators);
    }
    return AMP_OK;
}

/* ---- Adding adapters ---- */

static amp_status check_can_adapt(const amp_model *model)
{
    if (model->config->info.task != AMP_TASK_LANGUAGE_MODEL)
        return FAIL(AMP_ERR_UNSUPPORTED, "LoRA is for language models, and this one is \"%s\"",
                    model->config->type->name);
    if (model->lora.rank > 0)
        return FAIL(AMP_ERR_STATE, "the model has a LoRA adapter already, of rank %" PRId64,
                    model->lora.rank);
    return AMP_OK;
}

/* A and B for each chosen layer. As in PEFT, A starts as a linear layer's weight does and B at 0.
 */
static amp_list *new_factors(const amp_model *model, const bool *chosen, int64_t rank,
                             bool is_loading)
{
    builder b = {.device = model->device, .dtype = AMP_FLOAT32, .is_loading = is_loading};
    amp_list *factors = amp_list_new();
    for (int64_t i = 0; i < model->weight_count; i++) {
        if (!chosen[i])
            continue;
        int64_t inputs = model->weights[i].layer->inputs,
                outputs = model->weights[i].layer->outputs;
        amp_tensor *first = uniform_weight(&b, AMP_DIMS(rank, inputs), 1 / sqrt((double)inputs));
        amp_tensor *second = is_loading ? amp_empty(AMP_DIMS(outputs, rank), b.dtype, b.device)
                                        : amp_zeros(AMP_DIMS(outputs, rank), b.dtype, b.device);
        if (amp_list_append(factors, "", first) != AMP_OK ||
            amp_list_append(factors, "", second) != AMP_OK)
            return NULL;
    }
    return factors;
}

static amp_status add_adapters(amp_model *model, const amp_lora_options *options,
                               const bool *chosen, bool is_loading)
{
    const amp_list *factors = new_factors(model, chosen, options->rank, is_loading);
    TRY(CHECK_HANDLE(factors));
    model->lora = *options;
    model->lora.targets = NULL;
    for (int64_t i = 0, next = 0; i < model->weight_count; i++) {
        const model_weight *weight = &model->weights[i];
        TRY(amp_set_grad(weight->tensor, amp_none()));
        TRY(amp_set_requires_grad(weight->tensor, false));
        if (!chosen[i])
            continue;
        TRY(linear_add_adapter(weight->layer, amp_list_tensor(factors, next),
                               amp_list_tensor(factors, next + 1),
                               options->alpha / (double)options->rank, options->dropout));
        next += 2;
    }
    return AMP_OK;
}

amp_status lora_add_for_file(amp_model *model, const amp_lora_options *options,
                             const weight_file *file)
{
    TRY(CHECK_HANDLE(file));
    TRY(check_can_adapt(model));
    bool *chosen = allocate(model->weight_count, sizeof *chosen), has_any = false;
    if (!chosen)
        return last_error();
    for (int64_t i = 0; i < model->weight_count; i++) {
        const amp_text *name =
            model->weights[i].layer ? factor_name(&model->weights[i], 'A') : NULL;
        chosen[i] = name && weight_file_has(file, name->data);
        has_any |= chosen[i];
    }
    amp_status status =
        has_any ? add_adapters(model, options, chosen, true)
                : FAIL(AMP_ERR_FORMAT, "%s: has no adapter for any linear layer of the blocks",
                       weight_file_path(file));
    free(chosen);
    return status;
}

/* A base that no file holds is saved with the adapters, and so is kept beside its 8-bit copy. */
amp_status lora_quantize_base(amp_model *model)
{
    for (int64_t i = 0; model->lora.quantize_base && i < model->weight_count; i++) {
        if (!model->weights[i].layer)
            continue;
        TRY(linear_quantize(model->weights[i].layer, !model->origin.name));
        TRY(amp_memory_empty_cache(model->device));
    }
    return AMP_OK;
}

/* ---- The public call ---- */

static amp_status check_options(const amp_lora_options *options)
{
    if (options->rank < 1 || options->rank > MAX_LORA_RANK)
        return FAIL(AMP_ERR_ARGUMENT, "LoRA's rank must be from 1 to %d, not %" PRId64,
                    MAX_LORA_RANK, options->rank);
    if (!isfinite(options->alpha) || options->alpha <= 0)
        return FAIL(AMP_ERR_ARGUMENT, "LoRA's alpha must be above 0, not %g", options->alpha);
    if (!(options->dropout >= 0 && options->dropout < 1))
        return FAIL(AMP_ERR_ARGUMENT, "LoRA's dropout must be from 0 to below 1, not %g",
                    options->dropout);
    return AMP_OK;
}

/* Weights that were trained or edited since they were loaded are no longer those of their file. */
static amp_status forget_outdated_origin(amp_model *model)
{
    if (!model->origin.name)
        return AMP_OK;
    uint64_t fingerprint = 0;
    amp_scope scope = amp_scope_begin();
    weights_fingerprint(amp_module_parameters(model->module), &fingerprint);
    TRY(amp_scope_end(scope));
    if (fingerprint != model->origin.loaded_fingerprint)
        model_set_origin(model, (model_origin){0});
    return AMP_OK;
}

static amp_status add_lora(amp_model *model, const amp_lora_options *options, bool *chosen)
{
    TRY(CHECK_HANDLE(chosen));
    TRY(choose_targets(model, options->targets, chosen));
    TRY(forget_outdated_origin(model));
    TRY(add_adapters(model, options, chosen, false));
    return lora_quantize_base(model);
}

amp_status amp_model_add_lora(amp_model *model, const amp_lora_options *options)
{
    amp_lora_options ours = default_options;
    TRY(CHECK_HANDLE(model));
    TRY(READ_OPTIONS(ours, options));
    ours.alpha = isnan(ours.alpha) ? 2 * (double)ours.rank : ours.alpha;
    TRY(check_options(&ours));
    TRY(check_can_adapt(model));
    amp_scope scope = amp_scope_begin();
    bool *chosen = allocate(model->weight_count, sizeof *chosen);
    add_lora(model, &ours, chosen);
    free(chosen);
    return amp_scope_end(scope);
}
