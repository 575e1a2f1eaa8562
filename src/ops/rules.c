#include "ops/rules.h"

#include "base/options.h"

/* Tensors with dimensions decide the type. Those with none, and after them plain numbers, count
 * only if they are of a higher kind: a float beside integers, say. */
amp_dtype promoted_dtype(amp_tensor *const *inputs, int32_t count)
{
    enum { ARRAYS, SINGLES, NUMBERS, RANKS };
    amp_dtype by_rank[RANKS] = {AMP_DTYPE_DEFAULT};
    for (int32_t i = 0; i < count; i++) {
        const amp_tensor *input = inputs[i];
        int rank = input->layout.shape.ndim > 0 ? ARRAYS : SINGLES + input->is_number;
        bool plain_float = rank == NUMBERS && amp_dtype_is_floating(input->dtype);
        by_rank[rank] = dtype_promote(plain_float ? AMP_FLOAT32 : input->dtype, by_rank[rank]);
    }
    amp_dtype result = AMP_DTYPE_DEFAULT;
    for (int rank = 0; rank < RANKS; rank++)
        if (result == AMP_DTYPE_DEFAULT || dtype_kind_of(by_rank[rank]) > dtype_kind_of(result))
            result = by_rank[rank];
    return result;
}

tensor_layout like_inputs(const op_call *given, const tensor_shape *shape)
{
    return torch_layout_like(shape, given->inputs, given->input_count);
}

tensor_layout like_first_input(const op_call *given, const tensor_shape *shape)
{
    return torch_layout_like(shape, given->inputs, 1);
}

tensor_layout like_images(const op_call *given, const tensor_shape *shape)
{
    return torch_layout_is_channels_last(given->inputs[0]) ? layout_channels_last(shape)
                                                           : layout_dense(shape);
}

amp_status infer_elementwise(const op_call *call, op_output *output)
{
    tensor_shape *shape = &output->layout.shape;
    for (int32_t i = 0; i < call->input_count; i++)
        if (!shape_broadcast(shape, tensor_shape_of(call->inputs[i])))
            return FAIL(AMP_ERR_SHAPE, "%s: shapes %s and %s do not broadcast", call->op->name,
                        SHAPE_TEXT(shape), SHAPE_TEXT(tensor_shape_of(call->inputs[i])));
    output->dtype = promoted_dtype(call->inputs, call->input_count);
    if (call->op->expression)
        lay_out_like_inputs(output);
    return AMP_OK;
}

amp_status infer_numeric(const op_call *call, op_output *output)
{
    TRY(infer_elementwise(call, output));
    if (output->dtype == AMP_BOOL)
        return FAIL(AMP_ERR_DTYPE, "%s: bool has no such operation; cast it first", call->op->name);
    return AMP_OK;
}

amp_status infer_real(const op_call *call, op_output *output)
{
    TRY(infer_elementwise(call, output));
    if (!amp_dtype_is_floating(output->dtype))
        output->dtype = AMP_FLOAT32;
    return AMP_OK;
}

amp_status require_floating(const op_call *call, const char *argument, amp_dtype dtype)
{
    if (!amp_dtype_is_floating(dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: %s must be floating-point, not %s", call->op->name,
                    argument, amp_dtype_name(dtype));
    return AMP_OK;
}

amp_status require_one_floating_type_of(const op_call *call, int32_t count)
{
    amp_dtype dtype = call->inputs[0]->dtype;
    TRY(require_floating(call, "the operands", dtype));
    for (int32_t i = 1; i < count; i++)
        if (!amp_is_none(call->inputs[i]) && call->inputs[i]->dtype != dtype)
            return FAIL(AMP_ERR_DTYPE,
                        "%s: the operands are %s and %s; cast one, or use autocast, which converts "
                        "all floating-point types but float64",
                        call->op->name, amp_dtype_name(dtype),
                        amp_dtype_name(call->inputs[i]->dtype));
    return AMP_OK;
}

static const amp_loss_options loss_defaults = {.reduction = AMP_REDUCTION_MEAN,
                                               .ignore_index = -100};

void amp_loss_options_init(amp_loss_options *options, size_t size)
{
    sized_init(options, size, &loss_defaults, sizeof loss_defaults);
}

amp_status loss_options_read(const char *call, amp_loss_options *ours,
                             const amp_loss_options *theirs)
{
    *ours = loss_defaults;
    TRY(sized_read(call, ours, sizeof *ours, theirs));
    if ((uint32_t)ours->reduction > AMP_REDUCTION_NONE)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %d is not a reduction", call, (int)ours->reduction);
    if (!(ours->label_smoothing >= 0 && ours->label_smoothing <= 1))
        return FAIL(AMP_ERR_ARGUMENT, "%s: label_smoothing must be from 0 to 1, not %g", call,
                    ours->label_smoothing);
    return AMP_OK;
}

amp_status reduce_losses(amp_tensor *result, amp_tensor *losses, amp_reduction reduction)
{
    TRY(error_stuck());
    if (reduction == AMP_REDUCTION_NONE)
        return tensor_copy(result, losses);
    double divisor = reduction == AMP_REDUCTION_MEAN ? (double)tensor_numel(losses) : 1;
    return tensor_reduce(result, losses, AMP_REDUCE_SUM, ALL_DIMS, divisor);
}
