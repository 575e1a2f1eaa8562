#include "optim/clip.h"

#include "base/options.h"
#include "tape/grad_scale.h"
#include "tensor/launch.h"
#include "tensor/list.h"

#include <ampkit/optim.h>

#include <inttypes.h>
#include <math.h>

#define CALL "clip_grad_norm"

static const amp_clip_options defaults = {.norm_type = 2};

void amp_clip_options_init(amp_clip_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

static amp_tensor *grad_at(const amp_list *parameters, int64_t index)
{
    return parameters->entries[index].tensor->grad;
}

/* A limit on scaled gradients is a far lower one on the true ones. */
static amp_status check_unscaled(const char *call, const amp_list *parameters, double limit)
{
    for (int64_t i = 0; i < parameters->count && isfinite(limit); i++)
        if (grad_is_scaled(parameters->entries[i].tensor))
            return FAIL(AMP_ERR_STATE,
                        "%s: the gradient of parameter %" PRId64 " is still scaled; have the "
                        "scaler unscale its optimizer first",
                        call, i);
    return error_stuck();
}

/* The gradients' one device, or the CPU if there are none, and the type to work in. */
static amp_status survey(const amp_list *parameters, device **where, amp_dtype *compute)
{
    *where = NULL;
    *compute = AMP_FLOAT32;
    for (int64_t i = 0; i < parameters->count; i++) {
        const amp_tensor *grad = grad_at(parameters, i);
        if (!grad)
            continue;
        if (*where && *where != tensor_device(grad))
            return FAIL(AMP_ERR_DEVICE, CALL ": the gradients are on %s and %s", (*where)->name,
                        tensor_device(grad)->name);
        *where = tensor_device(grad);
        *compute = dtype_promote(*compute, grad->dtype);
    }
    *where = *where ? *where : device_host();
    return AMP_OK;
}

/* The sum of |g| to the power `order`; for an infinite order, the largest |g|. */
static amp_status measure(amp_tensor *result, amp_tensor *grad, double order)
{
    if (order == 2)
        return tensor_reduce(result, grad, AMP_REDUCE_SUM_SQUARES, ALL_DIMS, 1);
    amp_tensor *powers = tensor_new(tensor_device(grad), tensor_shape_of(grad), result->dtype);
    program p;
    program_begin(&p, 1);
    value_id size = emit_unary(&p, AMP_OP_ABS, 0);
    bool as_is = order == 1 || isinf(order);
    program_output(&p, as_is ? size : emit_binary(&p, AMP_OP_POW, size, emit_constant(&p, order)));
    TRY(tensor_run(&p, result->dtype, &grad, &powers));
    return tensor_reduce(result, powers, isinf(order) ? AMP_REDUCE_MAX : AMP_REDUCE_SUM, ALL_DIMS,
                         1);
}

static amp_status total_norm(amp_tensor *norm, const amp_list *parameters, double order)
{
    /* One more than needed, so that it is never empty. */
    tensor_shape shape = {1, {parameters->count + 1}};
    amp_tensor *parts = tensor_zeros(tensor_device(norm), &shape, norm->dtype);
    for (int64_t i = 0; i < parameters->count && error_stuck() == AMP_OK; i++) {
        amp_tensor *grad = grad_at(parameters, i);
        if (!grad || tensor_numel(grad) == 0)
            continue;
        amp_scope scope = amp_scope_begin();
        amp_tensor *part = tensor_alias(parts, &(tensor_layout){.offset = i});
        if (part)
            measure(part, grad, order);
        scope_close(scope);
    }
    TRY(tensor_reduce(norm, parts, isinf(order) ? AMP_REDUCE_MAX : AMP_REDUCE_SUM, ALL_DIMS, 1));
    if (isinf(order))
        return AMP_OK;
    program p;
    program_begin(&p, 1);
    program_output(&p, order == 2 ? emit_unary(&p, AMP_OP_SQRT, 0)
                                  : emit_binary(&p, AMP_OP_POW, 0, emit_constant(&p, 1 / order)));
    return tensor_run(&p, norm->dtype, &norm, &norm);
}

amp_tensor *clip_measure(const char *call, const amp_list *parameters, double max_norm,
                         double norm_type)
{
    device *where = NULL;
    amp_dtype compute = AMP_FLOAT32;
    if (check_unscaled(call, parameters, max_norm) != AMP_OK ||
        survey(parameters, &where, &compute) != AMP_OK)
        return NULL;
    amp_tensor *norm = tensor_new_cell(where, compute);
    return norm && total_norm(norm, parameters, norm_type) == AMP_OK ? norm : NULL;
}

amp_tensor *clip_factor(amp_tensor *factor, amp_tensor *norm, double max_norm)
{
    program p;
    program_begin(&p, 1);
    value_id ratio =
        emit_div(&p, emit_constant(&p, max_norm), emit_add(&p, 0, emit_constant(&p, 1e-6)));
    program_output(&p, emit_binary(&p, AMP_OP_MIN, ratio, emit_constant(&p, 1)));
    if (tensor_run(&p, norm->dtype, &norm, &factor) != AMP_OK)
        return NULL;
    /* Where looking costs no wait, gradients within the limit are spared a pass, and the scaler's
     * second look at them. */
    bool is_one = device_has(tensor_device(norm), AMP_BACKEND_HOST_MEMORY) && amp_item(factor) == 1;
    return is_one ? NULL : factor;
}

amp_status clip_apply(amp_tensor *grad, amp_tensor *factor, const amp_tensor *skip)
{
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_mul(&p, 0, 1));
    tensor_mark_changed(grad);
    return tensor_run_unless(skip, &p, dtype_compute(grad->dtype), TENSORS(grad, factor), &grad);
}

static amp_status scale_down(const amp_list *parameters, amp_tensor *norm, double max_norm)
{
    amp_tensor *factor =
        clip_factor(tensor_new_cell(tensor_device(norm), norm->dtype), norm, max_norm);
    for (int64_t i = 0; factor && i < parameters->count; i++)
        if (grad_at(parameters, i))
            TRY(clip_apply(grad_at(parameters, i), factor, NULL));
    return error_stuck();
}

static amp_status check_whole(const amp_list *parameters)
{
    for (int64_t i = 0; i < parameters->count; i++)
        if (grad_at(parameters, i) && grad_at(parameters, i)->scattered_by)
            return FAIL(AMP_ERR_STATE,
                        CALL ": with reduce_scatter, this rank has only its shards of the "
                             "gradients; give the optimizer a max_grad_norm");
    return AMP_OK;
}

static amp_status clip(const amp_list *parameters, double max_norm,
                       const amp_clip_options *their_options, amp_tensor **norm)
{
    amp_clip_options options = defaults;
    TRY(require_handle(parameters, CALL, "the list of parameters"));
    TRY(sized_read(CALL, &options, sizeof options, their_options));
    if (!(max_norm >= 0 && options.norm_type > 0))
        return FAIL(AMP_ERR_ARGUMENT,
                    CALL ": max_norm (%g) must be at least 0, and norm_type (%g) above 0", max_norm,
                    options.norm_type);
    TRY(check_whole(parameters));
    if (!(*norm = clip_measure(CALL, parameters, max_norm, options.norm_type)))
        return error_last();
    if (options.error_if_nonfinite && !isfinite(amp_item(*norm)))
        return FAIL(AMP_ERR_STATE,
                    CALL ": the gradients' norm is not finite, so they cannot be clipped");
    return scale_down(parameters, *norm, max_norm);
}

amp_tensor *amp_clip_grad_norm_with(const amp_list *parameters, double max_norm,
                                    const amp_clip_options *options)
{
    amp_tensor *norm = NULL;
    amp_scope scope = amp_scope_begin();
    clip(parameters, max_norm, options, &norm);
    return scope_return(scope, norm);
}

amp_tensor *amp_clip_grad_norm(const amp_list *parameters, double max_norm)
{
    return amp_clip_grad_norm_with(parameters, max_norm, NULL);
}

amp_status amp_clip_grad_value(const amp_list *parameters, double limit)
{
    const char *call = "clip_grad_value";
    TRY(require_handle(parameters, call, "the list of parameters"));
    if (!(limit >= 0))
        return FAIL(AMP_ERR_ARGUMENT, "%s: the limit is %g; it must be at least 0", call, limit);
    TRY(check_unscaled(call, parameters, limit));
    program p;
    program_begin(&p, 1);
    value_id raised = emit_binary(&p, AMP_OP_MAX, 0, emit_constant(&p, -limit));
    program_output(&p, emit_binary(&p, AMP_OP_MIN, raised, emit_constant(&p, limit)));
    amp_scope scope = amp_scope_begin();
    for (int64_t i = 0; i < parameters->count; i++) {
        amp_tensor *grad = grad_at(parameters, i);
        if (!grad)
            continue;
        tensor_mark_changed(grad);
        tensor_run(&p, dtype_compute(grad->dtype), &grad, &grad);
    }
    return scope_close(scope);
}
