/* The short pointwise programs that other primitives end or begin with. */
#include "gpu/host/primitives.h"

int32_t expression_input(gpu_expression *expression, amp_buffer buffer, const int64_t *strides)
{
    expression->inputs[expression->input_count] = (amp_strided){buffer, strides};
    return expression->input_count++;
}

int32_t expression_step(gpu_expression *expression, int opcode, int32_t a, int32_t b, int32_t c)
{
    expression->steps[expression->step_count] = (amp_instruction){(amp_opcode)opcode, a, b, c, 0};
    return expression->input_count + expression->step_count++;
}

int32_t expression_constant(gpu_expression *expression, double constant)
{
    int32_t value = expression_step(expression, AMP_OP_CONSTANT, 0, 0, 0);
    expression->steps[expression->step_count - 1].constant = constant;
    return value;
}

amp_status expression_run(gpu_device *device, const gpu_expression *expression)
{
    int32_t result = expression->input_count + expression->step_count - 1;
    amp_pointwise_launch launch = {.shape = expression->shape,
                                   .ndim = expression->ndim,
                                   .compute = gpu_compute_type(expression->output.buffer.dtype),
                                   .inputs = expression->inputs,
                                   .instructions = expression->steps,
                                   .outputs = &expression->output,
                                   .results = &result,
                                   .input_count = expression->input_count,
                                   .instruction_count = expression->step_count,
                                   .output_count = 1};
    return gpu_pointwise(device, &launch);
}
