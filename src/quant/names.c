#include "quant/names.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

int32_t name_find(const char *call, const char *kind, const char *name,
                  const char *(*name_of)(int32_t index))
{
    if (require_pointer(name, call, "the name") != AMP_OK)
        return -1;
    for (int32_t i = 0; name_of(i); i++)
        if (strcmp(name, name_of(i)) == 0)
            return i;
    char known[160] = "";
    for (int32_t i = 0; name_of(i); i++) {
        size_t used = strlen(known);
        const char *joint = name_of(i + 1) ? ", " : " and ";
        snprintf(known + used, sizeof known - used, "%s%s", i == 0 ? "" : joint, name_of(i));
    }
    error_record(AMP_ERR_ARGUMENT, "%s: \"%.64s\" is no %s; there are %s", call, name, kind, known);
    return -1;
}
