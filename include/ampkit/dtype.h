/* Element types. */
#ifndef AMPKIT_DTYPE_H
#define AMPKIT_DTYPE_H

#include <ampkit/core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum amp_dtype {
    AMP_DTYPE_DEFAULT = 0, /* unspecified: each call documents its default */
    AMP_FLOAT32 = 1,
    AMP_BFLOAT16 = 2,
    AMP_FLOAT16 = 3,
    AMP_FLOAT64 = 4,
    AMP_INT64 = 5,
    AMP_BOOL = 6, /* one byte, 0 or 1 */
    /* Float8 is for storage: tensors of it can be cast, viewed and saved, and multiplied
     * by float8.h. The "fnuz" pair has one NaN, and neither inf nor -0. */
    AMP_FLOAT8_E4M3FN = 7,    /* up to 448, with no inf */
    AMP_FLOAT8_E5M2 = 8,      /* up to 57344 */
    AMP_FLOAT8_E4M3FNUZ = 9,  /* up to 240 */
    AMP_FLOAT8_E5M2FNUZ = 10, /* up to 57344 */
    /* Casts to these, and arithmetic on them, wrap around. */
    AMP_INT8 = 11,
    AMP_UINT8 = 12,
    AMP_INT16 = 13,
    AMP_UINT16 = 14,
    AMP_INT32 = 15,
    AMP_UINT32 = 16,
    /* The microscaling formats' types are for storage too. */
    AMP_FLOAT8_E8M0FNU = 17,  /* a power of two from 2^-127 to 2^127, or NaN */
    AMP_FLOAT4_E2M1FN_X2 = 18 /* two values up to 6 in a byte, the first in the low bits */
} amp_dtype;

/* "float32", "bfloat16" and so on, or "unknown". A static string. */
AMP_API const char *amp_dtype_name(amp_dtype dtype);

/* Bytes per element, or 0 for a value that names no type. */
AMP_API size_t amp_dtype_size(amp_dtype dtype);

/* Whether `dtype` is a floating-point type. */
AMP_API bool amp_dtype_is_floating(amp_dtype dtype);

/* The range and precision of a dtype. The struct's layout is fixed. */
typedef struct amp_dtype_limits {
    int32_t bits;           /* of one value; an element of a packed type has several */
    double lowest, max;     /* finite; int64's max is rounded to 2^63 */
    double min_normal, eps; /* 0 unless it is floating-point; eps is the spacing above 1 */
} amp_dtype_limits;

/* A type's range and precision. AMP_ERR_DTYPE for a value that names no type. */
AMP_API amp_status amp_dtype_get_limits(amp_dtype dtype, amp_dtype_limits *limits);

#ifdef __cplusplus
}
#endif

#endif
