#include "io/format.h"

#include "base/memory.h"

#include <string.h>

enum { MAX_VALUES = 5 * 1000 * 1000 }; /* room for half a million matrices */

static const char *const names[] = {
    [AMP_FLOAT32] = "F32",
    [AMP_BFLOAT16] = "BF16",
    [AMP_FLOAT16] = "F16",
    [AMP_FLOAT64] = "F64",
    [AMP_INT64] = "I64",
    [AMP_BOOL] = "BOOL",
    [AMP_FLOAT8_E4M3FN] = "F8_E4M3",
    [AMP_FLOAT8_E5M2] = "F8_E5M2",
    [AMP_FLOAT8_E4M3FNUZ] = "F8_E4M3FNUZ",
    [AMP_FLOAT8_E5M2FNUZ] = "F8_E5M2FNUZ",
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

bool format_has_too_many_values(const char *json, int64_t length)
{
    int64_t values = 0;
    bool in_string = false;
    for (int64_t i = 0; i < length && values <= MAX_VALUES; i++) {
        if (json[i] == '\\')
            i++;
        else if (json[i] == '"')
            in_string = !in_string;
        else if (!in_string)
            values += json[i] == ',' || json[i] == '[' || json[i] == '{';
    }
    return values > MAX_VALUES;
}
