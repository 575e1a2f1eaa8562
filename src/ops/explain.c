/* Ops by name: pinning one, and telling what autocast would do with it. */
#include "autocast/override.h"
#include "base/memory.h"
#include "base/options.h"
#include "dispatch/apply_autocast.h"
#include "ops/families.h"
#include "raw/policy.h"

#include <stdio.h>
#include <string.h>

/* A layer above this one, which looks for its own overrides. */
static bool is_float8_linear(const char *name)
{
    return strcmp(name, "float8_linear") == 0;
}

/* The op of that name, or else the one that does its work. */
static const op_def *find_op(const char *name)
{
    static const op_def *const *const families[] = OP_FAMILIES;
    const op_def *found = NULL;
    for (int32_t family = 0; family < COUNT_OF(families); family++)
        for (const op_def *const *op = families[family]; *op; op++)
            if (found ? strcmp((*op)->name, name) == 0 : override_name_covers(name, (*op)->name))
                found = *op;
    return found;
}

static amp_status check_pinnable(const char *name)
{
    TRY(require_pointer(name, "override", "the op's name"));
    const op_def *op = find_op(name);
    if (op && !autocast_applies_to(op))
        return FAIL(AMP_ERR_ARGUMENT, "override: \"%s\" has no precision to pin", name);
    if (!op && !is_float8_linear(name) && !policy_is_registered(name))
        return FAIL(
            AMP_ERR_ARGUMENT,
            "override: no op is called \"%.64s\", and no function has a policy by that name", name);
    return AMP_OK;
}

amp_status amp_override_begin(const char *op, amp_policy policy)
{
    amp_status status = check_pinnable(op);
    return status == AMP_OK ? override_begin(op, NULL, policy) : override_failed(status);
}

amp_status amp_override_function_begin(const char *name, amp_policy policy)
{
    return override_begin(name, NULL, policy);
}

static void give_reason(amp_explanation *out, const char *op, const device_type *type,
                        const override *cause)
{
    char *text = out->reason;
    if (cause) {
        out->source = cause->kind == PINS_OP ? AMP_SOURCE_OP_OVERRIDE : AMP_SOURCE_MODULE_OVERRIDE;
        snprintf(text, sizeof out->reason, "an override pins the %s \"%.64s\"",
                 cause->kind == PINS_OP ? "op" : "running module", cause->name);
    } else if (policy_is_listed(op)) {
        out->source = AMP_SOURCE_TABLE;
        snprintf(text, sizeof out->reason, "that is its policy on %s under %s", type->name,
                 amp_dtype_name(autocast_dtype(type)));
    } else {
        out->source = AMP_SOURCE_UNLISTED;
        snprintf(text, sizeof out->reason,
                 out->is_known ? "it has no policy, so its operands decide"
                               : "no op has that name, and a function that has it has no policy");
    }
}

static void explain_enabled(amp_explanation *out, const char *op, const device_type *type)
{
    const op_def *def = find_op(op);
    op_def users = {.name = op, .is_user_function = true};
    autocast_decision decision = decide_for(def ? def : &users, type);
    out->policy = decision.policy;
    if (decision.policy == AMP_POLICY_LOWER)
        out->dtype = autocast_dtype(type);
    else if (decision.policy == AMP_POLICY_FP32 || decision.policy == AMP_POLICY_FP32_SET_DTYPE)
        out->dtype = AMP_FLOAT32;
    give_reason(out, op, type, decision.cause);
}

amp_status amp_autocast_explain(const char *op, const char *device_type_name,
                                amp_explanation *explanation, size_t size)
{
    const char *call = "autocast_explain";
    TRY(require_pointer(op, call, "the op's name"));
    const device_type *type = device_type_parse(call, device_type_name, NULL);
    if (!type)
        return error_last();
    amp_explanation ours = {.source = AMP_SOURCE_DISABLED,
                            .is_known =
                                find_op(op) || is_float8_linear(op) || policy_is_listed(op)};
    if (autocast_is_enabled(type))
        explain_enabled(&ours, op, type);
    else
        snprintf(ours.reason, sizeof ours.reason, "autocast is off on %s", type->name);
    return sized_write(call, explanation, size, &ours, sizeof ours);
}
