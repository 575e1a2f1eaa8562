#include "device/labels.h"

#include "base/error.h"

#include <inttypes.h>

amp_status labels_check(const char *call, const int64_t *labels, int64_t count, int64_t classes,
                        int64_t ignored)
{
    for (int64_t i = 0; i < count; i++)
        if ((labels[i] < 0 || labels[i] >= classes) && labels[i] != ignored)
            return FAIL(AMP_ERR_INDEX,
                        "%s: label %" PRId64 " (at position %" PRId64
                        ") is out of range for %" PRId64 " classes",
                        call, labels[i], i, classes);
    return AMP_OK;
}
