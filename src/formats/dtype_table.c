/* Every element type: its conversions, and its row. */
#include "base/memory.h"
#include "formats/dlpack_layout.h"
#include "formats/dtype.h"
#include "formats/microscaling.h"

#include <ampkit/backend.h>

#include <float.h>

/* Toward zero. What C leaves undefined saturates, and NaN gives 0. */
static int64_t truncated(double value)
{
    if (fabs(value) < 0x1p63)
        return (int64_t)value;
    if (isnan(value))
        return 0;
    return value > 0 ? INT64_MAX : INT64_MIN;
}

/* Defines name_to_wide() and name_from_wide(), from expressions in `code` and in `value`. */
#define CONVERSIONS(name, type, wide, wide_type, decoded, encoded)                                 \
    static void name##_to_##wide(wide_type dst[], const void *src, int64_t count)                  \
    {                                                                                              \
        for (int64_t i = 0; i < count; i++) {                                                      \
            type code = ((const type *)src)[i];                                                    \
            dst[i] = (wide_type)(decoded);                                                         \
        }                                                                                          \
    }                                                                                              \
    static void name##_from_##wide(void *dst, const wide_type src[], int64_t count)                \
    {                                                                                              \
        for (int64_t i = 0; i < count; i++) {                                                      \
            wide_type value = src[i];                                                              \
            ((type *)dst)[i] = (type)(encoded);                                                    \
        }                                                                                          \
    }

#define REAL(name, type, decoded, encoded)                                                         \
    CONVERSIONS(name, type, float64, double, decoded, encoded)
#define FLOAT8(name, dtype)                                                                        \
    REAL(name, uint8_t, float8_to_float(code, float8_format_of(dtype)),                            \
         float8_from_float(float_round_to_odd(value), float8_format_of(dtype)))
#define INTEGER(name, type)                                                                        \
    REAL(name, type, code, truncated(value))                                                       \
    CONVERSIONS(name, type, int64, int64_t, code, value)

REAL(float64, double, code, value)
REAL(float32, float, code, value)
REAL(bfloat16, uint16_t, bf16_to_float(code), bf16_from_float(float_round_to_odd(value)))
REAL(float16, uint16_t, f16_to_float(code), f16_from_float(float_round_to_odd(value)))
REAL(float8_e8m0fnu, uint8_t, e8m0_to_float(code), e8m0_from_float(float_round_to_odd(value)))
REAL(boolean, uint8_t, code != 0, value != 0)
FLOAT8(float8_e4m3fn, AMP_FLOAT8_E4M3FN)
FLOAT8(float8_e5m2, AMP_FLOAT8_E5M2)
FLOAT8(float8_e4m3fnuz, AMP_FLOAT8_E4M3FNUZ)
FLOAT8(float8_e5m2fnuz, AMP_FLOAT8_E5M2FNUZ)
INTEGER(int64, int64_t)
INTEGER(int32, int32_t)
INTEGER(int16, int16_t)
INTEGER(int8, int8_t)
INTEGER(uint32, uint32_t)
INTEGER(uint16, uint16_t)
INTEGER(uint8, uint8_t)

static void float4_e2m1fn_x2_to_float64(double *dst, const void *src, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        dst[i] = e2m1_to_float((uint8_t)(((const uint8_t *)src)[i / 2] >> i % 2 * 4));
}

static void float4_e2m1fn_x2_from_float64(void *dst, const double *src, int64_t count)
{
    for (int64_t i = 0; i + 1 < count; i += 2)
        ((uint8_t *)dst)[i / 2] = (uint8_t)(e2m1_from_float(float_round_to_odd(src[i])) |
                                            e2m1_from_float(float_round_to_odd(src[i + 1])) << 4);
}

#define ROW(type, value_bits, values, safetensors, dlpack)                                         \
    .name = #type, .bits = (value_bits), .lanes = (values), .safetensors_name = (safetensors),     \
    .dlpack_code = (dlpack), .to_float64 = type##_to_float64, .from_float64 = type##_from_float64

#define FLOATING(fraction, least_normal, largest)                                                  \
    .kind = KIND_FLOATING, .fraction_bits = (fraction), .min_normal = (least_normal),              \
    .lowest = -(largest), .max = (largest)

#define INTEGER_ROW(type, value_bits, least, largest, safetensors, flag)                           \
    {                                                                                              \
        ROW(type, value_bits, 1, safetensors, (least) < 0 ? DL_INT : DL_UINT),                     \
            .kind = KIND_INTEGER, .lowest = (double)(least), .max = (double)(largest),             \
            .to_int64 = type##_to_int64, .from_int64 = type##_from_int64, .backend_flag = (flag)   \
    }

#define STORAGE_ONLY(flag) .storage_only = true, .backend_flag = (flag)
#define NARROW AMP_BACKEND_NARROW_INTEGERS

const dtype_traits dtype_table[] = {
    [AMP_DTYPE_DEFAULT] = {.name = "unknown"},
    [AMP_FLOAT64] = {ROW(float64, 64, 1, "F64", DL_FLOAT), FLOATING(52, DBL_MIN, DBL_MAX)},
    [AMP_FLOAT32] = {ROW(float32, 32, 1, "F32", DL_FLOAT), FLOATING(23, FLT_MIN, FLT_MAX)},
    [AMP_BFLOAT16] = {ROW(bfloat16, 16, 1, "BF16", DL_BFLOAT), FLOATING(7, FLT_MIN, 0x1.FEp127)},
    [AMP_FLOAT16] = {ROW(float16, 16, 1, "F16", DL_FLOAT), FLOATING(10, 0x1p-14, 65504)},

    [AMP_FLOAT8_E4M3FN] = {ROW(float8_e4m3fn, 8, 1, "F8_E4M3", DL_E4M3FN), FLOATING(3, 0x1p-6, 448),
                           STORAGE_ONLY(AMP_BACKEND_FLOAT8)},
    [AMP_FLOAT8_E5M2] = {ROW(float8_e5m2, 8, 1, "F8_E5M2", DL_E5M2), FLOATING(2, 0x1p-14, 57344),
                         STORAGE_ONLY(AMP_BACKEND_FLOAT8)},
    [AMP_FLOAT8_E4M3FNUZ] = {ROW(float8_e4m3fnuz, 8, 1, "F8_E4M3FNUZ", DL_E4M3FNUZ),
                             FLOATING(3, 0x1p-7, 240), STORAGE_ONLY(AMP_BACKEND_FLOAT8)},
    [AMP_FLOAT8_E5M2FNUZ] = {ROW(float8_e5m2fnuz, 8, 1, "F8_E5M2FNUZ", DL_E5M2FNUZ),
                             FLOATING(2, 0x1p-15, 57344), STORAGE_ONLY(AMP_BACKEND_FLOAT8)},
    [AMP_FLOAT8_E8M0FNU] = {ROW(float8_e8m0fnu, 8, 1, "F8_E8M0", DL_E8M0FNU), .kind = KIND_FLOATING,
                            .min_normal = 0x1p-127, .lowest = 0x1p-127, .max = 0x1p127,
                            STORAGE_ONLY(AMP_BACKEND_MICROSCALING)},
    [AMP_FLOAT4_E2M1FN_X2] = {ROW(float4_e2m1fn_x2, 4, 2, "F4", DL_E2M1FN), FLOATING(1, 1, 6),
                              STORAGE_ONLY(AMP_BACKEND_MICROSCALING)},

    [AMP_INT64] = INTEGER_ROW(int64, 64, INT64_MIN, INT64_MAX, "I64", 0),
    [AMP_INT32] = INTEGER_ROW(int32, 32, INT32_MIN, INT32_MAX, "I32", NARROW),
    [AMP_INT16] = INTEGER_ROW(int16, 16, INT16_MIN, INT16_MAX, "I16", NARROW),
    [AMP_INT8] = INTEGER_ROW(int8, 8, INT8_MIN, INT8_MAX, "I8", NARROW),
    [AMP_UINT32] = INTEGER_ROW(uint32, 32, 0, UINT32_MAX, "U32", NARROW),
    [AMP_UINT16] = INTEGER_ROW(uint16, 16, 0, UINT16_MAX, "U16", NARROW),
    [AMP_UINT8] = INTEGER_ROW(uint8, 8, 0, UINT8_MAX, "U8", NARROW),
    [AMP_BOOL] = {.name = "bool",
                  .bits = 8,
                  .lanes = 1,
                  .kind = KIND_BOOL,
                  .max = 1,
                  .to_float64 = boolean_to_float64,
                  .from_float64 = boolean_from_float64,
                  .safetensors_name = "BOOL",
                  .dlpack_code = DL_BOOL},
};

const int32_t dtype_count = COUNT_OF(dtype_table);
