#include "tensor/launch.h"

/* A launch's dimensions, in the order in which its first output lies in memory. */
typedef struct launch_frame {
    const tensor_shape *shape;
    int32_t order[AMP_MAX_DIMS];
    int64_t dims[AMP_MAX_DIMS];
} launch_frame;

static void frame_init(launch_frame *frame, const amp_tensor *output)
{
    frame->shape = tensor_shape_of(output);
    layout_order(&output->layout, frame->order);
    for (int32_t i = 0; i < frame->shape->ndim; i++)
        frame->dims[i] = frame->shape->dims[frame->order[i]];
}

static amp_strided frame_operand(const launch_frame *frame, const amp_tensor *tensor,
                                 int64_t *strides)
{
    const tensor_layout *layout = &tensor->layout;
    for (int32_t i = 0; i < frame->shape->ndim; i++) {
        int32_t d = frame->order[i] - (frame->shape->ndim - layout->shape.ndim);
        strides[i] = d >= 0 && layout->shape.dims[d] != 1 ? layout->strides[d] : 0;
    }
    return (amp_strided){tensor_buffer(tensor), strides};
}

static bool reads_all(const device *where, amp_tensor *const *tensors, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (!device_reads(where, tensors[i]->dtype))
            return false;
    return true;
}

static bool can_run(const program *p, amp_tensor *const *inputs, amp_tensor *const *outputs)
{
    const device *where = tensor_device(outputs[0]);
    if (p->too_long)
        return true; /* the launch reports it */
    for (int32_t i = 0; !device_has(where, AMP_BACKEND_SIN) && i < p->instruction_count; i++)
        if (p->instructions[i].opcode == AMP_OP_SIN)
            return false;
    return reads_all(where, inputs, p->input_count) && reads_all(where, outputs, p->output_count);
}

static amp_status run_on_host(const amp_tensor *skip, const program *p, amp_dtype compute,
                              amp_tensor *const *inputs, amp_tensor *const *outputs)
{
    amp_tensor *read[AMP_MAX_PROGRAM_OPERANDS] = {NULL},
               *written[AMP_MAX_PROGRAM_OPERANDS] = {outputs[0]};
    for (int32_t i = 0; i < p->input_count; i++)
        read[i] = tensor_on(inputs[i], device_host());
    for (int32_t i = 0; i < p->output_count; i++)
        written[i] = tensor_on(outputs[i], device_host());
    TRY(tensor_run_unless(tensor_on((amp_tensor *)skip, device_host()), p, compute, read, written));
    for (int32_t i = 0; i < p->output_count; i++)
        TRY(tensor_copy(outputs[i], written[i]));
    return AMP_OK;
}

amp_status tensor_run_unless(const amp_tensor *skip, const program *p, amp_dtype compute,
                             amp_tensor *const *inputs, amp_tensor *const *outputs)
{
    TRY(error_stuck());
    if (tensor_numel(outputs[0]) == 0)
        return AMP_OK;
    if (!can_run(p, inputs, outputs))
        return run_on_host(skip, p, compute, inputs, outputs);
    launch_frame frame;
    frame_init(&frame, outputs[0]);
    int64_t strides[2][AMP_MAX_PROGRAM_OPERANDS][AMP_MAX_DIMS];
    amp_strided read[AMP_MAX_PROGRAM_OPERANDS], written[AMP_MAX_PROGRAM_OPERANDS];
    for (int32_t i = 0; i < p->input_count && !p->too_long; i++)
        read[i] = frame_operand(&frame, inputs[i], strides[0][i]);
    for (int32_t i = 0; i < p->output_count; i++)
        written[i] = frame_operand(&frame, outputs[i], strides[1][i]);
    amp_pointwise_launch launch = {.shape = frame.dims,
                                   .ndim = frame.shape->ndim,
                                   .compute = compute,
                                   .inputs = read,
                                   .outputs = written,
                                   .skip = tensor_buffer(skip)};
    return program_launch(p, tensor_device(outputs[0]), &launch);
}

static amp_status fill_packed(amp_tensor *dst, double value)
{
    amp_tensor *cell = tensor_new_cell(device_host(), dst->dtype);
    if (!cell)
        return error_last();
    const double lanes[8] = {value, value, value, value, value, value, value, value};
    dtype_convert(tensor_buffer(cell).handle, dst->dtype, lanes, AMP_FLOAT64,
                  dtype_traits_of(dst->dtype)->lanes);
    return tensor_copy(dst, cell);
}

amp_status tensor_fill(amp_tensor *dst, double value)
{
    TRY(error_stuck());
    if (dtype_is_packed(dst->dtype))
        return fill_packed(dst, value);
    program p;
    program_begin(&p, 0);
    program_output(&p, emit_constant(&p, dst->dtype == AMP_BOOL ? value != 0 : value));
    return tensor_run(&p, dtype_compute(dst->dtype), &dst /* not read */, &dst);
}

static amp_status copy_within_device(amp_tensor *dst, const amp_tensor *src)
{
    launch_frame frame;
    frame_init(&frame, dst);
    int64_t dst_strides[AMP_MAX_DIMS], src_strides[AMP_MAX_DIMS];
    amp_copy_launch launch = {.size = sizeof launch,
                              .shape = frame.dims,
                              .ndim = frame.shape->ndim,
                              .dst = frame_operand(&frame, dst, dst_strides),
                              .src = frame_operand(&frame, src, src_strides)};
    device *where = tensor_device(dst);
    return DEVICE_CALL(where, copy, &launch);
}

/* Contiguous tensors of one size and type, exactly one of them on the CPU. */
static amp_status transfer(amp_tensor *dst, const amp_tensor *src)
{
    TRY(error_stuck());
    size_t bytes = (size_t)(tensor_numel(dst) * dtype_bytes(dst->dtype));
    amp_buffer to = tensor_buffer(dst), from = tensor_buffer(src);
    device *target = tensor_device(dst), *source = tensor_device(src);
    if (source == device_host())
        return DEVICE_CALL(target, upload, to, (char *)from.handle + from.offset, bytes);
    return DEVICE_CALL(source, download, (char *)to.handle + to.offset, from, bytes);
}

/* The memory from a tensor's first element to its last, gaps and all. */
static amp_tensor *span_of(const amp_tensor *tensor)
{
    if (!tensor)
        return NULL;
    tensor_layout span = {{1, {layout_span(&tensor->layout)}}, {1}, tensor->layout.offset};
    return tensor_alias(tensor, &span);
}

/* A copy on the CPU with the same strides, which takes no kernel of the device's. */
static amp_tensor *downloaded(const amp_tensor *tensor)
{
    tensor_layout layout = tensor->layout;
    layout.offset = 0;
    return tensor_alias(tensor_on(span_of(tensor), device_host()), &layout);
}

static amp_status copy_on_host(amp_tensor *dst, const amp_tensor *src)
{
    amp_tensor *copy = downloaded(dst);
    TRY(tensor_copy(copy, downloaded(src)));
    return transfer(span_of(dst), span_of(copy));
}

static amp_status copy_across_devices(amp_tensor *dst, amp_tensor *src)
{
    device *host = device_host(), *target = tensor_device(dst);
    if (tensor_device(src) != host && target != host)
        return tensor_copy(dst, tensor_on(src, host));
    /* Conversion is left to the CPU, which has every type. */
    if (target != host && src->dtype != dst->dtype)
        return tensor_copy(dst, tensor_copy_as(src, host, dst->dtype));
    if (dst->dtype == src->dtype && tensor_numel(dst) == tensor_numel(src) &&
        layout_is_contiguous(&dst->layout))
        return transfer(dst, tensor_contiguous(src));
    return tensor_copy(dst, tensor_copy_as(src, target, src->dtype));
}

amp_status tensor_copy(amp_tensor *dst, amp_tensor *src)
{
    TRY(error_stuck());
    if (tensor_numel(dst) == 0)
        return AMP_OK;
    if (dst->dtype != src->dtype && (dtype_is_packed(dst->dtype) || dtype_is_packed(src->dtype)))
        return FAIL(AMP_ERR_DTYPE,
                    "%s cannot be copied to %s element by element, as one is packed; cast it first",
                    amp_dtype_name(src->dtype), amp_dtype_name(dst->dtype));
    if (tensor_device(dst) != tensor_device(src))
        return copy_across_devices(dst, src);
    return reads_all(tensor_device(dst), TENSORS(dst, src), 2) ? copy_within_device(dst, src)
                                                               : copy_on_host(dst, src);
}

/* Takes the last run of neighbouring dimensions out of `dims` and `shape`, into `launch`. */
static void take_last_run(amp_reduce_launch *launch, tensor_shape *shape, dim_set *dims)
{
    launch->outer = launch->length = launch->inner = 1;
    int32_t d = shape->ndim - 1;
    for (; d >= 0 && !dim_set_has(*dims, d); d--)
        launch->inner *= shape->dims[d];
    for (; d >= 0 && dim_set_has(*dims, d); d--) {
        launch->length *= shape->dims[d];
        shape->dims[d] = 1;
        *dims &= ~((dim_set)1 << d);
    }
    for (; d >= 0; d--)
        launch->outer *= shape->dims[d];
}

amp_status tensor_reduce(amp_tensor *dst, amp_tensor *src, amp_reducer reducer, dim_set dims,
                         double divisor)
{
    src = tensor_contiguous(src);
    TRY(error_stuck());
    if (!reads_all(tensor_device(src), TENSORS(dst, src), 2)) {
        amp_tensor *on_host = tensor_new(device_host(), tensor_shape_of(dst), dst->dtype);
        TRY(tensor_reduce(on_host, tensor_on(src, device_host()), reducer, dims, divisor));
        return tensor_copy(dst, on_host);
    }
    tensor_shape shape = *tensor_shape_of(src);
    dims &= ((dim_set)1 << shape.ndim) - 1;
    amp_reduce_launch launch = {.size = sizeof launch, .reducer = reducer};
    take_last_run(&launch, &shape, &dims);

    device *where = tensor_device(src);
    amp_dtype working = dtype_compute(dtype_promote(src->dtype, dst->dtype));
    amp_tensor *result = dims ? tensor_new(where, &shape, working) : dst;
    TRY(error_stuck());
    launch.divisor = dims ? 1 : divisor;
    launch.dst = tensor_buffer(result);
    launch.src = tensor_buffer(src);
    if (tensor_numel(result) > 0)
        TRY(DEVICE_CALL(where, reduce, &launch));
    if (!dims)
        return AMP_OK;
    return tensor_reduce(dst, result, reducer == AMP_REDUCE_SUM_SQUARES ? AMP_REDUCE_SUM : reducer,
                         dims, divisor);
}

amp_tensor *tensor_reduced(amp_tensor *src, amp_reducer reducer, dim_set dims, double divisor)
{
    if (!src)
        return NULL;
    tensor_shape shape = shape_reduced(tensor_shape_of(src), dims, true);
    amp_tensor *dst = tensor_new(tensor_device(src), &shape, dtype_compute(src->dtype));
    return tensor_reduce(dst, src, reducer, dims, divisor) == AMP_OK ? dst : NULL;
}

amp_tensor *tensor_times(amp_tensor *a, amp_tensor *b)
{
    if (!a)
        return NULL;
    amp_dtype compute = dtype_compute(a->dtype);
    amp_tensor *product = tensor_new(tensor_device(a), tensor_shape_of(a), compute);
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_mul(&p, 0, 1));
    return tensor_run(&p, compute, TENSORS(a, b), &product) == AMP_OK ? product : NULL;
}

amp_tensor *tensor_zeros(device *where, const tensor_shape *shape, amp_dtype dtype)
{
    amp_tensor *zeros = tensor_new(where, shape, dtype);
    return zeros && tensor_fill(zeros, 0) == AMP_OK ? zeros : NULL;
}

amp_tensor *tensor_counting(device *where, int64_t count)
{
    amp_tensor *numbers = tensor_new(where, &(tensor_shape){1, {count}}, AMP_INT64);
    program p;
    program_begin(&p, 0);
    program_output(&p, emit(&p, AMP_OP_INDEX, 0, 0, 0));
    return tensor_run(&p, AMP_INT64, &numbers /* not read */, &numbers) == AMP_OK ? numbers : NULL;
}

amp_tensor *tensor_copy_as(amp_tensor *src, device *where, amp_dtype dtype)
{
    amp_tensor *copy = src ? tensor_new(where, tensor_shape_of(src), dtype) : NULL;
    return copy && tensor_copy(copy, src) == AMP_OK ? copy : NULL;
}

amp_tensor *tensor_contiguous(amp_tensor *src)
{
    if (!src || layout_is_contiguous(&src->layout))
        return src;
    return tensor_copy_as(src, tensor_device(src), src->dtype);
}

amp_tensor *tensor_as(amp_tensor *src, amp_dtype dtype)
{
    return !src || src->dtype == dtype ? src : tensor_copy_as(src, tensor_device(src), dtype);
}

amp_tensor *tensor_on(amp_tensor *src, device *where)
{
    return !src || tensor_device(src) == where ? src : tensor_copy_as(src, where, src->dtype);
}

void *tensor_host_elements(amp_tensor *src, amp_dtype dtype)
{
    amp_tensor *dense = tensor_contiguous(tensor_as(tensor_on(src, device_host()), dtype));
    if (!dense)
        return NULL;
    amp_buffer buffer = tensor_buffer(dense);
    return (char *)buffer.handle + buffer.offset;
}

amp_tensor *tensor_reshaped(amp_tensor *src, const tensor_shape *shape)
{
    if (!src || shape_equal(tensor_shape_of(src), shape))
        return src;
    tensor_layout layout = src->layout;
    if (layout_reshape(&layout, shape))
        return tensor_alias(src, &layout);
    return tensor_reshaped(tensor_contiguous(src), shape);
}

tensor_layout tensor_layout_for_cast(const amp_tensor *src)
{
    return layout_is_gapless(&src->layout) ? src->layout : layout_dense(tensor_shape_of(src));
}
