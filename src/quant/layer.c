#include "quant/layer.h"

#include "autocast/override.h"
#include "base/options.h"
#include "ops/linear_loss.h"
#include "quant/float8_config.h"
#include "quant/scaled_linear.h"

/* ---- Recipes that cast the operands ---- */

/* An override of their op outranks one of "linear" or of the module. */
static bool is_pinned_to_float32(const device_type *type)
{
    autocast_decision own = autocast_decide(scaled_linear_op.name, type, false);
    autocast_decision plain = autocast_decide("linear", type, true);
    return (own.cause ? own : plain).policy == AMP_POLICY_FP32;
}

/* The sum is part of the layer, so overrides do not reach it. */
static amp_tensor *with_bias(amp_tensor *y, amp_tensor *bias, amp_dtype dtype)
{
    uint32_t suspended = autocast_suspend();
    amp_tensor *sum = amp_add(y, amp_cast(bias, dtype));
    autocast_resume(suspended);
    return sum;
}

static amp_tensor *scaled_layer(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                                const recipe *how)
{
    const device_type *type = tensor_device(x)->type;
    if (autocast_is_enabled(type) && is_pinned_to_float32(type)) {
        amp_override_begin("linear", AMP_POLICY_FP32); /* which ends with the scope */
        return amp_linear(x, weight, bias);
    }
    if (autocast_is_enabled(type) && !(x = amp_cast(x, autocast_dtype(type))))
        return NULL;
    amp_tensor *y = scaled_linear(x, weight, how);
    return amp_is_none(bias) ? y : with_bias(y, bias, x->dtype);
}

/* ---- int8, which is autocast in another matmul mode ---- */

/* The region ends with the scope. */
static void begin_int8_region(const amp_tensor *x, const recipe *how)
{
    const device_type *type = tensor_device(x)->type;
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    options.matmul = how->matmul;
    /* With no autocast around it there may be no scaler either, which float16 would need. */
    if (!autocast_is_enabled(type))
        options.dtype = x->dtype == AMP_FLOAT16 ? AMP_FLOAT16 : AMP_BFLOAT16;
    amp_autocast_begin_with(type->name, &options);
}

/* Autocast would leave float64 alone. */
static amp_tensor *lowerable(amp_tensor *operand)
{
    return !amp_is_none(operand) && operand->dtype == AMP_FLOAT64 ? amp_cast(operand, AMP_FLOAT32)
                                                                  : operand;
}

static amp_tensor *int8_layer(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                              const recipe *how)
{
    bool autocasts = autocast_is_enabled(tensor_device(x)->type);
    begin_int8_region(x, how);
    amp_tensor *y = amp_linear(lowerable(x), lowerable(weight), lowerable(bias));
    return autocasts ? y : amp_cast(y, x->dtype);
}

/* ---- Any ---- */

static amp_status check_operand(const char *call, const char *name, const amp_tensor *operand)
{
    TRY(tensor_require(operand, call, name));
    if (!amp_dtype_is_floating(operand->dtype) || dtype_is_storage_only(operand->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: %s is %s; give it 16 bits or more of floating point", call,
                    name, amp_dtype_name(operand->dtype));
    return AMP_OK;
}

static amp_status check_operands(const char *call, amp_tensor *x, amp_tensor *weight,
                                 amp_tensor *bias)
{
    TRY(error_stuck());
    TRY(check_operand(call, "x", x));
    TRY(check_operand(call, "the weight", weight));
    if (!amp_is_none(bias))
        TRY(check_operand(call, "the bias", bias));
    return linear_check_shapes(call, x, weight, bias);
}

amp_tensor *recipe_linear(const char *call, amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                          const recipe *how)
{
    if (check_operands(call, x, weight, bias) != AMP_OK)
        return NULL;
    if (override_drops_recipe())
        return amp_linear(x, weight, bias);
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, is_int8_mode(how->matmul) ? int8_layer(x, weight, bias, how)
                                                         : scaled_layer(x, weight, bias, how));
}

amp_tensor *amp_recipe_linear(amp_tensor *x, amp_tensor *weight, amp_tensor *bias, const char *name)
{
    const char *call = "recipe_linear";
    const recipe *how = error_stuck() == AMP_OK ? recipe_named(call, name) : NULL;
    return how ? recipe_linear(call, x, weight, bias, how) : NULL;
}

amp_tensor *amp_float8_linear(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                              const amp_float8_config *config)
{
    const char *call = scaled_linear_op.name;
    recipe how;
    if (error_stuck() != AMP_OK || float8_config_read(call, &how, config) != AMP_OK)
        return NULL;
    return recipe_linear(call, x, weight, bias, &how);
}

/* ---- With the loss ---- */

static amp_tensor *loss_of_logits(const char *call, amp_tensor *logits, amp_tensor *labels,
                                  const amp_linear_cross_entropy_options *options)
{
    amp_linear_cross_entropy_options given;
    amp_linear_cross_entropy_options_init(&given, sizeof given);
    if (sized_read(call, &given, sizeof given, options) != AMP_OK)
        return NULL;
    amp_loss_options plain = {sizeof plain, given.reduction, given.ignore_index,
                              given.label_smoothing};
    amp_tensor *loss = amp_cross_entropy_weighted(
        flattened_rows(logits), amp_reshape(labels, AMP_DIMS(tensor_numel(labels))),
        given.class_weight, &plain);
    return given.reduction == AMP_REDUCTION_NONE ? reshape_to(loss, tensor_shape_of(labels)) : loss;
}

amp_tensor *recipe_linear_cross_entropy(const char *call, amp_tensor *x, amp_tensor *weight,
                                        amp_tensor *bias, amp_tensor *labels,
                                        const amp_linear_cross_entropy_options *options,
                                        const recipe *how)
{
    if (check_operands(call, x, weight, bias) != AMP_OK ||
        tensor_require(labels, call, "the labels") != AMP_OK ||
        linear_loss_check_operands(call, x, weight, bias, labels) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    if (!is_int8_mode(how->matmul))
        return scope_return(
            scope, loss_of_logits(call, scaled_layer(x, weight, bias, how), labels, options));
    begin_int8_region(x, how);
    return scope_return(scope, amp_linear_cross_entropy(lowerable(x), lowerable(weight),
                                                        lowerable(bias), labels, options));
}

amp_tensor *amp_recipe_linear_cross_entropy(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                                            amp_tensor *labels,
                                            const amp_linear_cross_entropy_options *options,
                                            const char *name)
{
    const char *call = "recipe_linear_cross_entropy";
    const recipe *how =
        check_operands(call, x, weight, bias) == AMP_OK ? recipe_named(call, name) : NULL;
    if (!how)
        return NULL;
    if (!is_int8_mode(how->matmul))
        return FAIL_NULL(AMP_ERR_UNSUPPORTED,
                         "%s: only the int8 recipes are fused with the loss; for %s, run the layer "
                         "and then its cross-entropy",
                         call, how->name);
    return recipe_linear_cross_entropy(call, x, weight, bias, labels, options, how);
}
