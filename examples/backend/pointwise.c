/* An interpreter of pointwise programs. With no AMP_BACKEND_FLOAT64, they are float32 or int64. */
#include "toy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint32_t mix(uint32_t h)
{
    h = (h ^ h >> 16) * 0x85EBCA6BU;
    h = (h ^ h >> 13) * 0xC2B2AE35U;
    return h ^ h >> 16;
}

static float round_stochastically(float value, float key, float kept_bits, int64_t index)
{
    uint32_t bits, key_bits, dropped = 23 - (uint32_t)kept_bits;
    memcpy(&bits, &value, sizeof bits);
    memcpy(&key_bits, &key, sizeof key_bits);
    uint32_t noise = mix(mix(key_bits) + 0x9E3779B9U * (uint32_t)index) >> (32 - dropped);
    bits = (bits + noise) >> dropped << dropped;
    if (!isnan(value))
        memcpy(&value, &bits, sizeof value);
    return value;
}

static float apply_float32(const amp_instruction *step, const toy_value *values, int64_t index)
{
    float a = (float)values[step->a].real, b = (float)values[step->b].real;
    float c = (float)values[step->c].real;
    switch (step->opcode) {
    case AMP_OP_CONSTANT: return (float)step->constant;
    case AMP_OP_INDEX: return (float)index;
    case AMP_OP_ADD: return a + b;
    case AMP_OP_SUB: return a - b;
    case AMP_OP_MUL: return a * b;
    case AMP_OP_DIV: return a / b;
    case AMP_OP_MUL_ADD: return fmaf(a, b, c);
    case AMP_OP_NEG: return -a;
    case AMP_OP_ABS: return fabsf(a);
    case AMP_OP_MAX: return a > b || isnan(a) ? a : b;
    case AMP_OP_MIN: return a < b || isnan(a) ? a : b;
    case AMP_OP_EQUAL: return (float)(a == b);
    case AMP_OP_LESS: return (float)(a < b);
    case AMP_OP_LESS_EQUAL: return (float)(a <= b);
    case AMP_OP_SELECT: return a != 0 ? b : c;
    case AMP_OP_SQRT: return sqrtf(a);
    case AMP_OP_EXP: return expf(a);
    case AMP_OP_LOG: return logf(a);
    case AMP_OP_COS: return cosf(a);
    case AMP_OP_POW: return powf(a, b);
    case AMP_OP_TO_FLOAT32: return a;
    case AMP_OP_TANH: return tanhf(a);
    case AMP_OP_ERFC: return erfcf(a);
    case AMP_OP_LOG1P: return log1pf(a);
    case AMP_OP_TO_BFLOAT16: return (float)toy_round(a, AMP_BFLOAT16);
    case AMP_OP_TO_FLOAT16: return (float)toy_round(a, AMP_FLOAT16);
    case AMP_OP_ROUND_STOCHASTIC: return round_stochastically(a, b, c, index);
    default: return NAN;
    }
}

/* Unsigned, so that overflow wraps. */
static uint64_t apply_int64(const amp_instruction *step, const toy_value *values, int64_t index)
{
    int64_t a = values[step->a].whole, b = values[step->b].whole, c = values[step->c].whole;
    switch (step->opcode) {
    case AMP_OP_CONSTANT: {
        int64_t constant = 0;
        amp_raw_cast(&constant, AMP_INT64, &step->constant, AMP_FLOAT64, 1);
        return constant;
    }
    case AMP_OP_INDEX: return index;
    case AMP_OP_ADD: return (uint64_t)a + b;
    case AMP_OP_SUB: return (uint64_t)a - b;
    case AMP_OP_MUL: return (uint64_t)a * b;
    case AMP_OP_MUL_ADD: return (uint64_t)a * b + c;
    case AMP_OP_NEG: return -(uint64_t)a;
    case AMP_OP_ABS: return a < 0 ? -(uint64_t)a : (uint64_t)a;
    case AMP_OP_MAX: return a > b ? a : b;
    case AMP_OP_MIN: return a < b ? a : b;
    case AMP_OP_EQUAL: return a == b;
    case AMP_OP_LESS: return a < b;
    case AMP_OP_LESS_EQUAL: return a <= b;
    default: return a != 0 ? b : c;
    }
}

static void run_program(const amp_pointwise_launch *launch, int64_t count, toy_value **inputs,
                        toy_value **outputs)
{
    toy_value values[AMP_MAX_PROGRAM_VALUES] = {{0}};
    for (int64_t index = 0; index < count; index++) {
        toy_value *next = values;
        int64_t number = launch->first_index + index;
        for (int32_t i = 0; i < launch->input_count; i++)
            *next++ = inputs[i][index];
        for (int32_t i = 0; i < launch->instruction_count; i++, next++)
            if (launch->compute == AMP_INT64)
                next->whole = (int64_t)apply_int64(&launch->instructions[i], values, number);
            else
                next->real = apply_float32(&launch->instructions[i], values, number);
        for (int32_t i = 0; i < launch->output_count; i++)
            outputs[i][index] = values[launch->results[i]];
    }
}

static toy_view view_of(const amp_pointwise_launch *launch, amp_strided operand)
{
    return (toy_view){operand.buffer, operand.strides, launch->shape, launch->ndim};
}

amp_status toy_pointwise(amp_backend_device device, const amp_pointwise_launch *launch)
{
    float skip = 0;
    if (launch->skip.handle)
        toy_download(device, &skip, launch->skip, sizeof skip);
    if (skip != 0)
        return AMP_OK;

    amp_dtype wide = launch->compute == AMP_INT64 ? AMP_INT64 : AMP_FLOAT64;
    int64_t count = toy_count(view_of(launch, launch->outputs[0]));
    toy_value *inputs[AMP_MAX_PROGRAM_OPERANDS] = {0}, *outputs[AMP_MAX_PROGRAM_OPERANDS] = {0};
    bool ready = true;
    for (int32_t i = 0; i < launch->input_count; i++) {
        inputs[i] = toy_read(view_of(launch, launch->inputs[i]), wide);
        ready = ready && inputs[i];
    }
    for (int32_t i = 0; i < launch->output_count; i++) {
        outputs[i] = toy_scratch(count, sizeof(toy_value));
        ready = ready && outputs[i];
    }
    if (ready)
        run_program(launch, count, inputs, outputs);

    amp_status status = ready ? AMP_OK : amp_error_code();
    for (int32_t i = 0; i < AMP_MAX_PROGRAM_OPERANDS; i++) {
        free(inputs[i]);
        if (outputs[i] && status == AMP_OK)
            status = toy_write(view_of(launch, launch->outputs[i]), outputs[i], wide);
        else
            free(outputs[i]);
    }
    return status;
}
