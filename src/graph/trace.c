#include "graph/trace.h"

#include "base/memory.h"
#include "base/thread.h"
#include "graph/tracer.h"

static void destroy_trace(void *handle)
{
    trace *self = handle;
    amp_release(self->conditions);
    amp_release(self->forward);
    amp_release(self->script);
    amp_release(self->tables);
    for (int32_t i = 0; i < self->backwards.count; i++)
        amp_release(self->backward_items[i]);
}

trace *trace_new(conditions *start, timeline *forward, table_cache *tables)
{
    trace *self = object_new(sizeof *self, destroy_trace);
    if (!self)
        return NULL;
    self->conditions = amp_retain(start);
    self->forward = amp_retain(forward);
    self->tables = amp_retain(tables);
    self->backwards.items = self->backward_items;
    return self;
}

/* ---- Backward ---- */

static void keep_backward(trace *self, timeline *backward)
{
    if (timeline_set_find(&self->backwards, backward) >= 0)
        return;
    global_lock();
    if (self->backwards.count < MAX_BACKWARDS) {
        self->backward_items[self->backwards.count] = amp_retain(backward);
        self->backwards.count++;
    }
    global_unlock();
}

/* The autograd engine runs the nodes as usual. Only their launches are deferred. */
static amp_status run_backward(node_group *group, amp_status (*run_nodes)(void *), void *nodes)
{
    const traced_call *call = (const traced_call *)group;
    trace *owner = call->trace;
    if (!owner || tracer_is_blocked())
        return run_nodes(nodes);
    timeline *backward = timeline_new(NULL, 0);
    if (!backward)
        return AMP_ERR_MEMORY;
    backward->forward = amp_retain(call->forward);
    tracer watcher = {0};
    bool has_room = owner->backwards.count < MAX_BACKWARDS;
    amp_status status =
        tracer_begin(&watcher, backward, &owner->backwards, has_room ? owner->tables : NULL);
    if (status == AMP_OK) {
        status = run_nodes(nodes);
        amp_status launched = tracer_end(&watcher);
        status = status == AMP_OK ? launched : status;
    }
    if (status == AMP_OK)
        keep_backward(owner, backward);
    amp_release(backward);
    return status;
}

static void destroy_call(void *handle)
{
    traced_call *self = handle;
    amp_release(self->forward);
    amp_release(self->trace);
}

traced_call *traced_call_new(amp_tensor *const *arguments, int32_t count)
{
    traced_call *self = object_new(sizeof *self, destroy_call);
    if (self && (self->forward = timeline_new(arguments, count))) {
        self->group.run_backward = run_backward;
        return self;
    }
    amp_release(self);
    return NULL;
}
