#include "tensor/borrow.h"

#include <stdlib.h>

static amp_status read_layout(const char *call, const tensor_shape *shape, const int64_t *strides,
                              tensor_layout *layout)
{
    TRY(shape_check(call, shape));
    *layout = layout_dense(shape);
    int64_t bytes = 0, span = 0;
    for (int32_t d = 0; strides && shape_numel(shape) > 0 && d < shape->ndim; d++) {
        if (shape->dims[d] == 1)
            continue;
        layout->strides[d] = strides[d];
        if (__builtin_mul_overflow(strides[d], shape->dims[d] * 8, &span) || span == INT64_MIN ||
            __builtin_add_overflow(bytes, llabs(span), &bytes))
            return FAIL(AMP_ERR_SHAPE, "%s: the strides of shape %s overflow", call,
                        SHAPE_TEXT(shape));
    }
    return AMP_OK;
}

amp_tensor *tensor_borrow(const char *call, const char *name, foreign_memory memory,
                          amp_dtype dtype, const tensor_shape *shape, const int64_t *strides)
{
    tensor_layout layout;
    if (dtype_check(call, dtype) != AMP_OK || read_layout(call, shape, strides, &layout) != AMP_OK)
        return NULL;
    static int64_t nothing; /* a NULL handle would read as an absent operand */
    if (shape_numel(shape) == 0)
        memory.data = &nothing;
    if (require_pointer(memory.data, call, name) != AMP_OK)
        return NULL;
    if ((uintptr_t)memory.data % amp_dtype_size(dtype) != 0)
        return FAIL_NULL(AMP_ERR_ARGUMENT, "%s: %s is not aligned for %s; copy it first", call,
                         name, amp_dtype_name(dtype));
    return tensor_over_foreign(memory, &layout, dtype);
}
