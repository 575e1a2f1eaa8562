#include "tensor/overwrite.h"

#include "tensor/launch.h"

/* The value under the last of the names of `target` that has one, as in PyTorch; or NULL. */
static amp_tensor *value_for(const amp_list *targets, const amp_tensor *target,
                             const amp_list *values)
{
    for (int64_t i = targets->count - 1; i >= 0; i--) {
        if (targets->entries[i].tensor != target)
            continue;
        amp_tensor *value = amp_list_find_optional(values, targets->entries[i].name);
        if (!amp_is_none(value))
            return value;
    }
    return NULL;
}

static amp_status check_value(const char *call, const amp_list *targets, const list_entry *value)
{
    const amp_tensor *target = amp_list_find_optional(targets, value->name);
    if (amp_is_none(target))
        return FAIL(AMP_ERR_ARGUMENT, "%s: the model has no \"%.128s\"", call, value->name);
    if (!shape_equal(tensor_shape_of(target), tensor_shape_of(value->tensor)))
        return FAIL(AMP_ERR_SHAPE, "%s: \"%.128s\" has shape %s, and the model's has %s", call,
                    value->name, SHAPE_TEXT(tensor_shape_of(value->tensor)),
                    SHAPE_TEXT(tensor_shape_of(target)));
    const char *fault = tensor_why_unwritable(target);
    if (fault)
        return FAIL(AMP_ERR_STATE, "%s: the model's \"%.128s\" %s", call, value->name, fault);
    return AMP_OK;
}

/* The value on the target's device, where no write to a target can reach it. */
static amp_tensor *staged(const amp_list *targets, amp_tensor *target, amp_tensor *value)
{
    if (value == target)
        return target;
    bool needs_copy = tensor_device(value) != tensor_device(target);
    for (int64_t i = 0; i < targets->count && !needs_copy; i++)
        needs_copy = tensors_may_share_memory(value, targets->entries[i].tensor);
    return needs_copy ? tensor_copy_as(value, tensor_device(target), target->dtype) : value;
}

static amp_status prepare(const char *call, const amp_list *targets, const amp_list *values,
                          amp_list *prepared)
{
    TRY(error_stuck());
    for (int64_t i = 0; i < values->count; i++)
        TRY(check_value(call, targets, &values->entries[i]));
    for (int64_t i = 0; i < targets->count; i++) {
        const list_entry *target = &targets->entries[i];
        amp_tensor *value = value_for(targets, target->tensor, values);
        if (!value)
            return FAIL(AMP_ERR_ARGUMENT, "%s: the model's \"%.128s\" is missing", call,
                        target->name);
        TRY(amp_list_append(prepared, target->name, staged(targets, target->tensor, value)));
    }
    return AMP_OK;
}

amp_list *overwrite_prepare(const char *call, const amp_list *targets, const amp_list *values)
{
    amp_list *prepared = amp_list_new();
    return prepare(call, targets, values, prepared) == AMP_OK ? prepared : NULL;
}

amp_status overwrite_commit(const amp_list *targets, const amp_list *prepared)
{
    TRY(error_stuck());
    for (int64_t i = 0; i < targets->count; i++) {
        amp_tensor *target = targets->entries[i].tensor, *value = prepared->entries[i].tensor;
        if (value == target)
            continue;
        tensor_mark_changed(target);
        TRY(tensor_copy(target, value));
    }
    return AMP_OK;
}
