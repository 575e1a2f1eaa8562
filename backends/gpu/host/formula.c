/* The short pointwise programs that other primitives end or begin with. */
#include "gpu/host/primitives.h"

int32_t formula_input(gpu_formula *formula, amp_buffer buffer, const int64_t *strides)
{
    formula->inputs[formula->input_count] = (amp_strided){buffer, strides};
    return formula->input_count++;
}

int32_t formula_step(gpu_formula *formula, int opcode, int32_t a, int32_t b, int32_t c)
{
    formula->steps[formula->step_count] = (amp_instruction){(amp_opcode)opcode, a, b, c, 0};
    return formula->input_count + formula->step_count++;
}

int32_t formula_constant(gpu_formula *formula, double constant)
{
    int32_t value = formula_step(formula, AMP_OP_CONSTANT, 0, 0, 0);
    formula->steps[formula->step_count - 1].constant = constant;
    return value;
}

amp_status formula_run(gpu_device *device, const gpu_formula *formula)
{
    int32_t result = formula->input_count + formula->step_count - 1;
    amp_pointwise_launch launch = {.shape = formula->shape,
                                   .ndim = formula->ndim,
                                   .compute = gpu_compute_type(formula->output.buffer.dtype),
                                   .inputs = formula->inputs,
                                   .instructions = formula->steps,
                                   .outputs = &formula->output,
                                   .results = &result,
                                   .input_count = formula->input_count,
                                   .instruction_count = formula->step_count,
                                   .output_count = 1};
    return gpu_pointwise(device, &launch);
}
