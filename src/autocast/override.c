#include "autocast/override.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/region.h"
#include "raw/policy.h"

#include <string.h>

/* A region saves the chain that it replaced, and the reference to it. */
static void restore_chain(const void *saved)
{
    override **chain = &autocast_thread_state()->overrides;
    override *replaced = *chain;
    *chain = *(override *const *)saved;
    amp_release(replaced);
}

/* These are two functions because their addresses tell the two kinds of region apart. */
static void leave_override(const void *saved)
{
    restore_chain(saved);
}

static void leave_module(const void *saved)
{
    restore_chain(saved);
}

/* Takes over the reference to `next`, which may be the present chain. */
static amp_status install_chain(region_restore leave, override *next)
{
    override **chain = &autocast_thread_state()->overrides;
    amp_status status = region_open(leave, (const void *)chain, sizeof(override *));
    if (status == AMP_OK)
        *chain = next;
    else
        amp_release(next);
    return status;
}

static void destroy_override(void *handle)
{
    override *self = handle;
    amp_release(self->outer);
    amp_release(self->module);
}

static override *new_link(override *outer, override_kind kind, pinning pin)
{
    size_t name_bytes = strlen(pin.name) + 1;
    override *link = object_new(sizeof *link + name_bytes, destroy_override);
    if (!link)
        return NULL;
    link->outer = amp_retain(outer);
    link->kind = kind;
    link->policy = pin.policy;
    link->drops_recipe = pin.drops_recipe;
    link->module = amp_retain(pin.module);
    memcpy(link->name, pin.name, name_bytes);
    return link;
}

static amp_status push(region_restore leave, override_kind kind, pinning pin)
{
    override *link = new_link(autocast_thread_state()->overrides, kind, pin);
    return link ? install_chain(leave, link) : AMP_ERR_MEMORY;
}

amp_status override_failed(amp_status status)
{
    return region_failed(leave_override, status);
}

amp_status override_begin(const char *name, void *module, amp_policy policy)
{
    amp_status status = require_pointer(name, "override", "the op's name");
    if (status == AMP_OK && policy != AMP_POLICY_FP32 && policy != AMP_POLICY_LOWER)
        status = FAIL(AMP_ERR_ARGUMENT,
                      "override: the policy must be AMP_POLICY_FP32 or AMP_POLICY_LOWER");
    if (status == AMP_OK)
        status = push(leave_override, module ? PINS_MODULE : PINS_OP,
                      (pinning){module, name, .policy = policy});
    return status == AMP_OK ? AMP_OK : override_failed(status);
}

amp_status override_begin_pins(const pinning *pins, int64_t count)
{
    override *chain = amp_retain(autocast_thread_state()->overrides);
    for (const pinning *pin = pins; pin < pins + count; pin++) {
        override *outer = chain;
        chain = new_link(outer, pin->module ? PINS_MODULE : PINS_ALL, *pin);
        amp_release(outer);
        if (!chain)
            return override_failed(AMP_ERR_MEMORY);
    }
    amp_status status = install_chain(leave_override, chain);
    return status == AMP_OK ? AMP_OK : override_failed(status);
}

amp_status amp_override_end(void)
{
    if (!region_close(leave_override))
        return FAIL(AMP_ERR_STATE, "override_end: no override is open on this thread");
    return AMP_OK;
}

amp_status override_enter_failed(amp_status status)
{
    return region_failed(leave_module, status);
}

amp_status override_enter_module(const void *module)
{
    override *chain = autocast_thread_state()->overrides;
    const override *pin = chain;
    while (pin && !(pin->kind == PINS_MODULE && pin->module == module))
        pin = pin->outer;
    amp_status status = pin ? push(leave_module, PINS_ALL,
                                   (pinning){NULL, pin->name, pin->policy, pin->drops_recipe})
                            : install_chain(leave_module, amp_retain(chain));
    return status == AMP_OK ? AMP_OK : override_enter_failed(status);
}

bool override_leave_module(void)
{
    return region_close(leave_module);
}

/* Where PyTorch's name for a call is not that of the op that does it. */
static const struct {
    const char *name, *op;
} other_names[] = {{"mm", "matmul"}, {"gelu", "gelu_tanh"}};

bool override_name_covers(const char *name, const char *op)
{
    for (int32_t i = 0; i < COUNT_OF(other_names); i++)
        if (strcmp(other_names[i].name, name) == 0 && strcmp(other_names[i].op, op) == 0)
            return true;
    return strcmp(name, op) == 0;
}

autocast_decision autocast_decide(const char *op, const device_type *type, bool follows_module_pins)
{
    const override *module_pin = NULL;
    for (const override *pin = autocast_thread_state()->overrides; pin; pin = pin->outer) {
        if (pin->kind == PINS_OP && override_name_covers(pin->name, op))
            return (autocast_decision){pin->policy, pin};
        if (pin->kind == PINS_ALL && follows_module_pins && !module_pin)
            module_pin = pin;
    }
    if (module_pin && module_pin->policy != AMP_POLICY_NONE)
        return (autocast_decision){module_pin->policy, module_pin};
    return (autocast_decision){policy_of(op, type, autocast_dtype(type)), NULL};
}

bool override_drops_recipe(void)
{
    const override *pin = autocast_thread_state()->overrides;
    while (pin && pin->kind != PINS_ALL)
        pin = pin->outer;
    return pin && pin->drops_recipe;
}
