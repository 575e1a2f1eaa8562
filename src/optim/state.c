/* An optimizer's state as a list of named tensors. */
#include "optim/algorithm.h"
#include "tensor/launch.h"
#include "tensor/list.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALL "optimizer_set_state"

const state_slot *optimizer_slot(const amp_optimizer *self, int32_t slot)
{
    return slot < MAX_SLOTS ? optimizer_algorithm(self)->slots[slot] : NULL;
}

tensor_shape slot_shape(const state_slot *slot, const tensor_shape *weight)
{
    return slot->shape ? slot->shape(weight) : *weight;
}

int64_t slot_length(const state_slot *slot, int64_t weight_elements)
{
    tensor_shape shape = slot_shape(slot, &(tensor_shape){1, {weight_elements}});
    return shape_numel(&shape);
}

/* Squared gradients vanish in float16, and bfloat16 moments would waste a master weight's bits. */
amp_dtype slot_dtype(const state_slot *slot, const amp_tensor *weight,
                     const amp_optimizer_options *options)
{
    if (slot->dtype != AMP_DTYPE_DEFAULT)
        return slot->dtype;
    bool is_too_narrow = weight->dtype == AMP_FLOAT16 || has_master_weight(weight, options);
    return is_too_narrow ? AMP_FLOAT32 : weight->dtype;
}

bool parameter_state_is_used(const parameter_state *state)
{
    return state->steps && amp_item(state->steps) != 0;
}

/* How a tensor crosses between the optimizer and its caller, and gets a device and a dtype. */
typedef amp_tensor *(*transfer)(amp_tensor *tensor, device *where, amp_dtype dtype);

static amp_tensor *copied(amp_tensor *tensor, device *where, amp_dtype dtype)
{
    return tensor_copy_as(tensor, where, dtype);
}

static amp_tensor *shared(amp_tensor *tensor, device *where, amp_dtype dtype)
{
    bool fits =
        tensor_device(tensor) == where && tensor->dtype == dtype && !tensor_why_unwritable(tensor);
    return fits ? tensor_alias(tensor, NULL) : copied(tensor, where, dtype);
}

static amp_status append(amp_list *list, int64_t index, const char *field, amp_tensor *tensor,
                         transfer how)
{
    char name[48];
    snprintf(name, sizeof name, "%" PRId64 ".%s", index, field);
    return amp_list_append(list, name, how(tensor, tensor_device(tensor), tensor->dtype));
}

static amp_status list_state(const amp_optimizer *self, amp_list *list, transfer how)
{
    int64_t steps = amp_optimizer_step_count(self);
    TRY(amp_list_append(list, "step",
                        amp_from_data(&steps, NULL, 0, AMP_INT64, device_host()->name)));
    for (int64_t i = 0; i < self->parameter_count; i++) {
        const parameter_state *state = &self->parameters[i].state;
        if (!parameter_state_is_used(state))
            continue;
        TRY(append(list, i, "step", state->steps, how));
        for (int32_t s = 0; s < MAX_SLOTS; s++)
            if (state->slots[s])
                TRY(append(list, i, optimizer_slot(self, s)->name, state->slots[s], how));
    }
    return AMP_OK;
}

static amp_list *get_state(const amp_optimizer *self, transfer how)
{
    if (require_handle(self, "optimizer_get_state", "the optimizer") != AMP_OK)
        return NULL;
    if (self->sharding)
        return FAIL_NULL(AMP_ERR_STATE,
                         "optimizer_get_state: the optimizer is sharded, so this rank has only a "
                         "part of its state; save a training state on all ranks");
    amp_scope scope = amp_scope_begin();
    amp_list *list = amp_list_new();
    list_state(self, list, how);
    return scope_return(scope, list);
}

amp_list *amp_optimizer_get_state(const amp_optimizer *optimizer)
{
    return get_state(optimizer, copied);
}

amp_list *amp_optimizer_share_state(const amp_optimizer *optimizer)
{
    return get_state(optimizer, shared);
}

static amp_status load_count(const char *name, amp_tensor *tensor, transfer how, amp_tensor **slot)
{
    double count = tensor_numel(tensor) == 1 ? amp_item(tensor) : -1;
    TRY(error_stuck());
    if (!(count >= 0 && count < 0x1p53 && count == (double)(int64_t)count))
        return FAIL(AMP_ERR_ARGUMENT, CALL ": \"%.64s\" is not one whole number from 0", name);
    amp_tensor *cell = tensor_reshaped(tensor, &(tensor_shape){0});
    tensor_assign(slot, cell ? how(cell, tensor_device(cell), AMP_INT64) : NULL);
    return error_stuck();
}

static amp_status check_slot(const char *name, const amp_tensor *tensor, const state_slot *slot,
                             const amp_tensor *weight)
{
    tensor_shape shape = slot_shape(slot, tensor_shape_of(weight));
    if (!shape_equal(tensor_shape_of(tensor), &shape))
        return FAIL(AMP_ERR_SHAPE, CALL ": \"%.64s\" has shape %s and its parameter needs %s", name,
                    SHAPE_TEXT(tensor_shape_of(tensor)), SHAPE_TEXT(&shape));
    if (slot->dtype != AMP_DTYPE_DEFAULT && tensor->dtype != slot->dtype)
        return FAIL(AMP_ERR_DTYPE, CALL ": \"%.64s\" is %s, and must be %s", name,
                    amp_dtype_name(tensor->dtype), amp_dtype_name(slot->dtype));
    return AMP_OK;
}

static amp_status load_slot(const amp_optimizer *self, optimized_parameter *parameter, int32_t s,
                            amp_tensor *tensor, transfer how)
{
    const state_slot *slot = optimizer_slot(self, s);
    device *where = tensor_device(parameter->tensor);
    amp_dtype dtype = slot_dtype(slot, parameter->tensor, &self->groups[parameter->group]);
    if (!parameter->shards) {
        tensor_assign(&parameter->state.slots[s], how(tensor, where, dtype));
        return error_stuck();
    }
    amp_tensor *flat = tensor_reshaped(tensor, &(tensor_shape){1, {tensor_numel(tensor)}});
    for (int64_t k = 0; k < parameter->shard_count; k++) {
        optimized_parameter *shard = &parameter->shards[k];
        tensor_shape shape = slot_shape(slot, &(tensor_shape){1, {shard->count}});
        amp_tensor *part = tensor_reshaped(
            tensor_slice(flat, slot_length(slot, shard->first), shape_numel(&shape)), &shape);
        TRY(error_stuck());
        tensor_assign(&shard->state.slots[s], copied(part, where, dtype));
    }
    return error_stuck();
}

static amp_status load_steps(optimized_parameter *parameter, const char *name, amp_tensor *tensor,
                             transfer how)
{
    for (int64_t k = 0; k < part_count(parameter); k++)
        TRY(load_count(name, tensor, parameter->shards ? copied : how,
                       &part_at(parameter, k)->state.steps));
    return AMP_OK;
}

static amp_status load_entry(amp_optimizer *self, const char *name, amp_tensor *tensor,
                             transfer how)
{
    if (strcmp(name, "step") == 0)
        return load_count(name, tensor, how, &self->steps);
    char *field = NULL;
    long long index = strtoll(name, &field, 10);
    if (field != name && *field++ == '.' && index >= 0 && index < self->parameter_count) {
        optimized_parameter *parameter = &self->parameters[index];
        if (strcmp(field, "step") == 0)
            return load_steps(parameter, name, tensor, how);
        for (int32_t s = 0; optimizer_slot(self, s); s++) {
            if (strcmp(field, optimizer_slot(self, s)->name) != 0)
                continue;
            TRY(check_slot(name, tensor, optimizer_slot(self, s), parameter->tensor));
            return load_slot(self, parameter, s, tensor, how);
        }
    }
    return FAIL(AMP_ERR_ARGUMENT,
                CALL ": \"%.64s\" does not belong to this algorithm and its %" PRId64 " parameters",
                name, self->parameter_count);
}

amp_status optimizer_adopt_entry(amp_optimizer *blank, const char *name, amp_tensor *tensor)
{
    return load_entry(blank, name, tensor, shared);
}

static amp_status check_parameter(const amp_optimizer *self, int64_t index)
{
    const parameter_state *state = &part_at(&self->parameters[index], 0)->state;
    bool has_any = state->steps != NULL;
    const char *missing = state->steps ? NULL : "step";
    for (int32_t s = 0; optimizer_slot(self, s); s++) {
        has_any = has_any || state->slots[s];
        if (!missing && !state->slots[s] && !optimizer_slot(self, s)->is_optional)
            missing = optimizer_slot(self, s)->name;
    }
    if (has_any && missing)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": \"%" PRId64 ".%s\" is missing", index, missing);
    return AMP_OK;
}

amp_status optimizer_check_complete(const amp_optimizer *self)
{
    if (!self->steps)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": \"step\" is missing");
    for (int64_t i = 0; i < self->parameter_count; i++)
        TRY(check_parameter(self, i));
    return AMP_OK;
}

static amp_status load_state(amp_optimizer *self, const amp_list *list, transfer how)
{
    amp_optimizer *loaded = optimizer_blank_copy(self);
    if (!loaded)
        return error_last();
    for (int64_t i = 0; i < list->count; i++)
        TRY(load_entry(loaded, list->entries[i].name, list->entries[i].tensor, how));
    TRY(optimizer_check_complete(loaded));
    tensor_assign(&loaded->last_skip, self->last_skip);
    optimizer_swap(self, loaded);
    return AMP_OK;
}

static amp_status set_state(amp_optimizer *optimizer, const amp_list *state, transfer how)
{
    TRY(error_stuck());
    TRY(require_handle(optimizer, CALL, "the optimizer"));
    TRY(require_handle(state, CALL, "the state"));
    TRY(optimizer_check_shards(CALL, optimizer));
    if (optimizer->sharding && how == shared)
        return FAIL(AMP_ERR_STATE, "optimizer_adopt_state: the optimizer is sharded, so whole "
                                   "tensors cannot be its state; set the state instead");
    amp_scope scope = amp_scope_begin();
    load_state(optimizer, state, how);
    return scope_close(scope);
}

amp_status amp_optimizer_set_state(amp_optimizer *optimizer, const amp_list *state)
{
    return set_state(optimizer, state, copied);
}

amp_status amp_optimizer_adopt_state(amp_optimizer *optimizer, const amp_list *state)
{
    return set_state(optimizer, state, shared);
}
