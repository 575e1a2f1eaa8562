#include "raw/host_array.h"

#include "base/error.h"
#include "formats/dtype.h"

#include <inttypes.h>
#include <stdlib.h>

amp_status host_array_check_unaligned(const char *call, const char *name, amp_array array)
{
    if (amp_dtype_size(array.dtype) == 0)
        return FAIL(AMP_ERR_DTYPE, "%s: the dtype of %s, %d, is not an element type", call, name,
                    (int)array.dtype);
    if (array.count < 0 || array.count > INT64_MAX / dtype_bytes(array.dtype))
        return FAIL(AMP_ERR_SHAPE, "%s: %s cannot have %" PRId64 " elements", call, name,
                    array.count);
    if (array.count > 0 && !array.data)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %s is NULL", call, name);
    return AMP_OK;
}

amp_status host_array_check(const char *call, const char *name, amp_array array)
{
    TRY(host_array_check_unaligned(call, name, array));
    if (array.count > 0 && (uintptr_t)array.data % amp_dtype_size(array.dtype) != 0)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %s is not aligned for %s", call, name,
                    amp_dtype_name(array.dtype));
    return AMP_OK;
}

static uintptr_t end_of(amp_array array)
{
    return (uintptr_t)array.data + (uintptr_t)(array.count * dtype_bytes(array.dtype));
}

bool host_arrays_overlap(amp_array a, amp_array b)
{
    return a.count > 0 && b.count > 0 && (uintptr_t)a.data < end_of(b) &&
           (uintptr_t)b.data < end_of(a);
}

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const amp_array *)a)->data;
    uintptr_t second = (uintptr_t)((const amp_array *)b)->data;
    return (first > second) - (first < second);
}

bool host_arrays_sort_disjoint(amp_array *arrays, int64_t count)
{
    qsort(arrays, (size_t)count, sizeof *arrays, compare_addresses);
    amp_array previous = {0};
    for (int64_t i = 0; i < count; i++) {
        if (host_arrays_overlap(previous, arrays[i]))
            return false;
        previous = arrays[i].count > 0 ? arrays[i] : previous;
    }
    return true;
}
