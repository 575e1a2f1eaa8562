#include "raw_ops/raw_call.h"

#include "base/integer.h"
#include "raw/host_array.h"
#include "tensor/borrow.h"

void raw_call_begin(raw_call *call, const char *name)
{
    call->name = name;
    call->operand_count = 0;
    call->tracer = thread_trace_hooks;
    thread_trace_hooks = NULL;
    callback_enter(&call->outside);
    call->scope = amp_scope_begin();
}

amp_status raw_call_end(raw_call *call)
{
    amp_status status = scope_close(call->scope);
    callback_leave(&call->outside);
    thread_trace_hooks = call->tracer;
    return status;
}

/* ---- Operands ---- */

static amp_tensor *borrow(raw_call *call, const raw_operand *operand, bool read_only)
{
    if (error_stuck() != AMP_OK)
        return NULL;
    foreign_memory memory = {.data = (void *)operand->data, .read_only = read_only};
    call->operand_names[call->operand_count] = operand->name;
    return call->operands[call->operand_count++] =
               tensor_borrow(call->name, operand->name, memory, operand->dtype, &operand->shape,
                             operand->strides);
}

/* From its lowest element to its highest. */
static amp_array span_of(const amp_tensor *tensor)
{
    const tensor_layout *layout = &tensor->layout;
    int64_t lowest = 0, highest = 0;
    if (tensor_numel(tensor) == 0)
        return (amp_array){NULL, tensor->dtype, 0};
    for (int32_t d = 0; d < layout->shape.ndim; d++) {
        int64_t reach = (layout->shape.dims[d] - 1) * layout->strides[d];
        lowest += min_int(reach, 0);
        highest += max_int(reach, 0);
    }
    return (amp_array){(char *)tensor->storage->handle + lowest * dtype_bytes(tensor->dtype),
                       tensor->dtype, highest - lowest + 1};
}

amp_tensor *raw_call_input(raw_call *call, raw_operand operand)
{
    return borrow(call, &operand, true);
}

amp_tensor *raw_call_result(raw_call *call, raw_operand operand)
{
    amp_tensor *result = borrow(call, &operand, false);
    if (!result)
        return NULL;
    if (layout_overlaps_itself(&result->layout))
        return FAIL_NULL(AMP_ERR_ARGUMENT, "%s: the strides of %s make its elements overlap",
                         call->name, operand.name);
    for (int32_t i = 0; i < call->operand_count - 1; i++)
        if (host_arrays_overlap(span_of(result), span_of(call->operands[i])))
            return FAIL_NULL(AMP_ERR_ARGUMENT, "%s: %s overlaps %s", call->name, operand.name,
                             call->operand_names[i]);
    return result;
}

/* ---- Checks ---- */

static const char *name_of(const raw_call *call, const amp_tensor *tensor)
{
    int32_t i = 0;
    while (call->operands[i] != tensor)
        i++;
    return call->operand_names[i];
}

amp_status raw_call_require_float(const raw_call *call, const amp_tensor *tensor)
{
    TRY(error_stuck());
    if (!amp_dtype_is_floating(tensor->dtype) || dtype_is_storage_only(tensor->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: %s is %s; it must be float32, bfloat16, float16 or float64",
                    call->name, name_of(call, tensor), amp_dtype_name(tensor->dtype));
    return AMP_OK;
}

amp_status raw_call_require_shape(const raw_call *call, const amp_tensor *tensor,
                                  const tensor_shape *shape)
{
    TRY(error_stuck());
    if (!shape_equal(tensor_shape_of(tensor), shape))
        return FAIL(AMP_ERR_SHAPE, "%s: %s has shape %s; it must be %s", call->name,
                    name_of(call, tensor), SHAPE_TEXT(tensor_shape_of(tensor)), SHAPE_TEXT(shape));
    return AMP_OK;
}

amp_status raw_call_require_dtype(const raw_call *call, const amp_tensor *tensor,
                                  const amp_tensor *like, raw_widths allowed)
{
    TRY(error_stuck());
    amp_dtype first = allowed & RAW_SAME ? like->dtype : dtype_compute(like->dtype);
    amp_dtype second = allowed & RAW_UPCAST ? dtype_compute(like->dtype) : first;
    if (tensor->dtype == first || tensor->dtype == second)
        return AMP_OK;
    return FAIL(AMP_ERR_DTYPE, "%s: %s is %s and %s is %s; it must be %s%s%s", call->name,
                name_of(call, like), amp_dtype_name(like->dtype), name_of(call, tensor),
                amp_dtype_name(tensor->dtype), amp_dtype_name(first), first != second ? " or " : "",
                first != second ? amp_dtype_name(second) : "");
}
