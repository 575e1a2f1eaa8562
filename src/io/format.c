#include "io/format.h"

#include "base/memory.h"

#include <string.h>

static const char *const names[] = {
    [AMP_FLOAT32] = "F32", [AMP_BFLOAT16] = "BF16", [AMP_FLOAT16] = "F16",
    [AMP_FLOAT64] = "F64", [AMP_INT64] = "I64",     [AMP_BOOL] = "BOOL",
};

const char *format_dtype_name(amp_dtype dtype)
{
    return (uint32_t)dtype < (uint32_t)COUNT_OF(names) ? names[dtype] : NULL;
}

amp_dtype format_dtype_named(const char *name)
{
    for (int32_t dtype = 0; dtype < COUNT_OF(names); dtype++)
        if (names[dtype] && strcmp(names[dtype], name) == 0)
            return (amp_dtype)dtype;
    return AMP_DTYPE_DEFAULT;
}
