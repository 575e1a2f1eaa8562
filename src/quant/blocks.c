#include "quant/blocks.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "device/dequantize.h"
#include "formats/microscaling.h"
#include "formats/stochastic.h"
#include "tensor/launch.h"

enum { TASK_ELEMENTS = 1 << 14, BYTE_CODES = 256 };

/* ---- Shapes ---- */

static int64_t block_count(int64_t length, int64_t side)
{
    return side == 0 ? 1 : length / side + (length % side != 0);
}

tensor_shape blocks_codes_shape(const tensor_shape *shape, const quant_scheme *scheme)
{
    tensor_shape codes = *shape;
    if (codes.ndim > 0 && dtype_is_packed(scheme->dtype))
        codes.dims[codes.ndim - 1] = ceil_div(codes.dims[codes.ndim - 1], 2);
    return codes;
}

tensor_shape blocks_scales_shape(const tensor_shape *shape, const quant_scheme *scheme)
{
    tensor_shape matrix = shape_as_rows(shape), scales = *shape;
    if (scheme->block_rows > 1)
        scales = (tensor_shape){2, {block_count(matrix.dims[0], scheme->block_rows)}};
    for (int32_t dim = 0; dim < scales.ndim - 1 && scheme->block_rows == 0; dim++)
        scales.dims[dim] = 1;
    if (scales.ndim > 0)
        scales.dims[scales.ndim - 1] = block_count(matrix.dims[1], scheme->block_cols);
    return scales;
}

/* ---- Walking the blocks ---- */

typedef struct block {
    int64_t first_row, end_row, first_col, end_col;
    void *scale;
} block;

/* All memory is dense. */
typedef struct block_job {
    scale_context context;
    void (*visit)(const struct block_job *job, const block *at);
    int64_t rows, cols, block_rows, block_cols;
    int64_t strips, strips_per_task, blocks_per_strip; /* a strip is a row of blocks */
    float *elements;
    uint8_t *codes;
    char *scales;
    int64_t code_stride, scale_bytes;
    bool is_packed;
    const float *key;
    float code_values[BYTE_CODES];
} block_job;

/* Two blocks may share a byte of codes, but only within a strip, and so within a task. */
static void visit_strips(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const block_job *job = context;
    int64_t end = min_int(job->strips, (task + 1) * job->strips_per_task);
    for (int64_t strip = task * job->strips_per_task; strip < end; strip++) {
        for (int64_t index = 0; index < job->blocks_per_strip; index++) {
            int64_t row = strip * job->block_rows, col = index * job->block_cols;
            job->visit(job, &(block){row, min_int(job->rows, row + job->block_rows), col,
                                     min_int(job->cols, col + job->block_cols),
                                     job->scales + (strip * job->blocks_per_strip + index) *
                                                       job->scale_bytes});
        }
    }
}

static void visit_blocks(block_job *job)
{
    job->strips_per_task = ceil_div(TASK_ELEMENTS, max_int(1, job->block_rows * job->cols));
    parallel_for(ceil_div(job->strips, job->strips_per_task), amp_get_num_threads(), visit_strips,
                 job);
}

static int64_t side_within(int64_t length, int64_t side)
{
    return side == 0 ? length : min_int(length, side);
}

static block_job job_for(const block_scaled *value, amp_tensor *elements)
{
    const quant_scheme *scheme = &value->scheme;
    tensor_shape matrix = shape_as_rows(&value->shape);
    int64_t rows = matrix.dims[0], cols = matrix.dims[1];
    bool is_packed = dtype_is_packed(scheme->dtype);
    return (block_job){.context = {scheme, element_format_of(scheme->dtype), 1},
                       .rows = rows,
                       .cols = cols,
                       .block_rows = side_within(rows, scheme->block_rows),
                       .block_cols = side_within(cols, scheme->block_cols),
                       .strips = block_count(rows, scheme->block_rows),
                       .blocks_per_strip = block_count(cols, scheme->block_cols),
                       .elements = tensor_host_elements(elements, AMP_FLOAT32),
                       .codes = tensor_host_elements(value->codes, scheme->dtype),
                       .scales = tensor_host_elements(value->scales, scheme->format->scale_dtype),
                       .code_stride = is_packed ? ceil_div(cols, 2) : cols,
                       .scale_bytes = dtype_bytes(scheme->format->scale_dtype),
                       .is_packed = is_packed};
}

/* ---- Encoding ---- */

/* Magnitudes are compared by their bits, where NaN is the largest. */
static float amax_of(const block_job *job, const block *at)
{
    int32_t largest = 0;
    for (int64_t row = at->first_row; row < at->end_row; row++) {
        const float *elements = job->elements + row * job->cols;
        for (int64_t col = at->first_col; col < at->end_col; col++) {
            int32_t magnitude = (int32_t)(float_bits(elements[col]) & INT32_MAX);
            largest = magnitude > largest ? magnitude : largest;
        }
    }
    return float_from_bits((uint32_t)largest);
}

/* Subnormal codes are spaced as the first normal ones, so they are rounded among those. */
static float round_at_random(float value, float8_format element, float key, int64_t index)
{
    float least = float8_min_normal(element), lift = fabsf(value) < least ? least : 0;
    float lifted = round_stochastic(fabsf(value) + lift, key, (uint32_t)element.mantissa_bits,
                                    (uint32_t)index);
    return copysignf(lifted - lift, value);
}

/* Adding 1.5 * 2^23 leaves the nearest whole number in the low bits. */
static uint8_t int8_from_float(float value)
{
    return isnan(value) ? 0 : (uint8_t)float_bits(value + 0x1.8p23F);
}

static void encode_block(const block_job *job, const block *at)
{
    const scale_context *context = &job->context;
    const float8_format element = context->element;
    float factor = context->scheme->format->choose_scale(context, amax_of(job, at), at->scale);
    for (int64_t row = at->first_row; row < at->end_row; row++) {
        const float *elements = job->elements + row * job->cols;
        uint8_t *codes = job->codes + row * job->code_stride;
        for (int64_t col = at->first_col; col < at->end_col; col++) {
            float scaled = elements[col] * factor;
            if (job->key)
                scaled = round_at_random(scaled, element, *job->key, row * job->cols + col);
            if (context->scheme->dtype == AMP_INT8)
                codes[col] = int8_from_float(scaled);
            else if (!job->is_packed)
                codes[col] = float8_from_float(scaled, element);
            else if (col & 1)
                codes[col >> 1] |= (uint8_t)(e2m1_from_float(scaled) << 4);
            else
                codes[col >> 1] = e2m1_from_float(scaled);
        }
    }
}

block_scaled blocks_encode(amp_tensor *x, const quant_scheme *scheme, const float *key)
{
    const quant_format *format = scheme->format;
    const tensor_shape *shape = tensor_shape_of(x);
    tensor_shape codes = blocks_codes_shape(shape, scheme);
    tensor_shape scales = blocks_scales_shape(shape, scheme);
    device *host = device_host();
    block_scaled value = {*scheme, *shape, tensor_new(host, &codes, scheme->dtype),
                          tensor_new(host, &scales, format->scale_dtype),
                          format->choose_tensor_scale ? tensor_new_cell(host, AMP_FLOAT32)
                                                      : amp_none()};
    block_job job = job_for(&value, x);
    if (error_stuck() != AMP_OK)
        return (block_scaled){0};
    if (format->choose_tensor_scale) {
        block all = {.end_row = job.rows, .end_col = job.cols};
        job.context.tensor_scale = format->choose_tensor_scale(amax_of(&job, &all));
        tensor_fill(value.tensor_scale, job.context.tensor_scale);
    }
    job.visit = encode_block;
    job.key = key;
    visit_blocks(&job);
    return value;
}

/* ---- Decoding ---- */

static void decode_block(const block_job *job, const block *at)
{
    const quant_format *format = job->context.scheme->format;
    float scale = format->read_scale(at->scale) * job->context.tensor_scale;
    for (int64_t row = at->first_row; row < at->end_row; row++) {
        float *elements = job->elements + row * job->cols;
        const uint8_t *codes = job->codes + row * job->code_stride;
        for (int64_t col = at->first_col; col < at->end_col; col++) {
            uint8_t code = job->is_packed ? codes[col >> 1] >> 4 * (col & 1) & 0xF : codes[col];
            float value = job->code_values[code];
            elements[col] = format->scale_divides ? value / scale : value * scale;
        }
    }
}

static float code_value(const block_job *job, uint8_t code)
{
    if (job->context.scheme->dtype == AMP_INT8)
        return (int8_t)code;
    return job->is_packed ? e2m1_to_float(code) : float8_to_float(code, job->context.element);
}

/* A frozen layer decodes its weight for every matmul, so this case has a vector kernel. */
static bool cpu_kernel_takes(const amp_tensor *out, const quant_scheme *scheme)
{
    return scheme->dtype == AMP_INT8 && scheme->block_rows == 1 && out->dtype != AMP_FLOAT64 &&
           tensor_device(out) == device_host() && tensor_numel(out) > 0;
}

static amp_status decode_on_cpu(amp_tensor *out, const block_scaled *value)
{
    tensor_shape matrix = shape_as_rows(&value->shape);
    const dequantize_launch launch = {matrix.dims[0],
                                      matrix.dims[1],
                                      side_within(matrix.dims[1], value->scheme.block_cols),
                                      tensor_host_elements(value->codes, AMP_INT8),
                                      tensor_host_elements(value->scales, AMP_FLOAT32),
                                      tensor_buffer(out)};
    TRY(error_stuck());
    cpu_dequantize(&launch);
    return AMP_OK;
}

amp_status blocks_decode(amp_tensor *out, const block_scaled *value)
{
    TRY(error_stuck());
    if (cpu_kernel_takes(out, &value->scheme))
        return decode_on_cpu(out, value);
    bool is_direct = out->dtype == AMP_FLOAT32 && tensor_device(out) == device_host();
    amp_tensor *elements = is_direct ? out : tensor_new(device_host(), &value->shape, AMP_FLOAT32);
    block_job job = job_for(value, elements);
    const float *tensor_scale = value->scheme.format->choose_tensor_scale
                                    ? tensor_host_elements(value->tensor_scale, AMP_FLOAT32)
                                    : NULL;
    TRY(error_stuck());
    job.context.tensor_scale = tensor_scale ? *tensor_scale : 1;
    for (int32_t code = 0; code < BYTE_CODES; code++)
        job.code_values[code] = code_value(&job, (uint8_t)code);
    job.visit = decode_block;
    visit_blocks(&job);
    return is_direct ? AMP_OK : tensor_copy(out, elements);
}
