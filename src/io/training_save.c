/* Saving a training state. The list holds the run's own tensors, so nothing large is copied. */
#include "base/memory.h"
#include "io/checksum.h"
#include "io/divergence.h"
#include "io/training_format.h"
#include "io/writer.h"

#include <string.h>

#define CALL "training_state_save"

static amp_status put(amp_list *list, const char *prefix, const char *name, amp_tensor *tensor)
{
    amp_list_append(list, name_of("%s%s", prefix, name).text, tensor);
    return error_stuck();
}

static amp_tensor *number_from(const void *value, amp_dtype dtype)
{
    return amp_from_data(value, NULL, 0, dtype, device_host()->name);
}

static amp_status put_integer(amp_list *list, const char *prefix, const char *name, int64_t value)
{
    return put(list, prefix, name, number_from(&value, AMP_INT64));
}

static amp_status put_fields(amp_list *list, const char *prefix, const field *fields,
                             const void *source)
{
    static const int64_t zero = 0;
    for (const field *next = fields; next->name; next++) {
        const char *value = (const char *)source + next->offset;
        if (!next->optional || memcmp(value, &zero, amp_dtype_size(next->dtype)) != 0)
            TRY(put(list, prefix, next->name, number_from(value, next->dtype)));
    }
    return AMP_OK;
}

static amp_status put_parameter(amp_list *list, const char *prefix, const amp_optimizer *optimizer,
                                const optimized_parameter *parameter)
{
    const parameter_state *state = &parameter->state;
    TRY(put_integer(list, prefix, "group", parameter->group));
    if (!parameter_state_is_used(state))
        return AMP_OK;
    TRY(put(list, prefix, "step", state->steps));
    for (int32_t s = 0; s < MAX_SLOTS; s++)
        if (state->slots[s])
            TRY(put(list, prefix, optimizer_slot(optimizer, s)->name, state->slots[s]));
    return AMP_OK;
}

static amp_status put_optimizer(amp_list *list, const amp_training_state *state, int64_t number)
{
    const amp_optimizer *optimizer = state->optimizers[number];
    entry_name prefix = name_of(OPTIMIZER, number);
    TRY(put_integer(list, prefix.text, "algorithm", optimizer->groups[0].algorithm));
    TRY(put_integer(list, prefix.text, "step", amp_optimizer_step_count(optimizer)));
    TRY(put_integer(list, prefix.text, "groups", optimizer->group_count));
    TRY(put_integer(list, prefix.text, "parameters", optimizer->parameter_count));
    TRY(put_fields(list, name_of(SCHEDULE, number).text, schedule_fields, &optimizer->schedule));
    for (int64_t g = 0; g < optimizer->group_count; g++)
        TRY(put_fields(list, name_of(GROUP, number, g).text, group_fields, &optimizer->groups[g]));
    for (int64_t i = 0; i < optimizer->parameter_count; i++) {
        const optimized_parameter *parameter = &optimizer->parameters[i];
        const char *name = weight_name(state->weights, parameter->tensor);
        TRY(put_parameter(list, name_of(PARAMETER, number, name).text, optimizer, parameter));
    }
    return AMP_OK;
}

static amp_status put_state(amp_list *list, const amp_training_state *state, int64_t position)
{
    TRY(put_integer(list, "", POSITION, position));
    for (int64_t i = 0; i < state->weights->count; i++) {
        const list_entry *weight = &state->weights->entries[i];
        if (weight_name(state->weights, weight->tensor) == weight->name)
            TRY(put(list, WEIGHTS, weight->name, weight->tensor));
    }
    for (int64_t i = 0; state->extra && i < state->extra->count; i++)
        TRY(put(list, EXTRA, state->extra->entries[i].name, state->extra->entries[i].tensor));
    for (int64_t i = 0; i < state->optimizer_count; i++)
        TRY(put_optimizer(list, state, i));
    if (state->scaler) {
        amp_scaler_state scaler;
        TRY(amp_scaler_get_state(state->scaler, &scaler, sizeof scaler));
        TRY(put_fields(list, SCALER, scaler_fields, &scaler));
    }
    if (state->generator) {
        generator_state generator;
        TRY(amp_generator_get_state(state->generator, &generator.seed, &generator.position));
        TRY(put_fields(list, GENERATOR, generator_fields, &generator));
    }
    return AMP_OK;
}

/* The caller's metadata after the version and the checksum, for the caller to free; or NULL. */
static const char **with_own_keys(const char *const *metadata)
{
    size_t count = 0;
    for (; metadata && metadata[count]; count += 2) {
        if (require_pointer(metadata[count + 1], CALL, "a value of the metadata") != AMP_OK)
            return NULL;
        if (strncmp(metadata[count], OWN_METADATA, strlen(OWN_METADATA)) == 0)
            return FAIL_NULL(AMP_ERR_ARGUMENT, CALL ": the metadata key \"%.128s\" is reserved",
                             metadata[count]);
    }
    const char *own[] = {VERSION_KEY, VERSION_TEXT, CHECKSUM_KEY, CHECKSUM_PLACEHOLDER};
    const char **all = memory_new(COUNT_OF(own) + count + 1, sizeof *all);
    if (!all)
        return NULL;
    memcpy((void *)all, (const void *)own, sizeof own);
    for (size_t i = 0; i < count; i++)
        all[COUNT_OF(own) + i] = metadata[i];
    return all;
}

static amp_status save(const char *path, const amp_training_state *state, int64_t position,
                       const char *const *metadata)
{
    amp_list *list = amp_list_new();
    TRY(put_state(list, state, position));
    TRY(divergence_check(path, state->weights));
    amp_replacement *file = safetensors_write(path, list, metadata);
    TRY(error_stuck());
    return amp_replacement_commit(file);
}

amp_status amp_training_state_save(const char *path, const amp_training_state *state,
                                   int64_t position)
{
    amp_training_state ours;
    TRY(error_stuck());
    TRY(require_pointer(path, CALL, "the path"));
    TRY(training_state_read(CALL, &ours, state));
    amp_scope scope = amp_scope_begin();
    const char **metadata = with_own_keys(ours.metadata);
    save(path, &ours, position, metadata);
    free((void *)metadata);
    return scope_close(scope);
}
