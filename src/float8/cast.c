/* The cast with no scale, and a choice of what overflow does. */
#include "device/float8_program.h"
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
    const cast_attributes *to = call->attributes;
    if (float8_saturates(to->dtype) == to->saturate)
        return tensor_copy(outputs[0], call->inputs[0]);
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_float8_overflow(&p, 0, to->dtype, to->saturate));
    return tensor_run(&p, dtype_promote(call->inputs[0]->dtype, AMP_FLOAT32), call->inputs,
                      outputs);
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
