/* Loading a training state. All is read and checked before anything changes: each optimizer is
 * loaded into a stand-in, which then trades places with it. */
#include "base/memory.h"
#include "io/checksum.h"
#include "io/reader.h"
#include "io/training_format.h"
#include "tensor/overwrite.h"

#include <string.h>

#define CALL "training_state_load"
#define OTHER_OPTIMIZER(file, ...)                                                                 \
    FILE_FAIL(AMP_ERR_ARGUMENT, (file)->path, "is from another optimizer: " __VA_ARGS__)

static const char *metadata_value(const amp_safetensors *file, const char *key)
{
    const char *const *entry = amp_safetensors_metadata(file);
    while (entry[0] && strcmp(entry[0], key) != 0)
        entry += 2;
    return entry[0] ? entry[1] : NULL;
}

static amp_status check_integrity(const amp_safetensors *file)
{
    const char *version = metadata_value(file, VERSION_KEY);
    if (!version)
        return FILE_FAIL(AMP_ERR_FORMAT, file->path,
                         "holds tensors, but no training state to resume from");
    bool is_current = strcmp(version, VERSION_TEXT) == 0;
    if (!is_current && strcmp(version, VERSION_WITHOUT_CHECKSUM) != 0)
        return FILE_FAIL(AMP_ERR_FORMAT, file->path,
                         "is a training state of version %.32s, and ampkit %s reads up to "
                         "version " VERSION_TEXT "; use a newer release",
                         version, amp_version());
    return shard_verify(file->shards, is_current);
}

/* Puts the file's name before the error of a call that does not know it. */
static amp_status blaming(const amp_safetensors *file, amp_status status)
{
    if (status != AMP_OK && status != AMP_ERR_MEMORY) {
        error_thread_state()->stuck = false;
        file_record_error(AMP_ERR_FORMAT, file->path, "%s", amp_error_message());
    }
    return error_stuck();
}

static const stored_tensor *find(const amp_safetensors *file, const char *prefix, const char *name)
{
    return catalog_find(&file->contents, name_of("%s%s", prefix, name).text);
}

static amp_status get_number(const amp_safetensors *file, const char *prefix, const char *name,
                             amp_dtype dtype, void *value)
{
    const stored_tensor *stored = find(file, prefix, name);
    if (!stored)
        return FILE_FAIL(AMP_ERR_FORMAT, file->path, "\"%.128s%s\" is missing", prefix, name);
    const amp_tensor *number = stored_tensor_read(stored);
    TRY(error_stuck());
    if (number->dtype != dtype || tensor_numel(number) != 1)
        return FILE_FAIL(AMP_ERR_FORMAT, file->path, "\"%.128s\" is not one %s", stored->name,
                         amp_dtype_name(dtype));
    memcpy(value, amp_tensor_data(number), amp_dtype_size(dtype));
    return AMP_OK;
}

static amp_status get_fields(const amp_safetensors *file, const char *prefix, const field *fields,
                             void *target)
{
    for (const field *next = fields; next->name; next++)
        if (!next->optional || find(file, prefix, next->name))
            TRY(get_number(file, prefix, next->name, next->dtype, (char *)target + next->offset));
    return AMP_OK;
}

static amp_list *prepare_weights(const amp_safetensors *file, const amp_list *weights)
{
    amp_list *values = amp_list_new();
    for (int64_t i = 0; i < file->contents.count && error_stuck() == AMP_OK; i++) {
        const stored_tensor *stored = &file->contents.tensors[i];
        if (strncmp(stored->name, WEIGHTS, strlen(WEIGHTS)) == 0)
            amp_list_append(values, stored->name + strlen(WEIGHTS), stored_tensor_read(stored));
    }
    entry_name context = name_of("%s: is from another model", path_for_message(file->path));
    return overwrite_prepare(context.text, weights, values);
}

/* ---- Optimizers ---- */

static amp_status expect(const amp_safetensors *file, const char *prefix, const char *name,
                         int64_t ours)
{
    if (!find(file, prefix, name))
        return OTHER_OPTIMIZER(file, "it has no \"%.128s%s\"", prefix, name);
    int64_t theirs = 0;
    TRY(get_number(file, prefix, name, AMP_INT64, &theirs));
    if (theirs != ours)
        return OTHER_OPTIMIZER(file, "its \"%.128s%s\" is %" PRId64 ", not %" PRId64, prefix, name,
                               theirs, ours);
    return AMP_OK;
}

static amp_status expect_algorithm(const amp_safetensors *file, const char *prefix,
                                   amp_algorithm ours)
{
    int64_t theirs = -1;
    if (find(file, prefix, "algorithm"))
        TRY(get_number(file, prefix, "algorithm", AMP_INT64, &theirs));
    const char *name = theirs == (int32_t)theirs ? amp_algorithm_name((amp_algorithm)theirs) : NULL;
    if (name && theirs != ours)
        return OTHER_OPTIMIZER(file, "its \"%.128salgorithm\" is %s, not %s", prefix, name,
                               amp_algorithm_name(ours));
    return expect(file, prefix, "algorithm", ours);
}

static amp_status load_options(const amp_safetensors *file, int64_t number, amp_optimizer *stand_in)
{
    amp_schedule schedule;
    amp_schedule_init(&schedule, sizeof schedule);
    TRY(get_fields(file, name_of(SCHEDULE, number).text, schedule_fields, &schedule));
    TRY(blaming(file, amp_optimizer_set_schedule(stand_in, &schedule)));
    for (int64_t g = 0; g < stand_in->group_count; g++) {
        amp_optimizer_options options;
        amp_optimizer_options_init(&options, sizeof options, stand_in->groups[g].algorithm);
        options.stochastic_rounding = false; /* which a file leaves out */
        TRY(get_fields(file, name_of(GROUP, number, g).text, group_fields, &options));
        TRY(blaming(file, amp_optimizer_set_options(stand_in, g, &options)));
    }
    return AMP_OK;
}

/* Gives the optimizer the tensor, if the file has it. Whether it had to is for the optimizer to
 * say. With a scope of its own, a sharded one holds only one whole tensor at a time. */
static amp_status pass_on(const amp_safetensors *file, const char *prefix, const char *name,
                          amp_optimizer *stand_in, const char *new_prefix)
{
    const stored_tensor *stored = find(file, prefix, name);
    if (!stored)
        return error_stuck();
    amp_scope scope = amp_scope_begin();
    amp_tensor *tensor = stored_tensor_read(stored);
    if (tensor)
        blaming(file,
                optimizer_adopt_entry(stand_in, name_of("%s%s", new_prefix, name).text, tensor));
    return scope_close(scope);
}

/* The file knows parameters by name, and the optimizer by number. */
static amp_status load_moments(const amp_safetensors *file, const amp_list *weights, int64_t number,
                               amp_optimizer *stand_in)
{
    TRY(pass_on(file, name_of(OPTIMIZER, number).text, "step", stand_in, ""));
    for (int64_t i = 0; i < stand_in->parameter_count; i++) {
        const optimized_parameter *parameter = &stand_in->parameters[i];
        entry_name named = name_of(PARAMETER, number, weight_name(weights, parameter->tensor));
        entry_name numbered = name_of("%" PRId64 ".", i);
        TRY(expect(file, named.text, "group", parameter->group));
        TRY(pass_on(file, named.text, "step", stand_in, numbered.text));
        for (int32_t s = 0; optimizer_slot(stand_in, s); s++)
            TRY(pass_on(file, named.text, optimizer_slot(stand_in, s)->name, stand_in,
                        numbered.text));
    }
    return blaming(file, optimizer_check_complete(stand_in));
}

static amp_status load_optimizer(const amp_safetensors *file, const amp_training_state *state,
                                 int64_t number, amp_optimizer *stand_in)
{
    TRY(error_stuck());
    entry_name prefix = name_of(OPTIMIZER, number);
    TRY(expect_algorithm(file, prefix.text, stand_in->groups[0].algorithm));
    TRY(expect(file, prefix.text, "groups", stand_in->group_count));
    TRY(expect(file, prefix.text, "parameters", stand_in->parameter_count));
    if (!state->keep_options)
        TRY(load_options(file, number, stand_in));
    return load_moments(file, state->weights, number, stand_in);
}

/* ---- The whole ---- */

static amp_status load_scaler(const amp_safetensors *file, amp_scaler *scaler)
{
    if (!scaler || !find(file, SCALER, scaler_fields[0].name))
        return AMP_OK;
    amp_scaler_state state = {.size = sizeof state};
    TRY(get_fields(file, SCALER, scaler_fields, &state));
    return blaming(file, amp_scaler_set_state(scaler, &state));
}

static amp_status load(const amp_safetensors *file, const amp_training_state *state,
                       amp_optimizer **stand_ins, int64_t *position)
{
    TRY(check_integrity(file));
    TRY(get_number(file, "", POSITION, AMP_INT64, position));
    const amp_list *weights = prepare_weights(file, state->weights);
    for (int64_t i = 0; i < state->optimizer_count; i++) {
        stand_ins[i] = optimizer_blank_copy(state->optimizers[i]);
        TRY(load_optimizer(file, state, i, stand_ins[i]));
    }
    TRY(error_stuck());
    generator_state generator = {0};
    bool has_generator = state->generator && find(file, GENERATOR, generator_fields[0].name);
    if (has_generator)
        TRY(get_fields(file, GENERATOR, generator_fields, &generator));

    /* The last that can be refused, and the first that changes anything. */
    TRY(load_scaler(file, state->scaler));
    for (int64_t i = 0; i < state->optimizer_count; i++)
        optimizer_swap(state->optimizers[i], stand_ins[i]);
    if (has_generator)
        amp_generator_set_state(state->generator, generator.seed, generator.position);
    return overwrite_commit(state->weights, weights);
}

amp_status amp_training_state_load(const char *path, const amp_training_state *state,
                                   int64_t *position)
{
    amp_training_state ours;
    TRY(error_stuck());
    TRY(require_pointer(path, CALL, "the path"));
    TRY(training_state_read(CALL, &ours, state));
    amp_scope scope = amp_scope_begin();
    const amp_safetensors *file = amp_safetensors_open(path);
    amp_optimizer **stand_ins = memory_new((size_t)ours.optimizer_count, sizeof(amp_optimizer *));
    int64_t stored_position = 0;
    if (file && stand_ins && load(file, &ours, stand_ins, &stored_position) == AMP_OK && position)
        *position = stored_position;
    free((void *)stand_ins);
    return scope_close(scope);
}
