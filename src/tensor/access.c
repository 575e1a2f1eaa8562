/* Reaching a tensor's elements from the host. */
#include "tensor/launch.h"

#include <inttypes.h>
#include <math.h>

static amp_status read_elements(amp_tensor *tensor, void *dst, amp_dtype dtype, int64_t count)
{
    amp_tensor *dense = tensor_contiguous(tensor_on(tensor, device_host()));
    if (!dense)
        return error_last();
    if (dtype != dense->dtype && (dtype_is_packed(dtype) || dtype_is_packed(dense->dtype)))
        return FAIL(AMP_ERR_DTYPE, "tensor_read: %s cannot be read as %s; cast it first",
                    amp_dtype_name(dense->dtype), amp_dtype_name(dtype));
    amp_buffer src = tensor_buffer(dense);
    amp_status status = amp_raw_cast(dst, dtype, (char *)src.handle + src.offset, src.dtype,
                                     count * dtype_traits_of(src.dtype)->lanes);
    /* The raw layer's errors do not stick by themselves. */
    return status == AMP_OK ? AMP_OK : FAIL(status, "tensor_read: %s", amp_error_message());
}

amp_status amp_tensor_read(const amp_tensor *tensor, void *dst, amp_dtype dtype, int64_t count)
{
    TRY(tensor_require(tensor, "tensor_read", "the tensor"));
    TRY(tensor_check_current(tensor, "tensor_read"));
    TRY(tensor_prepare_access(tensor, "tensor_read"));
    if (count != tensor_numel(tensor))
        return FAIL(AMP_ERR_SHAPE, "tensor_read: shape %s does not have %" PRId64 " elements",
                    SHAPE_TEXT(tensor_shape_of(tensor)), count);
    amp_scope scope = amp_scope_begin();
    read_elements((amp_tensor *)tensor, dst, dtype == AMP_DTYPE_DEFAULT ? tensor->dtype : dtype,
                  count);
    return scope_close(scope);
}

double amp_item(const amp_tensor *tensor)
{
    if (tensor_require(tensor, "item", "the tensor") != AMP_OK)
        return NAN;
    double value = NAN;
    if (tensor_numel(tensor) != 1)
        error_record(AMP_ERR_SHAPE, "item: shape %s is not one element; use amp_tensor_read()",
                     SHAPE_TEXT(tensor_shape_of(tensor)));
    else if (tensor_prepare_access(tensor, "item") == AMP_OK)
        amp_tensor_read(tensor, &value, AMP_FLOAT64, 1);
    return value;
}

static void *host_address(const char *call, const amp_tensor *tensor)
{
    if (tensor_require(tensor, call, "the tensor") != AMP_OK ||
        tensor_check_current(tensor, call) != AMP_OK ||
        tensor_prepare_access(tensor, call) != AMP_OK)
        return NULL;
    if (!device_has(tensor_device(tensor), AMP_BACKEND_HOST_MEMORY))
        return FAIL_NULL(AMP_ERR_DEVICE,
                         "%s: the memory of %s cannot be reached from the host; use "
                         "amp_tensor_read() or amp_copy()",
                         call, tensor_device(tensor)->name);
    amp_buffer buffer = tensor_buffer(tensor);
    return (char *)buffer.handle + buffer.offset;
}

const void *amp_tensor_data(const amp_tensor *tensor)
{
    return host_address("tensor_data", tensor);
}

void *amp_tensor_mutable_data(amp_tensor *tensor)
{
    void *data = host_address("tensor_mutable_data", tensor);
    if (data && storage_why_unwritable(tensor->storage))
        return FAIL_NULL(AMP_ERR_STATE, "tensor_mutable_data: the tensor %s",
                         storage_why_unwritable(tensor->storage));
    if (data) {
        tensor_mark_changed(tensor);
        tensor->storage->is_exposed = true;
    }
    return data;
}
