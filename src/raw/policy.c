#include "raw/policy.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/dtype.h"

#include <stdlib.h>
#include <string.h>

static int compare_with_row(const void *op, const void *row)
{
    return strcmp(op, ((const policy_row *)row)->op);
}

static const policy_row *find_row(const char *op)
{
    return bsearch(op, policy_table, (size_t)policy_table_length, sizeof(policy_row),
                   compare_with_row);
}

/* Users' ops. The list only grows, at its head, so it is read without a lock. */
typedef struct registration {
    struct registration *older;
    const device_type *type; /* NULL: all */
    amp_policy policy;
    char op[];
} registration;

static _Atomic(registration *) newest_registration;

const void *policy_latest_registration(void)
{
    return atomic_load_explicit(&newest_registration, memory_order_acquire);
}

/* `type` NULL finds one for any type. */
static const registration *find_registration(const char *op, const device_type *type)
{
    const registration *found = atomic_load_explicit(&newest_registration, memory_order_acquire);
    while (found && !(strcmp(found->op, op) == 0 && (!type || !found->type || found->type == type)))
        found = found->older;
    return found;
}

bool policy_is_registered(const char *op)
{
    return find_registration(op, NULL);
}

bool policy_is_listed(const char *op)
{
    return find_row(op) || policy_is_registered(op);
}

amp_policy policy_of(const char *op, const device_type *type, amp_dtype low_dtype)
{
    const policy_row *row = find_row(op);
    if (!row) {
        const registration *registered = find_registration(op, type);
        return registered ? registered->policy : AMP_POLICY_NONE;
    }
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
    TRY(require_pointer(policy, call, "the pointer for the result"));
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

static amp_status add_registration(const char *op, const char *type_name, amp_policy policy)
{
    const char *call = "policy_register";
    TRY(require_pointer(op, call, "the op's name"));
    if ((uint32_t)policy > AMP_POLICY_BANNED)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %d is not a policy", call, (int)policy);
    if (find_row(op))
        return FAIL(AMP_ERR_ARGUMENT, "%s: \"%s\" is in the built-in table; use an override", call,
                    op);
    const device_type *type = type_name ? device_type_parse(call, type_name, NULL) : NULL;
    if (type_name && !type)
        return AMP_ERR_DEVICE;
    registration *added = memory_new(1, sizeof *added + strlen(op) + 1);
    if (!added)
        return AMP_ERR_MEMORY;
    added->type = type;
    added->policy = policy;
    memcpy(added->op, op, strlen(op) + 1);
    while (!atomic_compare_exchange_weak(&newest_registration, &added->older, added))
        continue;
    return AMP_OK;
}

amp_status amp_policy_register(const char *op, const char *device_type_name, amp_policy policy)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, add_registration(op, device_type_name, policy));
}
