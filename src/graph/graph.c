/* A compiled function: which of its traces serves a call, and when to make another. */
#include "base/memory.h"
#include "base/options.h"
#include "graph/print.h"
#include "graph/tracer.h"

#include <ampkit/graph.h>

#include <stdio.h>
#include <string.h>

enum { DEFAULT_MAX_TRACES = 8, HIGHEST_MAX_TRACES = 1024, NO_TRACE = -1 };

struct amp_graph {
    object object;
    user_function *function;
    amp_graph_options options;
    atomic_bool is_tracing, has_warned;
    _Atomic int32_t trace_count;
    trace *traces[]; /* none changes once it is counted */
};

static const amp_graph_options defaults = {.max_traces = DEFAULT_MAX_TRACES, .optimize = true};

void amp_graph_options_init(amp_graph_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

static void free_trace(trace *self)
{
    trace_destroy(self);
    free(self);
}

static void destroy_graph(void *handle)
{
    amp_graph *self = handle;
    for (int32_t i = 0; i < self->trace_count; i++)
        free_trace(self->traces[i]);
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
    amp_graph *self =
        object_new(sizeof *self + (size_t)options.max_traces * sizeof(trace *), destroy_graph);
    if (self) {
        self->function = amp_retain(function);
        self->options = options;
    }
    return scope_adopt(self);
}

amp_graph *amp_compile(const amp_function *function, const amp_graph_options *options)
{
    amp_scope scope = amp_scope_begin();
    user_function *copy = user_function_new("compile", function, NULL, 0);
    return scope_return(scope, copy ? graph_new(copy, options) : NULL);
}

/* ---- Calling ---- */

typedef struct graph_call {
    amp_graph *graph;
    amp_tensor *const *inputs;
    int32_t count;
} graph_call;

/* `why` may be NULL. */
static bool fits(const graph_call *call, int32_t number, char *why)
{
    const amp_graph *graph = call->graph;
    if (!guards_hold(&graph->traces[number]->guards, call->inputs, call->count, why))
        return false;
    if (!graph->options.guard)
        return true;
    callback_frame outside;
    callback_enter(&outside);
    const char *change = graph->options.guard(number, graph->function->def.user_data);
    if (change && why)
        snprintf(why, REASON_BYTES, "%s", change);
    callback_leave(&outside);
    return !change;
}

static int32_t find_trace(const graph_call *call)
{
    for (int32_t i = 0; i < call->graph->trace_count; i++)
        if (fits(call, i, NULL))
            return i;
    return NO_TRACE;
}

/* The graph is marked as tracing, so its count stands still. */
static amp_list *add_trace(const graph_call *call)
{
    amp_graph *graph = call->graph;
    capture_options options = {graph->function, graph->options.optimize, graph->options.fullgraph,
                               &graph->has_warned};
    int32_t number = graph->trace_count;
    char reason[REASON_BYTES] = "the first call";
    if (number > 0 && fits(call, number - 1, reason)) /* another thread has just made it */
        return call_eagerly(graph->function, call->inputs, call->count);
    if (number == graph->options.max_traces) {
        char obstacle[REASON_BYTES + 64];
        snprintf(obstacle, sizeof obstacle, "it has its limit of %d traces, and %s", number,
                 reason);
        report_eager(&options, obstacle);
        return NULL;
    }
    trace *added = memory_new(1, sizeof *added);
    if (!added)
        return NULL;
    memcpy(added->reason, reason, sizeof reason);
    amp_list *outputs = trace_capture(added, &options, call->inputs, call->count);
    if (error_stuck() == AMP_OK) {
        graph->traces[number] = added;
        graph->trace_count++;
    } else {
        free_trace(added);
    }
    return outputs;
}

/* A checkpoint's second run must save what its first did, and so do as that did. */
static int32_t as_in_first_run(const graph_call *call, int32_t replayed)
{
    int32_t recalled = (int32_t)generator_recall((uint64_t)replayed + 1) - 1;
    if (!tape_is_recomputing())
        return replayed;
    bool is_usable = recalled >= 0 && recalled < call->graph->trace_count &&
                     !call->graph->traces[recalled]->obstacle[0];
    return is_usable && fits(call, recalled, NULL) ? recalled : NO_TRACE;
}

static amp_list *serve(const graph_call *call)
{
    amp_graph *graph = call->graph;
    /* An enclosing trace or a monitor must see each op, and each module. */
    bool may_choose = !observer_has_other(NULL) && !tape_is_recomputing();
    int32_t found = may_choose ? find_trace(call) : NO_TRACE;
    bool is_captured = found != NO_TRACE && !graph->traces[found]->obstacle[0];
    int32_t replayed = as_in_first_run(call, is_captured ? found : NO_TRACE);
    if (replayed != NO_TRACE)
        return trace_replay(graph->traces[replayed], call->inputs);
    amp_list *outputs = NULL;
    if (may_choose && found == NO_TRACE && !atomic_exchange(&graph->is_tracing, true)) {
        outputs = add_trace(call);
        graph->is_tracing = false;
    }
    return outputs ? outputs : call_eagerly(graph->function, call->inputs, call->count);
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
    graph_call call = {graph, inputs, count};
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, check_call(&call) == AMP_OK ? serve(&call) : NULL);
}

/* ---- Looking at it ---- */

int32_t amp_graph_trace_count(const amp_graph *graph)
{
    return require_handle(graph, "graph_trace_count", "the graph") == AMP_OK ? graph->trace_count
                                                                             : -1;
}

static const trace *trace_at(const char *call, const amp_graph *graph, int32_t number)
{
    if (require_handle(graph, call, "the graph") != AMP_OK)
        return NULL;
    if (number < 0 || number >= graph->trace_count)
        return FAIL_NULL(AMP_ERR_INDEX, "%s: \"%s\" has %d traces, and so no trace %d", call,
                         graph->function->name, graph->trace_count, number);
    return graph->traces[number];
}

amp_status amp_graph_get_trace(const amp_graph *graph, int32_t number, amp_trace_info *info,
                               size_t size)
{
    const trace *found = trace_at("graph_get_trace", graph, number);
    if (!found)
        return error_last();
    amp_trace_info ours = {.reason = found->reason,
                           .obstacle = found->obstacle[0] ? found->obstacle : NULL,
                           .replays = found->replays};
    return sized_write("graph_get_trace", info, size, &ours, sizeof ours);
}

int64_t amp_graph_print(const amp_graph *graph, int32_t number, amp_graph_format format, char *text,
                        size_t room)
{
    const char *call = "graph_print";
    const trace *found = trace_at(call, graph, number);
    if (!found || (room > 0 && require_pointer(text, call, "the place for the text") != AMP_OK))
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
    return tracer_current() != NULL;
}

amp_status amp_trace_abandon(const char *obstacle)
{
    TRY(require_pointer(obstacle, "trace_abandon", "the obstacle"));
    if (!*obstacle)
        return FAIL(AMP_ERR_ARGUMENT, "trace_abandon: the obstacle is empty; say what it is");
    tracer *watcher = tracer_current();
    return watcher && tracer_is_listening(watcher) ? tracer_refuse(watcher, obstacle) : AMP_OK;
}
