/* The update rules. Each is one pointwise program, so one pass over a parameter's memory on any
 * back end. Rates and step counts are read on the device. */
#include "base/integer.h"
#include "device/rounding.h"
#include "formats/philox.h"
#include "optim/optimizer.h"
#include "optim/watch.h"
#include "tensor/launch.h"

#include <math.h>

/* What one step shares between parameters: single numbers on the device. */
typedef struct step_context {
    amp_tensor *skip;
    amp_tensor *rate, *clock; /* the clock is the optimizer's count of applied steps */
    amp_tensor *step_size, *inverse_correction; /* Adam's, for the parameter at hand */
} step_context;

/* One parameter's rule, with its results not yet rounded: the weight, then its moments. */
struct pending_update {
    program program;
    value_id direction, factor; /* whose product is added to the weight */
    amp_tensor *inputs[AMP_MAX_PROGRAM_OPERANDS], *outputs[1 + MAX_MOMENTS];
};

static _Thread_local update_watcher *thread_watcher;

void optimizer_set_watcher(update_watcher *watcher)
{
    thread_watcher = watcher;
}

static int32_t moment_count(const amp_optimizer_options *options)
{
    if (options->algorithm == AMP_SGD)
        return options->momentum != 0;
    return 2;
}

static amp_status count_step(const step_context *step, amp_tensor *steps)
{
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_add(&p, 0, emit_constant(&p, 1)));
    return tensor_run_unless(step->skip, &p, AMP_INT64, &steps, &steps);
}

/* Every rule's first inputs. */
enum { WEIGHT, GRAD, RATE, CLOCK };

static value_id emit_grad_with_decay(program *p, double weight_decay)
{
    return weight_decay == 0 ? GRAD : emit_mul_add(p, WEIGHT, emit_constant(p, weight_decay), GRAD);
}

static pending_update sgd_rule(const step_context *step, const amp_optimizer_options *options,
                               const optimized_parameter *parameter)
{
    enum { VELOCITY = CLOCK + 1, STEPS, INPUTS };
    const parameter_state *state = &parameter->state;
    bool has_momentum = options->momentum != 0;
    program p;
    program_begin(&p, has_momentum ? INPUTS : VELOCITY);
    value_id direction = emit_grad_with_decay(&p, options->weight_decay), velocity = 0;
    if (has_momentum) {
        /* The velocity starts at 0, and takes the first gradient whole. */
        value_id momentum = emit_constant(&p, options->momentum);
        value_id share =
            emit_select(&p, STEPS, emit_constant(&p, 1 - options->dampening), emit_constant(&p, 1));
        velocity = emit_mul_add(&p, direction, share, emit_mul(&p, VELOCITY, momentum));
        direction = options->nesterov ? emit_mul_add(&p, velocity, momentum, direction) : velocity;
    }
    value_id descent = emit_unary(&p, AMP_OP_NEG, RATE);
    program_output(&p, emit_mul_add(&p, direction, descent, WEIGHT));
    if (has_momentum)
        program_output(&p, velocity);

    amp_tensor *weight = parameter->tensor;
    return (pending_update){
        p,
        direction,
        descent,
        {weight, weight->grad, step->rate, step->clock, state->moments[0], state->steps},
        {weight, state->moments[0]}};
}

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
static amp_status adam_correct_bias(const step_context *step, const amp_optimizer_options *options,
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

static pending_update adam_rule(const step_context *step, const amp_optimizer_options *options,
                                const optimized_parameter *parameter)
{
    enum { MEAN = CLOCK + 1, SQUARE, STEP_SIZE, INVERSE_CORRECTION, INPUTS };
    const parameter_state *state = &parameter->state;
    program p;
    program_begin(&p, INPUTS);
    bool decoupled = options->algorithm == AMP_ADAMW;
    value_id grad = emit_grad_with_decay(&p, decoupled ? 0 : options->weight_decay);
    value_id start = WEIGHT;
    if (decoupled && options->weight_decay != 0) {
        value_id decay = emit_constant(&p, -options->weight_decay);
        start = emit_mul(&p, WEIGHT, emit_mul_add(&p, RATE, decay, emit_constant(&p, 1)));
    }
    value_id mean =
        emit_mul_add(&p, emit_sub(&p, grad, MEAN), emit_constant(&p, 1 - options->beta1), MEAN);
    value_id square = emit_mul_add(&p, emit_mul(&p, grad, emit_constant(&p, 1 - options->beta2)),
                                   grad, emit_mul(&p, SQUARE, emit_constant(&p, options->beta2)));
    value_id spread = emit_mul_add(&p, emit_unary(&p, AMP_OP_SQRT, square), INVERSE_CORRECTION,
                                   emit_constant(&p, options->eps));
    value_id descent = emit_unary(&p, AMP_OP_NEG, STEP_SIZE);
    value_id direction = emit_div(&p, mean, spread);
    program_output(&p, emit_mul_add(&p, direction, descent, start));
    program_output(&p, mean);
    program_output(&p, square);

    amp_tensor *weight = parameter->tensor;
    return (pending_update){p,
                            direction,
                            descent,
                            {weight, weight->grad, step->rate, step->clock, state->moments[0],
                             state->moments[1], step->step_size, step->inverse_correction},
                            {weight, state->moments[0], state->moments[1]}};
}

/* Each result's key is the clock plus a number of its own, from -2^24 to -1. So float32 tells
 * at least 2^24 steps apart, and a skipped step uses up no noise. */
static void round_stochastically(pending_update *update, uint64_t seed, int64_t index)
{
    program *p = &update->program;
    philox_words salts = philox(seed, (uint64_t)index);
    for (int32_t i = 0; i < p->output_count && update->outputs[i]; i++) {
        amp_dtype dtype = update->outputs[i]->dtype;
        if (!dtype_is_low(dtype))
            continue;
        value_id key = emit_add(p, CLOCK, emit_constant(p, (salts.word[i] >> 8) - 0x1p24));
        p->results[i] = emit_stochastic_rounding(p, p->results[i], dtype, key);
    }
}

static amp_tensor *thinned(amp_tensor *input, int64_t stride)
{
    amp_tensor *dense = tensor_contiguous(input);
    if (!dense || tensor_numel(dense) <= 1)
        return tensor_reshaped(dense, &(tensor_shape){1, {tensor_numel(input)}});
    int64_t count = ceil_div(tensor_numel(dense), stride);
    return tensor_alias(dense, &(tensor_layout){{1, {count}}, {stride}, dense->layout.offset});
}

amp_status update_preview(const update_event *event, int64_t stride, amp_tensor **parts)
{
    const pending_update *update = event->update;
    program p = update->program;
    amp_tensor *inputs[AMP_MAX_PROGRAM_OPERANDS] = {NULL};
    for (int32_t i = 0; i < p.input_count; i++)
        inputs[i] = thinned(update->inputs[i], stride);
    amp_tensor *before = parts[PREVIEW_BEFORE] = inputs[WEIGHT];
    if (!before)
        return error_last();
    parts[PREVIEW_CHANGE] = tensor_new(tensor_device(before), tensor_shape_of(before), AMP_FLOAT32);
    parts[PREVIEW_AFTER] =
        tensor_new(tensor_device(before), tensor_shape_of(before), before->dtype);
    p.output_count = 1;
    program_output(&p, emit_mul(&p, update->direction, update->factor));
    return tensor_run(&p, dtype_compute(before->dtype), inputs,
                      TENSORS(parts[PREVIEW_AFTER], parts[PREVIEW_CHANGE]));
}

static amp_status update_parameter(const step_context *step, const amp_optimizer *self,
                                   int64_t index)
{
    const optimized_parameter *parameter = &self->parameters[index];
    const amp_optimizer_options *options = &self->groups[parameter->group];
    amp_tensor *weight = parameter->tensor;
    bool is_sgd = options->algorithm == AMP_SGD;
    if (!is_sgd)
        TRY(adam_correct_bias(step, options, parameter->state.steps));
    pending_update update = (is_sgd ? sgd_rule : adam_rule)(step, options, parameter);
    bool is_stochastic = options->stochastic_rounding && dtype_is_low(weight->dtype);
    if (is_stochastic)
        round_stochastically(&update, options->rounding_seed, index);
    if (thread_watcher)
        thread_watcher->will_update(thread_watcher,
                                    &(update_event){weight, step->skip, is_stochastic, &update});
    for (int32_t i = 0; i < update.program.output_count && update.outputs[i]; i++)
        tensor_mark_changed(update.outputs[i]);
    TRY(tensor_run_unless(step->skip, &update.program, dtype_compute(weight->dtype), update.inputs,
                          update.outputs));
    return is_sgd && options->momentum != 0 ? count_step(step, parameter->state.steps) : AMP_OK;
}

/* Makes a piece of state, as zeros, or has it follow a parameter that was moved or converted. */
static amp_tensor *settle(amp_tensor *held, device *where, const tensor_shape *shape,
                          amp_dtype dtype)
{
    if (!held)
        return tensor_zeros(where, shape, dtype);
    bool fits = tensor_device(held) == where && held->dtype == dtype;
    return fits ? held : tensor_copy_as(held, where, dtype);
}

static amp_status prepare_state(amp_optimizer *self, device *where)
{
    static const tensor_shape single = {0};
    amp_tensor *steps = settle(self->steps, where, &single, AMP_INT64);
    TRY(error_stuck());
    tensor_assign(&self->steps, steps);
    for (int64_t i = 0; i < self->parameter_count; i++) {
        optimized_parameter *parameter = &self->parameters[i];
        const amp_tensor *weight = parameter->tensor;
        int32_t moments = moment_count(&self->groups[parameter->group]);
        if (!weight->grad || moments == 0)
            continue;
        parameter_state next = {.steps = settle(parameter->state.steps, where, &single, AMP_INT64)};
        for (int32_t m = 0; m < moments; m++)
            next.moments[m] = settle(parameter->state.moments[m], where, tensor_shape_of(weight),
                                     moment_dtype(weight));
        TRY(error_stuck());
        parameter_state_assign(&parameter->state, &next);
    }
    return AMP_OK;
}

/* Allocates all that it needs first, so that once one parameter has changed all do. */
static amp_status step_on(amp_optimizer *self, device *where, amp_tensor *skip)
{
    amp_dtype widest = device_widest_float(where);
    step_context step = {.skip = tensor_on(skip, where),
                         .rate = tensor_new_cell(where, widest),
                         .step_size = tensor_new_cell(where, widest),
                         .inverse_correction = tensor_new_cell(where, widest)};
    TRY(prepare_state(self, where));
    step.clock = self->steps;
    tensor_assign(&self->last_skip, skip);
    int64_t rated_group = -1;
    for (int64_t i = 0; i < self->parameter_count; i++) {
        const optimized_parameter *parameter = &self->parameters[i];
        if (!parameter->tensor->grad)
            continue;
        if (parameter->group != rated_group)
            TRY(schedule_compute_rate(self, parameter->group, self->steps, step.rate));
        rated_group = parameter->group;
        TRY(update_parameter(&step, self, i));
    }
    return count_step(&step, self->steps);
}

amp_status optimizer_find_device(const char *call, const amp_optimizer *self, device **found)
{
    *found = NULL;
    for (int64_t i = 0; i < self->parameter_count; i++) {
        const amp_tensor *weight = self->parameters[i].tensor;
        if (!weight->grad)
            continue;
        if (*found && *found != tensor_device(weight))
            return FAIL(AMP_ERR_DEVICE,
                        "%s: the parameters are on %s and %s; give each device its own optimizer",
                        call, (*found)->name, tensor_device(weight)->name);
        *found = tensor_device(weight);
    }
    return AMP_OK;
}

amp_status optimizer_step_unless(amp_optimizer *self, amp_tensor *skip)
{
    device *where = NULL;
    TRY(error_stuck());
    TRY(require_handle(self, "optimizer_step", "the optimizer"));
    TRY(optimizer_find_device("optimizer_step", self, &where));
    if (!where)
        return AMP_OK;
    amp_scope scope = amp_scope_begin();
    step_on(self, where, skip);
    return scope_close(scope);
}

amp_status amp_optimizer_step(amp_optimizer *optimizer)
{
    return optimizer_step_unless(optimizer, NULL);
}

bool amp_optimizer_last_step_skipped(const amp_optimizer *optimizer)
{
    return require_handle(optimizer, "optimizer_last_step_skipped", "the optimizer") == AMP_OK &&
           optimizer->last_skip && amp_item(optimizer->last_skip) > 0;
}
