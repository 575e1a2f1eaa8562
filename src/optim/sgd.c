/* SGD, with momentum or without. */
#include "optim/rule.h"

static bool has_momentum(const amp_tensor *weight, const amp_optimizer_options *options)
{
    (void)weight;
    return options->momentum != 0;
}

static amp_status validate(const char *call, const amp_optimizer_options *options)
{
    if (options->nesterov && (options->momentum == 0 || options->dampening != 0))
        return FAIL(AMP_ERR_ARGUMENT, "%s: nesterov needs momentum, and no dampening", call);
    return refuse_master_weights(call, options);
}

static amp_status step(const update *self)
{
    enum { VELOCITY = FIRST_OWN_INPUT, STEPS, INPUTS };
    const amp_optimizer_options *options = self->options;
    const parameter_state *state = &self->parameter->state;
    bool has_velocity = has_momentum(self->parameter->tensor, options);
    update_rule rule = {.inputs = {[VELOCITY] = state->slots[0], [STEPS] = state->steps}};
    program *p = &rule.program;
    program_begin(p, has_velocity ? INPUTS : VELOCITY);
    value_id direction = emit_grad_with_decay(p, options->weight_decay), velocity = 0;
    if (has_velocity) {
        /* The velocity starts at 0, and takes the first gradient whole. */
        value_id momentum = emit_constant(p, options->momentum);
        value_id share =
            emit_select(p, STEPS, emit_constant(p, 1 - options->dampening), emit_constant(p, 1));
        velocity = emit_mul_add(p, direction, share, emit_mul(p, VELOCITY, momentum));
        direction = options->nesterov ? emit_mul_add(p, velocity, momentum, direction) : velocity;
    }
    rule.direction = direction;
    rule.factor = emit_unary(p, AMP_OP_NEG, RATE);
    program_output(p, emit_mul_add(p, rule.direction, rule.factor, WEIGHT));
    if (has_velocity)
        program_output(p, velocity);
    TRY(rule_apply(&rule, self));
    return has_velocity ? count_step(self->step, state->steps) : AMP_OK;
}

static const state_slot momentum_buffer = {"momentum_buffer", .is_needed = has_momentum};

const algorithm_def sgd_algorithm = {
    .name = "sgd",
    .slots = {&momentum_buffer},
    .validate = validate,
    .step = step,
};
