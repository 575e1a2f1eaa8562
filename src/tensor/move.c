/* Moving tensors in place, as a model's parameters are. */
#include "base/memory.h"
#include "tensor/create.h"
#include "tensor/launch.h"
#include "tensor/list.h"

#define CALL "to"

/* `target` NULL and AMP_DTYPE_DEFAULT keep what the tensor has. */
static amp_tensor *moved(amp_tensor *tensor, device *target, amp_dtype dtype)
{
    target = target ? target : tensor_device(tensor);
    if (dtype == AMP_DTYPE_DEFAULT || !amp_dtype_is_floating(tensor->dtype))
        dtype = tensor->dtype;
    if (tensor_device(tensor) == target && tensor->dtype == dtype)
        return tensor;
    if (tensor->node)
        return FAIL_NULL(AMP_ERR_STATE, CALL ": only a leaf can be moved in place");
    if (tensor_check_dtype(CALL, target, dtype) != AMP_OK)
        return NULL;
    return tensor_copy_as(tensor, target, dtype);
}

/* Copies all before it changes any, so that a failure leaves them as they were. */
static void move_all(const amp_list *list, device *target, amp_dtype dtype)
{
    struct {
        amp_tensor *value, *grad;
    } *copies = memory_new((size_t)list->count, sizeof *copies);
    for (int64_t i = 0; copies && i < list->count && error_stuck() == AMP_OK; i++) {
        amp_tensor *tensor = list->entries[i].tensor;
        copies[i].value = moved(tensor, target, dtype);
        copies[i].grad = tensor->grad ? moved(tensor->grad, target, dtype) : NULL;
    }
    for (int64_t i = 0; copies && i < list->count && error_stuck() == AMP_OK; i++) {
        amp_tensor *tensor = list->entries[i].tensor;
        tensor_rebind(tensor, copies[i].value);
        tensor_assign(&tensor->grad, copies[i].grad);
    }
    free(copies);
}

amp_status amp_list_to(amp_list *list, const char *device_name, amp_dtype dtype)
{
    TRY(require_handle(list, CALL, "the list"));
    device *target = device_name ? device_find(CALL, device_name) : NULL;
    if (device_name && !target)
        return error_last();
    if (dtype != AMP_DTYPE_DEFAULT && !amp_dtype_is_floating(dtype))
        return FAIL(AMP_ERR_DTYPE, CALL ": parameters must be floating-point, not %s",
                    amp_dtype_name(dtype));
    amp_scope scope = amp_scope_begin();
    move_all(list, target, dtype);
    return scope_close(scope);
}
