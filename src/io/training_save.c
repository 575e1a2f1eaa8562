/* Saving a training state. The list holds the run's own tensors, so nothing large is copied.
 *
 * With sharded optimizers all ranks take part. Rank 0 writes, and asks the others for one slot of
 * one parameter at a time. Its last request is for none, and tells them whether it succeeded. */
#include "base/memory.h"
#include "base/pointer_map.h"
#include "distributed/sharding.h"
#include "io/checksum.h"
#include "io/divergence.h"
#include "io/training_format.h"

#include <ampkit/safetensors.h>

#include <string.h>

#define CALL "training_state_save"

/* A request numbers the slots of all the optimizers' parameters in a row. */
enum { NO_MORE_REQUESTS = -1 };

typedef struct saver {
    const amp_training_state *state;
    int64_t position;
    amp_list *list;       /* what the file is to hold */
    pointer_map requests; /* for the placeholders of sharded slots among that */
    amp_comm *comm;       /* NULL unless an optimizer is sharded */
    bool all_have_failed; /* and so wait for no more requests */
} saver;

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

/* Has the shape and dtype of a whole slot, and the memory of one element. */
static amp_tensor *placeholder_for(saver *self, int64_t number, int64_t index, int32_t slot)
{
    amp_optimizer *const *optimizers = self->state->optimizers;
    const optimized_parameter *parameter = &optimizers[number]->parameters[index];
    tensor_layout layout = {.shape = slot_shape(optimizer_slot(optimizers[number], slot),
                                                tensor_shape_of(parameter->tensor))};
    amp_dtype dtype = parameter->shards[0].state.slots[slot]->dtype;
    amp_tensor *placeholder = tensor_alias(tensor_new_cell(device_host(), dtype), &layout);
    for (int64_t earlier = 0; earlier < number; earlier++)
        index += optimizers[earlier]->parameter_count;
    if (placeholder)
        pointer_map_add(&self->requests, placeholder, index * MAX_SLOTS + slot);
    return placeholder;
}

static amp_status put_parameter(saver *self, const char *prefix, int64_t number, int64_t index)
{
    const amp_optimizer *optimizer = self->state->optimizers[number];
    optimized_parameter *parameter = &optimizer->parameters[index];
    const parameter_state *state = &part_at(parameter, 0)->state;
    TRY(put_integer(self->list, prefix, "group", parameter->group));
    if (!parameter_state_is_used(state))
        return AMP_OK;
    TRY(put(self->list, prefix, "step", state->steps));
    for (int32_t s = 0; s < MAX_SLOTS; s++)
        if (state->slots[s])
            TRY(put(self->list, prefix, optimizer_slot(optimizer, s)->name,
                    parameter->shards ? placeholder_for(self, number, index, s) : state->slots[s]));
    return AMP_OK;
}

static amp_status put_optimizer(saver *self, int64_t number)
{
    amp_list *list = self->list;
    const amp_training_state *state = self->state;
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
        const char *name = weight_name(state->weights, optimizer->parameters[i].tensor);
        TRY(put_parameter(self, name_of(PARAMETER, number, name).text, number, i));
    }
    return AMP_OK;
}

static amp_status put_state(saver *self)
{
    amp_list *list = self->list;
    const amp_training_state *state = self->state;
    TRY(put_integer(list, "", POSITION, self->position));
    for (int64_t i = 0; i < state->weights->count; i++) {
        const list_entry *weight = &state->weights->entries[i];
        if (weight_name(state->weights, weight->tensor) == weight->name)
            TRY(put(list, WEIGHTS, weight->name, weight->tensor));
    }
    for (int64_t i = 0; state->extra && i < state->extra->count; i++)
        TRY(put(list, EXTRA, state->extra->entries[i].name, state->extra->entries[i].tensor));
    for (int64_t i = 0; i < state->optimizer_count; i++)
        TRY(put_optimizer(self, i));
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

/* ---- Among the ranks ---- */

static amp_status find_comm(saver *self)
{
    for (int64_t i = 0; i < self->state->optimizer_count; i++) {
        const shard_layout *layout = shard_layout_of(self->state->optimizers[i]);
        if (layout && self->comm && layout->comm != self->comm)
            return FAIL(AMP_ERR_ARGUMENT,
                        CALL ": the optimizers are sharded over different communicators");
        self->comm = layout ? layout->comm : self->comm;
    }
    return self->comm ? comm_check_usable(CALL, self->comm) : AMP_OK;
}

/* Collective, even while an error sticks. All ranks get rank 0's `request`. */
static amp_status share_request(const saver *self, int64_t *request)
{
    rank_report report = rank_report_new("the saving of a sharded optimizer");
    for (int64_t i = 0; i < self->state->optimizer_count; i++) {
        const amp_optimizer *optimizer = self->state->optimizers[i];
        int64_t traits[] = {optimizer->parameter_count, optimizer->groups[0].algorithm,
                            optimizer->sharding != NULL};
        report.digest = digest_add(report.digest, traits, sizeof traits);
    }
    report.value = *request;
    TRY(comm_agree(CALL, self->comm, report));
    *request = self->comm->check.reports[0].value;
    return AMP_OK;
}

static amp_status gather(const saver *self, int64_t request, amp_tensor **whole)
{
    amp_optimizer *const *optimizer = self->state->optimizers;
    int64_t index = request / MAX_SLOTS;
    while (index >= (*optimizer)->parameter_count)
        index -= (*optimizer++)->parameter_count;
    return shards_gather(CALL, *optimizer, index, (int32_t)(request % MAX_SLOTS), whole);
}

static void serve_requests(const saver *self)
{
    int64_t request = NO_MORE_REQUESTS;
    while (share_request(self, &request) == AMP_OK && request != NO_MORE_REQUESTS) {
        amp_scope scope = amp_scope_begin();
        amp_tensor *none = NULL;
        gather(self, request, &none);
        if (scope_close(scope) != AMP_OK)
            return;
    }
}

/* ---- Writing ---- */

static amp_tensor *tensor_to_write(int64_t index, void *context)
{
    saver *self = context;
    amp_tensor *tensor = self->list->entries[index].tensor;
    int64_t request = pointer_map_find(&self->requests, tensor);
    if (request < 0)
        return tensor;
    self->all_have_failed =
        share_request(self, &request) != AMP_OK || gather(self, request, &tensor) != AMP_OK;
    return self->all_have_failed ? NULL : tensor;
}

static void write_file(saver *self, const char *path)
{
    const char **metadata = with_own_keys(self->state->metadata);
    self->list = amp_list_new();
    if (metadata && put_state(self) == AMP_OK &&
        divergence_check(path, self->state->weights) == AMP_OK)
        amp_safetensors_save_from(path, self->list, metadata, tensor_to_write, self);
    free((void *)metadata);
    pointer_map_clear(&self->requests);
    if (self->comm && !self->all_have_failed)
        share_request(self, &(int64_t){NO_MORE_REQUESTS});
}

amp_status amp_training_state_save(const char *path, const amp_training_state *state,
                                   int64_t position)
{
    amp_training_state ours;
    TRY(error_stuck());
    TRY(require_pointer(path, CALL, "the path"));
    TRY(training_state_read(CALL, &ours, state));
    saver self = {.state = &ours, .position = position};
    TRY(find_comm(&self));
    amp_scope scope = amp_scope_begin();
    if (self.comm && self.comm->place.rank != 0)
        serve_requests(&self);
    else
        write_file(&self, path);
    return scope_close(scope);
}
