/* Quantizing and dequantizing whole tensors. */
#include "quant/value.h"

#include "base/options.h"
#include "quant/blocks.h"
#include "tensor/create.h"
#include "tensor/launch.h"

#include <ampkit/autograd.h>
#include <ampkit/float8.h>

block_scaled quantize(amp_tensor *x, const quant_scheme *scheme)
{
    if (error_stuck() != AMP_OK)
        return (block_scaled){0};
    if (!scales_broadcast(scheme))
        return blocks_encode(x, scheme, NULL);
    amp_float8_quantize_options options = {sizeof options, scheme->block_rows, scheme->block_cols,
                                           scheme->dtype, scheme->power_of_two_scales};
    block_scaled value = {*scheme, *tensor_shape_of(x), .tensor_scale = amp_none()};
    value.codes = amp_float8_quantize(x, &options, &value.scales);
    return value;
}

/* ---- amp_quantize() ---- */

#define QUANTIZE "quantize"

enum { THE_FORMATS = -1 };

static const amp_quantize_options defaults = {
    .format = "float8", .block_rows = THE_FORMATS, .block_cols = THE_FORMATS};

void amp_quantize_options_init(amp_quantize_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

static amp_status read_scheme(quant_scheme *scheme, const amp_quantize_options *theirs)
{
    amp_quantize_options given = defaults;
    TRY(sized_read(QUANTIZE, &given, sizeof given, theirs));
    const quant_format *format = quant_format_named(QUANTIZE, given.format);
    if (!format)
        return AMP_ERR_ARGUMENT;
    *scheme = (quant_scheme){
        .format = format,
        .dtype = given.dtype == AMP_DTYPE_DEFAULT ? format->code_dtypes[0] : given.dtype,
        .block_rows = given.block_rows == THE_FORMATS ? format->block_rows : given.block_rows,
        .block_cols = given.block_cols == THE_FORMATS ? format->block_cols : given.block_cols,
        .scale_mode = given.scale_mode,
        .power_of_two_scales = given.power_of_two_scales};
    return quant_scheme_check(QUANTIZE, scheme);
}

static amp_status quantize_as_asked(amp_quantized *result, amp_tensor *x,
                                    const amp_quantize_options *options)
{
    quant_scheme scheme;
    TRY(tensor_require(x, QUANTIZE, "x"));
    TRY(tensor_check_current(x, QUANTIZE));
    TRY(read_scheme(&scheme, options));
    if (!amp_dtype_is_floating(x->dtype) || dtype_is_packed(x->dtype))
        return FAIL(AMP_ERR_DTYPE, QUANTIZE ": x must be floating-point and not packed, but is %s",
                    amp_dtype_name(x->dtype));
    block_scaled value = quantize(amp_detach(x), &scheme);
    TRY(error_stuck());
    *result = (amp_quantized){.format = scheme.format->name,
                              .codes = amp_retain(value.codes),
                              .scales = amp_retain(value.scales),
                              .tensor_scale = amp_retain(value.tensor_scale),
                              .block_rows = scheme.block_rows,
                              .block_cols = scheme.block_cols,
                              .cols = shape_as_rows(&value.shape).dims[1]};
    return AMP_OK;
}

amp_status amp_quantize(amp_tensor *x, const amp_quantize_options *options, amp_quantized *result,
                        size_t size)
{
    amp_quantized ours = {0};
    TRY(sized_write(QUANTIZE, result, size, &ours, sizeof ours));
    if (size < sizeof ours)
        return FAIL(AMP_ERR_ARGUMENT, QUANTIZE ": the result's size is too small");
    TRY(error_stuck());
    amp_scope scope = amp_scope_begin();
    quantize_as_asked(&ours, x, options);
    TRY(scope_close(scope));
    ours.codes = scope_adopt(ours.codes);
    ours.scales = scope_adopt(ours.scales);
    ours.tensor_scale = scope_adopt(ours.tensor_scale);
    TRY(error_stuck());
    return sized_write(QUANTIZE, result, size, &ours, sizeof ours);
}

/* ---- amp_dequantize(), whose parts may have come from a file ---- */

#define DEQUANTIZE "dequantize"

static amp_status check_part(const char *name, const amp_tensor *part, amp_dtype dtype,
                             tensor_shape shape)
{
    TRY(tensor_require(part, DEQUANTIZE, name));
    if (part->dtype != dtype)
        return FAIL(AMP_ERR_DTYPE, DEQUANTIZE ": %s must be %s, not %s", name,
                    amp_dtype_name(dtype), amp_dtype_name(part->dtype));
    if (!shape_equal(tensor_shape_of(part), &shape))
        return FAIL(AMP_ERR_SHAPE, DEQUANTIZE ": %s must have shape %s, not %s", name,
                    SHAPE_TEXT(&shape), SHAPE_TEXT(tensor_shape_of(part)));
    return tensor_check_current(part, DEQUANTIZE);
}

static amp_status check_parts(const block_scaled *value)
{
    const quant_scheme *scheme = &value->scheme;
    TRY(shape_check(DEQUANTIZE, &value->shape));
    TRY(check_part("the codes", value->codes, value->codes->dtype,
                   blocks_codes_shape(&value->shape, scheme)));
    TRY(check_part("the scales", value->scales, scheme->format->scale_dtype,
                   blocks_scales_shape(&value->shape, scheme)));
    if (scheme->format->choose_tensor_scale)
        return check_part("the tensor's scale", value->tensor_scale, AMP_FLOAT32,
                          (tensor_shape){0});
    if (value->tensor_scale && !amp_is_none(value->tensor_scale))
        return FAIL(AMP_ERR_ARGUMENT, DEQUANTIZE ": %s has no scale for the whole tensor",
                    scheme->format->name);
    return AMP_OK;
}

amp_status block_scaled_read(block_scaled *value, const amp_quantized *theirs)
{
    amp_quantized given = {0};
    TRY(require_pointer(theirs, DEQUANTIZE, "the value"));
    TRY(sized_read(DEQUANTIZE, &given, sizeof given, theirs));
    TRY(tensor_require(given.codes, DEQUANTIZE, "the codes"));
    const quant_format *format = quant_format_named(DEQUANTIZE, given.format);
    if (!format)
        return AMP_ERR_ARGUMENT;
    *value = (block_scaled){
        {format, given.codes->dtype, given.block_rows, .block_cols = given.block_cols},
        *tensor_shape_of(given.codes),
        given.codes,
        given.scales,
        given.tensor_scale};
    if (value->shape.ndim > 0)
        value->shape.dims[value->shape.ndim - 1] = given.cols;
    /* A device with no float8 storage holds those codes in bfloat16. */
    if (given.codes->dtype == AMP_BFLOAT16 && scales_broadcast(&value->scheme))
        value->scheme.dtype = format->code_dtypes[0];
    TRY(quant_scheme_check(DEQUANTIZE, &value->scheme));
    return check_parts(value);
}

amp_tensor *dequantize(const block_scaled *value, amp_dtype dtype)
{
    device *where = tensor_device(value->codes);
    if (!amp_dtype_is_floating(dtype) || dtype_is_storage_only(dtype))
        return FAIL_NULL(AMP_ERR_DTYPE,
                         DEQUANTIZE ": the result must have 16 bits or more of floating point, "
                                    "and cannot be %s",
                         amp_dtype_name(dtype));
    if (tensor_check_dtype(DEQUANTIZE, where, dtype) != AMP_OK)
        return NULL;
    amp_tensor *result = tensor_new(where, &value->shape, dtype);
    if (!result)
        return NULL;
    if (!scales_broadcast(&value->scheme))
        return blocks_decode(result, value) == AMP_OK ? result : NULL;
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_div(&p, 0, 1));
    tensor_run(&p, AMP_FLOAT32, TENSORS(value->codes, tensor_on(value->scales, where)), &result);
    return result;
}

amp_tensor *amp_dequantize(const amp_quantized *value, amp_dtype dtype)
{
    block_scaled ours;
    if (error_stuck() != AMP_OK || block_scaled_read(&ours, value) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, dequantize(&ours, dtype == AMP_DTYPE_DEFAULT ? AMP_FLOAT32 : dtype));
}
