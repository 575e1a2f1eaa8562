#include "engine/grad_hook.h"

static _Thread_local struct {
    int32_t depth;
    grad_hook *hooks; /* retained, oldest first */
} pass;

void grad_hook_init(grad_hook *self, const grad_hook_calls *calls)
{
    static _Atomic uint64_t made;
    self->calls = calls;
    self->sequence = atomic_fetch_add_explicit(&made, 1, memory_order_relaxed);
}

static void enlist(grad_hook *hook)
{
    grad_hook **place = &pass.hooks;
    while (*place && (*place)->sequence < hook->sequence)
        place = &(*place)->next;
    if (*place == hook)
        return;
    hook->next = *place;
    *place = amp_retain(hook);
}

void grad_hooks_enter(const backward_plan *plan)
{
    pass.depth++;
    for (const plan_entry *next = plan->entries; next < plan->entries + plan->entry_count; next++)
        if (next->leaf && next->leaf->grad_hook)
            enlist(next->leaf->grad_hook);
    for (grad_hook *hook = pass.hooks; hook; hook = hook->next) {
        if (!hook->has_begun)
            hook->calls->begin(hook, plan);
        hook->has_begun = true;
    }
}

void grad_hooks_notify(amp_tensor *leaf)
{
    grad_hook *hook = leaf->grad_hook;
    if (hook && hook->has_begun)
        hook->calls->ready(hook, leaf, pass.depth == 1);
}

void grad_hooks_leave(void)
{
    if (--pass.depth > 0)
        return;
    for (grad_hook *hook; (hook = pass.hooks);) {
        pass.hooks = hook->next;
        hook->calls->end(hook);
        hook->has_begun = false;
        amp_release(hook);
    }
}
