#include "ops/channels.h"

#include "ops/window.h"

amp_tensor *by_channel(amp_tensor *tensor, bool channels_last)
{
    if (!tensor)
        return NULL;
    const tensor_shape *shape = tensor_shape_of(tensor);
    tensor_shape rest = shape_reduced(shape, 1 << 0 | 1 << 1, false);
    int64_t batch = shape->dims[0], channels = shape->dims[1], positions = shape_numel(&rest);
    tensor_shape grouped = {
        3, {channels_last ? batch * positions : batch, channels, channels_last ? 1 : positions}};
    return tensor_reshaped(tensor_contiguous(channels_last ? pixels_of(tensor) : tensor), &grouped);
}

amp_tensor *per_channel_new(const amp_tensor *x)
{
    if (!x)
        return NULL;
    tensor_shape shape = {1, {x->layout.shape.dims[1]}};
    return tensor_new(tensor_device(x), &shape, dtype_compute(x->dtype));
}

static amp_channel_launch describe_launch(const channel_operands *operands)
{
    const int64_t *dims = operands->x->layout.shape.dims;
    return (amp_channel_launch){.size = sizeof(amp_channel_launch),
                                .outer = dims[0],
                                .channels = dims[1],
                                .inner = dims[2],
                                .x = tensor_buffer(operands->x),
                                .grad = tensor_buffer(operands->grad),
                                .center = tensor_buffer(operands->center),
                                .scale = tensor_buffer(operands->scale),
                                .shift = tensor_buffer(operands->shift),
                                .grad_scale = tensor_buffer(operands->grad_scale)};
}

/* ---- For back ends with no fused kernel ---- */

/* A program, and its inputs so far. */
typedef struct channel_program {
    program p;
    amp_tensor *inputs[AMP_MAX_PROGRAM_OPERANDS];
    int32_t count;
} channel_program;

static value_id input(channel_program *self, amp_tensor *tensor)
{
    if (tensor->layout.shape.ndim == 1)
        tensor = tensor_reshaped(tensor, &(tensor_shape){2, {tensor_numel(tensor), 1}});
    self->inputs[self->count] = tensor;
    return self->count++;
}

static value_id centered(channel_program *self, const channel_operands *operands)
{
    value_id x = input(self, operands->x);
    return operands->center ? emit_sub(&self->p, x, input(self, operands->center)) : x;
}

static amp_status compose_sums(const channel_operands *operands, amp_tensor *sums,
                               amp_tensor *products)
{
    const dim_set others = 1 << 0 | 1 << 2;
    amp_tensor *terms[2] = {NULL};
    channel_program work = {.count = 0};
    program_begin(&work.p, 1 + !!operands->center + !!operands->grad);
    value_id deviation = centered(&work, operands);
    value_id term = operands->grad ? input(&work, operands->grad) : deviation;
    program_output(&work.p, term);
    if (products)
        program_output(&work.p, emit_mul(&work.p, term, deviation));
    for (int32_t i = 0; i < work.p.output_count; i++)
        terms[i] = tensor_new(tensor_device(sums), tensor_shape_of(operands->x), sums->dtype);
    TRY(tensor_run(&work.p, sums->dtype, work.inputs, terms));
    TRY(tensor_reduce(sums, terms[0], AMP_REDUCE_SUM, others, 1));
    return products ? tensor_reduce(products, terms[1], AMP_REDUCE_SUM, others, 1) : AMP_OK;
}

static amp_status compose_affine(const channel_operands *operands, amp_tensor *y)
{
    channel_program work = {.count = 0};
    program_begin(&work.p, 3 + !!operands->center + 2 * !!operands->grad);
    value_id deviation = centered(&work, operands), scale = input(&work, operands->scale);
    value_id result = emit_mul_add(&work.p, deviation, scale, input(&work, operands->shift));
    if (operands->grad) {
        value_id grad = input(&work, operands->grad);
        result = emit_mul_add(&work.p, grad, input(&work, operands->grad_scale), result);
    }
    program_output(&work.p, result);
    return tensor_run(&work.p, dtype_compute(y->dtype), work.inputs, &y);
}

/* ---- Launching. The composed forms also serve for no elements. ---- */

amp_status channel_sums(const channel_operands *operands, amp_tensor *sums, amp_tensor *products)
{
    TRY(error_stuck());
    amp_channel_launch launch = describe_launch(operands);
    launch.sums = tensor_buffer(sums);
    launch.products = tensor_buffer(products);
    amp_status status = tensor_numel(operands->x) > 0
                            ? DEVICE_CALL_FUSED(tensor_device(sums), channel_sums, &launch)
                            : AMP_ERR_UNSUPPORTED;
    return status == AMP_ERR_UNSUPPORTED ? compose_sums(operands, sums, products) : status;
}

amp_status channel_affine(const channel_operands *operands, amp_tensor *y)
{
    TRY(error_stuck());
    amp_channel_launch launch = describe_launch(operands);
    launch.y = tensor_buffer(y);
    amp_status status = tensor_numel(y) > 0
                            ? DEVICE_CALL_FUSED(tensor_device(y), channel_affine, &launch)
                            : AMP_ERR_UNSUPPORTED;
    return status == AMP_ERR_UNSUPPORTED ? compose_affine(operands, y) : status;
}
