#include "formats/dtype.h"

#include "base/error.h"
#include "base/memory.h"

typedef struct dtype_facts {
    const char *name;
    size_t size;
    dtype_kind kind;
} dtype_facts;

static const dtype_facts facts[] = {
    [AMP_DTYPE_DEFAULT] = {"unknown", 0, KIND_BOOL},
    [AMP_FLOAT32] = {"float32", 4, KIND_FLOATING},
    [AMP_BFLOAT16] = {"bfloat16", 2, KIND_FLOATING},
    [AMP_FLOAT16] = {"float16", 2, KIND_FLOATING},
    [AMP_FLOAT64] = {"float64", 8, KIND_FLOATING},
    [AMP_INT64] = {"int64", 8, KIND_INTEGER},
    [AMP_BOOL] = {"bool", 1, KIND_BOOL},
    [AMP_FLOAT8_E4M3FN] = {"float8_e4m3fn", 1, KIND_FLOATING},
    [AMP_FLOAT8_E5M2] = {"float8_e5m2", 1, KIND_FLOATING},
    [AMP_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", 1, KIND_FLOATING},
    [AMP_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", 1, KIND_FLOATING},
};

static const dtype_facts *facts_of(amp_dtype dtype)
{
    return &facts[(uint32_t)dtype < (uint32_t)COUNT_OF(facts) ? dtype : AMP_DTYPE_DEFAULT];
}

const char *amp_dtype_name(amp_dtype dtype)
{
    return facts_of(dtype)->name;
}

size_t amp_dtype_size(amp_dtype dtype)
{
    return facts_of(dtype)->size;
}

bool amp_dtype_is_floating(amp_dtype dtype)
{
    return facts_of(dtype)->kind == KIND_FLOATING;
}

dtype_kind dtype_kind_of(amp_dtype dtype)
{
    return facts_of(dtype)->kind;
}

bool dtype_is_low(amp_dtype dtype)
{
    return amp_dtype_is_floating(dtype) && amp_dtype_size(dtype) == sizeof(uint16_t);
}

amp_dtype dtype_promote(amp_dtype a, amp_dtype b)
{
    if (dtype_kind_of(a) != dtype_kind_of(b))
        return dtype_kind_of(a) > dtype_kind_of(b) ? a : b;
    if (a != b && amp_dtype_is_floating(a) && amp_dtype_size(a) == amp_dtype_size(b))
        return AMP_FLOAT32;
    return amp_dtype_size(a) >= amp_dtype_size(b) ? a : b;
}

amp_dtype dtype_compute(amp_dtype dtype)
{
    if (!amp_dtype_is_floating(dtype))
        return AMP_INT64;
    return dtype == AMP_FLOAT64 ? AMP_FLOAT64 : AMP_FLOAT32;
}

amp_status dtype_check(const char *call, amp_dtype dtype)
{
    if (amp_dtype_size(dtype) == 0)
        return FAIL(AMP_ERR_DTYPE, "%s: %d is not an element type", call, (int)dtype);
    return AMP_OK;
}

amp_status dtype_check_float8(const char *call, amp_dtype dtype)
{
    if (!dtype_is_float8(dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: the target must be a float8 type, not %s", call,
                    amp_dtype_name(dtype));
    return AMP_OK;
}

amp_status dtype_check_trainable(const char *call, amp_dtype dtype)
{
    if (!amp_dtype_is_floating(dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: only floating-point tensors have gradients, not %s", call,
                    amp_dtype_name(dtype));
    if (dtype_is_float8(dtype))
        return FAIL(AMP_ERR_DTYPE,
                    "%s: a %s tensor cannot be trained; keep it wider, and convert the model's "
                    "linear layers to float8 instead",
                    call, amp_dtype_name(dtype));
    return AMP_OK;
}
