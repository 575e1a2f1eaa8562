#include "io/format.h"

#include "formats/dtype.h"

#include <string.h>

enum { MAX_VALUES = 5 * 1000 * 1000 }; /* room for half a million matrices */

amp_dtype format_dtype_named(const char *name)
{
    for (int32_t dtype = AMP_DTYPE_DEFAULT + 1; dtype < dtype_count; dtype++)
        if (strcmp(dtype_table[dtype].safetensors_name, name) == 0)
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
