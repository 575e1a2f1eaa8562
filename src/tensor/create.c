#include "tensor/create.h"

#include "base/integer.h"
#include "tensor/launch.h"

amp_status tensor_check_dtype(const char *call, const device *where, amp_dtype dtype)
{
    TRY(dtype_check(call, dtype));
    if (dtype == AMP_FLOAT64 && !device_has(where, AMP_BACKEND_FLOAT64))
        return FAIL(AMP_ERR_DTYPE, "%s: %s has no float64", call, where->name);
    if (dtype_is_float8(dtype) && !device_has(where, AMP_BACKEND_FLOAT8))
        return FAIL(AMP_ERR_DTYPE, "%s: %s cannot store %s; bfloat16 holds all its values", call,
                    where->name, amp_dtype_name(dtype));
    return AMP_OK;
}

amp_tensor *tensor_create(const char *call, const int64_t *dims, int32_t ndim, amp_dtype dtype,
                          const char *device_name)
{
    dtype = dtype == AMP_DTYPE_DEFAULT ? AMP_FLOAT32 : dtype;
    device *where = device_find(call, device_name);
    tensor_shape shape;
    if (!where || tensor_check_dtype(call, where, dtype) != AMP_OK ||
        shape_read(call, &shape, dims, ndim) != AMP_OK || shape_check(call, &shape) != AMP_OK)
        return NULL;
    return tensor_new(where, &shape, dtype);
}

amp_tensor *amp_empty(const int64_t *shape, int32_t ndim, amp_dtype dtype, const char *device_name)
{
    return tensor_create("empty", shape, ndim, dtype, device_name);
}

static amp_tensor *create_filled(const char *call, double value, const int64_t *shape, int32_t ndim,
                                 amp_dtype dtype, const char *device_name)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *tensor = tensor_create(call, shape, ndim, dtype, device_name);
    tensor_fill(tensor, value);
    return scope_return(scope, tensor);
}

amp_tensor *amp_zeros(const int64_t *shape, int32_t ndim, amp_dtype dtype, const char *device_name)
{
    return create_filled("zeros", 0, shape, ndim, dtype, device_name);
}

amp_tensor *amp_full(double value, const int64_t *shape, int32_t ndim, amp_dtype dtype,
                     const char *device_name)
{
    return create_filled("full", value, shape, ndim, dtype, device_name);
}

amp_tensor *amp_eye(int64_t rows, int64_t cols, amp_dtype dtype, const char *device_name)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *matrix = create_filled("eye", 0, AMP_DIMS(rows, cols), dtype, device_name);
    if (matrix) {
        tensor_layout diagonal = {{1, {min_int(rows, cols)}}, {cols + 1}, 0};
        tensor_fill(tensor_alias(matrix, &diagonal), 1);
    }
    return scope_return(scope, matrix);
}

static amp_status upload(amp_tensor *tensor, const void *data)
{
    size_t bytes = (size_t)(tensor_numel(tensor) * dtype_bytes(tensor->dtype));
    if (bytes == 0)
        return AMP_OK;
    TRY(require_pointer(data, "from_data", "the data"));
    device *where = tensor_device(tensor);
    return DEVICE_CALL(where, upload, tensor_buffer(tensor), data, bytes);
}

amp_tensor *amp_from_data(const void *data, const int64_t *shape, int32_t ndim, amp_dtype dtype,
                          const char *device_name)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *tensor = tensor_create("from_data", shape, ndim, dtype, device_name);
    if (tensor)
        upload(tensor, data);
    return scope_return(scope, tensor);
}

static amp_tensor *new_number(const void *value, amp_dtype dtype)
{
    amp_tensor *number = tensor_new_cell(device_host(), dtype);
    if (number) {
        upload(number, value);
        number->is_number = true;
    }
    return number;
}

amp_tensor *amp_scalar(double value)
{
    return new_number(&value, AMP_FLOAT64);
}

amp_tensor *amp_scalar_int(int64_t value)
{
    return new_number(&value, AMP_INT64);
}
