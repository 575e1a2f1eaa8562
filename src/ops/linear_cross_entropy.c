/* A linear layer fused with its cross-entropy.
 *
 * The logits are not kept, and computing them again would be a fourth matmul beside the layer's
 * three. But a mean's or a sum's gradients are known up to one factor, so forward computes them
 * while it has each chunk, in fp32, and backward only scales them. */
#include "autocast/state.h"
#include "base/options.h"
#include "dispatch/observer.h"
#include "ops/linear_loss.h"
#include "ops/weighted_loss.h"

#include <ampkit/autograd.h>

#define CALL "linear_cross_entropy"

/* The inputs. The first three have gradients, and only the backward op has the last. */
enum { X, WEIGHT, BIAS, LABELS, GRAD, GRAD_COUNT = LABELS };

typedef struct loss_attributes {
    linear_loss_options options;
    uint64_t wanted; /* the INPUT()s whose gradients the op computes */
} loss_attributes;

static const op_def backward_op;

/* ---- What forward and backward share ---- */

static bool computes_grad(const op_call *call, int32_t input)
{
    const loss_attributes *attributes = call->attributes;
    return (attributes->wanted & INPUT(input)) && !amp_is_none(call->inputs[input]);
}

/* One that is not computed is empty. */
static amp_status describe_grads(const op_call *call, op_output *grads)
{
    for (int32_t i = 0; i < GRAD_COUNT; i++) {
        grads[i].dtype = dtype_compute(call->inputs[X]->dtype);
        grads[i].layout.shape =
            computes_grad(call, i) ? *tensor_shape_of(call->inputs[i]) : (tensor_shape){1, {0}};
    }
    return AMP_OK;
}

static amp_status run(const op_call *call, amp_tensor *const *grads, linear_loss_results results)
{
    amp_tensor *const *inputs = call->inputs;
    results.grad_x = computes_grad(call, X) ? grads[X] : NULL;
    results.grad_weight = computes_grad(call, WEIGHT) ? grads[WEIGHT] : NULL;
    results.grad_bias = computes_grad(call, BIAS) ? grads[BIAS] : NULL;
    return linear_loss_run(
        &(linear_loss){CALL, &((const loss_attributes *)call->attributes)->options, call->matmul,
                       inputs[X], inputs[WEIGHT], amp_is_none(inputs[BIAS]) ? NULL : inputs[BIAS],
                       inputs[LABELS]},
        results);
}

/* ---- Forward, whose extra outputs are the gradients of the rows' summed losses ---- */

static amp_status forward_infer(const op_call *call, op_output *outputs)
{
    const loss_attributes *attributes = call->attributes;
    amp_tensor *const *inputs = call->inputs;
    TRY(linear_loss_check_operands(CALL, inputs[X], inputs[WEIGHT], inputs[BIAS], inputs[LABELS]));
    TRY(require_one_floating_type_of(call, GRAD_COUNT));
    outputs[0].dtype = dtype_promote(inputs[X]->dtype, call->dtype);
    if (attributes->options.loss.reduction == AMP_REDUCTION_NONE)
        outputs[0].layout.shape = *tensor_shape_of(inputs[LABELS]);
    return describe_grads(call, outputs + 1);
}

static amp_status forward_launch(const op_call *call, amp_tensor *const *outputs)
{
    return run(call, outputs + 1, (linear_loss_results){.loss = outputs[0], .row_grad = 1});
}

/* ---- Backward ---- */

static amp_tensor *not_ignored(amp_tensor *labels, const amp_loss_options *options)
{
    return amp_ne(labels, amp_scalar_int(options->ignore_index));
}

static void scale_saved_grads(const backward_call *call, const amp_loss_options *options)
{
    amp_tensor *factor = upcast(call->grad_outputs[0]);
    if (options->reduction == AMP_REDUCTION_MEAN) /* with no rows kept, the gradients are 0 */
        factor = amp_div(factor, amp_maximum(amp_sum(not_ignored(call->inputs[LABELS], options)),
                                             amp_scalar_int(1)));
    /* In place, a weight's gradient needs no second copy. */
    bool in_place = call->is_last && !observer_is_watching();
    for (int32_t i = 0; i < GRAD_COUNT; i++) {
        amp_tensor *saved = call->outputs[1 + i];
        if (!wants_grad(call, i))
            continue;
        if (in_place)
            amp_mul_inplace(saved, factor);
        call->grads[i] = in_place ? saved : amp_mul(saved, factor);
    }
}

static void loss_backward(const backward_call *call)
{
    loss_attributes attributes = *(const loss_attributes *)call->attributes;
    /* A second derivative would treat the scaled gradients as constants, so that case runs the
     * backward op, which reports an error. */
    if (attributes.wanted && !amp_is_grad_enabled()) {
        scale_saved_grads(call, &attributes.options.loss);
        return;
    }
    attributes.wanted = 0;
    for (int32_t i = 0; i < GRAD_COUNT; i++)
        attributes.wanted |= wants_grad(call, i) ? INPUT(i) : 0;
    amp_tensor *const *saved = call->inputs;
    dispatch_all(&OP_CALL(&backward_op,
                          {saved[X], saved[WEIGHT], saved[BIAS] ? saved[BIAS] : amp_none(),
                           saved[LABELS], call->grad_outputs[0]},
                          &attributes, .matmul = call->matmul),
                 call->grads);
    /* The dispatcher gave only the first its history. */
    for (int32_t i = 1; i < GRAD_COUNT && call->grads[X] && call->grads[X]->node; i++)
        node_attach(call->grads[X]->node, i, call->grads[i]);
}

static amp_status backward_launch(const op_call *call, amp_tensor *const *outputs)
{
    const loss_attributes *attributes = call->attributes;
    amp_tensor *row_grads = loss_rows_spread(&attributes->options.loss, call->inputs[LABELS],
                                             call->inputs[GRAD], outputs[X]->dtype);
    return run(call, outputs, (linear_loss_results){.row_grads = row_grads});
}

/* It computes the logits again. It has no samples: the forward op's tests run it. */
static const op_def backward_op = {
    .name = CALL "_backward",
    .input_count = 5,
    .extra_outputs = GRAD_COUNT - 1,
    .attribute_bytes = sizeof(loss_attributes),
    .optional = INPUT(BIAS),
    .infer = describe_grads,
    .launch = backward_launch,
};

#define LAYER (INPUT(X) | INPUT(WEIGHT) | INPUT(BIAS))
#define SAVED(input) (LAYER | INPUT(LABELS) | OUTPUT(1 + (input)))
#define ATTRIBUTES(wanted, chunk_rows, ...)                                                        \
    (&(const loss_attributes){{{sizeof(amp_loss_options), __VA_ARGS__}, chunk_rows, false}, wanted})

static const op_def linear_cross_entropy_op = {
    .name = CALL,
    .input_count = 4,
    .extra_outputs = GRAD_COUNT,
    .attribute_bytes = sizeof(loss_attributes),
    .optional = INPUT(BIAS),
    .infer = forward_infer,
    .launch = forward_launch,
    .backward = loss_backward,
    .saves = {SAVED(X), SAVED(WEIGHT), SAVED(BIAS)},
    .samples = SAMPLES({"5x3% 7x3 7 5<7", ATTRIBUTES(LAYER, 2, AMP_REDUCTION_MEAN, -100, 0)},
                       {"9x2% 3x2 - 9<3", ATTRIBUTES(LAYER, 0, AMP_REDUCTION_MEAN, 1, 0.25)},
                       {"3x2% 4x2 4 3<4", ATTRIBUTES(LAYER, 1, AMP_REDUCTION_SUM, 2, 0)},
                       {"4x3% 5x3 5 4<5", ATTRIBUTES(0, 3, AMP_REDUCTION_NONE, 0, 0.125)},
                       {"0x3 5x3 5 0<5", ATTRIBUTES(LAYER, 0, AMP_REDUCTION_SUM, -100, 0)}),
};

const op_def *const linear_cross_entropy_ops[] = {&linear_cross_entropy_op, NULL};

/* ---- The wrapper, which brings any shape to rows, and weighs the classes ---- */

static amp_tensor *rows_loss(amp_tensor **inputs, linear_loss_options options)
{
    if (error_stuck() != AMP_OK)
        return NULL;
    options.is_frozen = !inputs[WEIGHT]->requires_grad;
    loss_attributes attributes = {options, 0};
    if (amp_is_grad_enabled() && options.loss.reduction != AMP_REDUCTION_NONE)
        for (int32_t i = 0; i < GRAD_COUNT; i++)
            attributes.wanted |= inputs[i]->requires_grad ? INPUT(i) : 0;
    bool autocasts = autocast_is_enabled(tensor_device(inputs[X])->type);
    return dispatch(&(op_call){&linear_cross_entropy_op, inputs, &attributes,
                               .dtype = autocasts ? AMP_FLOAT32 : AMP_DTYPE_DEFAULT});
}

static amp_tensor *weighted_loss(amp_tensor **inputs, linear_loss_options options,
                                 amp_tensor *class_weight)
{
    amp_loss_options asked = options.loss;
    options.loss.reduction = AMP_REDUCTION_NONE;
    return weigh_by_class(rows_loss(inputs, options), inputs[LABELS], class_weight, &asked);
}

static amp_status check_weighting(const amp_linear_cross_entropy_options *options,
                                  const amp_tensor *weight)
{
    const amp_tensor *given = options->class_weight;
    TRY(require_handle(given, CALL, "the class weight (amp_none() leaves it out)"));
    if (amp_is_none(given))
        return AMP_OK;
    TRY(check_class_weight(CALL, given, weight->layout.shape.dims[0]));
    if (options->label_smoothing != 0)
        return FAIL(AMP_ERR_UNSUPPORTED,
                    CALL ": a class weight cannot be combined with label smoothing");
    return AMP_OK;
}

static amp_linear_cross_entropy_options default_options(void)
{
    return (amp_linear_cross_entropy_options){.ignore_index = -100, .class_weight = amp_none()};
}

void amp_linear_cross_entropy_options_init(amp_linear_cross_entropy_options *options, size_t size)
{
    amp_linear_cross_entropy_options defaults = default_options();
    sized_init(options, size, &defaults, sizeof defaults);
}

static amp_status check_arguments(amp_tensor *const *inputs,
                                  const amp_linear_cross_entropy_options *options)
{
    TRY(tensor_require(inputs[X], CALL, "x"));
    TRY(tensor_require(inputs[WEIGHT], CALL, "the weight"));
    TRY(require_handle(inputs[BIAS], CALL, "the bias (amp_none() leaves it out)"));
    TRY(tensor_require(inputs[LABELS], CALL, "the labels"));
    TRY(linear_loss_check_operands(CALL, inputs[X], inputs[WEIGHT], inputs[BIAS], inputs[LABELS]));
    return check_weighting(options, inputs[WEIGHT]);
}

amp_tensor *amp_linear_cross_entropy(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                                     amp_tensor *labels,
                                     const amp_linear_cross_entropy_options *options)
{
    amp_tensor *inputs[] = {x, weight, bias, labels};
    amp_linear_cross_entropy_options given = default_options();
    if (sized_read(CALL, &given, sizeof given, options) != AMP_OK)
        return NULL;
    linear_loss_options ours = {
        {sizeof ours.loss, given.reduction, given.ignore_index, given.label_smoothing},
        .chunk_rows = given.chunk_rows};
    if (linear_loss_check_options(CALL, &ours) != AMP_OK ||
        check_arguments(inputs, &given) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    inputs[LABELS] = as_indices(labels);
    if (x->layout.shape.ndim != 2) {
        inputs[X] = flattened_rows(x);
        inputs[LABELS] = amp_reshape(inputs[LABELS], AMP_DIMS(tensor_numel(labels)));
    }
    amp_tensor *loss = amp_is_none(given.class_weight)
                           ? rows_loss(inputs, ours)
                           : weighted_loss(inputs, ours, given.class_weight);
    if (given.reduction == AMP_REDUCTION_NONE && x->layout.shape.ndim != 2)
        loss = reshape_to(loss, tensor_shape_of(labels));
    return scope_return(scope, loss);
}
