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
    if (tensor_check_dtype(CALL, target, dtype) != AMP_OK ||
        (tensor->requires_grad && dtype_check_trainable(CALL, dtype) != AMP_OK))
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

static amp_status check_data(const char *call, const amp_tensor *tensor, const amp_tensor *data)
{
    TRY(error_stuck());
    TRY(tensor_require(tensor, call, "the tensor"));
    TRY(tensor_require(data, call, "the data"));
    if (!shape_equal(tensor_shape_of(tensor), tensor_shape_of(data)))
        return FAIL(AMP_ERR_SHAPE, "%s: the data has shape %s and the tensor %s", call,
                    SHAPE_TEXT(tensor_shape_of(data)), SHAPE_TEXT(tensor_shape_of(tensor)));
    if (amp_dtype_is_floating(tensor->dtype) != amp_dtype_is_floating(data->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: the data is %s and the tensor %s", call,
                    amp_dtype_name(data->dtype), amp_dtype_name(tensor->dtype));
    if (tensor->requires_grad)
        TRY(dtype_check_trainable(call, data->dtype));
    if (tensor->node &&
        (tensor->dtype != data->dtype || tensor_device(tensor) != tensor_device(data)))
        return FAIL(AMP_ERR_STATE, "%s: only a leaf can change its dtype or device", call);
    return AMP_OK;
}

amp_status amp_set_data(amp_tensor *tensor, amp_tensor *data)
{
    TRY(check_data("set_data", tensor, data));
    device *where = tensor_device(data);
    amp_scope scope = amp_scope_begin();
    const amp_tensor *shown = tensor_why_unwritable(data) ? tensor_copy_as(data, where, data->dtype)
                                                          : tensor_alias(data, NULL);
    amp_tensor *grad = tensor->grad ? moved(tensor->grad, where, data->dtype) : NULL;
    if (error_stuck() == AMP_OK) {
        tensor_rebind(tensor, shown);
        tensor_assign(&tensor->grad, grad);
    }
    return scope_close(scope);
}
