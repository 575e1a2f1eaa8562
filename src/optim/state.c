/* An optimizer's state as a list of named tensors. */
#include "base/memory.h"
#include "optim/algorithm.h"
#include "tensor/launch.h"
#include "tensor/list.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CALL "optimizer_set_state"

const state_slot *optimizer_slot(const amp_optimizer *self, int32_t slot)
{
    return slot < MAX_SLOTS ? optimizer_algorithm(self)->slots[slot] : NULL;
}

tensor_shape slot_shape(const state_slot *slot, const amp_tensor *weight)
{
    return slot->shape ? slot->shape(weight) : *tensor_shape_of(weight);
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

static amp_status load_count(const list_entry *entry, transfer how, amp_tensor **slot)
{
    double count = tensor_numel(entry->tensor) == 1 ? amp_item(entry->tensor) : -1;
    TRY(error_stuck());
    if (!(count >= 0 && count < 0x1p53 && count == (double)(int64_t)count))
        return FAIL(AMP_ERR_ARGUMENT, CALL ": \"%.64s\" is not one whole number from 0",
                    entry->name);
    amp_tensor *cell = tensor_reshaped(entry->tensor, &(tensor_shape){0});
    *slot = cell ? how(cell, tensor_device(cell), AMP_INT64) : NULL;
    return error_stuck();
}

static amp_status load_slot(const amp_optimizer *self, const optimized_parameter *parameter,
                            const state_slot *slot, const list_entry *entry, transfer how,
                            amp_tensor **loaded)
{
    const amp_tensor *weight = parameter->tensor;
    tensor_shape shape = slot_shape(slot, weight);
    if (!shape_equal(tensor_shape_of(entry->tensor), &shape))
        return FAIL(AMP_ERR_SHAPE, CALL ": \"%.64s\" has shape %s and its parameter needs %s",
                    entry->name, SHAPE_TEXT(tensor_shape_of(entry->tensor)), SHAPE_TEXT(&shape));
    if (slot->dtype != AMP_DTYPE_DEFAULT && entry->tensor->dtype != slot->dtype)
        return FAIL(AMP_ERR_DTYPE, CALL ": \"%.64s\" is %s, and must be %s", entry->name,
                    amp_dtype_name(entry->tensor->dtype), amp_dtype_name(slot->dtype));
    *loaded = how(entry->tensor, tensor_device(weight),
                  slot_dtype(slot, weight, &self->groups[parameter->group]));
    return error_stuck();
}

/* `loaded` has a place for each parameter, and one after them for the optimizer's own count. */
static amp_status load_entry(const amp_optimizer *self, const list_entry *entry, transfer how,
                             parameter_state *loaded)
{
    if (strcmp(entry->name, "step") == 0)
        return load_count(entry, how, &loaded[self->parameter_count].steps);
    char *field = NULL;
    long long index = strtoll(entry->name, &field, 10);
    if (field != entry->name && *field++ == '.' && index >= 0 && index < self->parameter_count) {
        if (strcmp(field, "step") == 0)
            return load_count(entry, how, &loaded[index].steps);
        for (int32_t s = 0; optimizer_slot(self, s); s++)
            if (strcmp(field, optimizer_slot(self, s)->name) == 0)
                return load_slot(self, &self->parameters[index], optimizer_slot(self, s), entry,
                                 how, &loaded[index].slots[s]);
    }
    return FAIL(AMP_ERR_ARGUMENT,
                CALL ": \"%.64s\" does not belong to this algorithm and its %" PRId64 " parameters",
                entry->name, self->parameter_count);
}

static amp_status check_complete(const amp_optimizer *self, int64_t index,
                                 const parameter_state *state)
{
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

static amp_status load_state(amp_optimizer *self, const amp_list *list, transfer how,
                             parameter_state *loaded)
{
    for (int64_t i = 0; i < list->count; i++)
        TRY(load_entry(self, &list->entries[i], how, loaded));
    if (!loaded[self->parameter_count].steps)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": \"step\" is missing");
    for (int64_t i = 0; i < self->parameter_count; i++)
        TRY(check_complete(self, i, &loaded[i]));

    tensor_assign(&self->steps, loaded[self->parameter_count].steps);
    for (int64_t i = 0; i < self->parameter_count; i++)
        parameter_state_assign(&self->parameters[i].state, &loaded[i]);
    return AMP_OK;
}

static amp_status set_state(amp_optimizer *optimizer, const amp_list *state, transfer how)
{
    TRY(error_stuck());
    TRY(require_handle(optimizer, CALL, "the optimizer"));
    TRY(require_handle(state, CALL, "the state"));
    amp_scope scope = amp_scope_begin();
    parameter_state *loaded = memory_new((size_t)optimizer->parameter_count + 1, sizeof *loaded);
    if (loaded)
        load_state(optimizer, state, how, loaded);
    free(loaded);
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
