#include "graph/tracer.h"

#include "base/warning.h"

#include <inttypes.h>
#include <stdio.h>

static _Thread_local tracer *current;

tracer *tracer_current(void)
{
    return current;
}

bool tracer_is_blocked(void)
{
    return current || observer_is_watching();
}

/* ---- Graph breaks ---- */

amp_status report_break(break_policy *policy, const char *does, const char *cause)
{
    if (policy->is_error)
        return FAIL(AMP_ERR_STATE, "\"%s\" cannot be captured, and fullgraph is set: %s",
                    policy->name, cause);
    if (!atomic_exchange(&policy->has_warned, true))
        warning_emit(AMP_WARNING_USAGE, "the compiled function \"%.64s\" %s: %s", policy->name,
                     does, cause);
    return AMP_OK;
}

amp_status tracer_break(tracer *self, const char *cause)
{
    TRY(launch_queue_run(&self->recorder->queue, NULL));
    if (!self->policy || self->custom_depth > 0 || self->break_reason[0])
        return AMP_OK;
    snprintf(self->break_reason, sizeof self->break_reason, "%s", cause);
    return report_break(self->policy, self->writer ? "runs eagerly" : "has a graph break", cause);
}

static amp_status break_to_read(tracer *self, const char *call)
{
    char cause[REASON_BYTES];
    if (self->last_op)
        snprintf(cause, sizeof cause,
                 "it reads a tensor's value with %s, after op %" PRId64 " (%s)", call,
                 self->op_count, self->last_op);
    else
        snprintf(cause, sizeof cause, "it reads a tensor's value with %s, before its first op",
                 call);
    return tracer_break(self, cause);
}

/* ---- Launches ---- */

static amp_status on_op(const op_call *call, amp_tensor *const *outputs,
                        amp_status (*launch)(const op_call *, amp_tensor *const *))
{
    tracer *self = current;
    self->op_count++;
    self->last_op = call->op->name;
    for (int32_t i = 0; !call->into && i <= call->op->extra_outputs; i++)
        outputs[i]->storage->is_op_result = true;
    if (!call->into && outputs[0]->storage->state == STORAGE_DEFERRED)
        return recorder_add(self->recorder, call, outputs);
    TRY(launch_queue_run(&self->recorder->queue, NULL));
    TRY(recorder_add(self->recorder, call, outputs));
    const trace_hooks *hooks = thread_trace_hooks;
    thread_trace_hooks = NULL; /* the launch's inner work is not traced */
    amp_status status = launch(call, outputs);
    thread_trace_hooks = hooks;
    return status;
}

static amp_status on_cast(amp_tensor *from, amp_tensor *to)
{
    return recorder_add(current->recorder, &(op_call){.inputs = &from, .input_count = 1}, &to);
}

static amp_status on_accessed(const amp_tensor *tensor, const char *call)
{
    tracer *self = current;
    const storage *memory = tensor->storage;
    if (call && (memory->is_op_result || memory->id <= self->latest_old_storage))
        return break_to_read(self, call);
    if (self->writer)
        script_writer_accessed(self->writer, tensor);
    /* It may be about to be overwritten, so whatever reads it must go first. */
    return memory->holds > 0 ? launch_queue_run(&self->recorder->queue, memory) : AMP_OK;
}

static node_group *on_node_group(void)
{
    return current->group;
}

/* ---- The rest ---- */

static void on_graph_break(const char *what)
{
    if (current->writer)
        script_writer_graph_break(current->writer, what);
}

static void on_custom_function(bool starts)
{
    on_graph_break("it calls a custom function");
    current->custom_depth += starts ? 1 : -1;
}

static void on_aliased(const amp_tensor *alias, const amp_tensor *source)
{
    if (current->writer)
        script_writer_aliased(current->writer, alias, source);
}

static void on_destroyed(const amp_tensor *tensor)
{
    if (current->writer)
        script_writer_destroyed(current->writer, tensor);
}

static void on_drew(amp_generator *generator, int64_t words, uint64_t seed, uint64_t position)
{
    if (current->writer)
        script_writer_drew(current->writer, generator, words, (random_range){seed, position});
}

static const trace_hooks hooks = {
    .defers = op_can_defer,
    .op = on_op,
    .cast = on_cast,
    .accessed = on_accessed,
    .node_group = on_node_group,
    .custom_function = on_custom_function,
    .aliased = on_aliased,
    .destroyed = on_destroyed,
    .drew = on_drew,
    .graph_break = on_graph_break,
};

amp_status tracer_begin(tracer *self, timeline *into, const timeline_set *known,
                        table_cache *tables)
{
    if (!(self->recorder = recorder_new(into, known, tables)))
        return AMP_ERR_MEMORY;
    self->latest_old_storage = storage_latest_id();
    thread_trace_hooks = &hooks;
    current = self;
    return AMP_OK;
}

amp_status tracer_end(tracer *self)
{
    thread_trace_hooks = NULL;
    amp_status status = recorder_finish(self->recorder);
    current = NULL;
    amp_release(self->recorder);
    return status;
}
