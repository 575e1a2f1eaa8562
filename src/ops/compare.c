/* Comparisons, and the ops that choose by one. */
#include "ops/assign.h"
#include "ops/rules.h"

/* ---- Comparisons ---- */

typedef struct comparison {
    amp_opcode opcode;
    bool swapped, negated;
} comparison;

static amp_status compare_infer(const op_call *call, op_output *output)
{
    TRY(infer_elementwise(call, output));
    output->operand_dtype = output->dtype;
    output->dtype = AMP_BOOL;
    return AMP_OK;
}

static value_id compare_expression(program *p, const void *attributes)
{
    const comparison *how = attributes;
    value_id truth = emit_binary(p, how->opcode, how->swapped, !how->swapped);
    return how->negated ? emit_sub(p, emit_constant(p, 1), truth) : truth;
}

static const comparison equal = {.opcode = AMP_OP_EQUAL},
                        unequal = {.opcode = AMP_OP_EQUAL, .negated = true},
                        less = {.opcode = AMP_OP_LESS}, at_most = {.opcode = AMP_OP_LESS_EQUAL},
                        greater = {.opcode = AMP_OP_LESS, .swapped = true},
                        at_least = {.opcode = AMP_OP_LESS_EQUAL, .swapped = true};

static const op_def compare_op = {
    .name = "compare",
    .input_count = 2,
    .attribute_bytes = sizeof(comparison),
    .infer = compare_infer,
    .expression = compare_expression,
    .allows_float8 = true,
    .samples =
        SAMPLES({"9<2 9<2", &equal}, {"9<2 9?", &unequal}, {"3x7 7", &less}, {"9 .", &at_least}),
};

/* Operands are rounded to their common type first, so that a bfloat16 0.1 equals 0.1. Not to
 * float8, though, which would turn inf into 448 or NaN. */
static amp_tensor *compare(const comparison *how, amp_tensor *a, amp_tensor *b)
{
    if (tensor_require(a, "compare", "an operand") != AMP_OK ||
        tensor_require(b, "compare", "an operand") != AMP_OK)
        return NULL;
    amp_dtype common = promoted_dtype(TENSORS(a, b), 2);
    if (!dtype_is_low(common))
        return DISPATCH(&compare_op, {a, b}, how);
    amp_scope scope = amp_scope_begin();
    return scope_return(scope,
                        DISPATCH(&compare_op, {amp_cast(a, common), amp_cast(b, common)}, how));
}

/* ---- where ---- */

static amp_status where_infer(const op_call *call, op_output *output)
{
    if (call->inputs[0]->dtype != AMP_BOOL)
        return FAIL(AMP_ERR_DTYPE, "where: the condition must be bool, not %s",
                    amp_dtype_name(call->inputs[0]->dtype));
    return infer_elementwise(call, output);
}

static value_id where_expression(program *p, const void *attributes)
{
    (void)attributes;
    return emit_select(p, 0, 1, 2);
}

static void where_backward(const backward_call *call)
{
    amp_tensor *grad = call->grad_outputs[0], *zero = amp_scalar_int(0);
    if (wants_grad(call, 1))
        call->grads[1] = amp_where(call->inputs[0], grad, zero);
    if (wants_grad(call, 2))
        call->grads[2] = amp_where(call->inputs[0], zero, grad);
}

static const op_def where_op = {
    .name = "where",
    .input_count = 3,
    .infer = where_infer,
    .expression = where_expression,
    .allows_float8 = true,
    .backward = where_backward,
    .saves = {0, INPUT(0), INPUT(0)},
    .samples = SAMPLES({"3x7? 3x7 3x7", NULL}, {"3x1? 4 .", NULL}),
};

/* ---- maximum and minimum. The attribute is the opcode. ---- */

static const amp_opcode larger = AMP_OP_MAX, smaller = AMP_OP_MIN;

static value_id extreme_expression(program *p, const void *attributes)
{
    return emit_binary(p, *(const amp_opcode *)attributes, 0, 1);
}

/* A tie is shared evenly. */
static void extreme_backward(const backward_call *call)
{
    amp_tensor *grad = call->grad_outputs[0];
    amp_tensor *share =
        amp_where(amp_eq(call->inputs[0], call->inputs[1]), amp_mul(grad, amp_scalar(0.5)), grad);
    const comparison *loses = *(const amp_opcode *)call->attributes == larger ? &less : &greater;
    for (int32_t i = 0; i < 2; i++)
        if (wants_grad(call, i))
            call->grads[i] = amp_where(compare(loses, call->inputs[i], call->inputs[1 - i]),
                                       amp_scalar_int(0), share);
}

#define EXTREME_OP(op_name, opcode)                                                                \
    {                                                                                              \
        .name = (op_name), .input_count = 2, .attribute_bytes = sizeof(amp_opcode),                \
        .infer = infer_elementwise, .expression = extreme_expression,                              \
        .backward = extreme_backward, .saves = {INPUT(0) | INPUT(1), INPUT(0) | INPUT(1)},         \
        .samples = SAMPLES({"3x7 7%", &(opcode)})                                                  \
    }

static const op_def maximum_op = EXTREME_OP("maximum", larger);
static const op_def minimum_op = EXTREME_OP("minimum", smaller);

/* ---- abs ---- */

static value_id abs_expression(program *p, const void *attributes)
{
    (void)attributes;
    return emit_unary(p, AMP_OP_ABS, 0);
}

static const op_def abs_backward_op;

static void abs_backward(const backward_call *call)
{
    call->grads[0] = DISPATCH(&abs_backward_op, {call->grad_outputs[0], call->inputs[0]});
}

static const op_def abs_op = {
    .name = "abs",
    .input_count = 1,
    .infer = infer_numeric,
    .expression = abs_expression,
    .backward = abs_backward,
    .saves = {INPUT(0)},
    .samples = SAMPLES({"3x7", NULL}),
};

/* The gradient, input 0, times the sign of input 1. */
static value_id abs_backward_expression(program *p, const void *attributes)
{
    (void)attributes;
    value_id zero = emit_constant(p, 0), positive = emit_binary(p, AMP_OP_LESS, zero, 1);
    return emit_mul(p, 0, emit_sub(p, positive, emit_binary(p, AMP_OP_LESS, 1, zero)));
}

static void abs_backward_backward(const backward_call *call)
{
    if (wants_grad(call, 0))
        call->grads[0] = DISPATCH(&abs_backward_op, {call->grad_outputs[0], call->inputs[1]});
}

static const op_def abs_backward_op = {
    .name = "abs_backward",
    .input_count = 2,
    .infer = infer_elementwise,
    .expression = abs_backward_expression,
    .backward = abs_backward_backward,
    .saves = {INPUT(1)},
    .samples = SAMPLES({"3x7 3x7", NULL}),
};

const op_def *const compare_ops[] = {&compare_op, &where_op,        &maximum_op, &minimum_op,
                                     &abs_op,     &abs_backward_op, NULL};

amp_tensor *amp_where(amp_tensor *condition, amp_tensor *if_true, amp_tensor *if_false)
{
    if (tensor_require(if_true, "where", "an operand") != AMP_OK ||
        tensor_require(if_false, "where", "an operand") != AMP_OK)
        return NULL;
    amp_dtype common = promoted_dtype(TENSORS(if_true, if_false), 2);
    if (dtype_is_integer(common) && (check_value_fits("where", if_true, common) != AMP_OK ||
                                     check_value_fits("where", if_false, common) != AMP_OK))
        return NULL;
    return DISPATCH(&where_op, {condition, if_true, if_false});
}

amp_tensor *amp_masked_fill(amp_tensor *x, amp_tensor *mask, amp_tensor *value)
{
    if (tensor_require(x, "masked_fill", "x") != AMP_OK ||
        tensor_require(value, "masked_fill", "the value") != AMP_OK)
        return NULL;
    /* Such a number takes x's type by itself, and a monitor recognises it as a mask's fill
     * value. */
    if (value->is_number && amp_dtype_is_floating(x->dtype))
        return check_value_fits("masked_fill", value, x->dtype) == AMP_OK
                   ? amp_where(mask, value, x)
                   : NULL;
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, amp_where(mask, converted_for("masked_fill", x, value), x));
}

/* A single integer wraps to the result's type before it is compared, and not after. */
static amp_tensor *extreme(const op_def *op, const amp_opcode *opcode, amp_tensor *a, amp_tensor *b)
{
    if (tensor_require(a, op->name, "an operand") != AMP_OK ||
        tensor_require(b, op->name, "an operand") != AMP_OK)
        return NULL;
    amp_dtype common = promoted_dtype(TENSORS(a, b), 2);
    if (!dtype_is_integer(common) || common == AMP_INT64)
        return DISPATCH(op, {a, b}, opcode);
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, DISPATCH(op, {amp_cast(a, common), amp_cast(b, common)}, opcode));
}

amp_tensor *amp_maximum(amp_tensor *a, amp_tensor *b)
{
    return extreme(&maximum_op, &larger, a, b);
}

amp_tensor *amp_minimum(amp_tensor *a, amp_tensor *b)
{
    return extreme(&minimum_op, &smaller, a, b);
}

amp_tensor *amp_abs(amp_tensor *x)
{
    return DISPATCH(&abs_op, {x});
}

amp_tensor *amp_eq(amp_tensor *a, amp_tensor *b)
{
    return compare(&equal, a, b);
}

amp_tensor *amp_ne(amp_tensor *a, amp_tensor *b)
{
    return compare(&unequal, a, b);
}

amp_tensor *amp_lt(amp_tensor *a, amp_tensor *b)
{
    return compare(&less, a, b);
}

amp_tensor *amp_le(amp_tensor *a, amp_tensor *b)
{
    return compare(&at_most, a, b);
}

amp_tensor *amp_gt(amp_tensor *a, amp_tensor *b)
{
    return compare(&greater, a, b);
}

amp_tensor *amp_ge(amp_tensor *a, amp_tensor *b)
{
    return compare(&at_least, a, b);
}
