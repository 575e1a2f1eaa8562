#include "raw/host_view.h"

#include "base/error.h"
#include "raw/host_array.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_empty(host_view view)
{
    for (int32_t d = 0; d < view.ndim; d++)
        if (view.shape[d] == 0)
            return true;
    return false;
}

/* How many elements lie from the first to the last. False if that or their count overflows. */
static bool find_reach(host_view view, int64_t *reach)
{
    int64_t count = 1, span = 0;
    *reach = 1;
    for (int32_t d = 0; d < view.ndim; d++)
        if (view.strides[d] == INT64_MIN || __builtin_mul_overflow(count, view.shape[d], &count) ||
            __builtin_mul_overflow(view.shape[d] - 1, llabs(view.strides[d]), &span) ||
            __builtin_add_overflow(*reach, span, reach))
            return false;
    return true;
}

amp_status host_view_check(const char *call, const char *name, host_view view)
{
    for (int32_t d = 0; d < view.ndim; d++)
        if (view.shape[d] < 0)
            return FAIL(AMP_ERR_SHAPE, "%s: %s has a side of %" PRId64, call, name, view.shape[d]);
    int64_t reach = 0;
    if (!is_empty(view) && !find_reach(view, &reach))
        return FAIL(AMP_ERR_SHAPE, "%s: the size of %s overflows with its strides", call, name);
    return host_array_check(call, name, (amp_array){view.data, view.dtype, reach});
}

bool host_view_overlaps_itself(host_view view)
{
    if (is_empty(view))
        return false;
    /* Each dimension must step over all that the finer ones reach. */
    for (int32_t d = 0; d < view.ndim; d++) {
        int64_t step = llabs(view.strides[d]), reach = 1;
        for (int32_t other = 0; other < view.ndim; other++)
            if (other != d && llabs(view.strides[other]) <= step)
                reach += (view.shape[other] - 1) * llabs(view.strides[other]);
        if (view.shape[d] > 1 && step < reach)
            return true;
    }
    return false;
}
