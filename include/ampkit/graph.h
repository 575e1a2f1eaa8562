/* Graphs: a function is traced once, optimised, and then replayed without being called.
 *
 *     amp_function loss;
 *     amp_function_init(&loss, sizeof loss);
 *     loss.forward = compute_loss;
 *     amp_graph *graph = amp_compile(&loss, NULL);
 *     ...
 *     amp_backward(amp_list_tensor(amp_graph_call(graph, batch, 2), 0));
 *
 * A trace is replayed only while all that it depended on is unchanged: the form of the inputs and
 * of other tensors that it used, grad mode, the modules that it ran, and autocast's state. It
 * cannot see the host's own variables, and does not repeat side effects on them.
 */
#ifndef AMPKIT_GRAPH_H
#define AMPKIT_GRAPH_H

#include <ampkit/function.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A function and its traces, which are numbered from 0. Threads may share one. */
typedef struct amp_graph amp_graph;

typedef struct amp_graph_options {
    size_t size;
    int32_t max_traces; /* 8; from 1 to 1024. A call that needs one more runs eagerly. */
    bool fullgraph;     /* fail with AMP_ERR_STATE where it would warn and run eagerly */
    bool optimize;      /* true; false keeps each op and cast as it ran */

    /* Optional: guards of your own, for what a trace cannot see. It is asked last before a trace
     * is used, and gets the function's `user_data`. Return NULL if the trace is still right, or
     * else what has changed; the text is copied at once. */
    const char *(*guard)(int32_t trace, void *user_data);
} amp_graph_options;

/* Sets the defaults. `size` is sizeof *options. */
AMP_API void amp_graph_options_init(amp_graph_options *options, size_t size);

/* Returns a new reference, and traces nothing yet. Of the function, which is copied, it uses the
 * name, `forward`, `user_data` and `destroy`. `options` may be NULL. A graph retains the tensors
 * and modules that its traces used. AMP_ERR_ARGUMENT with no `forward` or a limit out of range. */
AMP_API amp_graph *amp_compile(const amp_function *function, const amp_graph_options *options);

/* Has the effect of calling `forward` on `inputs`, any of which may be amp_none(), and returns a
 * new reference to a list of its outputs. If no trace fits, it does call `forward`, and traces it.
 * Where that meets something that cannot be replayed, such as amp_item(), calls like this one run
 * eagerly from then on, and the graph warns once. A failure while tracing keeps no trace, and puts
 * grad mode and autocast's state back. */
AMP_API amp_list *amp_graph_call(amp_graph *graph, amp_tensor *const *inputs, int32_t count);

/* -1 for NULL. */
AMP_API int32_t amp_graph_trace_count(const amp_graph *graph);

/* The texts last as long as the graph. */
typedef struct amp_trace_info {
    size_t size;
    const char *reason;   /* why it was traced: the guard that the trace before it failed */
    const char *obstacle; /* why it runs eagerly; NULL if it was captured */
    int64_t replays;
} amp_trace_info;

/* AMP_ERR_INDEX if there is no such trace. */
AMP_API amp_status amp_graph_get_trace(const amp_graph *graph, int32_t trace, amp_trace_info *info,
                                       size_t size);

typedef enum amp_graph_format {
    AMP_GRAPH_TEXT = 0,
    AMP_GRAPH_DOT = 1 /* for Graphviz, with nodes coloured by dtype */
} amp_graph_format;

/* Writes a trace's forward and backward as snprintf() does: at most `room` bytes, and returns the
 * whole text's length. -1 with AMP_ERR_INDEX or AMP_ERR_ARGUMENT. */
AMP_API int64_t amp_graph_print(const amp_graph *graph, int32_t trace, amp_graph_format format,
                                char *text, size_t room);

/* ---- For code that may be traced ---- */

/* Whether this thread is inside a call that makes a trace. */
AMP_API bool amp_is_tracing(void);

/* Says that what is being traced must not be replayed, with the same effect as reading a value.
 * `obstacle` completes "runs eagerly: ". Outside a trace it does nothing. */
AMP_API amp_status amp_trace_abandon(const char *obstacle);

#ifdef __cplusplus
}
#endif

#endif
