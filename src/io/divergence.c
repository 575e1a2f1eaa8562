#include "io/divergence.h"

#include "base/integer.h"
#include "base/scope.h"
#include "io/reader.h"
#include "io/training_format.h"
#include "tensor/launch.h"

#include <ampkit/raw.h>

#include <math.h>

enum { BLOCK = 2048 };

static bool elements_are_finite(const char *data, amp_dtype dtype, int64_t count)
{
    double values[BLOCK];
    bool finite = true;
    for (int64_t first = 0; first < count && finite; first += BLOCK) {
        int64_t length = min_int(BLOCK, count - first);
        finite = amp_raw_cast(values, AMP_FLOAT64, data + first * dtype_bytes(dtype), dtype,
                              length) == AMP_OK;
        for (int64_t i = 0; finite && i < length; i++)
            finite = isfinite(values[i]);
    }
    return finite;
}

/* Has a scope of its own, so that only one tensor's copy exists at a time. */
static bool is_finite(amp_tensor *tensor)
{
    if (!amp_dtype_is_floating(tensor->dtype) || dtype_is_packed(tensor->dtype) ||
        tensor_numel(tensor) == 0)
        return true;
    amp_scope scope = amp_scope_begin();
    const amp_tensor *dense = tensor_contiguous(tensor_on(tensor, device_host()));
    bool finite =
        dense && elements_are_finite(amp_tensor_data(dense), dense->dtype, tensor_numel(dense));
    scope_close(scope);
    return finite;
}

/* A file that is absent or unreadable has nothing to lose, so its errors are forgotten. */
static bool is_finite_in_file(const char *path, const char *name)
{
    error_state before = *error_thread_state();
    amp_scope scope = amp_scope_begin();
    const amp_safetensors *file = amp_safetensors_open(path);
    const stored_tensor *stored =
        file ? catalog_find(&file->contents, name_of(WEIGHTS "%s", name).text) : NULL;
    amp_tensor *old = stored ? stored_tensor_read(stored) : NULL;
    bool finite = old && is_finite(old);
    if (scope_close(scope) != AMP_ERR_MEMORY)
        *error_thread_state() = before;
    return finite;
}

amp_status divergence_check(const char *path, const amp_list *weights)
{
    for (int64_t i = 0; i < weights->count && error_stuck() == AMP_OK; i++) {
        const list_entry *weight = &weights->entries[i];
        if (!is_finite(weight->tensor) && is_finite_in_file(path, weight->name))
            return FILE_FAIL(AMP_ERR_STATE, path,
                             "is left as it was: the run has diverged, and \"%.128s\" is no longer "
                             "finite",
                             weight->name);
    }
    return error_stuck();
}
