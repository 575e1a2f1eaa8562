/* A compiled function: running a call, and finding or making its trace. */
#include "base/memory.h"
#include "base/options.h"
#include "base/thread.h"
#include "graph/print.h"
#include "graph/tracer.h"

#include <ampkit/graph.h>

#include <stdio.h>
#include <string.h>

enum { DEFAULT_MAX_TRACES = 8, HIGHEST_MAX_TRACES = 1024 };

struct amp_graph {
    object object;
    user_function *function;
    amp_graph_options options;
    break_policy breaks;
    table_cache *tables; /* NULL if it is not optimised */
    atomic_bool is_writing_script;
    timeline_set forwards; /* its traces', and so it counts those too */
    trace *traces[];       /* and then the room for the forwards */
};

static const amp_graph_options defaults = {.max_traces = DEFAULT_MAX_TRACES, .optimize = true};

void amp_graph_options_init(amp_graph_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

static void destroy_graph(void *handle)
{
    amp_graph *self = handle;
    for (int32_t i = 0; i < self->forwards.count; i++)
        amp_release(self->traces[i]);
    amp_release(self->tables);
    amp_release(self->function);
}

static amp_graph *graph_new(user_function *function, const amp_graph_options *theirs)
{
    amp_graph_options options = defaults;
    if (sized_read("compile", &options, sizeof options, theirs) != AMP_OK)
        return NULL;
    if (options.max_traces < 1 || options.max_traces > HIGHEST_MAX_TRACES)
        return FAIL_NULL(AMP_ERR_ARGUMENT, "compile: max_traces is %d; it must be from 1 to %d",
                         options.max_traces, HIGHEST_MAX_TRACES);
    size_t room = (size_t)options.max_traces * (sizeof(trace *) + sizeof(timeline *));
    amp_graph *self = scope_adopt(object_new(sizeof *self + room, destroy_graph));
    if (!self)
        return NULL;
    self->function = amp_retain(function);
    self->options = options;
    self->breaks.name = function->name;
    self->breaks.is_error = options.fullgraph;
    self->tables = options.optimize ? table_cache_new() : NULL;
    self->forwards.items = (timeline **)(self->traces + options.max_traces);
    return self;
}

amp_graph *amp_compile(const amp_function *function, const amp_graph_options *options)
{
    amp_scope scope = amp_scope_begin();
    user_function *copy = user_function_new("compile", function, NULL, 0);
    return scope_return(scope, copy ? graph_new(copy, options) : NULL);
}

/* ---- One call. These need an open scope, which owns the lists that they return. ---- */

typedef struct graph_call {
    amp_graph *graph;
    amp_tensor *const *inputs;
    int32_t count;
    conditions *start;
    traced_call *traced;
    tracer tracer;
} graph_call;

static amp_list *call_eagerly(const graph_call *call)
{
    amp_context context = {.function = call->graph->function, .phase = "call"};
    context_call(&context, context.function->def.forward, call->inputs, call->count);
    amp_list *outputs = context_list_results(&context);
    context_destroy(&context);
    return outputs;
}

static bool has_room(const amp_graph *graph)
{
    return graph->forwards.count < graph->options.max_traces;
}

/* Optimising pays only for what a new trace will keep. */
static amp_status begin_tracing(graph_call *call, bool may_add_trace)
{
    amp_graph *graph = call->graph;
    if (!(call->traced = scope_adopt(traced_call_new(call->inputs, call->count))))
        return AMP_ERR_MEMORY;
    call->tracer = (tracer){.policy = &graph->breaks, .group = &call->traced->group};
    return tracer_begin(&call->tracer, call->traced->forward, &graph->forwards,
                        may_add_trace ? graph->tables : NULL);
}

/* Runs the function with its launches deferred. Unless `calls` is NULL, records its op calls
 * there. */
static amp_list *call_traced(graph_call *call, script *calls)
{
    tracer *watcher = &call->tracer;
    if (begin_tracing(call, has_room(call->graph)) != AMP_OK)
        return NULL;
    script_writer writer = {0};
    if (calls)
        script_writer_begin(watcher->writer = &writer, calls, call->inputs);
    amp_context context = {.function = call->graph->function, .phase = "trace"};
    context_call(&context, context.function->def.forward, call->inputs, call->count);
    if (calls)
        script_writer_end(&writer, &context.results);
    watcher->writer = NULL;
    tracer_end(watcher);
    amp_list *outputs = context_list_results(&context);
    context_destroy(&context);

    if (writer.break_reason && !watcher->break_reason[0])
        explain_change(watcher->break_reason, "%s", writer.break_reason);
    /* The function may have swallowed a break's error. */
    if (watcher->break_reason[0] && error_stuck() == AMP_OK)
        report_break(&call->graph->breaks, "runs eagerly", watcher->break_reason);
    if (error_stuck() != AMP_OK)
        conditions_restore(call->start);
    return outputs;
}

static void count_replay(const graph_call *call, trace *used)
{
    atomic_fetch_add_explicit(&used->replays, 1, memory_order_relaxed);
    call->traced->trace = amp_retain(used);
}

static amp_status report_limit(amp_graph *graph, const char *reason)
{
    char cause[REASON_BYTES + 64];
    snprintf(cause, sizeof cause, "it has its limit of %d traces, and %s",
             graph->options.max_traces, reason);
    return report_break(&graph->breaks, "runs eagerly", cause);
}

/* Makes the call trace `number`. False if another thread has taken that number meanwhile. */
static bool add_trace(const graph_call *call, int32_t number, const char *reason, script *calls)
{
    amp_graph *graph = call->graph;
    trace *added = scope_adopt(trace_new(call->start, call->traced->forward, graph->tables));
    if (!added)
        return false;
    memcpy(added->reason, reason, sizeof added->reason);
    memcpy(added->break_reason, call->tracer.break_reason, sizeof added->break_reason);
    added->script = added->break_reason[0] ? NULL : amp_retain(calls);
    global_lock();
    bool is_free = graph->forwards.count == number;
    if (is_free) {
        graph->traces[number] = amp_retain(added);
        graph->forwards.items[number] = added->forward;
        graph->forwards.count++;
        call->traced->trace = amp_retain(added);
    }
    global_unlock();
    return is_free;
}

/* ---- By default: the function runs, and the ops that it asks for choose the trace ---- */

/* False if it must be tried again. */
static bool assign_trace(const graph_call *call)
{
    amp_graph *graph = call->graph;
    int32_t count = graph->forwards.count;
    int32_t found = timeline_set_find(&graph->forwards, call->traced->forward);
    if (found >= 0) {
        count_replay(call, graph->traces[found]);
        return true;
    }
    char reason[REASON_BYTES] = "the first call";
    const trace *last = count > 0 ? graph->traces[count - 1] : NULL;
    if (last && !conditions_differ(last->conditions, call->start, reason))
        timelines_differ(last->forward, call->traced->forward, reason);
    if (count < graph->options.max_traces)
        return add_trace(call, count, reason, NULL);
    report_limit(graph, reason);
    return true;
}

static amp_list *call_dynamic(graph_call *call)
{
    amp_list *outputs = call_traced(call, NULL);
    while (outputs && error_stuck() == AMP_OK && !assign_trace(call))
        continue;
    return outputs;
}

/* ---- Under `assume_static`: guards choose the trace, and its script runs ---- */

/* `why` may be NULL. */
static bool guards_fail(const graph_call *call, int32_t number, char *why)
{
    const amp_graph *graph = call->graph;
    const trace *candidate = graph->traces[number];
    if (conditions_differ(candidate->conditions, call->start, why) ||
        (candidate->script && script_is_outdated(candidate->script, why)))
        return true;
    if (!graph->options.guard)
        return false;
    callback_frame outside;
    callback_enter(&outside);
    const char *change = graph->options.guard(number, graph->function->def.user_data);
    bool has_changed = change && explain_change(why, "%s", change);
    callback_leave(&outside);
    return has_changed;
}

static amp_list *run_script(graph_call *call, trace *chosen)
{
    if (begin_tracing(call, false) != AMP_OK)
        return NULL;
    amp_list *outputs = script_run(chosen->script, call->inputs);
    if (tracer_end(&call->tracer) == AMP_OK)
        count_replay(call, chosen);
    return outputs;
}

/* No other thread is writing a script, so the count of traces cannot change. */
static amp_list *write_script(graph_call *call)
{
    amp_graph *graph = call->graph;
    int32_t count = graph->forwards.count;
    char reason[REASON_BYTES] = "the first call";
    if (count > 0 && !guards_fail(call, count - 1, reason)) /* another thread has just made it */
        return call_eagerly(call);
    if (!has_room(graph))
        return report_limit(graph, reason) == AMP_OK ? call_eagerly(call) : NULL;
    script *calls = scope_adopt(script_new(call->count));
    amp_list *outputs = calls ? call_traced(call, calls) : NULL;
    if (outputs && error_stuck() == AMP_OK)
        add_trace(call, count, reason, calls);
    return outputs;
}

static amp_list *call_static(graph_call *call)
{
    amp_graph *graph = call->graph;
    for (int32_t i = 0; i < graph->forwards.count; i++)
        if (!guards_fail(call, i, NULL))
            return graph->traces[i]->script ? run_script(call, graph->traces[i])
                                            : call_eagerly(call);
    if (atomic_exchange(&graph->is_writing_script, true))
        return call_eagerly(call);
    amp_list *outputs = write_script(call);
    graph->is_writing_script = false;
    return outputs;
}

/* ---- Both modes ---- */

static amp_list *run_call(graph_call *call)
{
    if (tracer_is_blocked())
        return call_eagerly(call);
    if (!(call->start = scope_adopt(conditions_capture(call->inputs, call->count))))
        return NULL;
    return call->graph->options.assume_static ? call_static(call) : call_dynamic(call);
}

static amp_status check_call(const graph_call *call)
{
    TRY(error_stuck());
    TRY(require_handle(call->graph, "graph_call", "the graph"));
    return user_function_check_inputs("graph_call", call->graph->function->name, call->inputs,
                                      call->count);
}

amp_list *amp_graph_call(amp_graph *graph, amp_tensor *const *inputs, int32_t count)
{
    graph_call call = {.graph = graph, .inputs = inputs, .count = count};
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, check_call(&call) == AMP_OK ? run_call(&call) : NULL);
}

/* ---- Inspection ---- */

int32_t amp_graph_trace_count(const amp_graph *graph)
{
    return require_handle(graph, "graph_trace_count", "the graph") == AMP_OK ? graph->forwards.count
                                                                             : -1;
}

static const trace *trace_at(const char *call, const amp_graph *graph, int32_t number)
{
    if (require_handle(graph, call, "the graph") != AMP_OK)
        return NULL;
    if (number < 0 || number >= graph->forwards.count)
        return FAIL_NULL(AMP_ERR_INDEX, "%s: \"%s\" has %d traces, and so no trace %d", call,
                         graph->function->name, graph->forwards.count, number);
    return graph->traces[number];
}

amp_status amp_graph_get_trace(const amp_graph *graph, int32_t number, amp_trace_info *info,
                               size_t size)
{
    const trace *found = trace_at("graph_get_trace", graph, number);
    if (!found)
        return error_last();
    amp_trace_info ours = {.reason = found->reason,
                           .obstacle = found->break_reason[0] ? found->break_reason : NULL,
                           .replays = found->replays};
    return sized_write("graph_get_trace", info, size, &ours, sizeof ours);
}

int64_t amp_graph_print(const amp_graph *graph, int32_t number, amp_graph_format format, char *text,
                        size_t room)
{
    const char *call = "graph_print";
    const trace *found = trace_at(call, graph, number);
    if (!found || (room > 0 && require_pointer(text, call, "the pointer for the text") != AMP_OK))
        return -1;
    if ((uint32_t)format > AMP_GRAPH_DOT) {
        error_record(AMP_ERR_ARGUMENT, "%s: %d is not a format", call, (int)format);
        return -1;
    }
    return trace_print(found, graph->function->name, format, text, room);
}

/* ---- For code that may be traced ---- */

bool amp_is_tracing(void)
{
    return tracer_current() && tracer_current()->policy;
}

amp_status amp_trace_abandon(const char *obstacle)
{
    TRY(require_pointer(obstacle, "trace_abandon", "the reason"));
    if (!*obstacle)
        return FAIL(AMP_ERR_ARGUMENT, "trace_abandon: the obstacle is empty; give a reason");
    return tracer_current() ? tracer_break(tracer_current(), obstacle) : AMP_OK;
}
