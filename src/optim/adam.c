/* Adam, and AdamW, which decays the weight rather than adding to its gradient. */
#include "optim/fused_adamw.h"
#include "optim/rule.h"
#include "tensor/launch.h"

#include <math.h>

/* 1 - beta^t. Near beta = 1 the subtraction would leave few digits in float32, so there it is
 * -expm1(x) for x = t ln(beta), by Kahan's way of cancelling the rounding of e^x. */
static value_id emit_bias_correction(program *p, double beta, value_id t)
{
    value_id x = emit_mul(p, t, emit_constant(p, log(beta)));
    value_id power = emit_unary(p, AMP_OP_EXP, x);
    value_id plain = emit_sub(p, emit_constant(p, 1), power);
    value_id mended = emit_mul(p, plain, emit_div(p, x, emit_unary(p, AMP_OP_LOG, power)));
    value_id near_one = emit_select(p, plain, mended, emit_unary(p, AMP_OP_NEG, x));
    return emit_select(p, emit_binary(p, AMP_OP_LESS, power, plain), plain, near_one);
}

/* Counts the step, and works out its bias corrections in the device's widest type. */
static amp_status correct_bias(const step_context *step, const amp_optimizer_options *options,
                               amp_tensor *steps)
{
    enum { STEPS, BASE_RATE, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id one = emit_constant(&p, 1), t = emit_add(&p, STEPS, one);
    value_id first = emit_bias_correction(&p, options->beta1, t);
    value_id second = emit_bias_correction(&p, options->beta2, t);
    program_output(&p, t);
    program_output(&p, emit_div(&p, BASE_RATE, first));
    program_output(&p, emit_div(&p, one, emit_unary(&p, AMP_OP_SQRT, second)));
    return tensor_run_unless(step->skip, &p, step->rate->dtype, TENSORS(steps, step->rate),
                             TENSORS(steps, step->step_size, step->inverse_correction));
}

static amp_status apply_adam(const update *self, double grad_decay, double weight_decay)
{
    enum { MEAN = FIRST_OWN_INPUT, SQUARE, STEP_SIZE, INVERSE_CORRECTION, INPUTS };
    const amp_optimizer_options *options = self->options;
    const parameter_state *state = &self->parameter->state;
    TRY(correct_bias(self->step, options, state->steps));
    update_rule rule = {.inputs = {[MEAN] = state->slots[SLOT_EXP_AVG],
                                   [SQUARE] = state->slots[SLOT_EXP_AVG_SQ],
                                   [STEP_SIZE] = self->step->step_size,
                                   [INVERSE_CORRECTION] = self->step->inverse_correction}};
    program *p = &rule.program;
    program_begin(p, INPUTS);
    value_id grad = emit_grad_with_decay(p, grad_decay), start = WEIGHT;
    if (weight_decay != 0) {
        value_id decay = emit_constant(p, -weight_decay);
        start = emit_mul(p, WEIGHT, emit_mul_add(p, RATE, decay, emit_constant(p, 1)));
    }
    value_id mean =
        emit_mul_add(p, emit_sub(p, grad, MEAN), emit_constant(p, 1 - options->beta1), MEAN);
    value_id square = emit_mul_add(p, emit_mul(p, grad, emit_constant(p, 1 - options->beta2)), grad,
                                   emit_mul(p, SQUARE, emit_constant(p, options->beta2)));
    value_id spread = emit_mul_add(p, emit_unary(p, AMP_OP_SQRT, square), INVERSE_CORRECTION,
                                   emit_constant(p, options->eps));
    rule.factor = emit_unary(p, AMP_OP_NEG, STEP_SIZE);
    rule.direction = emit_div(p, mean, spread);
    program_output(p, emit_mul_add(p, rule.direction, rule.factor, start));
    program_output(p, mean);
    program_output(p, square);
    return rule_apply(&rule, self);
}

static amp_status validate_adam(const char *call, const amp_optimizer_options *options)
{
    TRY(refuse_momentum(call, options));
    return refuse_master_weights(call, options);
}

static amp_status step_adam(const update *self)
{
    return apply_adam(self, self->options->weight_decay, 0);
}

static bool needs_fused(const amp_tensor *weight, const amp_optimizer_options *options)
{
    return options->master_weights && dtype_is_low(weight->dtype);
}

static amp_status prepare_adamw(optimized_parameter *parameter,
                                const amp_optimizer_options *options)
{
    return needs_fused(parameter->tensor, options) ? fused_adamw_prepare(parameter, options)
                                                   : AMP_OK;
}

static amp_status step_adamw(const update *self)
{
    return needs_fused(self->parameter->tensor, self->options)
               ? fused_adamw_step(self)
               : apply_adam(self, 0, self->options->weight_decay);
}

static const state_slot exp_avg = {.name = "exp_avg"}, exp_avg_sq = {.name = "exp_avg_sq"};

const algorithm_def adam_algorithm = {
    .name = "adam",
    .slots = {&exp_avg, &exp_avg_sq},
    .validate = validate_adam,
    .step = step_adam,
};

const algorithm_def adamw_algorithm = {
    .name = "adamw",
    .weight_decay = 0.01,
    .slots = {&exp_avg, &exp_avg_sq, &correction_slot},
    .validate = refuse_momentum,
    .prepare = prepare_adamw,
    .step = step_adamw,
};
