/* The dynamic cast to float8 with a scale for the tensor, each row or each column, on any device:
 * amax, scale, round. Inputs, weights and gradients all go through this op. */
#include "quant/float8_quantize.h"

#include "base/options.h"
#include "device/float8.h"
#include "ops/rules.h"

#include <inttypes.h>

#define NAME "float8_quantize"

typedef amp_float8_quantize_options quantize_options;

static const quantize_options defaults = {.dtype = AMP_FLOAT8_E4M3FN};

void amp_float8_quantize_options_init(amp_float8_quantize_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

/* The dimensions that one scale spans. */
static dim_set shared_dims(const tensor_shape *shape, bool per_row, bool per_col)
{
    dim_set all = ((dim_set)1 << shape->ndim) - 1, leading = all >> 1;
    return (per_row ? 0 : leading) | (per_col ? 0 : all & ~leading);
}

tensor_shape scales_shape(const tensor_shape *values, bool per_row, bool per_col)
{
    return shape_reduced(values, shared_dims(values, per_row, per_col), true);
}

/* Such as a transposed weight, which is read and written in the order that it lies in. */
static bool is_column_major(const tensor_layout *layout)
{
    return layout->shape.ndim == 2 && layout_is_gapless(layout) && !layout_is_contiguous(layout);
}

static amp_status quantize_infer(const op_call *call, op_output *outputs)
{
    const quantize_options *how = call->attributes;
    const amp_tensor *x = call->inputs[0];
    TRY(require_floating(call, "x", x->dtype));
    TRY(dtype_check_float8(NAME, how->dtype));
    if ((uint64_t)how->block_rows > 1 || (uint64_t)how->block_cols > 1)
        return FAIL(AMP_ERR_UNSUPPORTED,
                    NAME ": the block is %" PRId64 " by %" PRId64
                         "; each side must be 1, or 0 for all",
                    how->block_rows, how->block_cols);
    outputs[0].dtype = device_has(call->device, AMP_BACKEND_FLOAT8) ? how->dtype : AMP_BFLOAT16;
    outputs[0].layout = tensor_layout_for_cast(x);
    outputs[0].has_strides = is_column_major(&x->layout);
    outputs[1].dtype = AMP_FLOAT32;
    outputs[1].layout.shape = scales_shape(tensor_shape_of(x), how->block_rows, how->block_cols);
    return AMP_OK;
}

/* All three are contiguous. */
typedef struct quantize_job {
    quantize_options how;
    amp_tensor *x, *values, *scales;
} quantize_job;

static amp_tensor *transposed(const amp_tensor *matrix)
{
    tensor_layout layout = layout_transposed(&matrix->layout, 0, 1);
    return tensor_alias(matrix, &layout);
}

static quantize_job job_for(const op_call *call, amp_tensor *const *outputs)
{
    const quantize_options *how = call->attributes;
    amp_tensor *x = call->inputs[0];
    if (!is_column_major(&outputs[0]->layout))
        return (quantize_job){*how, tensor_contiguous(x), outputs[0], outputs[1]};
    quantize_job job = {*how, tensor_contiguous(transposed(x)), transposed(outputs[0]),
                        transposed(outputs[1])};
    job.how.block_rows = how->block_cols;
    job.how.block_cols = how->block_rows;
    return job;
}

static amp_status quantize_fused(const quantize_job *job)
{
    bool single_elements = job->how.block_rows && job->how.block_cols;
    if (!dtype_is_float8(job->values->dtype) || single_elements ||
        !dtype_can_cast_to_float8(job->x->dtype))
        return AMP_ERR_UNSUPPORTED;
    tensor_shape matrix = shape_as_rows(tensor_shape_of(job->x));
    int64_t rows = matrix.dims[0], cols = matrix.dims[1];
    amp_quantize_launch launch = {.size = sizeof launch,
                                  .rows = rows,
                                  .cols = cols,
                                  .block_rows = job->how.block_rows ? 1 : rows,
                                  .block_cols = job->how.block_cols ? 1 : cols,
                                  .x = tensor_buffer(job->x),
                                  .y = tensor_buffer(job->values),
                                  .scales = tensor_buffer(job->scales),
                                  .power_of_two = job->how.power_of_two_scales};
    return DEVICE_CALL_FUSED(tensor_device(job->x), quantize, &launch);
}

static amp_status find_scales(const quantize_job *job)
{
    const tensor_shape *shape = tensor_shape_of(job->x);
    amp_dtype compute = dtype_compute(job->x->dtype);
    amp_tensor *magnitudes = tensor_new(tensor_device(job->x), shape, job->x->dtype);
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_unary(&p, AMP_OP_ABS, 0));
    TRY(tensor_run(&p, compute, &job->x, &magnitudes));

    amp_tensor *amax =
        tensor_reduced(magnitudes, AMP_REDUCE_MAX,
                       shared_dims(shape, job->how.block_rows, job->how.block_cols), 1);
    program_begin(&p, 1);
    program_output(&p,
                   emit_float8_scale(&p, compute, 0, job->how.dtype, job->how.power_of_two_scales));
    return tensor_run(&p, compute, &amax, &job->scales);
}

static amp_status quantize_composed(const quantize_job *job)
{
    TRY(find_scales(job));
    amp_dtype dtype = job->how.dtype;
    program p;
    program_begin(&p, 2);
    value_id scaled = emit_float8_overflow(&p, emit_mul(&p, 0, 1), dtype, true);
    bool store_rounds = job->values->dtype == dtype;
    program_output(&p, store_rounds ? scaled : emit_float8_rounding(&p, scaled, dtype));
    return tensor_run(&p, AMP_FLOAT32, TENSORS(job->x, job->scales), &job->values);
}

static amp_status quantize_launch(const op_call *call, amp_tensor *const *outputs)
{
    const quantize_options *how = call->attributes;
    if (tensor_numel(outputs[0]) == 0)
        return tensor_fill(outputs[1], float8_scale_for(0, float8_format_of(how->dtype),
                                                        how->power_of_two_scales));
    quantize_job job = job_for(call, outputs);
    TRY(error_stuck());
    amp_status status = quantize_fused(&job);
    return status == AMP_ERR_UNSUPPORTED ? quantize_composed(&job) : status;
}

const op_def float8_quantize_op = {
    .name = NAME,
    .input_count = 1,
    .extra_outputs = 1,
    .attribute_bytes = sizeof(quantize_options),
    .infer = quantize_infer,
    .launch = quantize_launch,
    .handles_float8 = true,
};

amp_tensor *amp_float8_quantize(amp_tensor *x, const amp_float8_quantize_options *options,
                                amp_tensor **scales)
{
    quantize_options ours = defaults;
    amp_tensor *results[2] = {NULL, NULL};
    if (require_pointer((const void *)scales, NAME, "the pointer for the scales") != AMP_OK)
        return NULL;
    if (sized_read(NAME, &ours, sizeof ours, options) == AMP_OK)
        dispatch_all(&OP_CALL(&float8_quantize_op, {x}, &ours), results);
    *scales = results[1];
    return results[0];
}
