/* The rules for MXFP8's and NVFP4's scales are torchao's, bit for bit. */
#include "quant/format.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/microscaling.h"
#include "quant/names.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#define E2M1_MAX 6.0F

float8_format element_format_of(amp_dtype dtype)
{
    if (dtype == AMP_INT8)
        return (float8_format){.max = INT8_MAX, .limit = INT8_MAX};
    if (dtype_is_packed(dtype))
        return (float8_format){.mantissa_bits = 1, .bias = 1, .max = E2M1_MAX, .limit = E2M1_MAX};
    return float8_format_with(dtype, true);
}

/* ---- Float8 ---- */

static float choose_float32_scale(const scale_context *context, float amax, void *scale)
{
    return *(float *)scale =
               float8_scale_for(amax, context->element, context->scheme->power_of_two_scales);
}

static float read_float32_scale(const void *scale)
{
    return *(const float *)scale;
}

/* ---- MXFP8 ---- */

enum { E8M0_BIAS = 127, E8M0_LARGEST = 254, FLOAT_FRACTION_BITS = 23 };

static float choose_rceil_scale(float amax, float8_format element, uint8_t *code)
{
    /* The logarithm is rounded to float32, so a hair above a power of two counts as that power. */
    float exponent = ceilf((float)log2((double)(amax / element.max)));
    *code = (uint8_t)fminf(fmaxf(exponent + E8M0_BIAS, 0), E8M0_LARGEST);
    return *code == 0 ? 1 : ldexpf(1, E8M0_BIAS - *code);
}

/* The other modes differ in what they add to the fraction of amax before they drop it. */
static float choose_truncated_scale(float amax, float8_format element, amp_scale_mode mode,
                                    uint8_t *code)
{
    const uint32_t one = 1U << FLOAT_FRACTION_BITS;
    const uint32_t addends[] = {[AMP_SCALE_FLOOR] = 0,
                                [AMP_SCALE_CEIL] = one - 1,
                                [AMP_SCALE_EVEN] = one >> (element.mantissa_bits + 1)};
    int32_t biased =
        (int32_t)((float_bits(amax) + addends[mode]) >> FLOAT_FRACTION_BITS) - ilogbf(element.max);
    *code = (uint8_t)(biased < 0 ? 0 : biased);
    return ldexpf(1, E8M0_BIAS - (biased < 1 ? 1 : biased));
}

/* An inf gets the largest code, and a scale by which that overflows float32 again. */
static float choose_e8m0_scale(const scale_context *context, float amax, void *scale)
{
    amp_scale_mode mode = context->scheme->scale_mode;
    if (isnan(amax)) {
        *(uint8_t *)scale = E8M0_NAN;
        return mode == AMP_SCALE_RCEIL ? NAN : 0;
    }
    return mode == AMP_SCALE_RCEIL ? choose_rceil_scale(amax, context->element, scale)
                                   : choose_truncated_scale(amax, context->element, mode, scale);
}

static float read_e8m0_scale(const void *scale)
{
    return e8m0_to_float(*(const uint8_t *)scale);
}

/* ---- NVFP4 ---- */

static float choose_nvfp4_tensor_scale(float amax)
{
    const float least = 0x1p-120F; /* which keeps every block's factor finite, for zeros too */
    float scale = amax / (float8_format_of(AMP_FLOAT8_E4M3FN).max * E2M1_MAX);
    return scale < least ? least : scale;
}

static float read_e4m3_scale(const void *scale)
{
    return float8_to_float(*(const uint8_t *)scale, float8_format_of(AMP_FLOAT8_E4M3FN));
}

static float choose_e4m3_scale(const scale_context *context, float amax, void *scale)
{
    float8_format e4m3 = float8_format_with(AMP_FLOAT8_E4M3FN, true);
    float wanted = amax / E2M1_MAX / context->tensor_scale, least = float8_min_normal(e4m3);
    *(uint8_t *)scale = float8_from_float(wanted < least ? least : wanted, e4m3);
    return 1 / context->tensor_scale / read_e4m3_scale(scale);
}

/* ---- int8 ---- */

/* An inf or a NaN becomes the scale, and the block's codes 0. */
static float choose_int8_scale(const scale_context *context, float amax, void *scale)
{
    float wanted = amax / context->element.max;
    if (wanted < FLT_MIN) /* whose inverse is finite */
        wanted = FLT_MIN;
    if (isfinite(wanted) && isinf(wanted * context->element.max))
        wanted = nextafterf(wanted, 0);
    *(float *)scale = wanted;
    return 1 / wanted;
}

/* ---- The table ---- */

const quant_format quant_formats[FORMAT_COUNT] = {
    [FORMAT_FLOAT8] = {.name = "float8",
                       .code_dtypes = {AMP_FLOAT8_E4M3FN, AMP_FLOAT8_E5M2, AMP_FLOAT8_E4M3FNUZ,
                                       AMP_FLOAT8_E5M2FNUZ},
                       .scale_dtype = AMP_FLOAT32,
                       .scale_divides = true,
                       .choose_scale = choose_float32_scale,
                       .read_scale = read_float32_scale},
    [FORMAT_MXFP8] = {.name = "mxfp8",
                      .code_dtypes = {AMP_FLOAT8_E4M3FN, AMP_FLOAT8_E5M2},
                      .scale_dtype = AMP_FLOAT8_E8M0FNU,
                      .block_rows = 1,
                      .block_cols = 32,
                      .choose_scale = choose_e8m0_scale,
                      .read_scale = read_e8m0_scale},
    [FORMAT_NVFP4] = {.name = "nvfp4",
                      .code_dtypes = {AMP_FLOAT4_E2M1FN_X2},
                      .scale_dtype = AMP_FLOAT8_E4M3FN,
                      .block_rows = 1,
                      .block_cols = 16,
                      .choose_scale = choose_e4m3_scale,
                      .read_scale = read_e4m3_scale,
                      .choose_tensor_scale = choose_nvfp4_tensor_scale},
    [FORMAT_INT8] = {.name = "int8",
                     .code_dtypes = {AMP_INT8},
                     .scale_dtype = AMP_FLOAT32,
                     .block_rows = 1,
                     .block_cols = 32,
                     .choose_scale = choose_int8_scale,
                     .read_scale = read_float32_scale},
};

static const char *format_name(int32_t index)
{
    return index < FORMAT_COUNT ? quant_formats[index].name : NULL;
}

const quant_format *quant_format_named(const char *call, const char *name)
{
    int32_t index = name_find(call, "format", name, format_name);
    return index < 0 ? NULL : &quant_formats[index];
}

static bool has_codes_of(const quant_format *format, amp_dtype dtype)
{
    for (int32_t i = 0; i < COUNT_OF(format->code_dtypes) && format->code_dtypes[i]; i++)
        if (format->code_dtypes[i] == dtype)
            return true;
    return false;
}

amp_status quant_scheme_check(const char *call, const quant_scheme *scheme)
{
    const quant_format *format = scheme->format;
    if (!has_codes_of(format, scheme->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: %s has no codes of %s", call, format->name,
                    amp_dtype_name(scheme->dtype));
    if (scheme->block_rows < 0 || scheme->block_cols < 0)
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: the block is %" PRId64 " by %" PRId64
                    "; each side must be positive, or 0 for all",
                    call, scheme->block_rows, scheme->block_cols);
    if ((uint32_t)scheme->scale_mode > AMP_SCALE_EVEN)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %d is not a scale mode", call, (int)scheme->scale_mode);
    if (scheme->scale_mode != AMP_SCALE_RCEIL && format->scale_dtype != AMP_FLOAT8_E8M0FNU)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %s has no scale modes", call, format->name);
    if (scheme->power_of_two_scales && !format->scale_divides)
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: only float8's scales can be rounded to powers of two, and not those of %s",
                    call, format->name);
    return AMP_OK;
}
