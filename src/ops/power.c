#include "ops/rules.h"

#include <math.h>

typedef struct power {
    double exponent; /* NaN unless it is a plain number */
    double log_base; /* NaN unless the base is a plain number above 0 */
    bool integers;   /* both operands are */
} power;

/* Beyond this, the roundings of repeated products would add up to more than pow()'s. */
enum { MOST_FLOAT_FACTORS = 4, MOST_INTEGER_FACTORS = 1 << 30 };

static amp_status pow_infer(const op_call *call, op_output *output)
{
    TRY(infer_numeric(call, output));
    double exponent = ((const power *)call->attributes)->exponent;
    if (dtype_is_integer(output->dtype) && !(exponent >= 0 && exponent <= MOST_INTEGER_FACTORS))
        return FAIL(AMP_ERR_DTYPE, "pow: an integer power of integers needs a plain number from 0 "
                                   "to 2^30 as its exponent; cast an operand to floating point");
    if (dtype_compute(output->dtype) == AMP_FLOAT32 && fabs(exponent) > 0x1p24 &&
        fabs(fmod(exponent, 2)) == 1)
        return FAIL(AMP_ERR_DTYPE, "pow: float32 would take the odd exponent %.0f for an even one",
                    exponent);
    return AMP_OK;
}

static value_id emit_product(program *p, value_id x, int64_t factors)
{
    if (factors == 1)
        return x;
    value_id root = emit_product(p, x, factors / 2), square = emit_mul(p, root, root);
    return factors % 2 ? emit_mul(p, square, x) : square;
}

static value_id pow_expression(program *p, const void *attributes)
{
    const power *known = attributes;
    double size = fabs(known->exponent);
    if (size == 0)
        return emit_constant(p, 1);
    bool is_product = known->integers || (size <= MOST_FLOAT_FACTORS && size == floor(size));
    if (!is_product && size != 0.5)
        return emit_binary(p, AMP_OP_POW, 0, 1);
    value_id value = is_product ? emit_product(p, 0, (int64_t)size) : emit_unary(p, AMP_OP_SQRT, 0);
    return known->exponent < 0 ? emit_div(p, emit_constant(p, 1), value) : value;
}

/* The base, with 1 for each 0 at which `flat` says that the derivative is 0, not 0 times
 * infinity. */
static amp_tensor *without_zeros(amp_tensor *base, amp_tensor *flat)
{
    amp_tensor *at_zero = amp_mul(amp_eq(base, amp_scalar_int(0)), flat);
    return amp_where(at_zero, amp_scalar_int(1), base);
}

static amp_tensor *derivative_by_base(amp_tensor *base, amp_tensor *exponent, double number)
{
    if (number == 0)
        return amp_scalar(0);
    if (number == 2)
        return amp_add(base, base);
    if (!isnan(number))
        return amp_mul(amp_pow(base, amp_scalar(number - 1)), exponent);
    base = without_zeros(base, amp_eq(exponent, amp_scalar_int(0)));
    return amp_mul(amp_pow(base, amp_sub(upcast(exponent), amp_scalar_int(1))), exponent);
}

static void pow_backward(const backward_call *call)
{
    amp_tensor *grad = call->grad_outputs[0], *base = call->inputs[0], *exponent = call->inputs[1];
    const power *known = call->attributes;
    if (wants_grad(call, 0))
        call->grads[0] = amp_mul(grad, derivative_by_base(base, exponent, known->exponent));
    if (wants_grad(call, 1)) {
        amp_tensor *logs = amp_scalar(known->log_base);
        if (isnan(known->log_base))
            logs = amp_log(without_zeros(amp_cast(base, dtype_compute(grad->dtype)),
                                         amp_ge(exponent, amp_scalar_int(0))));
        call->grads[1] = amp_mul(grad, amp_mul(call->outputs[0], logs));
    }
}

static const op_def pow_op = {
    .name = "pow",
    .input_count = 2,
    .attribute_bytes = sizeof(power),
    .infer = pow_infer,
    .expression = pow_expression,
    .backward = pow_backward,
    .saves = {INPUT(0) | INPUT(1), INPUT(0) | INPUT(1) | OUTPUT(0)},
    .samples = SAMPLES({"3x7+ 3x7", &(const power){NAN, NAN, false}},
                       {"3x1+ 2", &(const power){NAN, NAN, false}}),
};

const op_def *const power_ops[] = {&pow_op, NULL};

amp_tensor *amp_pow(amp_tensor *base, amp_tensor *exponent)
{
    if (tensor_require(base, "pow", "the base") != AMP_OK ||
        tensor_require(exponent, "pow", "the exponent") != AMP_OK)
        return NULL;
    power known = {.exponent = exponent->is_number ? amp_item(exponent) : NAN,
                   .log_base = base->is_number && amp_item(base) > 0 ? log(amp_item(base)) : NAN,
                   .integers = !amp_dtype_is_floating(dtype_promote(base->dtype, exponent->dtype))};
    return DISPATCH(&pow_op, {base, exponent}, &known);
}
