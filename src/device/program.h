/* Writing pointwise programs (see backend.h). Values 0 to inputs - 1 are the inputs:
 *
 *     program p;
 *     program_begin(&p, 2);
 *     program_output(&p, emit_mul(&p, emit_sub(&p, 0, 1), emit_constant(&p, 2)));
 */
#ifndef AMPKIT_DEVICE_PROGRAM_H
#define AMPKIT_DEVICE_PROGRAM_H

#include "device/device.h"

typedef int32_t value_id;

typedef struct program {
    int32_t input_count, instruction_count, output_count;
    bool too_long;
    int64_t first_index; /* as in amp_pointwise_launch; 0 at first */
    value_id results[AMP_MAX_PROGRAM_OPERANDS];
    amp_instruction instructions[AMP_MAX_PROGRAM_VALUES];
} program;

void program_begin(program *p, int32_t input_count);

/* Makes `value` the next output. */
void program_output(program *p, value_id value);

/* Completes `launch`, which has its shape, type and operands, with the program. */
amp_status program_describe(const program *p, amp_pointwise_launch *launch);

/* The same, and runs it. */
amp_status program_launch(const program *p, device *target, amp_pointwise_launch *launch);

value_id emit(program *p, amp_opcode opcode, value_id a, value_id b, value_id c);
value_id emit_constant(program *p, double constant);

static inline value_id emit_unary(program *p, amp_opcode opcode, value_id a)
{
    return emit(p, opcode, a, a, a);
}

static inline value_id emit_binary(program *p, amp_opcode opcode, value_id a, value_id b)
{
    return emit(p, opcode, a, b, b);
}

static inline value_id emit_add(program *p, value_id a, value_id b)
{
    return emit_binary(p, AMP_OP_ADD, a, b);
}

static inline value_id emit_sub(program *p, value_id a, value_id b)
{
    return emit_binary(p, AMP_OP_SUB, a, b);
}

static inline value_id emit_mul(program *p, value_id a, value_id b)
{
    return emit_binary(p, AMP_OP_MUL, a, b);
}

static inline value_id emit_div(program *p, value_id a, value_id b)
{
    return emit_binary(p, AMP_OP_DIV, a, b);
}

static inline value_id emit_mul_add(program *p, value_id a, value_id b, value_id addend)
{
    return emit(p, AMP_OP_MUL_ADD, a, b, addend);
}

static inline value_id emit_select(program *p, value_id test, value_id if_true, value_id if_false)
{
    return emit(p, AMP_OP_SELECT, test, if_true, if_false);
}

static inline value_id emit_sigmoid(program *p, value_id x)
{
    value_id one = emit_constant(p, 1);
    return emit_div(p, one,
                    emit_add(p, one, emit_unary(p, AMP_OP_EXP, emit_unary(p, AMP_OP_NEG, x))));
}

#endif
