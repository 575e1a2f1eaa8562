/* Smooth unary ops: exp, log, sqrt, sin, cos and the activations. They differ only in their
 * unary_function, which is each op's attribute, and share one backward op. */
#include "ops/unary.h"

#include "ops/rules.h"

#include <math.h>

static value_id emit_one_plus(program *p, value_id x)
{
    return emit_add(p, emit_constant(p, 1), x);
}

/* a + b x^2 */
static value_id emit_parabola(program *p, double a, double b, value_id square)
{
    value_id factor = emit_constant(p, b);
    return emit_mul_add(p, square, factor, emit_constant(p, a));
}

static amp_tensor *line(double a, double b, amp_tensor *x)
{
    return amp_add(amp_mul(x, amp_scalar(b)), amp_scalar(a));
}

/* ---- exp, log and sqrt ---- */

static value_id exp_value(program *p, value_id x)
{
    return emit_unary(p, AMP_OP_EXP, x);
}

static amp_tensor *exp_second_derivative(amp_tensor *y)
{
    (void)y;
    return amp_scalar(1);
}

static value_id log_value(program *p, value_id x)
{
    return emit_unary(p, AMP_OP_LOG, x);
}

static amp_tensor *log_second_derivative(amp_tensor *x)
{
    return amp_div(amp_div(amp_scalar(-1), x), x);
}

static value_id sqrt_value(program *p, value_id x)
{
    return emit_unary(p, AMP_OP_SQRT, x);
}

static value_id sqrt_chain(program *p, value_id grad, value_id y)
{
    return emit_div(p, grad, emit_add(p, y, y));
}

static amp_tensor *sqrt_second_derivative(amp_tensor *y)
{
    return amp_div(amp_div(amp_scalar(-0.5), y), y);
}

/* ---- sin and cos ---- */

static value_id sin_value(program *p, value_id x)
{
    return emit_unary(p, AMP_OP_SIN, x);
}

static value_id cos_value(program *p, value_id x)
{
    return emit_unary(p, AMP_OP_COS, x);
}

static value_id sin_chain(program *p, value_id grad, value_id x)
{
    return emit_mul(p, grad, cos_value(p, x));
}

static value_id cos_chain(program *p, value_id grad, value_id x)
{
    return emit_mul(p, grad, emit_unary(p, AMP_OP_NEG, sin_value(p, x)));
}

static amp_tensor *sin_second_derivative(amp_tensor *x)
{
    return amp_neg(amp_sin(x));
}

static amp_tensor *cos_second_derivative(amp_tensor *x)
{
    return amp_neg(amp_cos(x));
}

/* ---- tanh and sigmoid ---- */

static value_id tanh_value(program *p, value_id x)
{
    return emit_unary(p, AMP_OP_TANH, x);
}

static value_id tanh_chain(program *p, value_id grad, value_id y)
{
    return emit_mul(p, grad, emit_parabola(p, 1, -1, emit_mul(p, y, y)));
}

static amp_tensor *tanh_second_derivative(amp_tensor *y)
{
    return amp_mul(y, amp_scalar(-2));
}

static value_id sigmoid_chain(program *p, value_id grad, value_id y)
{
    return emit_mul(p, grad, emit_mul(p, y, emit_sub(p, emit_constant(p, 1), y)));
}

static amp_tensor *sigmoid_second_derivative(amp_tensor *y)
{
    return line(1, -2, y);
}

/* ---- x sigmoid(v): silu has v = x, and gelu's tanh form v = x (a + b x^2) ---- */

static value_id emit_gated(program *p, value_id x, value_id minus_v)
{
    return emit_div(p, x, emit_one_plus(p, exp_value(p, minus_v)));
}

/* grad s (1 + x v' (1 - s)), where s = sigmoid(v). 1 - s cancels, so it is taken as s exp(-v); but
 * where that overflows, s is 0. */
static value_id emit_gated_chain(program *p, value_id grad, value_id minus_v, value_id x_dv)
{
    value_id one = emit_constant(p, 1), odds = exp_value(p, minus_v);
    value_id open = emit_div(p, one, emit_add(p, one, odds));
    value_id shut = emit_select(p, open, emit_mul(p, open, odds), one);
    return emit_mul(p, grad, emit_mul(p, open, emit_mul_add(p, x_dv, shut, one)));
}

/* s (1 - s) (2 v' + x v'' + x v'^2 (1 - 2 s)) */
static amp_tensor *gated_second_derivative(amp_tensor *x, amp_tensor *v, amp_tensor *dv,
                                           amp_tensor *x_ddv)
{
    amp_tensor *open = amp_sigmoid(v), *shut = amp_sigmoid(amp_neg(v));
    amp_tensor *skew = amp_mul(amp_mul(amp_mul(x, dv), dv), amp_sub(shut, open));
    return amp_mul(amp_mul(open, shut), amp_add(amp_add(skew, x_ddv), amp_add(dv, dv)));
}

static value_id silu_value(program *p, value_id x)
{
    return emit_gated(p, x, emit_unary(p, AMP_OP_NEG, x));
}

static value_id silu_chain(program *p, value_id grad, value_id x)
{
    return emit_gated_chain(p, grad, emit_unary(p, AMP_OP_NEG, x), x);
}

static amp_tensor *silu_second_derivative(amp_tensor *x)
{
    return gated_second_derivative(x, x, amp_scalar(1), amp_scalar(0));
}

/* (1 + tanh(u)) / 2 is sigmoid(2 u), which costs less and keeps its digits in the tail. */
#define GELU_A (M_2_SQRTPI * M_SQRT2)
#define GELU_B (GELU_A * 0.044715)

static value_id gelu_tanh_value(program *p, value_id x)
{
    value_id factor = emit_parabola(p, -GELU_A, -GELU_B, emit_mul(p, x, x));
    return emit_gated(p, x, emit_mul(p, x, factor));
}

static value_id gelu_tanh_chain(program *p, value_id grad, value_id x)
{
    value_id square = emit_mul(p, x, x);
    value_id minus_v = emit_mul(p, x, emit_parabola(p, -GELU_A, -GELU_B, square));
    value_id x_dv = emit_mul(p, x, emit_parabola(p, GELU_A, 3 * GELU_B, square));
    return emit_gated_chain(p, grad, minus_v, x_dv);
}

static amp_tensor *gelu_tanh_second_derivative(amp_tensor *x)
{
    amp_tensor *square = amp_mul(x, x);
    return gated_second_derivative(x, amp_mul(x, line(GELU_A, GELU_B, square)),
                                   line(GELU_A, 3 * GELU_B, square),
                                   amp_mul(square, amp_scalar(6 * GELU_B)));
}

/* ---- gelu: x times the normal distribution function ---- */

#define NORMAL_PEAK (M_2_SQRTPI * M_SQRT1_2 / 2)

/* By erfc, since 1 + erf cancels in the tail. */
static value_id emit_normal_cdf(program *p, value_id x)
{
    value_id twice = emit_unary(p, AMP_OP_ERFC, emit_mul(p, x, emit_constant(p, -M_SQRT1_2)));
    return emit_mul(p, twice, emit_constant(p, 0.5));
}

static value_id gelu_value(program *p, value_id x)
{
    return emit_mul(p, x, emit_normal_cdf(p, x));
}

static value_id gelu_chain(program *p, value_id grad, value_id x)
{
    value_id density = exp_value(p, emit_parabola(p, log(NORMAL_PEAK), -0.5, emit_mul(p, x, x)));
    return emit_mul(p, grad, emit_mul_add(p, x, density, emit_normal_cdf(p, x)));
}

static amp_tensor *gelu_second_derivative(amp_tensor *x)
{
    amp_tensor *square = amp_mul(x, x);
    return amp_mul(amp_exp(amp_mul(square, amp_scalar(-0.5))),
                   line(2 * NORMAL_PEAK, -NORMAL_PEAK, square));
}

/* ---- The ops ---- */

static const unary_function exp_function = {exp_value, emit_mul, exp_second_derivative};
static const unary_function log_function = {log_value, emit_div, log_second_derivative};
static const unary_function sqrt_function = {sqrt_value, sqrt_chain, sqrt_second_derivative};
static const unary_function sin_function = {sin_value, sin_chain, sin_second_derivative};
static const unary_function cos_function = {cos_value, cos_chain, cos_second_derivative};
static const unary_function tanh_function = {tanh_value, tanh_chain, tanh_second_derivative};
static const unary_function sigmoid_function = {emit_sigmoid, sigmoid_chain,
                                                sigmoid_second_derivative};
const unary_function silu_function = {silu_value, silu_chain, silu_second_derivative};
const unary_function gelu_function = {gelu_value, gelu_chain, gelu_second_derivative};
const unary_function gelu_tanh_function = {gelu_tanh_value, gelu_tanh_chain,
                                           gelu_tanh_second_derivative};

static const op_def chain_op;

static value_id value_expression(program *p, const void *attributes)
{
    return ((const unary_function *)attributes)->value(p, 0);
}

static void unary_backward(const backward_call *call)
{
    amp_tensor *at = call->inputs[0] ? call->inputs[0] : call->outputs[0];
    call->grads[0] = DISPATCH(&chain_op, {call->grad_outputs[0], at}, call->attributes);
}

#define UNARY_OP(op_name, saved, ...)                                                              \
    {                                                                                              \
        .name = (op_name), .input_count = 1, .attribute_bytes = sizeof(unary_function),            \
        .infer = infer_real, .expression = value_expression, .backward = unary_backward,           \
        .saves = {saved}, .samples = SAMPLES(__VA_ARGS__)                                          \
    }

static const op_def exp_op = UNARY_OP("exp", OUTPUT(0), {"3x7", &exp_function});
static const op_def log_op = UNARY_OP("log", INPUT(0), {"3x7+", &log_function});
static const op_def sqrt_op = UNARY_OP("sqrt", OUTPUT(0), {"3x7+", &sqrt_function});
static const op_def sin_op = UNARY_OP("sin", INPUT(0), {"3x7", &sin_function});
static const op_def cos_op = UNARY_OP("cos", INPUT(0), {"3x7", &cos_function});
static const op_def tanh_op = UNARY_OP("tanh", OUTPUT(0), {"3x7", &tanh_function});
static const op_def sigmoid_op = UNARY_OP("sigmoid", OUTPUT(0), {"3x7", &sigmoid_function});
static const op_def silu_op = UNARY_OP("silu", INPUT(0), {"3x7", &silu_function});
static const op_def gelu_op =
    UNARY_OP("gelu", INPUT(0), {"3x7", &gelu_function}, {"3x7", &gelu_tanh_function});

static value_id chain_expression(program *p, const void *attributes)
{
    return ((const unary_function *)attributes)->chain(p, 0, 1);
}

static void chain_backward(const backward_call *call)
{
    amp_tensor *outer = call->grad_outputs[0], *at = call->inputs[1];
    if (wants_grad(call, 0))
        call->grads[0] = DISPATCH(&chain_op, {outer, at}, call->attributes);
    if (wants_grad(call, 1)) {
        amp_tensor *second_derivative =
            ((const unary_function *)call->attributes)->second_derivative(upcast(at));
        call->grads[1] = amp_mul(amp_mul(second_derivative, call->inputs[0]), outer);
    }
}

static const op_def chain_op = {
    .name = "pointwise_backward",
    .input_count = 2,
    .attribute_bytes = sizeof(unary_function),
    .infer = infer_elementwise,
    .expression = chain_expression,
    .backward = chain_backward,
    .saves = {INPUT(1), INPUT(0) | INPUT(1)},
    .samples =
        SAMPLES({"9 9+", &exp_function}, {"9 9+", &log_function}, {"9 9+", &sqrt_function},
                {"9 9%", &tanh_function}, {"9 9%", &sigmoid_function}, {"9 9", &silu_function},
                {"9 9", &gelu_function}, {"9 9", &gelu_tanh_function}, {"9 9", &sin_function},
                {"9 9", &cos_function}),
};

const op_def *const unary_ops[] = {&exp_op,     &log_op,  &sqrt_op, &sin_op,   &cos_op, &tanh_op,
                                   &sigmoid_op, &silu_op, &gelu_op, &chain_op, NULL};

amp_tensor *amp_exp(amp_tensor *x)
{
    return DISPATCH(&exp_op, {x}, &exp_function);
}

amp_tensor *amp_log(amp_tensor *x)
{
    return DISPATCH(&log_op, {x}, &log_function);
}

amp_tensor *amp_sqrt(amp_tensor *x)
{
    return DISPATCH(&sqrt_op, {x}, &sqrt_function);
}

amp_tensor *amp_sin(amp_tensor *x)
{
    return DISPATCH(&sin_op, {x}, &sin_function);
}

amp_tensor *amp_cos(amp_tensor *x)
{
    return DISPATCH(&cos_op, {x}, &cos_function);
}

amp_tensor *amp_tanh(amp_tensor *x)
{
    return DISPATCH(&tanh_op, {x}, &tanh_function);
}

amp_tensor *amp_sigmoid(amp_tensor *x)
{
    return DISPATCH(&sigmoid_op, {x}, &sigmoid_function);
}

amp_tensor *amp_silu(amp_tensor *x)
{
    return DISPATCH(&silu_op, {x}, &silu_function);
}

amp_tensor *amp_gelu(amp_tensor *x)
{
    return DISPATCH(&gelu_op, {x}, &gelu_function);
}

amp_tensor *amp_gelu_tanh(amp_tensor *x)
{
    return DISPATCH(&gelu_op, {x}, &gelu_tanh_function);
}
