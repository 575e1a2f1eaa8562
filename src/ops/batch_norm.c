/* batch_norm. Beside its result it outputs each channel's mean and inverse deviation. */
#include "base/options.h"
#include "formats/limits.h"
#include "ops/channels.h"
#include "ops/conv.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { X, WEIGHT, BIAS };
enum { MEAN = 1, INVERSE_DEVIATION };

/* The running statistics are state, not inputs: they have no gradient and autocast must not
 * replace them by copies. The tensors here are borrowed, for the launch only. */
typedef struct normalisation {
    bool training;
    amp_batch_norm_options options;
    amp_tensor *running_mean, *running_var; /* NULL if there are none */
} normalisation;

static const op_def sums_op, x_grad_op;

static int64_t values_per_channel(const amp_tensor *x)
{
    tensor_shape others = shape_reduced(tensor_shape_of(x), 1 << 1, false);
    return shape_numel(&others);
}

static amp_tensor *grouped_like(amp_tensor *tensor, const amp_tensor *x)
{
    return by_channel(tensor, layout_is_channels_last(&x->layout));
}

static void describe_like_x(op_output *output, const amp_tensor *x)
{
    output->dtype = x->dtype;
    output->torch_layout = like_images;
    output->has_strides = layout_is_channels_last(&x->layout);
    output->layout = output->has_strides ? layout_channels_last(tensor_shape_of(x)) : x->layout;
}

/* `tensor`, or `value` for every channel if that is amp_none(). */
static amp_tensor *or_constant(amp_tensor *tensor, double value, const amp_tensor *x)
{
    if (!amp_is_none(tensor))
        return tensor;
    amp_tensor *constant = per_channel_new(x);
    return tensor_fill(constant, value) == AMP_OK ? constant : NULL;
}

/* ---- Statistics ---- */

static amp_status divide(amp_tensor *sums, int64_t count)
{
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_div(&p, 0, emit_constant(&p, count > 0 ? (double)count : 1)));
    return tensor_run(&p, sums->dtype, &sums, &sums);
}

/* In two passes, since squares about zero would lose a variance that is small beside the mean. */
static amp_status measure(amp_tensor *x, amp_tensor *mean, amp_tensor *variance)
{
    TRY(channel_sums(&(channel_operands){.x = x}, mean, NULL));
    TRY(divide(mean, values_per_channel(x)));
    TRY(channel_sums(&(channel_operands){.x = x, .center = mean}, per_channel_new(x), variance));
    return divide(variance, values_per_channel(x));
}

static amp_status count_batch(amp_tensor *count)
{
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_add(&p, 0, emit_constant(&p, 1)));
    tensor_mark_changed(count);
    return tensor_run(&p, AMP_INT64, &count, &count);
}

static value_id emit_fits(program *p, value_id value, amp_dtype stored, amp_dtype compute)
{
    bool wide = stored == AMP_FLOAT64 && compute == AMP_FLOAT64;
    value_id limit = emit_constant(p, wide ? DBL_MAX : float_limits_of(stored).max);
    return emit_binary(p, AMP_OP_LESS_EQUAL, emit_unary(p, AMP_OP_ABS, value), limit);
}

static amp_status update_running(const normalisation *how, amp_tensor *mean, amp_tensor *variance,
                                 double values)
{
    amp_tensor *running[] = {how->running_mean, how->running_var};
    amp_tensor *count = how->options.num_batches_tracked;
    if (!amp_is_none(count))
        TRY(count_batch(count));
    enum { OLD_MEAN, OLD_VARIANCE, BATCH_MEAN, BATCH_VARIANCE, COUNT };
    program p;
    program_begin(&p, COUNT + how->options.cumulative);
    value_id one = emit_constant(&p, 1);
    value_id share = how->options.cumulative ? emit_div(&p, one, COUNT)
                                             : emit_constant(&p, how->options.momentum);
    value_id kept = emit_sub(&p, one, share), finite = one;
    value_id next[] = {BATCH_MEAN,
                       emit_mul(&p, BATCH_VARIANCE, emit_constant(&p, values / (values - 1)))};
    for (value_id old = OLD_MEAN; old <= OLD_VARIANCE; old++) {
        next[old] = emit_mul_add(&p, share, next[old], emit_mul(&p, kept, old));
        finite = emit_mul(&p, finite, emit_fits(&p, next[old], running[old]->dtype, mean->dtype));
    }
    for (value_id old = OLD_MEAN; old <= OLD_VARIANCE; old++) {
        program_output(&p, emit_select(&p, finite, next[old], old));
        tensor_mark_changed(running[old]);
    }
    return tensor_run(&p, mean->dtype, TENSORS(running[0], running[1], mean, variance, count),
                      running);
}

/* ---- Forward ---- */

static amp_status check_per_channel(const op_call *call, const char *name, const amp_tensor *tensor)
{
    if (!tensor || amp_is_none(tensor))
        return AMP_OK;
    const tensor_shape *x = tensor_shape_of(call->inputs[X]), *shape = tensor_shape_of(tensor);
    if (shape->ndim != 1 || shape->dims[0] != x->dims[1])
        return FAIL(AMP_ERR_SHAPE,
                    "batch_norm: %s has shape %s, but x of shape %s has %" PRId64 " channels", name,
                    SHAPE_TEXT(shape), SHAPE_TEXT(x), x->dims[1]);
    return require_floating(call, name, tensor->dtype);
}

static amp_status check_state(const op_call *call, const char *name, const amp_tensor *tensor)
{
    if (!tensor || amp_is_none(tensor))
        return AMP_OK;
    if (tensor_device(tensor) != call->device)
        return FAIL(AMP_ERR_DEVICE, "batch_norm: x is on %s and %s on %s; move one of them",
                    call->device->name, name, tensor_device(tensor)->name);
    const normalisation *how = call->attributes;
    const char *why_unwritable = how->training ? tensor_why_unwritable(tensor) : NULL;
    if (why_unwritable || tensor->requires_grad)
        return FAIL(AMP_ERR_STATE, "batch_norm: %s %s", name,
                    why_unwritable ? why_unwritable
                                   : "requires a gradient, which statistics cannot have");
    return AMP_OK;
}

static amp_status check_operands(const op_call *call, const normalisation *how)
{
    TRY(require_floating(call, "x", call->inputs[X]->dtype));
    TRY(check_per_channel(call, "the weight", call->inputs[WEIGHT]));
    TRY(check_per_channel(call, "the bias", call->inputs[BIAS]));
    TRY(check_per_channel(call, "the running mean", how->running_mean));
    TRY(check_per_channel(call, "the running variance", how->running_var));
    TRY(check_state(call, "the running mean", how->running_mean));
    TRY(check_state(call, "the running variance", how->running_var));
    return check_state(call, "num_batches_tracked", how->options.num_batches_tracked);
}

static amp_status batch_norm_infer(const op_call *call, op_output *outputs)
{
    const normalisation *how = call->attributes;
    const amp_tensor *x = call->inputs[X];
    const tensor_shape *shape = tensor_shape_of(x);
    if (shape->ndim < 2 || (how->training && values_per_channel(x) == 1))
        return FAIL(AMP_ERR_SHAPE,
                    "batch_norm: x has shape %s; it must be [batch, channels, ...], with more than "
                    "one value for each channel in training",
                    SHAPE_TEXT(shape));
    TRY(check_operands(call, how));
    describe_like_x(&outputs[0], x);
    for (int32_t i = MEAN; i <= INVERSE_DEVIATION; i++) {
        outputs[i].layout.shape = (tensor_shape){1, {shape->dims[1]}};
        outputs[i].dtype = dtype_compute(x->dtype);
    }
    return AMP_OK;
}

static amp_status normalise(const op_call *call, amp_tensor *x, amp_tensor *variance,
                            amp_tensor *const *outputs)
{
    const normalisation *how = call->attributes;
    channel_operands operands = {
        .x = x, .center = outputs[MEAN], .scale = per_channel_new(x), .shift = per_channel_new(x)};
    enum { VARIANCE, ITS_WEIGHT, ITS_BIAS, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id padded = emit_add(&p, VARIANCE, emit_constant(&p, how->options.eps));
    value_id inverse = emit_div(&p, emit_constant(&p, 1), emit_unary(&p, AMP_OP_SQRT, padded));
    program_output(&p, inverse);
    program_output(&p, emit_mul(&p, inverse, ITS_WEIGHT));
    program_output(&p, ITS_BIAS);
    TRY(tensor_run(&p, outputs[MEAN]->dtype,
                   TENSORS(variance, or_constant(call->inputs[WEIGHT], 1, x),
                           or_constant(call->inputs[BIAS], 0, x)),
                   TENSORS(outputs[INVERSE_DEVIATION], operands.scale, operands.shift)));
    return channel_affine(&operands, grouped_like(outputs[0], call->inputs[X]));
}

static amp_status batch_norm_launch(const op_call *call, amp_tensor *const *outputs)
{
    const normalisation *how = call->attributes;
    amp_tensor *x = grouped_like(call->inputs[X], call->inputs[X]);
    if (!how->training) {
        TRY(tensor_copy(outputs[MEAN], how->running_mean));
        return normalise(call, x, how->running_var, outputs);
    }
    amp_tensor *variance = per_channel_new(x);
    TRY(measure(x, outputs[MEAN], variance));
    TRY(normalise(call, x, variance, outputs));
    if (!how->running_mean || tensor_numel(x) == 0 || tape_is_recomputing())
        return AMP_OK;
    return update_running(how, outputs[MEAN], variance, (double)values_per_channel(x));
}

/* ---- Backward. Its ops take these, and have no samples: the forward op's tests run them. ---- */

enum { GRAD = 1, SAVED_MEAN, SAVED_INVERSE, SAVED_WEIGHT, PARAMETER_GRADS };

static amp_tensor *row_of(amp_tensor *matrix, int64_t row)
{
    return amp_reshape(amp_narrow(matrix, 0, row, 1), AMP_DIMS(matrix->layout.shape.dims[1]));
}

static void batch_norm_backward(const backward_call *call)
{
    op_call step = OP_CALL(&sums_op,
                           {call->inputs[X], call->grad_outputs[0], call->outputs[MEAN],
                            call->outputs[INVERSE_DEVIATION],
                            call->inputs[WEIGHT] ? call->inputs[WEIGHT] : amp_none()},
                           call->attributes);
    amp_tensor *both = step.inputs[PARAMETER_GRADS] = dispatch(&step);
    if (!both)
        return;
    call->grads[WEIGHT] = row_of(both, 0);
    call->grads[BIAS] = row_of(both, 1);
    step.op = &x_grad_op;
    if (wants_grad(call, X))
        call->grads[X] = dispatch(&step);
}

/* [2, channels]: the gradients of the weight and of the bias. */
static amp_status sums_infer(const op_call *call, op_output *output)
{
    output->layout.shape = (tensor_shape){2, {2, tensor_numel(call->inputs[SAVED_MEAN])}};
    output->dtype = call->inputs[SAVED_MEAN]->dtype;
    return AMP_OK;
}

static channel_operands backward_operands(const op_call *call)
{
    amp_tensor *x = call->inputs[X];
    return (channel_operands){.x = grouped_like(x, x),
                              .grad = grouped_like(call->inputs[GRAD], x),
                              .center = call->inputs[SAVED_MEAN]};
}

static amp_status sums_launch(const op_call *call, amp_tensor *const *outputs)
{
    channel_operands operands = backward_operands(call);
    amp_tensor *grad_weight = row_of(outputs[0], 0);
    TRY(channel_sums(&operands, row_of(outputs[0], 1), grad_weight));
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_mul(&p, 0, 1));
    return tensor_run(&p, outputs[0]->dtype, TENSORS(grad_weight, call->inputs[SAVED_INVERSE]),
                      &grad_weight);
}

static amp_status x_grad_infer(const op_call *call, op_output *output)
{
    describe_like_x(output, call->inputs[X]);
    return AMP_OK;
}

/* The gradient, scaled; less, in training, what reaches x through the mean and the variance. */
static amp_status x_grad_launch(const op_call *call, amp_tensor *const *outputs)
{
    bool training = ((const normalisation *)call->attributes)->training;
    amp_tensor *x = call->inputs[X], *both = call->inputs[PARAMETER_GRADS];
    channel_operands operands = backward_operands(call);
    amp_tensor *factors[] = {per_channel_new(x), per_channel_new(x), per_channel_new(x)};
    enum { ITS_WEIGHT, INVERSE, GRAD_WEIGHT, GRAD_BIAS, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id gain = emit_mul(&p, ITS_WEIGHT, INVERSE), zero = emit_constant(&p, 0);
    value_id each = emit_div(&p, gain, emit_constant(&p, -(double)values_per_channel(x)));
    program_output(&p, gain);
    program_output(&p, training ? emit_mul(&p, emit_mul(&p, each, INVERSE), GRAD_WEIGHT) : zero);
    program_output(&p, training ? emit_mul(&p, each, GRAD_BIAS) : zero);
    TRY(tensor_run(&p, both->dtype,
                   TENSORS(or_constant(call->inputs[SAVED_WEIGHT], 1, x),
                           call->inputs[SAVED_INVERSE], row_of(both, 0), row_of(both, 1)),
                   factors));
    operands.grad_scale = factors[0];
    operands.scale = factors[1];
    operands.shift = factors[2];
    if (!training)
        operands = (channel_operands){.x = operands.grad, .scale = factors[0], .shift = factors[2]};
    return channel_affine(&operands, grouped_like(outputs[0], x));
}

static const op_def sums_op = {
    .name = "batch_norm_backward_parameters",
    .input_count = SAVED_INVERSE + 1,
    .infer = sums_infer,
    .launch = sums_launch,
};

static const op_def x_grad_op = {
    .name = "batch_norm_backward_input",
    .input_count = PARAMETER_GRADS + 1,
    .optional = INPUT(SAVED_WEIGHT),
    .attribute_bytes = sizeof(normalisation),
    .infer = x_grad_infer,
    .launch = x_grad_launch,
};

#define STATISTICS (INPUT(X) | OUTPUT(MEAN) | OUTPUT(INVERSE_DEVIATION))

static const normalisation in_training = {.training = true, .options.eps = 1e-5};

static const op_def batch_norm_op = {
    .name = "batch_norm",
    .input_count = 3,
    .extra_outputs = 2,
    .optional = INPUT(WEIGHT) | INPUT(BIAS),
    .attribute_bytes = sizeof(normalisation),
    .infer = batch_norm_infer,
    .launch = batch_norm_launch,
    .traits.state = {PLACE_OF(normalisation, running_mean), PLACE_OF(normalisation, running_var),
                     PLACE_OF(normalisation, options.num_batches_tracked)},
    .backward = batch_norm_backward,
    .saves = {STATISTICS | INPUT(WEIGHT), STATISTICS, STATISTICS},
    .samples = SAMPLES({"2x3x2x3 3 3", &in_training}, {"9x11 - 11", &in_training},
                       {"2x2x5 2 -", &in_training}, {"0x3 3 3", &in_training}),
};

const op_def *const batch_norm_ops[] = {&batch_norm_op, NULL};

void amp_batch_norm_options_init(amp_batch_norm_options *options, size_t size)
{
    amp_batch_norm_options defaults = {.momentum = 0.1,
                                       .eps = 1e-5,
                                       .num_batches_tracked = amp_none(),
                                       .affine = true,
                                       .track_running_stats = true};
    sized_init(options, size, &defaults, sizeof defaults);
}

amp_status batch_norm_options_read(const char *call, amp_batch_norm_options *ours,
                                   const amp_batch_norm_options *theirs)
{
    amp_batch_norm_options_init(ours, sizeof *ours);
    TRY(sized_read(call, ours, sizeof *ours, theirs));
    if (!(ours->momentum >= 0 && ours->momentum <= 1))
        return FAIL(AMP_ERR_ARGUMENT, "%s: the momentum is %g; it must be from 0 to 1", call,
                    ours->momentum);
    if (!(ours->eps >= 0 && isfinite(ours->eps)))
        return FAIL(AMP_ERR_ARGUMENT, "%s: eps is %g; it must be finite and not negative", call,
                    ours->eps);
    return AMP_OK;
}

static amp_status take_running(normalisation *how, amp_tensor *mean, amp_tensor *variance)
{
    const amp_tensor *count = how->options.num_batches_tracked;
    TRY(require_handle(mean, "batch_norm", "the running mean (amp_none() leaves it out)"));
    TRY(require_handle(variance, "batch_norm", "the running variance (amp_none() leaves it out)"));
    TRY(require_handle(count, "batch_norm", "num_batches_tracked (amp_none() leaves it out)"));
    if (amp_is_none(mean) != amp_is_none(variance) || (amp_is_none(mean) && !how->training))
        return FAIL(AMP_ERR_ARGUMENT, "batch_norm: it needs both a running mean and a running "
                                      "variance, or in training neither");
    if (amp_is_none(mean))
        return AMP_OK;
    if (amp_is_none(count) ? how->options.cumulative
                           : count->dtype != AMP_INT64 || count->layout.shape.ndim != 0)
        return FAIL(AMP_ERR_ARGUMENT, "batch_norm: num_batches_tracked must be an int64 with no "
                                      "dimensions, and a cumulative average needs it");
    how->running_mean = mean;
    how->running_var = variance;
    return AMP_OK;
}

amp_tensor *amp_batch_norm(amp_tensor *x, amp_tensor *running_mean, amp_tensor *running_var,
                           amp_tensor *weight, amp_tensor *bias, bool training,
                           const amp_batch_norm_options *options)
{
    normalisation how = {.training = training};
    if (batch_norm_options_read("batch_norm", &how.options, options) != AMP_OK ||
        take_running(&how, running_mean, running_var) != AMP_OK)
        return NULL;
    return DISPATCH(&batch_norm_op, {x, weight, bias}, &how);
}
