/* Facts about element types. */
#ifndef AMPKIT_FORMATS_DTYPE_H
#define AMPKIT_FORMATS_DTYPE_H

#include "formats/float8.h"

#include <ampkit/dtype.h>

/* In order of promotion. */
typedef enum dtype_kind { KIND_BOOL, KIND_INTEGER, KIND_FLOATING } dtype_kind;

typedef struct dtype_traits { // NOLINT(clang-analyzer-optin.performance.Padding): one small table
    const char *name;
    int32_t bits;  /* of a value */
    int32_t lanes; /* values in an element; above 1 the type is "packed" */
    dtype_kind kind;
    double lowest, max;
    double min_normal;
    int32_t fraction_bits;
    bool storage_only;     /* ops do no arithmetic on it */
    uint64_t backend_flag; /* what a back end needs for its kernels to be given it, or 0 */

    /* `count` is of values. They go through float64 so that every cast rounds once, and between
     * integer types, which alone have the second pair, through int64. */
    void (*to_float64)(double *dst, const void *src, int64_t count);
    void (*from_float64)(void *dst, const double *src, int64_t count);
    void (*to_int64)(int64_t *dst, const void *src, int64_t count);
    void (*from_int64)(void *dst, const int64_t *src, int64_t count);

    const char *safetensors_name;
    uint8_t dlpack_code;
} dtype_traits;

/* Indexed by amp_dtype. The first row stands for no type, and is all zeros but for its name. */
extern const dtype_traits dtype_table[];
extern const int32_t dtype_count;

static inline const dtype_traits *dtype_traits_of(amp_dtype dtype)
{
    return &dtype_table[(uint32_t)dtype < (uint32_t)dtype_count ? dtype : AMP_DTYPE_DEFAULT];
}

static inline dtype_kind dtype_kind_of(amp_dtype dtype)
{
    return dtype_traits_of(dtype)->kind;
}

static inline bool dtype_is_integer(amp_dtype dtype)
{
    return dtype_kind_of(dtype) == KIND_INTEGER;
}

static inline bool dtype_is_packed(amp_dtype dtype)
{
    return dtype_traits_of(dtype)->lanes > 1;
}

static inline bool dtype_is_storage_only(amp_dtype dtype)
{
    return dtype_traits_of(dtype)->storage_only;
}

/* Converts `count` values between any two types: the reference for the vector kernels. */
void dtype_convert(void *dst, amp_dtype dst_dtype, const void *src, amp_dtype src_dtype,
                   int64_t count);

static inline int64_t dtype_bytes(amp_dtype dtype)
{
    return (int64_t)amp_dtype_size(dtype);
}

/* dtype_bytes() of a floating-point type that matmuls take, in a form that inner loops can fold. */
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

/* float32 or a 16-bit type: the inputs that fused casts to float8 accept. */
#define EACH_FLOAT8_SOURCE_DTYPE(X) X(AMP_FLOAT32) X(AMP_BFLOAT16) X(AMP_FLOAT16)

static inline bool dtype_can_cast_to_float8(amp_dtype dtype)
{
#define OR_IS(source) || dtype == (source)
    return false EACH_FLOAT8_SOURCE_DTYPE(OR_IS);
#undef OR_IS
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
