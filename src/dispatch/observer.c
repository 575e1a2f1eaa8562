#include "dispatch/observer.h"

static _Thread_local struct {
    op_observer *first;
    const node *backward_of;
    bool telling;
} watch;

void observer_add(op_observer *observer)
{
    observer->next = watch.first;
    watch.first = observer;
}

void observer_remove(op_observer *observer)
{
    op_observer **link = &watch.first;
    while (*link && *link != observer)
        link = &(*link)->next;
    if (*link)
        *link = observer->next;
}

bool observer_is_watching(void)
{
    const op_observer *observer = watch.first;
    while (observer && observer->ignores_values)
        observer = observer->next;
    return observer != NULL;
}

const node *observer_set_backward(const node *grad_fn)
{
    const node *before = watch.backward_of;
    watch.backward_of = grad_fn;
    return before;
}

void observer_tell_start(const op_call *given)
{
    if (!watch.first || watch.telling)
        return;
    watch.telling = true;
    for (op_observer *observer = watch.first; observer; observer = observer->next)
        if (observer->op_starts)
            observer->op_starts(observer, given);
    watch.telling = false;
}

void observer_tell_ran(op_event *event)
{
    if (!watch.first || watch.telling)
        return;
    watch.telling = true;
    event->backward_of = watch.backward_of;
    for (op_observer *observer = watch.first; observer; observer = observer->next)
        if (observer->op_ran)
            observer->op_ran(observer, event);
    watch.telling = false;
}

void observer_tell_function(const op_call *call, amp_tensor *const *results, int64_t count)
{
    if (!watch.first || watch.telling || error_stuck() != AMP_OK)
        return;
    watch.telling = true;
    for (op_observer *observer = watch.first; observer; observer = observer->next)
        for (int64_t i = 0; observer->function_ran && i < count; i++)
            observer->function_ran(observer,
                                   &(op_event){call, call, &results[i], watch.backward_of, false});
    watch.telling = false;
}

void observer_tell_failed(void)
{
    if (watch.telling)
        return;
    for (op_observer *observer = watch.first; observer; observer = observer->next)
        if (observer->op_failed)
            observer->op_failed(observer);
}
