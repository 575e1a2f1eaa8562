/* The cast with no scale, and a choice of what overflow does. */
#include "device/float8.h"
#include "ops/rules.h"
#include "tensor/create.h"

#include <ampkit/float8.h>

#define NAME "float8_cast"

typedef struct cast_attributes {
    amp_dtype dtype;
    bool saturate;
} cast_attributes;

static amp_status cast_infer(const op_call *call, op_output *output)
{
    output->dtype = ((const cast_attributes *)call->attributes)->dtype;
    output->layout = tensor_layout_for_cast(call->inputs[0]);
    output->has_strides = true;
    TRY(dtype_check_float8(NAME, output->dtype));
    return tensor_check_dtype(NAME, call->device, output->dtype);
}

static amp_status cast_launch(const op_call *call, amp_tensor *const *outputs)
{
    /* The result has the order of an input with no gaps, so their memories run alike. */
    amp_tensor *x = call->inputs[0];
    if (!layout_is_gapless(&x->layout) && !(x = tensor_contiguous(x)))
        return error_last();
    return device_float8_cast(call->device, tensor_buffer(outputs[0]), tensor_buffer(x),
                              tensor_numel(x),
                              ((const cast_attributes *)call->attributes)->saturate);
}

static const op_def cast_op = {
    .name = NAME,
    .input_count = 1,
    .attribute_bytes = sizeof(cast_attributes),
    .infer = cast_infer,
    .launch = cast_launch,
    .handles_float8 = true,
    .backward = pass_grad_through,
};

amp_tensor *amp_float8_cast(amp_tensor *x, amp_dtype dtype, bool saturate)
{
    return DISPATCH(&cast_op, {x}, &(cast_attributes){dtype, saturate});
}
