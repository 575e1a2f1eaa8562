/* What backend.h promises of copies and pointwise programs, on the values that ops' samples avoid.
 */
#include "conformance/suite.h"

#include "base/memory.h"
#include "formats/half.h"
#include "tensor/launch.h"

#include <stdio.h>

enum { CODES = 1 << 16 };

/* Each value of a type of 8 or 16 bits. */
static amp_tensor *every_code(amp_dtype dtype)
{
    int64_t bytes = dtype_bytes(dtype), count = bytes == 1 ? 256 : CODES;
    amp_tensor *all = amp_empty(&count, 1, dtype, "cpu");
    uint8_t *codes = amp_tensor_mutable_data(all);
    for (int64_t i = 0; codes && i < count * bytes; i++)
        codes[i] = (uint8_t)(i / bytes >> 8 * (i % bytes));
    return all;
}

/* Those of both types, the ties between neighbours, and the nearest values on either side. */
static amp_tensor *rounding_edges(amp_dtype dtype)
{
    double step = dtype == AMP_FLOAT64 ? 0x1p-40 : 0x1p-23;
    amp_tensor *all = amp_empty(AMP_DIMS(2, CODES, 4), AMP_FLOAT64, "cpu");
    double *values = amp_tensor_mutable_data(all);
    for (int32_t i = 0; values && i < 2 * CODES; i++, values += 4) {
        float (*decode)(uint16_t) = i < CODES ? f16_to_float : bf16_to_float;
        double value = decode((uint16_t)i), next = decode((uint16_t)(i + 1));
        double tie =
            isinf(next) ? value + (value - decode((uint16_t)(i - 1))) / 2 : (value + next) / 2;
        values[0] = value;
        values[1] = tie;
        values[2] = tie * (1 + step);
        values[3] = tie * (1 - step);
    }
    return amp_cast(all, dtype);
}

static amp_tensor *values_to_convert(amp_dtype dtype)
{
    static const int64_t integers[] = {
        0,         1,        -1,    2,        257,      259,       2049,
        -2051,     65519,    65520, 16777217, 16842753, 1LL << 40, (1LL << 53) + 1,
        INT64_MAX, INT64_MIN};
    if (dtype_is_low(dtype) || dtype_is_float8(dtype))
        return every_code(dtype);
    if (amp_dtype_is_floating(dtype))
        return rounding_edges(dtype);
    return amp_cast(amp_from_data(integers, AMP_DIMS(COUNT_OF(integers)), AMP_INT64, "cpu"), dtype);
}

static void run_cast(const check *self, amp_list *results)
{
    amp_tensor *source = placed(self, values_to_convert(self->where.dtype));
    keep(results, "the copy", amp_cast(amp_clone(source), *(const amp_dtype *)self->subject));
}

static void run_stochastic_cast(const check *self, amp_list *results)
{
    amp_tensor *source = amp_to_device(rounding_edges(AMP_FLOAT32), self->where.device);
    keep(results, "the result",
         amp_cast_stochastic(source, self->where.dtype, amp_default_generator()));
}

static void run_layouts(const check *self, amp_list *results)
{
    amp_tensor *x = RANDOM_INPUT(self, 2, 3, 2, 1, 2, 3, 2, 5);
    keep(results, "eight dimensions", amp_clone(amp_permute(x, AMP_DIMS(7, 0, 5, 3, 1, 6, 2, 4))));
    amp_tensor *room = RANDOM_INPUT(self, 5, 37);
    amp_copy(amp_narrow(amp_narrow(room, 0, 1, 3), 1, 3, 31), RANDOM_INPUT(self, 31));
    keep(results, "a broadcast into the middle", room);
    amp_copy(amp_narrow(room, 0, 3, 1),
             amp_cast(random_values(AMP_DIMS(1, 37)), self->where.dtype));
    keep(results, "an upload at an offset", room);
    keep(results, "a download at an offset", amp_narrow(room, 0, 1, 1));
}

static void check_copies(suite *self)
{
    static const amp_dtype dtypes[] = {
        AMP_FLOAT32, AMP_BFLOAT16,      AMP_FLOAT16,     AMP_FLOAT64,         AMP_INT64,
        AMP_BOOL,    AMP_FLOAT8_E4M3FN, AMP_FLOAT8_E5M2, AMP_FLOAT8_E4M3FNUZ, AMP_FLOAT8_E5M2FNUZ,
        AMP_INT8,    AMP_UINT8,         AMP_INT16,       AMP_UINT16,          AMP_INT32,
        AMP_UINT32};
    for (int32_t from = 0; from < COUNT_OF(dtypes); from++) {
        setting where = {.dtype = dtypes[from]};
        suite_run(self,
                  &(check){"copy", "layouts", run_layouts, .where = where, .is_basic = from == 1});
        for (int32_t to = 0; to < COUNT_OF(dtypes); to++) {
            check what = {"copy", .run = run_cast, &dtypes[to], where,
                          .is_basic = from == 0 && to < 3};
            snprintf(what.detail, sizeof what.detail, "to %s", amp_dtype_name(dtypes[to]));
            if (suite_has(self, dtypes[to]))
                suite_run(self, &what);
        }
    }
}

/* ---- Pointwise programs ---- */

typedef struct opcode_case {
    const char *name;
    amp_opcode opcode;
    double ulps; /* what OpenCL allows, and one more for the CPU */
} opcode_case;

#define OPCODE(name, ulps)                                                                         \
    {                                                                                              \
#name, AMP_OP_##name, ulps                                                                 \
    }
static const opcode_case opcodes[] = {
    OPCODE(CONSTANT, 0),    OPCODE(INDEX, 0),      OPCODE(ADD, 0),     OPCODE(SUB, 0),
    OPCODE(MUL, 0),         OPCODE(DIV, 3.5),      OPCODE(MUL_ADD, 2), OPCODE(NEG, 0),
    OPCODE(ABS, 0),         OPCODE(MAX, 0.5),      OPCODE(MIN, 0.5),   OPCODE(EQUAL, 0),
    OPCODE(LESS, 0),        OPCODE(LESS_EQUAL, 0), OPCODE(SELECT, 0),  OPCODE(SQRT, 4),
    OPCODE(EXP, 4),         OPCODE(LOG, 4),        OPCODE(COS, 5),     OPCODE(POW, 17),
    OPCODE(TO_FLOAT32, 0),  OPCODE(TANH, 6),       OPCODE(ERFC, 17),   OPCODE(LOG1P, 3),
    OPCODE(TO_BFLOAT16, 0), OPCODE(TO_FLOAT16, 0), OPCODE(SIN, 5),
};

/* On every pair of these. */
static amp_tensor *operand_values(amp_dtype dtype)
{
    static const double floats[] = {0,   -0.0, 1,  -1,  0.5,  2,        -3,        1e-3,
                                    0.7, -5.5, 20, -70, 1e15, INFINITY, -INFINITY, NAN};
    static const int64_t integers[] = {0, 1, -1, 7, -300, 16777217, -(1LL << 31) - 1};
    if (dtype == AMP_INT64)
        return amp_from_data(integers, AMP_DIMS(COUNT_OF(integers)), dtype, "cpu");
    return amp_from_data(floats, AMP_DIMS(COUNT_OF(floats)), AMP_FLOAT64, "cpu");
}

static void run_opcode(const check *self, amp_list *results)
{
    amp_opcode opcode = ((const opcode_case *)self->subject)->opcode;
    amp_dtype dtype = self->where.dtype;
    amp_tensor *b = placed(self, operand_values(dtype)), *a = amp_reshape(b, AMP_DIMS(-1, 1));
    amp_tensor *c = placed(self, amp_scalar(3));
    int64_t count = amp_tensor_numel(b);
    amp_tensor *result = amp_empty(AMP_DIMS(count, count), dtype, self->where.device);
    program p;
    program_begin(&p, 3);
    program_output(&p, opcode == AMP_OP_CONSTANT
                           ? emit_constant(&p, dtype == AMP_INT64 ? -16777217 : 0.1)
                           : emit(&p, opcode, 0, 1, 2));
    tensor_run(&p, dtype, TENSORS(a, b, c), &result);
    keep(results, "the result", result);
}

/* Swaps two tensors and adds them into a third, unless told to skip. */
static void run_in_place(const check *self, amp_list *results)
{
    amp_tensor *a = RANDOM_INPUT(self, 3, 701), *b = RANDOM_INPUT(self, 3, 701);
    amp_tensor *sum = amp_zeros(AMP_DIMS(3, 701), AMP_FLOAT32, self->where.device);
    program p;
    program_begin(&p, 2);
    program_output(&p, 1);
    program_output(&p, 0);
    program_output(&p, emit_add(&p, 0, 1));
    for (int skip = 1; skip >= 0; skip--) {
        amp_tensor *flag = amp_full(skip, AMP_DIMS(1), AMP_FLOAT32, self->where.device);
        tensor_run_unless(flag, &p, AMP_FLOAT32, TENSORS(a, b), TENSORS(a, b, sum));
        keep(results, skip ? "the first output, skipped" : "the first output", a);
        keep(results, skip ? "the second output, skipped" : "the second output", b);
        keep(results, skip ? "the third output, skipped" : "the third output", sum);
    }
}

/* As many inputs, outputs and values as a program may have. */
static void run_longest(const check *self, amp_list *results)
{
    amp_tensor *inputs[AMP_MAX_PROGRAM_OPERANDS], *outputs[AMP_MAX_PROGRAM_OPERANDS];
    program p;
    program_begin(&p, AMP_MAX_PROGRAM_OPERANDS);
    for (value_id i = AMP_MAX_PROGRAM_OPERANDS; i < AMP_MAX_PROGRAM_VALUES; i++)
        emit_sub(&p, i - 1, i % AMP_MAX_PROGRAM_OPERANDS);
    for (int32_t i = 0; i < AMP_MAX_PROGRAM_OPERANDS; i++) {
        inputs[i] = RANDOM_INPUT(self, 2, 3, 1 + i % 2 * 18);
        outputs[i] = RANDOM_INPUT(self, 2, 3, 19);
        program_output(&p, AMP_MAX_PROGRAM_VALUES - 1 - i);
    }
    tensor_run(&p, AMP_FLOAT32, inputs, outputs);
    for (int32_t i = 0; i < AMP_MAX_PROGRAM_OPERANDS; i++)
        keep(results, "an output", outputs[i]);
}

static bool is_defined(amp_opcode opcode, amp_dtype compute)
{
    if (compute == AMP_FLOAT64)
        return opcode <= AMP_OP_LOG1P || opcode == AMP_OP_SIN;
    return compute != AMP_INT64 || (opcode <= AMP_OP_SELECT && opcode != AMP_OP_DIV);
}

static void check_programs(suite *self)
{
    static const amp_dtype computes[] = {AMP_FLOAT32, AMP_FLOAT64, AMP_INT64};
    for (int32_t i = 0; i < COUNT_OF(computes) * COUNT_OF(opcodes); i++) {
        const opcode_case *subject = &opcodes[i % COUNT_OF(opcodes)];
        amp_dtype dtype = computes[i / COUNT_OF(opcodes)];
        check what = {"pointwise", .run = run_opcode, subject, {.dtype = dtype}};
        what.relative = subject->ulps * (dtype == AMP_FLOAT32 ? 0x1p-23 : 0x1p-52);
        what.absolute = subject->ulps > 0 ? 0x1p-126 : 0; /* subnormal results may be flushed */
        snprintf(what.detail, sizeof what.detail, "%s", subject->name);
        if (is_defined(subject->opcode, dtype))
            suite_run(self, &what);
    }
    for (int32_t i = 0; i < 2; i++) {
        suite_run(self, &(check){"pointwise", "ROUND_STOCHASTIC", run_stochastic_cast,
                                 .where.dtype = i ? AMP_BFLOAT16 : AMP_FLOAT16});
        setting where = {.dtype = i ? AMP_BFLOAT16 : AMP_FLOAT32, .scattered = i};
        suite_run(self,
                  &(check){"pointwise", "in place", run_in_place, .where = where, .is_basic = i});
        suite_run(self, &(check){"pointwise", "the longest", run_longest, .where = where});
    }
}

void check_elementwise_primitives(suite *self)
{
    check_copies(self);
    check_programs(self);
}
