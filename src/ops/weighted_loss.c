/* Weighted losses, composed of the plain ones with no reduction. */
#include "ops/weighted_loss.h"

#include <ampkit/transformer.h>

#include <inttypes.h>

static amp_status check_floating(const char *call, const amp_tensor *weight, const char *name)
{
    TRY(require_handle(weight, call, name));
    if (!amp_is_none(weight) && !amp_dtype_is_floating(weight->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: %s must be floating-point, not %s", call, name,
                    amp_dtype_name(weight->dtype));
    return AMP_OK;
}

static amp_loss_options unreduced(const amp_loss_options *options)
{
    return (amp_loss_options){sizeof *options, AMP_REDUCTION_NONE, options->ignore_index, 0};
}

/* ---- Cross-entropy ---- */

amp_status check_class_weight(const char *call, const amp_tensor *class_weight, int64_t classes)
{
    TRY(check_floating(call, class_weight, "the class weight"));
    if (!shape_equal(tensor_shape_of(class_weight), &(tensor_shape){1, {classes}}))
        return FAIL(AMP_ERR_SHAPE, "%s: the class weight has shape %s; it must be [%" PRId64 "]",
                    call, SHAPE_TEXT(tensor_shape_of(class_weight)), classes);
    return AMP_OK;
}

static amp_tensor *is_kept(amp_tensor *labels, const amp_loss_options *options)
{
    return amp_ne(labels, amp_scalar_int(options->ignore_index));
}

/* The weight of each label, and 0 for an ignored one. */
static amp_tensor *label_weights(amp_tensor *labels, amp_tensor *class_weight, amp_dtype dtype,
                                 const amp_loss_options *options)
{
    amp_tensor *kept = is_kept(labels, options), *zero = amp_scalar_int(0);
    amp_tensor *table = amp_reshape(amp_cast(class_weight, dtype), AMP_DIMS(-1, 1));
    amp_tensor *picked = amp_embedding(amp_where(kept, labels, zero), table);
    return amp_where(kept, reshape_to(picked, tensor_shape_of(labels)), zero);
}

static amp_tensor *reduce_weighted(amp_tensor *losses, amp_tensor *weights, amp_reduction reduction)
{
    if (reduction == AMP_REDUCTION_NONE)
        return losses;
    amp_tensor *total = amp_sum(losses);
    return reduction == AMP_REDUCTION_MEAN ? amp_div(total, amp_sum(weights)) : total;
}

amp_tensor *weigh_by_class(amp_tensor *losses, amp_tensor *labels, amp_tensor *class_weight,
                           const amp_loss_options *options)
{
    if (!losses)
        return NULL;
    amp_tensor *weights =
        label_weights(labels, class_weight, dtype_compute(losses->dtype), options);
    return amp_cast(reduce_weighted(amp_mul(upcast(losses), weights), weights, options->reduction),
                    losses->dtype);
}

/* The smoothed share of the target lies on every class, and each has its own weight there. */
static amp_tensor *weigh_smoothed(amp_tensor *losses, amp_tensor *logits, amp_tensor *labels,
                                  amp_tensor *class_weight, const amp_loss_options *options)
{
    amp_dtype compute = dtype_compute(losses->dtype);
    int64_t dim = logits->layout.shape.ndim > 1;
    tensor_shape line = shape_reduced(tensor_shape_of(logits), ~((dim_set)1 << dim), true);
    amp_tensor *terms = amp_mul(amp_log_softmax(logits, dim, compute),
                                reshape_to(amp_cast(class_weight, compute), &line));
    amp_tensor *spread = amp_where(is_kept(labels, options),
                                   amp_mean_dims(terms, &dim, 1, false, compute), amp_scalar(0));
    amp_tensor *weights = label_weights(labels, class_weight, compute, options);
    double smoothing = options->label_smoothing;
    amp_tensor *own = amp_mul(amp_mul(upcast(losses), weights), amp_scalar(1 - smoothing));
    return amp_cast(
        reduce_weighted(amp_add_scaled(own, spread, -smoothing), weights, options->reduction),
        losses->dtype);
}

amp_tensor *amp_cross_entropy_weighted(amp_tensor *logits, amp_tensor *labels,
                                       amp_tensor *class_weight, const amp_loss_options *options)
{
    if (amp_is_none(class_weight))
        return amp_cross_entropy_with(logits, labels, options);
    amp_loss_options ours;
    if (loss_options_read("cross_entropy", &ours, options) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    amp_loss_options plain = unreduced(&ours);
    amp_tensor *losses = amp_cross_entropy_with(logits, labels, &plain);
    if (!losses ||
        check_class_weight("cross_entropy", class_weight,
                           logits->layout.shape.dims[logits->layout.shape.ndim > 1]) != AMP_OK)
        return scope_return(scope, NULL);
    return scope_return(scope, ours.label_smoothing > 0
                                   ? weigh_smoothed(losses, logits, labels, class_weight, &ours)
                                   : weigh_by_class(losses, labels, class_weight, &ours));
}

/* ---- Binary cross-entropy ---- */

/* `losses` times a weight that may be amp_none(), in the type that they are computed in. */
static amp_tensor *times_weight(amp_tensor *losses, amp_tensor *weight, const char *name)
{
    const char *call = "binary_cross_entropy";
    if (!losses || check_floating(call, weight, name) != AMP_OK)
        return NULL;
    losses = upcast(losses);
    if (!losses || amp_is_none(weight))
        return losses;
    if (!shape_expands_to(tensor_shape_of(weight), tensor_shape_of(losses)))
        return FAIL_NULL(AMP_ERR_SHAPE, "%s: %s has shape %s, which does not broadcast to %s", call,
                         name, SHAPE_TEXT(tensor_shape_of(weight)),
                         SHAPE_TEXT(tensor_shape_of(losses)));
    return amp_mul(losses, amp_cast(weight, losses->dtype));
}

static amp_tensor *weigh_elements(amp_tensor *losses, amp_tensor *weight, amp_dtype dtype,
                                  amp_reduction reduction)
{
    losses = times_weight(losses, weight, "the weight");
    if (reduction != AMP_REDUCTION_NONE)
        losses = reduction == AMP_REDUCTION_MEAN ? amp_mean(losses) : amp_sum(losses);
    return amp_cast(losses, dtype);
}

amp_tensor *amp_binary_cross_entropy_weighted(amp_tensor *x, amp_tensor *target, amp_tensor *weight,
                                              const amp_loss_options *options)
{
    if (amp_is_none(weight))
        return amp_binary_cross_entropy(x, target, options);
    amp_loss_options ours;
    if (loss_options_read("binary_cross_entropy", &ours, options) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    amp_loss_options plain = unreduced(&ours);
    amp_tensor *losses = amp_binary_cross_entropy(x, target, &plain);
    return scope_return(
        scope, losses ? weigh_elements(losses, weight, losses->dtype, ours.reduction) : NULL);
}

/* The loss of each logit if its target were `answer`. */
static amp_tensor *loss_against(double answer, amp_tensor *x, const amp_tensor *target,
                                const amp_loss_options *plain)
{
    const tensor_shape *shape = tensor_shape_of(target);
    amp_tensor *constant = amp_full(answer, NULL, 0, target->dtype, tensor_device(target)->name);
    return amp_binary_cross_entropy_with_logits(x, amp_expand(constant, shape->dims, shape->ndim),
                                                plain);
}

/* Weighs the loss of a positive answer, and adds that of a negative one. */
static amp_tensor *with_positive_weight(amp_tensor *if_yes, amp_tensor *if_no, amp_tensor *target,
                                        amp_tensor *pos_weight)
{
    target = upcast(target);
    return amp_add(amp_mul(times_weight(if_yes, pos_weight, "pos_weight"), target),
                   amp_mul(upcast(if_no), amp_sub(amp_scalar(1), target)));
}

amp_tensor *amp_binary_cross_entropy_with_logits_weighted(amp_tensor *x, amp_tensor *target,
                                                          amp_tensor *weight,
                                                          amp_tensor *pos_weight,
                                                          const amp_loss_options *options)
{
    const char *call = "binary_cross_entropy_with_logits";
    if (amp_is_none(weight) && amp_is_none(pos_weight))
        return amp_binary_cross_entropy_with_logits(x, target, options);
    amp_loss_options ours;
    if (tensor_require(target, call, "the target") != AMP_OK ||
        loss_options_read(call, &ours, options) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    amp_loss_options plain = unreduced(&ours);
    amp_tensor *losses = amp_is_none(pos_weight)
                             ? amp_binary_cross_entropy_with_logits(x, target, &plain)
                             : loss_against(1, x, target, &plain);
    if (!losses)
        return scope_return(scope, NULL);
    amp_dtype dtype = losses->dtype;
    if (!amp_is_none(pos_weight))
        losses =
            with_positive_weight(losses, loss_against(0, x, target, &plain), target, pos_weight);
    return scope_return(scope, weigh_elements(losses, weight, dtype, ours.reduction));
}
