#include "raw/policy.h"

#include "base/error.h"
#include "formats/dtype.h"

#include <stdlib.h>
#include <string.h>

static int compare_with_row(const void *op, const void *row)
{
    return strcmp(op, ((const policy_row *)row)->op);
}

amp_policy policy_of(const char *op, const device_type *type, amp_dtype low_dtype)
{
    const policy_row *row =
        bsearch(op, policy_table, (size_t)policy_table_length, sizeof *row, compare_with_row);
    if (!row)
        return AMP_POLICY_NONE;
    /* The cpu column was written for bfloat16. In float16, sums and exponentials overflow
     * there just as they would on cuda. */
    amp_policy on_cuda = row->in[POLICIES_OF_CUDA];
    if (type->policies == POLICIES_OF_CPU && low_dtype == AMP_FLOAT16 &&
        row->in[POLICIES_OF_CPU] == AMP_POLICY_NONE &&
        (on_cuda == AMP_POLICY_FP32 || on_cuda == AMP_POLICY_FP32_SET_DTYPE))
        return on_cuda;
    return row->in[type->policies];
}

static amp_status lookup(const char *op, const char *type_name, amp_dtype low_dtype,
                         amp_policy *policy)
{
    const char *call = "policy_lookup";
    TRY(require_pointer(op, call, "the op's name"));
    TRY(require_pointer(policy, call, "the place for the result"));
    const device_type *type = device_type_parse(call, type_name, NULL);
    if (!type)
        return type_name ? AMP_ERR_DEVICE : AMP_ERR_ARGUMENT;
    if (low_dtype == AMP_DTYPE_DEFAULT)
        low_dtype = type->autocast_dtype;
    TRY(dtype_check(call, low_dtype));
    *policy = policy_of(op, type, low_dtype);
    return AMP_OK;
}

amp_status amp_policy_lookup(const char *op, const char *device_type_name, amp_dtype low_dtype,
                             amp_policy *policy)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, lookup(op, device_type_name, low_dtype, policy));
}
