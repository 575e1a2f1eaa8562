/* Facts about element types. */
#ifndef AMPKIT_FORMATS_DTYPE_H
#define AMPKIT_FORMATS_DTYPE_H

#include "formats/float8.h"

#include <ampkit/dtype.h>

/* In order of promotion. */
typedef enum dtype_kind { KIND_BOOL, KIND_INTEGER, KIND_FLOATING } dtype_kind;

dtype_kind dtype_kind_of(amp_dtype dtype);

static inline int64_t dtype_bytes(amp_dtype dtype)
{
    return (int64_t)amp_dtype_size(dtype);
}

/* dtype_bytes() of a floating-point type, in a form that inner loops can fold. */
static inline int64_t float_bytes(amp_dtype dtype)
{
    if (dtype_is_float8(dtype))
        return 1;
    if (dtype == AMP_FLOAT64)
        return 8;
    return dtype == AMP_FLOAT32 ? 4 : 2;
}

/* A 16-bit floating-point type. */
bool dtype_is_low(amp_dtype dtype);

/* float32 or a 16-bit type: what fused casts to float8 read. */
static inline bool dtype_is_narrowable(amp_dtype dtype)
{
    return dtype == AMP_FLOAT32 || dtype == AMP_BFLOAT16 || dtype == AMP_FLOAT16;
}

/* The narrowest type that holds both. */
amp_dtype dtype_promote(amp_dtype a, amp_dtype b);

/* The type that arithmetic on `dtype` runs in: float32, float64 or int64. */
amp_dtype dtype_compute(amp_dtype dtype);

/* AMP_ERR_DTYPE unless `dtype` names a type. */
amp_status dtype_check(const char *call, amp_dtype dtype);

/* AMP_ERR_DTYPE unless it is one of the float8 types. */
amp_status dtype_check_float8(const char *call, amp_dtype dtype);

/* AMP_ERR_DTYPE unless a leaf of this type can have a gradient. */
amp_status dtype_check_trainable(const char *call, amp_dtype dtype);

#endif
