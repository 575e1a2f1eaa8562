#include "device/program.h"

#include "base/error.h"

void program_begin(program *p, int32_t input_count)
{
    p->input_count = input_count;
    p->instruction_count = p->output_count = 0;
    p->first_index = 0;
    p->too_long = input_count > AMP_MAX_PROGRAM_OPERANDS;
}

static value_id append(program *p, amp_instruction instruction)
{
    value_id value = p->input_count + p->instruction_count;
    p->too_long = p->too_long || value == AMP_MAX_PROGRAM_VALUES;
    if (!p->too_long)
        p->instructions[p->instruction_count++] = instruction;
    return value;
}

value_id emit(program *p, amp_opcode opcode, value_id a, value_id b, value_id c)
{
    return append(p, (amp_instruction){.opcode = opcode, .a = a, .b = b, .c = c});
}

value_id emit_constant(program *p, double constant)
{
    return append(p, (amp_instruction){.opcode = AMP_OP_CONSTANT, .constant = constant});
}

void program_output(program *p, value_id value)
{
    p->too_long = p->too_long || p->output_count == AMP_MAX_PROGRAM_OPERANDS;
    if (!p->too_long)
        p->results[p->output_count++] = value;
}

amp_status program_describe(const program *p, amp_pointwise_launch *launch)
{
    if (p->too_long)
        return FAIL(AMP_ERR_UNSUPPORTED, "a pointwise program has too many values or operands");
    launch->size = sizeof *launch;
    launch->instructions = p->instructions;
    launch->results = p->results;
    launch->input_count = p->input_count;
    launch->instruction_count = p->instruction_count;
    launch->output_count = p->output_count;
    launch->first_index = p->first_index;
    return AMP_OK;
}

static amp_status check_operands(const device *target, const amp_strided *operands, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        amp_dtype dtype = operands[i].buffer.dtype;
        if (dtype_is_packed(dtype) || !device_reads(target, dtype))
            return FAIL(AMP_ERR_DTYPE, "%s cannot compute with %s; cast it to a wider type first",
                        target->name, amp_dtype_name(dtype));
    }
    return AMP_OK;
}

amp_status program_launch(const program *p, device *target, amp_pointwise_launch *launch)
{
    TRY(program_describe(p, launch));
    TRY(check_operands(target, launch->inputs, p->input_count));
    TRY(check_operands(target, launch->outputs, p->output_count));
    return DEVICE_CALL(target, pointwise, launch);
}
